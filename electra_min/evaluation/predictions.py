"""The file of predictions, a row for each model and pair (docs/formats.md)."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.console import InputError
from data_prep.sources.files import check_writable, write_text
from data_prep.sources.items import negated_sentences
from data_prep.sources.pairs import Pair
from data_prep.sources.reading import BOM, first_line
from electra_min.evaluation.audit import Answers


def check_predictions_file(path: Path) -> None:
    if path.suffix not in (".jsonl", ".json", ".csv"):
        raise InputError(
            "--predictions writes JSON Lines or CSV: name a file that ends in .jsonl or .csv."
        )
    check_writable(path.parent)
    ours = "model,set,unit," if path.suffix == ".csv" else '"probabilities"'
    if path.exists() and path.stat().st_size and ours not in first_line(path):
        raise InputError(f"--predictions would overwrite {path}, which does not hold predictions.")


def prediction_rows(
    model: str, name: str, pairs: Sequence[Pair], answers: Answers, labels: Sequence[str]
) -> Iterator[dict[str, Any]]:
    columns = (
        pairs,
        answers.units.tolist(),
        answers.logits.tolist(),
        np.exp(answers.log_probabilities).tolist(),
    )
    for pair, unit, logits, chances in zip(*columns, strict=True):
        given = {key: value for key, value in asdict(pair).items() if value and key != "focus"}
        answer = {"predicted": logits[0], "probabilities": None}
        if labels:
            answer = {
                "predicted": labels[logits.index(max(logits))],
                "probabilities": dict(zip(labels, chances, strict=True)),
            }
        yield {
            "model": model,
            "set": name,
            "unit": unit,
            **given,
            "has_cue": bool(negated_sentences(pair)),
            **answer,
        }


def write_predictions(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    write_text(path, _as_csv(rows) if path.suffix == ".csv" else "".join(lines))


def _as_csv(rows: Iterable[dict[str, Any]]) -> str:
    table = [
        {key: _cell(value) for key, value in row.items() if key != "probabilities"}
        | {f"p({label})": chance for label, chance in (row["probabilities"] or {}).items()}
        for row in rows
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in table for key in row)))
    writer.writeheader()
    writer.writerows(table)
    return BOM + text.getvalue()  # without which Excel does not take it for UTF-8


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value
