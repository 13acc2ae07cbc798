"""Read users' own pairs or sentences. Columns may have any names, and labels may be missing."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from data_prep.files.console import InputError, say
from data_prep.files.reading import Json, read_lines
from data_prep.files.tables import (
    PAIR_COLUMNS,
    Columns,
    MissingColumnError,
    Row,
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
    labelled_pairs,
    nli_labels_of,
    pair_of,
    three_way_names,
)

NO_GOLD_NUMBER = "-1"  # as in the hub's copies of GLUE and SNLI
LABEL_NAMES = PAIR_COLUMNS["label"]
SENTENCE_NAMES = ["statement", "sentence", "claim", "text"]
# A file with two of these columns has pairs, though it may not say which is the premise.
TEXT_NAMES = {
    *SENTENCE_NAMES,
    *PAIR_COLUMNS["premise"],
    "evidence",
    "document",
    "context",
    "passage",
    "question",
}
# These names say what a pair is only if they stand together.
OTHER_HEADERS = [("query", "passage"), ("context", "claim"), ("evidence", "claim")]
READ_AS_SENTENCES = "has no column of hypotheses, so its rows are read as single sentences"
UNNAMED = "label_"  # `transformers` calls the outputs LABEL_0, LABEL_1 and so on if nobody has.


class PairReader:
    """It reads each file once. Wherever a method takes `labels`, they are the model's."""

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
        self._files: dict[Path, list[str]] = {}
        self._tables: dict[tuple[Path, str], list[Row]] = {}

    def lines(self, path: Path) -> list[str]:
        if path not in self._files:
            self._files[path] = list(read_lines(path))
        return self._files[path]

    def with_flags(self, columns: str | None, labels: str | None) -> "PairReader":
        """A reader that has other flags, and the files that this one has read."""
        reader = PairReader(columns, labels, self.single)
        reader._files = self._files
        return reader

    def forget(self) -> None:
        """Free the memory that the files take."""
        self._files.clear()
        self._tables.clear()

    def _parse(self, path: Path, columns: Columns) -> Iterator[Row]:
        """The label's column may be absent, unless --columns named it."""
        optional = "label" if columns.get("label") is LABEL_NAMES else ""
        return read_table(path, columns, optional, self.lines(path))

    def _rows(self, path: Path, columns: Columns) -> list[Row]:
        key = (path, str(columns))
        if key not in self._tables:
            with _suggest_flags():
                self._tables[key] = list(self._parse(path, columns))
        return self._tables[key]

    def check_header(self, path: Path) -> None:
        """This needs no model, so a wrong header is found before one is downloaded."""
        with _suggest_flags():
            next(self._parse(path, self._columns_by_name(path)), None)

    def columns(self, path: Path, labels: Sequence[str] = ()) -> Columns:
        """The file's columns by role. Sentences have no "hypothesis"."""
        columns = self._columns_by_name(path)
        is_settled = self.single is not None or three_way_names(labels) or "text" in columns
        if len(self.names) == 2 and not is_settled and self._second_is_label(path, columns, labels):
            return {"text": columns["premise"], "label": columns["hypothesis"]}
        return columns

    def _columns_by_name(self, path: Path) -> Columns:
        named = [[name] for name in self.names]
        if not named:
            return self._usual_columns(path)
        ends_in_label = self.single or label_name(self.names[-1]) in LABEL_NAMES
        is_single = len(named) == 1 or (len(named) == 2 and bool(ends_in_label))
        roles = ("text", "label") if is_single else PAIR_COLUMNS
        return dict(zip(roles, [*named, LABEL_NAMES]))

    def _usual_columns(self, path: Path) -> Columns:
        if self._has_one_text(path):
            return {"text": SENTENCE_NAMES, "label": LABEL_NAMES}
        choices = [PAIR_COLUMNS]
        for first, second in OTHER_HEADERS:
            choices.append({"premise": [first], "hypothesis": [second], "label": LABEL_NAMES})
        for columns in choices:
            with suppress(MissingColumnError):
                next(self._parse(path, columns), None)
                return columns
        return PAIR_COLUMNS

    def _has_one_text(self, path: Path) -> bool:
        """Whether the file has a column of sentences, and no other that sounds like a text."""
        with suppress(MissingColumnError):
            next(self._parse(path, {"hypothesis": PAIR_COLUMNS["hypothesis"]}), None)
            return False
        with suppress(MissingColumnError):
            for _, row in self._parse(path, {"text": SENTENCE_NAMES}):
                return len(TEXT_NAMES.intersection(map(label_name, row.record))) <= 1
            return True
        return False

    def _second_is_label(self, path: Path, columns: Columns, labels: Sequence[str]) -> bool:
        """Whether --columns a,b means a sentence and its label, and not a pair."""
        rows = [row for _, row in self._rows(path, columns)]
        values = {self.name_of(row["hypothesis"], labels) for row in rows}
        if values <= {*labels, *self.label_names.values(), NO_GOLD_LABEL}:
            return True
        do_repeat = 2 * len(values) <= len(rows)
        if not (do_repeat or all(map(str.isdecimal, values))):
            return False
        # Hypotheses can repeat too, as they do in zero-shot classification.
        are_sentences = median(len(row["hypothesis"].split()) for row in rows) >= 3
        has_labels = any(row.get("label") for row in rows)
        if are_sentences and (has_labels or labels):
            return False
        if not (are_sentences or has_labels):
            return True
        first, second = self.names
        raise InputError(
            f"In {path}, {second} may hold hypotheses or labels. For pairs, name the column of "
            f"labels as well, as in --columns {first},{second},label. If {second} has the labels, "
            "list them with --labels."
        )

    def rows(self, path: Path, labels: Sequence[str] = ()) -> list[Row]:
        return self._rows(path, self.columns(path, labels))

    def read(self, path: Path, labels: Sequence[str] = (), optional: str = "") -> PairFile:
        """Read labelled rows. The labels must be among `labels`, or in a plain list of --labels."""
        listed = [
            name for name in dict.fromkeys(self.label_names.values()) if name != NO_GOLD_LABEL
        ]
        allowed = labels or (listed if self.lists_all_labels else None)
        columns = self.columns(path, labels)
        name_of = partial(self.name_of, labels=labels)
        with _suggest_flags():
            next(read_table(path, columns, optional, self.lines(path)), None)  # It needs a label.
            file = labelled_pairs(path, self._rows(path, columns), allowed, name_of, optional)
        used = {pair.label for pair in file.pairs}
        if "hypothesis" not in columns and ENTAILMENT in used:
            raise InputError(
                f"{path} has NLI's labels, but no column "
                f"{' or '.join(PAIR_COLUMNS['hypothesis'])}. For other names, use --columns."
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
            require_filled(row, path, line, optional="label")
            pairs.append(pair_of(row))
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
        has_rows_to_skip = optional and written == {"", NO_GOLD_LABEL}
        if written <= blanks and not has_rows_to_skip:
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
        rows = [row for _, row in self._rows(path, columns)]
        if len(rows) > count:
            rows = [row for row in rows if self.name_of(row.get("label", "")) != NO_GOLD_LABEL]
        return [row.record for row in rows]

    def name_of(self, written: str, labels: Sequence[str] = ()) -> str:
        """The name of a label as written. Among a model's `labels`, 1 is also 1.0 and LABEL_1."""
        name = self.label_names.get(plain_value(written), label_name(written))
        if name not in labels:
            for label in labels:
                if plain_value(label.removeprefix(UNNAMED)) == plain_value(name):
                    return label
        return name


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
            f"{error} Pairs may also be {' or '.join(map(','.join, OTHER_HEADERS))}. Single "
            "sentences need a column named text or statement. For other names, use --columns "
            "FIRST,SECOND,LABEL; for a table with no header, numbers, as in --columns 1,2,3."
        ) from error
    except UnknownLabelError as error:
        raise InputError(
            f"{error} For numbers or other spellings, use --labels, as in --labels 1=yes,2=no."
        ) from error
