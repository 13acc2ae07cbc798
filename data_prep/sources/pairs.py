"""Read premise and hypothesis pairs: RTE, MNLI, SNLI, and users' own files."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.tables import Columns, read_table

ENTAILMENT, NEUTRAL, CONTRADICTION, NO_GOLD_LABEL = "entailment", "neutral", "contradiction", "-"

COLUMNS = {
    "premise": ("premise", "sentence1", "text1", "text"),
    "hypothesis": ("hypothesis", "sentence2", "text2"),
    "label": ("gold_label", "label"),
}


@dataclass(frozen=True)
class NliTask:
    labels: tuple[str, ...]
    train: tuple[str, ...]  # the names that the file may have
    dev: tuple[str, ...]


_THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)
NLI_TASKS = {
    "rte": NliTask((ENTAILMENT, "not_entailment"), ("train",), ("dev",)),
    "mnli": NliTask(
        _THREE_WAY, ("train", "multinli_1.0_train"), ("dev_matched", "multinli_1.0_dev_matched")
    ),
    "snli": NliTask(_THREE_WAY, ("train", "snli_1.0_train"), ("dev", "snli_1.0_dev")),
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
    unlabelled: int = 0  # rows dropped because their annotators agreed on no label


def label_name(label: str) -> str:
    """One spelling for "Not Entailment", "not-entailment" and "NOT_ENTAILMENT"."""
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", unicodedata.normalize("NFC", label).strip().lower())


def three_way_names(labels: Sequence[str]) -> dict[str, str]:
    """What `labels` call NLI's three. Of two, the one that is not entailment stands for both others. Else empty."""
    if set(labels) == set(_THREE_WAY):
        return {label: label for label in labels}
    if len(labels) == 2 and ENTAILMENT in labels:
        return dict.fromkeys(_THREE_WAY, labels[1 - labels.index(ENTAILMENT)]) | {
            ENTAILMENT: ENTAILMENT
        }
    return {}


def matching_key(*texts: str) -> tuple[str, ...]:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return tuple(re.sub(r"\W+", "", text.lower()) for text in texts)


class UnknownLabelError(InputError):
    pass


def read_pairs(
    path: Path,
    labels: Sequence[str] | None = None,
    columns: Columns = COLUMNS,
    name_of: Callable[[str], str] = label_name,
) -> PairFile:
    """Read a file of pairs, whose labels must be among `labels` if those are given."""
    pairs, unlabelled = [], 0
    for line, (premise, hypothesis, written) in read_table(path, columns):
        label = name_of(written)
        if label == NO_GOLD_LABEL:
            unlabelled += 1
        elif not (premise and hypothesis and label):
            empty = "premise" if not premise else "hypothesis" if not hypothesis else "label"
            raise InputError(
                f"{path}, line {line}: the {empty} is empty. Fill it in, or label the row - to skip it."
            )
        elif labels is not None and label not in labels:
            shown = repr(written) + (f", read as {label}," if label != label_name(written) else "")
            raise UnknownLabelError(
                f"{path}, line {line}: the label {shown} is not one of {', '.join(labels)}."
            )
        else:
            pairs.append(Pair(premise, hypothesis, label))
    if not pairs:
        raise InputError(f"{path} has no labelled rows.")
    if unlabelled:
        say(f"{path}: skipped {unlabelled} of {len(pairs) + unlabelled} rows, which are labelled -")
    return PairFile(path, pairs, unlabelled)


def train_path(task: str, data_dir: Path) -> Path:
    return require_file(locate(task, data_dir), *NLI_TASKS[task].train)
