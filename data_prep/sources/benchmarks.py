"""Read the public sets that are only for scoring: true and false statements, and negated pairs."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import read_lines
from data_prep.files.storage import files_under
from data_prep.files.tables import COLUMNS, Columns, read_table
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import require_file
from data_prep.sources.own_pairs import plain_value
from data_prep.sources.pairs import THREE_WAY, KindedPair, Pair, PairFile, file_of, label_name

TRUE_FALSE = "true-false"
BENCHMARKS = "negation-benchmarks"
TRUTH = ("true", "false")
_TRUTH_OF = {"1": "true", "0": "false", "true": "true", "false": "false"}
_MED_CUE = re.compile(r"(?i)\b(no|not|never|nobody|without)\b|n't\b")


def read_statements(
    path: Path,
    columns: Columns = COLUMNS["statements"],
    name_of: Callable[[str], str] = label_name,
) -> PairFile:
    """A statement is a `Pair` with no hypothesis. Either every row has a label, or none has."""
    rows = list(read_table(path, columns, optional="label"))
    is_labelled = any(row.get("label") for _, row in rows)
    statements = []
    for line, row in rows:
        written = row.get("label", "")
        label = _TRUTH_OF.get(plain_value(name_of(written)), "")
        if not row["text"]:
            raise InputError(f"{path}, line {line}: the statement is empty.")
        if is_labelled and not label:
            raise InputError(
                f"{path}, line {line}: a statement's label is 1 or true, or 0 or false, and not "
                f"{written!r}. For other spellings, use --labels, as in --labels yes=true,no=false."
            )
        kind = "negated" if count_cues(row["text"]) else "affirmative"
        statements.append(KindedPair(row["text"], "", label, kind))
    return file_of(path, statements)


def read_true_false(folder: Path) -> PairFile:
    """Bürger et al. (2024). Each topic has a file of statements, and one of their negations."""
    statements: list[Pair] = []
    for path in files_under(folder):
        if ".csv" in path.suffixes:
            kind = "negated" if path.name.startswith("neg_") else "affirmative"
            for row in read_statements(path).pairs:
                statements.append(KindedPair(row.premise, "", row.label, kind))
    return file_of(folder, statements)


def read_benchmarks(folder: Path) -> dict[str, PairFile]:
    """The parts of three sets that try negation, and MED's upward rows as a control."""
    med = require_file(folder, "MED")
    cue_rows = []
    upward_rows = []
    for pair, genre in _labelled_rows(med, "med"):
        cue = _MED_CUE.search(pair.premise)
        if cue:
            kind = (cue[1] or "not").lower()
            cue_rows.append(KindedPair(pair.premise, pair.hypothesis, pair.label, kind))
        if "upward" in genre:  # A model that reverses every inference would fail these.
            upward_rows.append(pair)

    glue = require_file(folder, "diagnostic-full")
    glue_rows = []
    for pair, logic in _labelled_rows(glue, "glue-diagnostics"):
        if "negation" in logic.lower():
            kind = "double negation" if "Double negation" in logic else "negation"
            glue_rows.append(KindedPair(pair.premise, pair.hypothesis, pair.label, kind))

    fragment = require_file(folder, "challenge_dev")
    return {
        "med-cue": file_of(med, cue_rows),
        "med-upward": file_of(med, upward_rows),
        "glue-negation": file_of(glue, glue_rows),
        "negation-fragment": file_of(fragment, _fragment_rows(fragment)),
    }


def _labelled_rows(path: Path, columns: str) -> Iterator[tuple[Pair, str]]:
    """Each pair, with the cell that says what it tries."""
    for line, row in read_table(path, COLUMNS[columns]):
        premise, hypothesis, label, tags = row.values()
        yield Pair(premise, hypothesis, _nli_label(label, path, line)), tags


def _fragment_rows(path: Path) -> Iterator[Pair]:
    """This file has no header. A row is an id, a premise, a hypothesis and a label."""
    for line, text in enumerate(read_lines(path), 1):
        cells = text.strip().split("\t")
        if len(cells) == 4:
            yield Pair(cells[1], cells[2], _nli_label(cells[3], path, line))
        elif text.strip():
            raise InputError(f"{path}, line {line}: {len(cells)} fields, where a row has 4.")


def _nli_label(written: str, path: Path, line: int) -> str:
    if label_name(written) not in THREE_WAY:
        raise InputError(
            f"{path}, line {line}: the label {written!r} is not one of {', '.join(THREE_WAY)}."
        )
    return label_name(written)
