"""A row of any task, as the model reads it: a passage, a question and perhaps more."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.tables import Columns, read_table, require_filled
from data_prep.negation.sentences import split_sentences
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.pairs import Pair, PairFile


@dataclass(frozen=True, slots=True)
class Item(Pair):
    """The `premise` is the passage, and the `hypothesis` is the question."""

    # In multiple choice, the premise is the question and each choice takes the hypothesis's place.
    choices: tuple[str, ...] = ()
    # If there are texts here, negated sentences are looked for in them and not in the pair.
    focus: tuple[str, ...] = ()
    # CondaQA gives the ids of the row's passage, question and edit.
    edit: tuple[str, str, int] | None = None
    interpretations: tuple[str, ...] = ()
    # If this is true, the first interpretation joins the premise, and any second the hypothesis.
    in_fields: bool = False


def is_single(pair: Pair) -> bool:
    """Whether the row is one sentence, with neither a hypothesis nor choices."""
    return not (pair.hypothesis or (isinstance(pair, Item) and pair.choices))


def negated_in(texts: Iterable[str]) -> list[str]:
    """The sentences that have a negation cue, in order and without repeats."""
    sentences: list[str] = []
    for text in texts:
        if has_cue(text):
            sentences += filter(has_cue, split_sentences(text))
    return list(dict.fromkeys(sentences))


def fields_of(pair: Pair) -> tuple[str, ...]:
    """The row's texts as its data set has them."""
    if isinstance(pair, Item) and pair.focus:
        return pair.focus
    return pair.texts


def negated_sentences(pair: Pair) -> list[str]:
    return negated_in(fields_of(pair))


def filled_rows(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells, for a table in which no cell may be empty."""
    for line, row in read_table(path, columns):
        require_filled(row, path, line)
        yield line, list(map(plain_text, row.values()))


def plain_text(value: object) -> str:
    """Replace the no-break spaces of web pages, which the rules for cues do not expect."""
    return str(value).replace("\N{NO-BREAK SPACE}", " ").strip()


def file_of(path: Path, rows: Iterable[Pair]) -> PairFile:
    pairs = list(rows)
    if not pairs:
        raise InputError(f"{path} has no rows.")
    return PairFile(path, pairs)


def with_known_labels(file: PairFile, labels: Sequence[str]) -> PairFile:
    """Drop CondaQA's rows whose answer quotes the passage. Other readers refuse unknown labels."""
    kept = [pair for pair in file.pairs if pair.label in labels or not labels]
    skipped = len(file.pairs) - len(kept)
    if not kept:
        raise InputError(f"{file.path} has no row with one of the labels {', '.join(labels)}.")
    if skipped:
        say(f"{file.path}: skipped {skipped} of {len(file.pairs)} rows, whose answers are spans")
    return replace(file, pairs=kept, unlabelled=file.unlabelled + skipped)
