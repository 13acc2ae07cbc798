"""A row of any task, its labels, and the reader of pairs: RTE, MNLI, SNLI and the like."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.tables import PAIR_COLUMNS, Cells, Columns, Row, read_table, require_filled
from data_prep.negation.sentences import split_sentences
from data_prep.negation.wider_cues import has_cue

Labels = tuple[str, ...]  # These are a task's labels, or a model's, in the order of its outputs.
Texts = tuple[str, str]  # These are a premise and a hypothesis.
Key = tuple[str, ...]  # `matching_key` makes one.

ENTAILMENT = "entailment"
NEUTRAL = "neutral"
CONTRADICTION = "contradiction"
THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)
TWO_WAY = (ENTAILMENT, "not_entailment")
NO_GOLD_LABEL = "-"
NLI_TASKS = {"rte": TWO_WAY, "mnli": THREE_WAY, "snli": THREE_WAY}
_NOT_A_WORD = re.compile(r"\W+")


@dataclass(frozen=True, slots=True)
class Pair:
    premise: str
    hypothesis: str  # It is empty if the row is a single sentence.
    label: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.premise, self.hypothesis) if self.hypothesis else (self.premise,)

    @property
    def key(self) -> Key:
        return matching_key(self.premise, self.hypothesis)


@dataclass(frozen=True, slots=True)
class KindedPair(Pair):
    kind: str = ""  # This is its kind of negation. Scores are given for each kind.


@dataclass(frozen=True, slots=True)
class Item(Pair):
    """A row beyond NLI. The `premise` is the passage, and the `hypothesis` is the question."""

    # In multiple choice, the premise is the question and each choice takes the hypothesis's place.
    choices: tuple[str, ...] = ()
    # If there are texts here, negated sentences are looked for in them and not in the pair.
    focus: tuple[str, ...] = ()
    # CondaQA gives the ids of the row's passage, question and edit.
    edit: tuple[str, str, int] | None = None
    interpretations: tuple[str, ...] = ()
    # If this is true, the first interpretation joins the premise, and any second the hypothesis.
    in_fields: bool = False


@dataclass(frozen=True, slots=True)
class Query(Pair):
    """A row for an embedder or a reranker. The `premise` is scored against each of the texts."""

    right: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()
    missed: int = 0  # This many more texts are right, but are not among the candidates.
    unit: str = ""  # Queries that have the same one are not independent.
    is_search: bool = True  # If it is false, the query is a text of the same kind as the others.


@dataclass(frozen=True)
class PairFile:
    path: Path
    pairs: list[Pair]
    unlabelled: int = 0  # rows that were dropped because their annotators agreed on no label


class UnknownLabelError(InputError):
    pass


@lru_cache
def label_name(label: str) -> str:
    """One spelling for "Not Entailment", "not-entailment" and "NOT_ENTAILMENT"."""
    label = unicodedata.normalize("NFC", label).strip().lower()
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", label)


def three_way_names(labels: Sequence[str]) -> dict[str, str]:
    """Map each of NLI's three labels to one of `labels`. The map is empty if they are not NLI's.

    In a task with two labels, the one that is not entailment covers neutral and contradiction.
    """
    if set(labels) == set(THREE_WAY):
        return {label: label for label in labels}
    if len(labels) == 2 and ENTAILMENT in labels:
        other = labels[1 - labels.index(ENTAILMENT)]
        return {ENTAILMENT: ENTAILMENT, NEUTRAL: other, CONTRADICTION: other}
    return {}


def in_two_labels(pairs: Sequence[Pair], labels: Sequence[str]) -> Sequence[Pair]:
    """If `labels` are entailment and one other, whatever is not entailed gets the other one."""
    if len(labels) != 2 or ENTAILMENT not in labels:
        return pairs
    other = three_way_names(labels)[NEUTRAL]
    return [pair if pair.label in ("", *labels) else replace(pair, label=other) for pair in pairs]


def nli_labels_of(written: set[str], labels: Sequence[str]) -> Labels:
    """The form of NLI's labels that has all those `written` in a file. By default, `labels`."""
    for form in (labels, THREE_WAY, TWO_WAY):
        if written <= set(form):
            return tuple(form)
    if len(written) == 2 and ENTAILMENT in written:
        return (ENTAILMENT, *written - {ENTAILMENT})
    return tuple(labels)


def matching_key(*texts: str) -> Key:
    """A key that is equal for texts that differ only in case, spacing and punctuation."""
    # Removing the spaces first leaves the pattern little to do, which makes this far faster.
    return tuple(_NOT_A_WORD.sub("", text.lower().replace(" ", "")) for text in texts)


def read_pairs(
    path: Path, labels: Sequence[str] | None = None, columns: Columns = PAIR_COLUMNS
) -> PairFile:
    return labelled_pairs(path, read_table(path, columns), labels)


def labelled_pairs(
    path: Path,
    rows: Iterable[Row],
    labels: Sequence[str] | None,
    name_of: Callable[[str], str] = label_name,
    optional: str = "",
) -> PairFile:
    """`name_of` turns a label as written into a name among `labels`.

    If the "label" is `optional`, a row may lack it, and then has an empty one.
    """
    pairs = []
    unlabelled = 0
    for line, row in rows:
        written = row.setdefault("label", "")
        label = name_of(written)
        if label == NO_GOLD_LABEL:
            unlabelled += 1
            continue
        require_filled(row, path, line, optional, " Fill it in, or label the row - to skip it.")
        if written and labels is not None:
            require_label(written, label, labels, f"{path}, line {line}")
        pairs.append(pair_of(row, label))

    if not pairs:
        raise InputError(f"{path} has no labelled rows.")
    if unlabelled:
        say(f"{path}: skipped {unlabelled} of {len(pairs) + unlabelled} rows, which are labelled -")
    return PairFile(path, pairs, unlabelled)


def pair_of(row: Cells, label: str = "") -> Pair:
    premise, *hypothesis = [cell for column, cell in row.items() if column != "label"]
    return Pair(premise, "".join(hypothesis), label)  # A sentence has no hypothesis.


def require_label(written: str, label: str, labels: Sequence[str], where: str) -> str:
    """Refuse a `label` that is not among `labels`. The file has it as `written`."""
    if label not in labels:
        renamed = f", read as {label}," if label != label_name(written) else ""
        raise UnknownLabelError(
            f"{where}: the label {written!r}{renamed} is not one of {', '.join(labels)}."
        )
    return label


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
    if isinstance(pair, Query) and len(pair.wrong) <= 2:  # Among many, some would have any cue.
        return (*pair.texts, *pair.wrong)
    return pair.texts


def negated_sentences(pair: Pair) -> list[str]:
    return negated_in(fields_of(pair))


def filled_rows(
    path: Path, columns: Columns, lines: Iterable[str] = ()
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells, for a table in which no cell may be empty."""
    for line, row in read_table(path, columns, lines=lines):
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
