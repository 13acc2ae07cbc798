"""A fine-tuned model, ready to answer a program's rows (docs/audit.md)."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

import torch

from data_prep.files.console import InputError
from data_prep.sources.pairs import Pair
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.load import load_backbone
from electra_min.evaluation.candidate import reads_single
from electra_min.evaluation.config import ModelsConfig
from electra_min.flags import AffirmFlags
from electra_min.tasks.items import item_tokens
from electra_min.tasks.own_files import check_form
from electra_min.training.batching import Rows
from electra_min.training.devices import choose_hardware
from electra_min.training.inference import predict
from electra_min.training.objectives import Classification
from electra_min.training.record import read_record

Row = str | Sequence[str] | Mapping[str, object]
KEYS = [
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("text", "text_pair"),
    ("text", "hypothesis"),
    ("text",),
    ("sentence",),
]


class Prediction(TypedDict):
    label: str
    score: float  # This is that label's probability.
    probabilities: dict[str, float]
    truncated: bool  # It is true if the model did not read all of the row.


class TextClassifier:
    def __init__(self, config: ModelsConfig, affirm: AffirmFlags) -> None:
        backbone = load_backbone(config.models[0])
        self.objective = Classification(backbone.classifier())
        if len(backbone.labels) == 1:
            raise InputError(f"{backbone.name} gives a score, and no label.")
        self.labels = backbone.written_labels
        self.probabilities = backbone.probabilities
        self.reads_single = reads_single(backbone)
        self.encoder = config.row_encoder(backbone)
        self.hardware = choose_hardware(config)
        self.objective.to(self.hardware.device)
        self.interpreter = None
        record = read_record(backbone.name)
        if record and record.config(AffirmFlags).is_affirmed:  # It reads as it was trained to.
            from electra_min.affirmative.interpretations import interpreter_for

            self.interpreter = interpreter_for(affirm, config, record)

    def predict(self, rows: Iterable[Row]) -> list[Prediction]:
        """A row is a sentence, a premise and a hypothesis, or a dictionary that has them."""
        if isinstance(rows, str | Mapping):
            rows = [rows]
        pairs = list(map(_as_pair, rows))
        if not pairs:
            return []
        for pair in pairs:
            check_form(
                "`rows`", [pair], self.reads_single, "Give a list of rows, even for one pair."
            )
        if self.interpreter:
            pairs = self.interpreter.add_to(pairs)
        encoded = Rows.of(item_tokens(pair, self.encoder) for pair in pairs)
        were_cut = self.encoder.were_cut
        self.encoder.report("predict")
        logits = torch.stack(predict(self.objective, encoded, self.hardware))
        predictions = []
        for chances, was_cut in zip(self.probabilities(logits).tolist(), were_cut):
            score = max(chances)
            label = self.labels[chances.index(score)]
            probabilities = dict(zip(self.labels, chances))
            predictions.append(
                Prediction(label=label, score=score, probabilities=probabilities, truncated=was_cut)
            )
        return predictions


def load_classifier(
    name: ModelName,
    device: str = "auto",
    precision: str = "fp32",
    max_length: int | None = None,
    affirm_file: ModelName | None = None,
    affirm_model: str | None = None,
) -> TextClassifier:
    """A run, or a hub name or folder. A row is cut as in `evaluate.py`, and is then marked.

    The last two say where the interpretations of a run that has some have moved to.
    """
    models = [os.fspath(name)]
    config = ModelsConfig(models=models, device=device, precision=precision, max_length=max_length)
    affirm = AffirmFlags.from_flags({"affirm_file": affirm_file, "affirm_model": affirm_model})
    return TextClassifier(config, affirm)


def _as_pair(row: Row) -> Pair:
    texts: object = [row] if isinstance(row, str) else row
    if isinstance(row, Mapping):
        keys = next((keys for keys in KEYS if row.keys() >= set(keys)), ())
        texts = [row[key] for key in keys]
    match texts:
        case [str(text)]:
            return Pair(text, "")
        case [str(premise), str(hypothesis)] if hypothesis:
            return Pair(premise, hypothesis)
    raise InputError(
        "A row is a sentence, a (premise, hypothesis) pair, or a dictionary with the keys "
        f"{'; '.join(map(' and '.join, KEYS))}. This is not: {row!r:.100}"
    )
