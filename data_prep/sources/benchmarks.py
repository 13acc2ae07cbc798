"""Read the public sets that are only for scoring: true and false statements, and negated pairs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from data_prep.files.storage import files_under
from data_prep.files.tables import PAIR_COLUMNS, Columns, read_table
from data_prep.sources.catalog import require_file
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import (
    THREE_WAY,
    KindedPair,
    Pair,
    PairFile,
    file_of,
    label_name,
    read_pairs,
    require_label,
)

TRUE_FALSE = "true-false"
BENCHMARKS = "negation-benchmarks"
TRUTH = ("true", "false")
TRUTH_OF = {"true": "true", "false": "false", "1": "true", "0": "false"}
MED_CUE = re.compile(r"(?i)\b(no|not|never|nobody|without)\b|n't\b")
# This file has no header. A row is an id, a premise, a hypothesis and a label.
FRAGMENT_COLUMNS: Columns = {"premise": ["2"], "hypothesis": ["3"], "label": ["4"]}


def read_statements(path: Path, reader: PairReader) -> PairFile:
    """A statement is a `Pair` with no hypothesis. Either every row has a label, or none has."""
    file = reader.read_for_model(path, list(TRUTH_OF))
    pairs = [replace(pair, label=TRUTH_OF.get(pair.label, "")) for pair in file.pairs]
    return replace(file, pairs=pairs)


def read_true_false(folder: Path) -> PairFile:
    """Bürger et al. (2024). Each topic has a file of statements, and one of their negations."""
    statements: list[Pair] = []
    for path in files_under(folder):
        if ".csv" in path.suffixes:
            kind = "negated" if path.name.startswith("neg_") else "affirmative"
            for row in read_statements(path, PairReader(single=True)).pairs:
                statements.append(KindedPair(row.premise, "", row.label, kind))
    return file_of(folder, statements)


def read_benchmarks(folder: Path) -> dict[str, PairFile]:
    """The parts of three sets that try negation, and MED's upward rows as a control."""
    med = require_file(folder, "MED")
    cue_rows = []
    upward_rows = []
    for pair, genre in _tagged_rows(med, "genre"):
        cue = MED_CUE.search(pair.premise)
        if cue:
            kind = (cue[1] or "not").lower()
            cue_rows.append(KindedPair(pair.premise, pair.hypothesis, pair.label, kind))
        if "upward" in genre:  # A model that reverses every inference would fail these.
            upward_rows.append(pair)

    glue = require_file(folder, "diagnostic-full")
    glue_rows = []
    for pair, logic in _tagged_rows(glue, "logic"):
        if "negation" in logic.lower():
            kind = "double negation" if "Double negation" in logic else "negation"
            glue_rows.append(KindedPair(pair.premise, pair.hypothesis, pair.label, kind))

    fragment = require_file(folder, "challenge_dev")
    return {
        "med-cue": file_of(med, cue_rows),
        "med-upward": file_of(med, upward_rows),
        "glue-negation": file_of(glue, glue_rows),
        "negation-fragment": read_pairs(fragment, THREE_WAY, FRAGMENT_COLUMNS),
    }


def _tagged_rows(path: Path, column: str) -> Iterator[tuple[Pair, str]]:
    """Each pair, with its cell in the `column` that says what it tries."""
    for line, row in read_table(path, {**PAIR_COLUMNS, "tags": [column]}):
        premise, hypothesis, written, tags = row.values()
        label = require_label(written, label_name(written), THREE_WAY, f"{path}, line {line}")
        yield Pair(premise, hypothesis, label), tags
