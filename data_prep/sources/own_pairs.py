"""Read users' own pairs or sentences. Columns may have any names, and labels may be missing."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import Json
from data_prep.files.tables import (
    COLUMNS,
    Cells,
    Columns,
    MissingColumnError,
    Rows,
    has_columns,
    read_table,
    require_filled,
)
from data_prep.sources.pairs import (
    ENTAILMENT,
    NO_GOLD_LABEL,
    Pair,
    PairFile,
    UnknownLabelError,
    file_of,
    label_name,
    nli_labels_of,
    read_pairs,
    three_way_names,
)

NO_GOLD_NUMBER = "-1"  # as in the hub's copies of GLUE and SNLI
USUAL = COLUMNS["pairs"]
SENTENCE = COLUMNS["statements"]["text"]
TEXT_NAMES = {
    *SENTENCE,
    *USUAL["premise"],
    "evidence",
    "document",
    "context",
    "passage",
    "question",
}
READ_AS_SENTENCES = "has no column of hypotheses, so its rows are read as single sentences"
UNNAMED = "label_"  # `transformers` calls the outputs LABEL_0, LABEL_1 and so on if nobody has.


class PairReader:
    def __init__(
        self, columns: str | None = None, labels: str | None = None, single: bool | None = None
    ) -> None:
        """The texts of --columns and --labels; and whether the model reads single sentences."""
        self.single = single
        self.names = [] if columns is None else split_at_commas(columns)
        has_repeat = len(set(self.names)) < len(self.names)
        if len(self.names) > 3 or has_repeat or "" in self.names:
            raise InputError(
                "--columns names the columns of the premise, any hypothesis and any label, as in "
                "--columns a,b,c. Each has one role."
            )
        self.label_names = {} if labels is None else _parse_labels(labels)
        self.lists_all_labels = labels is not None and "=" not in labels

    def columns(self, path: Path, labels: Sequence[str] = ()) -> Columns:
        """The file's columns by role. `labels` are the model's. Sentences have no "hypothesis"."""
        named = [[name] for name in self.names]
        if not named:
            has_hypothesis = has_columns(path, {"hypothesis": USUAL["hypothesis"]})
            is_single = not has_hypothesis and _has_one_text(path)
            return {"text": SENTENCE, "label": USUAL["label"]} if is_single else USUAL
        if len(named) == 1:
            return {"text": named[0], "label": USUAL["label"]}
        if len(named) == 2 and self._second_is_label(path, labels):
            return {"text": named[0], "label": named[1]}
        return dict(zip(USUAL, [*named, USUAL["label"]]))

    def _second_is_label(self, path: Path, labels: Sequence[str]) -> bool:
        """Whether --columns a,b means a sentence and its label, and not a premise and a hypothesis.

        The column's name decides, or else the model, or else the values in the column.
        """
        first, second = self.names
        if label_name(second) in USUAL["label"]:
            return True
        if self.single is not None:
            return self.single
        if three_way_names(labels):
            return False
        columns = {"first": [first], "second": [second], "label": USUAL["label"]}
        with _suggest_flags():
            rows = [row for _, row in read_table(path, columns, optional="label")]
        return self._holds_labels(rows, labels)

    def _holds_labels(self, rows: list[Cells], labels: Sequence[str]) -> bool:
        """Whether the values in the rows' "second" column look like labels."""
        values = {self.name_of(row["second"], labels) for row in rows}
        if values <= {*labels, NO_GOLD_LABEL}:
            return True
        do_repeat = 2 * len(values) <= len(rows)
        are_numbers = all(map(str.isdecimal, values))
        if not (do_repeat or are_numbers):
            return False
        # Hypotheses can repeat too. Phrases that the model does not know are taken for those.
        if "label" not in rows[0]:
            has_phrases = any(" " in row["second"] for row in rows)
            return not (labels and has_phrases)
        # The file has labels elsewhere. This column must share their values, or spell them
        # another way, with one spelling for each.
        other_labels = {self.name_of(row["label"]) for row in rows}
        spellings = {(row["second"], row["label"]) for row in rows}
        return bool(values & other_labels) or len(spellings) == len(other_labels)

    def read(self, path: Path, labels: Sequence[str] = (), optional: str = "") -> PairFile:
        """Read labelled rows. The labels must be among `labels`, or in a plain list of --labels."""
        listed = [
            name for name in dict.fromkeys(self.label_names.values()) if name != NO_GOLD_LABEL
        ]
        allowed = labels or (listed if self.lists_all_labels else None)
        columns = self.columns(path, labels)
        with _suggest_flags():
            name_of = partial(self.name_of, labels=labels)
            file = read_pairs(path, allowed, columns, name_of, optional)
        used = {pair.label for pair in file.pairs}
        if "hypothesis" not in columns and ENTAILMENT in used:
            raise InputError(
                f"{path} has NLI's labels, but no column {' or '.join(USUAL['hypothesis'])}. "
                "For other names, use --columns."
            )
        unused = " or ".join(name for name in listed if name not in used)
        if unused:
            say(f"{path} has no row that --labels calls {unused}. A plain list counts from 0.")
        # A file may have both 1 and 1.0. They are one label.
        if len(set(map(plain_value, used))) < len(used) and not labels:
            pairs = [replace(pair, label=plain_value(pair.label)) for pair in file.pairs]
            return replace(file, pairs=pairs)
        return file

    def texts(self, path: Path, labels: Sequence[str] = ()) -> list[Pair]:
        """Read the rows and ignore their labels."""
        pairs = []
        for line, row in self.rows(path, labels):
            row.pop("label", None)
            require_filled(row, path, line)
            premise, *hypothesis = row.values()
            pairs.append(Pair(premise, "".join(hypothesis)))
        return file_of(path, pairs).pairs

    def read_for_model(self, path: Path, labels: Sequence[str], optional: str = "") -> PairFile:
        """Read rows for a model that has these labels. If no row has a label, all stay empty.

        For a model of NLI, the file may have NLI's labels in the other form: two, or three.
        If the "label" is `optional`, some rows may have one and others none.
        """
        columns = self.columns(path, labels)
        if self.single is None and "text" in columns and not three_way_names(labels):
            say(f"{path} {READ_AS_SENTENCES}")
        blanks = {"", NO_GOLD_LABEL, NO_GOLD_NUMBER} - set(labels)
        written = set(map(self.name_of, self.written_labels(path, labels)))
        if written <= blanks:
            names = " or ".join(columns["label"])
            say(f"{path} has no labels under {names}, so there are no scores of accuracy")
            return PairFile(path, self.texts(path, labels))
        if three_way_names(labels):
            return self.read(path, nli_labels_of(written - blanks, labels), optional)
        return self.read(path, labels, optional)

    def written_labels(self, path: Path, labels: Sequence[str] = ()) -> set[str]:
        """The file's labels as it spells them. A row without one adds an empty text."""
        return {row.get("label", "") for _, row in self.rows(path, labels)}

    def records(self, path: Path, columns: Columns, count: int) -> list[Json]:
        """All the columns of the `count` rows that were read. The others were labelled -."""
        rows = [row for _, row in read_table(path, columns, optional="label")]
        if len(rows) > count:
            rows = [row for row in rows if self.name_of(row.get("label", "")) != NO_GOLD_LABEL]
        return [row.record for row in rows]

    def rows(self, path: Path, labels: Sequence[str] = ()) -> Rows:
        """The label's column may be absent, unless --columns named it."""
        columns = self.columns(path, labels)
        optional = "label" if columns["label"] is USUAL["label"] else ""
        with _suggest_flags():
            yield from read_table(path, columns, optional)

    def name_of(self, written: str, labels: Sequence[str] = ()) -> str:
        """The name of a label as written. Among a model's `labels`, 1 is also 1.0 and LABEL_1."""
        name = self.label_names.get(plain_value(written), label_name(written))
        if name not in labels:
            for label in labels:
                if plain_value(label.removeprefix(UNNAMED)) == plain_value(name):
                    return label
        return name


def _has_one_text(path: Path) -> bool:
    """Whether the file has a column of sentences, and no other that sounds like half of a pair."""
    if not has_columns(path, {"text": SENTENCE}):
        return False
    for _, row in read_table(path, {"text": SENTENCE}):
        return len(TEXT_NAMES.intersection(map(label_name, row.record))) <= 1
    return True


def _parse_labels(text: str) -> dict[str, str]:
    """Map each value that a file may hold to its label's name."""
    entries = split_at_commas(text)
    names = {}
    for number, entry in enumerate(entries):
        value, equals_sign, name = entry.rpartition("=")
        if not equals_sign:
            value = str(number)
        names[plain_value(value)] = label_name(name)

    styles = {"=" in entry for entry in entries}
    has_blank = "" in names or "" in names.values()
    if len(styles) != 1 or len(names) < len(entries) or has_blank:
        raise InputError(
            "--labels names the numbers from 0 up, as in yes,no; or each value, as in 1=yes,2=no."
        )
    names.setdefault(NO_GOLD_NUMBER, NO_GOLD_LABEL)
    return names


def split_at_commas(text: str) -> list[str]:
    """As in CSV, an entry that holds a comma is quoted."""
    line = " ".join(text.splitlines())
    [entries] = csv.reader([line], skipinitialspace=True)
    return [entry.strip() for entry in entries]


def plain_value(value: str) -> str:
    """Read 1.0 as 1, because pandas writes it so in a column that has a gap."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label_name(value))


@contextmanager
def _suggest_flags() -> Iterator[None]:
    """Add to an error the flag that would mend it."""
    try:
        yield
    except MissingColumnError as error:
        raise InputError(
            f"{error} Single sentences need a column named text or statement. For other names, use "
            "--columns; for a table with no header, give it numbers, as in --columns 1,2,3."
        ) from error
    except UnknownLabelError as error:
        raise InputError(
            f"{error} For numbers or other spellings, use --labels, as in --labels 1=yes,2=no."
        ) from error
