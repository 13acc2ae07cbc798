"""Read users' own pairs, whose columns may have any names, and whose labels may be numbers or missing."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.pairs import (
    COLUMNS,
    NO_GOLD_LABEL,
    Pair,
    PairFile,
    UnknownLabelError,
    label_name,
    read_pairs,
)
from data_prep.sources.reading import say_if_guessed
from data_prep.sources.tables import MissingColumnError, read_table

NO_GOLD_NUMBER = "-1"  # in the hub's copies of GLUE and SNLI


class PairReader:
    def __init__(self, columns: str | None = None, labels: str | None = None) -> None:
        """The arguments are the texts of --columns and --labels."""
        names = _listed(columns)
        if columns is not None and not (len(set(names)) == len(names) in (2, 3) and all(names)):
            raise InputError(
                "--columns names the premise's, the hypothesis's and any label's, as in --columns a,b,c."
            )
        self.columns = COLUMNS | {
            column: (name,) for column, name in zip(COLUMNS, names, strict=False)
        }

        entries = [entry.rpartition("=") for entry in _listed(labels)]
        self.names = {
            _plain(old if sign else str(n)): label_name(new)
            for n, (old, sign, new) in enumerate(entries)
        }
        mixed = len({sign for _, sign, _ in entries}) != 1
        if labels is not None and (
            mixed or len(self.names) < len(entries) or "" in (*self.names, *self.names.values())
        ):
            raise InputError(
                "--labels names the numbers from 0 up, as in yes,no; or each value, as in 1=yes,2=no."
            )

    def read(self, path: Path, labels: Sequence[str] | None = None) -> PairFile:
        """Every label must be among `labels`; without them, among those of --labels, if that was given."""
        named = [name for name in dict.fromkeys(self.names.values()) if name != NO_GOLD_LABEL]
        with _advice():
            file = read_pairs(path, labels or named or None, self.columns, self._name_of)
        say_if_guessed(path)
        if unused := [name for name in named if all(pair.label != name for pair in file.pairs)]:
            say(
                f"{path} has no row that --labels calls {' or '.join(unused)}. A plain list counts from 0."
            )
        return file

    def texts(self, path: Path) -> list[Pair]:
        """The pairs, whatever their labels."""
        pairs = []
        for line, (premise, hypothesis, _) in self._rows(path):
            if not (premise and hypothesis):
                raise InputError(f"{path}, line {line}: the premise or the hypothesis is empty.")
            pairs.append(Pair(premise, hypothesis, ""))
        if not pairs:
            raise InputError(f"{path} has no rows.")
        say_if_guessed(path)
        return pairs

    def read_to_score(self, path: Path, labels: Sequence[str]) -> PairFile:
        """As `read`; but if no row has a label, they all get an empty one."""
        blanks = {"", NO_GOLD_LABEL, NO_GOLD_NUMBER} - set(labels)
        if any(self._name_of(label) not in blanks for _, (_, _, label) in self._rows(path)):
            return self.read(path, labels)
        pairs = self.texts(path)
        say(
            f"{path} has no labels under {' or '.join(self.columns['label'])}, so it gets predictions and no scores"
        )
        return PairFile(path, pairs)

    def _rows(self, path: Path) -> Iterator[tuple[int, list[str]]]:
        with _advice():  # a label column that was asked for by name must be there
            yield from read_table(
                path, self.columns, ["label"] if self.columns["label"] == COLUMNS["label"] else []
            )

    def _name_of(self, written: str) -> str:
        if not self.names:
            return label_name(written)
        return ({NO_GOLD_NUMBER: NO_GOLD_LABEL} | self.names).get(
            _plain(written), label_name(written)
        )


def _listed(text: str | None) -> list[str]:
    """Separated by commas. One that holds a comma is quoted, as in CSV."""
    return [
        part.strip()
        for part in next(csv.reader([" ".join((text or "").splitlines())], skipinitialspace=True))
    ]


def _plain(value: str) -> str:
    """pandas writes 1 as 1.0 in a column that has a gap."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label_name(value))


@contextmanager
def _advice() -> Iterator[None]:
    try:
        yield
    except MissingColumnError as error:
        raise InputError(f"{error} For other names, use --columns.") from error
    except UnknownLabelError as error:
        raise InputError(
            f"{error} For numbers or other spellings, use --labels, as in --labels 1=yes,2=no."
        ) from error
