"""Read premise and hypothesis pairs: RTE, MNLI, SNLI, and users' own files."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.tables import COLUMNS, Columns, read_table

ENTAILMENT = "entailment"
NEUTRAL = "neutral"
CONTRADICTION = "contradiction"
THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)
TWO_WAY = (ENTAILMENT, "not_entailment")
NO_GOLD_LABEL = "-"


@dataclass(frozen=True)
class NliTask:
    """A task's labels, and the names that its training and development files may have."""

    labels: tuple[str, ...]
    train: tuple[str, ...]
    dev: tuple[str, ...]


NLI_TASKS = {
    "rte": NliTask(TWO_WAY, ("train",), ("dev",)),
    "mnli": NliTask(
        THREE_WAY, ("train", "multinli_1.0_train"), ("dev_matched", "multinli_1.0_dev_matched")
    ),
    "snli": NliTask(THREE_WAY, ("train", "snli_1.0_train"), ("dev", "snli_1.0_dev")),
}


@dataclass(frozen=True, slots=True)
class Pair:
    premise: str
    hypothesis: str
    label: str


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


def matching_key(*texts: str) -> tuple[str, ...]:
    """A key that is equal for texts that differ only in case, spacing and punctuation."""
    return tuple(re.sub(r"\W+", "", text.lower()) for text in texts)


def read_pairs(
    path: Path,
    labels: Sequence[str] | None = None,
    columns: Columns = COLUMNS["pairs"],
    name_of: Callable[[str], str] = label_name,
) -> PairFile:
    """Read a file of pairs. `name_of` turns a label as written into a name among `labels`."""
    pairs = []
    unlabelled = 0
    for line, row in read_table(path, columns):
        premise, hypothesis, written = row.values()
        label = name_of(written)
        if label == NO_GOLD_LABEL:
            unlabelled += 1
            continue
        for column, cell in row.items():
            if not cell:
                raise InputError(
                    f"{path}, line {line}: the {column} is empty. "
                    "Fill it in, or label the row - to skip it."
                )
        if labels is not None and label not in labels:
            renamed = f", read as {label}," if label != label_name(written) else ""
            raise UnknownLabelError(
                f"{path}, line {line}: the label {written!r}{renamed} "
                f"is not one of {', '.join(labels)}."
            )
        pairs.append(Pair(premise, hypothesis, label))

    if not pairs:
        raise InputError(f"{path} has no labelled rows.")
    if unlabelled:
        say(f"{path}: skipped {unlabelled} of {len(pairs) + unlabelled} rows, which are labelled -")
    return PairFile(path, pairs, unlabelled)


def train_path(task: str, data_dir: Path) -> Path:
    return require_file(locate(task, data_dir), *NLI_TASKS[task].train)
