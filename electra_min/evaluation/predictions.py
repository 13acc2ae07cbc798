"""The file of predictions, a row for each model and pair (docs/formats.md)."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.console import InputError
from data_prep.sources.files import first_line, write_text
from data_prep.sources.items import negated_sentences
from data_prep.sources.pairs import Pair
from electra_min.evaluation.audit import Answers


def check_predictions_file(path: Path) -> None:
    if path.suffix not in (".jsonl", ".json"):
        raise InputError("--predictions writes JSON Lines: name a file that ends in .jsonl.")
    if path.exists() and path.stat().st_size and '"probabilities"' not in first_line(path):
        raise InputError(f"--predictions would overwrite {path}, which does not hold predictions.")


def prediction_rows(
    model: str, name: str, pairs: Sequence[Pair], answers: Answers, labels: Sequence[str]
) -> Iterator[dict[str, Any]]:
    columns = pairs, answers.units.tolist(), answers.logits.tolist(), np.exp(answers.log_probabilities).tolist()
    for pair, unit, logits, chances in zip(*columns, strict=True):
        given = {key: value for key, value in asdict(pair).items() if value and key != "focus"}
        answer = {"predicted": logits[0], "probabilities": None}
        if labels:
            answer = {
                "predicted": labels[logits.index(max(logits))],
                "probabilities": dict(zip(labels, chances, strict=True)),
            }
        yield {"model": model, "set": name, "unit": unit, **given, "has_cue": bool(negated_sentences(pair)), **answer}


def write_predictions(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
