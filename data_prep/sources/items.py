"""A row of any task, as the model reads it: a passage, a question and perhaps more."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.console import InputError
from data_prep.negation.sentences import split_sentences
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.pairs import Pair, PairFile
from data_prep.sources.tables import Columns, read_table


@dataclass(frozen=True, slots=True)
class Item(Pair):
    """The `premise` is the passage, and the `hypothesis` the question."""

    choices: tuple[
        str, ...
    ] = ()  # each is read in the hypothesis's place, after a premise that is the question
    focus: tuple[
        str, ...
    ] = ()  # where to look for negated sentences, if not in the premise and the hypothesis
    edit: tuple[str, str, int] | None = None  # CondaQA's passage, question and edit
    interpretations: tuple[str, ...] = ()


def negated_in(texts: Iterable[str]) -> list[str]:
    """The sentences that have a cue, each once."""
    return list(
        dict.fromkeys(
            s for text in texts if has_cue(text) for s in split_sentences(text) if has_cue(s)
        )
    )


def negated_sentences(pair: Pair) -> list[str]:
    return negated_in(
        pair.focus if isinstance(pair, Item) and pair.focus else (pair.premise, pair.hypothesis)
    )


def filled_rows(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """`read_table`, for a file in which no cell may be empty."""
    for line, cells in read_table(path, columns):
        if not all(cells):
            raise InputError(f"{path}, line {line}: the {list(columns)[cells.index('')]} is empty.")
        yield line, list(map(spaced, cells))


def spaced(value: object) -> str:
    """Text from a web page has no-break spaces, which the rules for cues and sentences do not expect."""
    return str(value).replace("\N{NO-BREAK SPACE}", " ").strip()


def file_of(path: Path, items: Sequence[Pair]) -> PairFile:
    if not items:
        raise InputError(f"{path} has no rows.")
    return PairFile(path, list(items))
