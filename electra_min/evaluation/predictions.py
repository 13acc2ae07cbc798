"""The file of predictions, with a row for each model and pair (docs/formats.md)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from data_prep.files.reading import Json
from data_prep.files.storage import replacing, write_json_rows, write_result
from data_prep.sources.pairs import Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.rankings import PairScores, Rankings
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.output import Column, Table, inline, to_json

NOT_SHOWN = ("focus", "in_fields", "right", "wrong", "missed", "unit", "is_search")


@dataclass(frozen=True, kw_only=True)
class Prediction:
    model: str
    set: str
    unit: int
    pair: dict[str, object] = inline()  # These are the pair's fields that are not empty.
    has_cue: bool
    predicted: str | float
    probabilities: dict[str, float] | None
    truncated: bool
    # A query has its measure, and that of a random order. It "predicted" its best wrong text.
    credit: float | None = None
    chance: float | None = None
    own_columns: Json = inline()  # These are the other columns of a user's file.


def predictions_for(
    model: str, name: str, scoring_set: ScoringSet, answers: Answers, labels: Sequence[str]
) -> Iterator[Prediction]:
    """With no `labels`, the predictions are a regression's scores."""
    all_probabilities = np.exp(answers.log_probabilities).tolist()
    pairs = list(map(_shown_fields, scoring_set.pairs))
    records = [case.record or {} for case in scoring_set.cases]
    own_columns = _own_columns(records, pairs, labels)
    for row, case in enumerate(scoring_set.cases):
        predicted = answers.said(row, labels) if labels else float(answers.logits[row, 0])
        if isinstance(answers, PairScores):
            predicted = answers.scored.item(row)
        credit, chance = (
            answers.credits[row].tolist() if isinstance(answers, Rankings) else (None, None)
        )
        yield Prediction(
            model=model,
            set=name,
            unit=case.unit,
            pair=pairs[row],
            has_cue=bool(scoring_set.is_negated[row]),
            predicted=predicted,
            probabilities=dict(zip(labels, all_probabilities[row])) or None,
            truncated=case.was_cut,
            credit=credit,
            chance=chance,
            own_columns=own_columns[row],
        )


def _shown_fields(pair: Pair) -> Json:
    shown = {}
    for entry in fields(pair):
        value = getattr(pair, entry.name)
        if value and entry.name not in NOT_SHOWN:
            shown[entry.name] = value
    return shown


def _own_columns(records: list[Json], pairs: list[Json], labels: Sequence[str]) -> list[Json]:
    """If a user's column has the name of one of ours, and other values, it is renamed."""
    ours = {entry.name for entry in fields(Prediction)} - {"pair", "own_columns"}
    ours.update(f"p({label})" for label in labels)
    hers: set[str] = set()
    for record, pair in zip(records, pairs):
        hers.update(record)
        for key in record.keys() & pair.keys():
            if record[key] != pair[key]:
                ours.add(key)

    new_names: dict[str, str] = {}
    for key in sorted(hers & ours):
        name = f"your_{key}"
        while name in hers:  # The file may itself be one of predictions.
            name = f"your_{name}"
        new_names[key] = name
    renamed = []
    for record in records:
        renamed.append({new_names.get(key, key): value for key, value in record.items()})
    return renamed


def write_predictions(path: Path, predictions: list[Prediction]) -> None:
    rows = to_json(predictions)
    if path.suffix != ".csv":
        with replacing(path):
            write_json_rows(path, rows)
        return
    columns = {}
    for row in rows:
        for label, probability in (row.pop("probabilities") or {}).items():
            row[f"p({label})"] = probability
        columns.update(row)
    table = Table(list(map(Column, columns)))
    for row in rows:
        table.add(*map(row.get, columns))
    write_result(path, table.csv())
