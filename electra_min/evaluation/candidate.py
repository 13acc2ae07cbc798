"""A fine-tuned model under evaluation, with its tokenizer and the record of how it was made."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data_prep.console import say
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import read_record
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.evaluation.audit import Answers, audit, audit_triplets
from electra_min.evaluation.scoring import score_pairs
from electra_min.evaluation.tasks import ScoringSet
from electra_min.settings import Settings
from electra_min.training.encoding import RowEncoder
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict
from electra_min.training.precision import Hardware


class Candidate:
    def __init__(self, name: str, max_length: int | None) -> None:
        self.name, self.record = name, read_record(Path(name))
        self.model, tokenizer = Checkpoint(name).classifier(), load_tokenizer(name)
        self.labels = self.model.config.labels
        if self.record and "result" not in self.record:
            say(f"{name} is not finished: this is its last checkpoint")
        if max_length is None:
            max_length = self.record.get("settings", {}).get("max_length") or Settings.max_length
        check_fit(name, tokenizer, self.model.config, max_length)
        self.encoder = RowEncoder(tokenizer, max_length)

    def score(
        self, sets: Mapping[str, ScoringSet], labels: Sequence[str], settings: Settings, hardware: Hardware
    ) -> Iterator[tuple[str, Answers, dict[str, Any]]]:
        """Each set's name, answers and scores. `labels` are the model's own, in any order."""
        speed_up(self.model, settings, hardware)
        order = [self.labels.index(label) for label in labels]
        for name, some in sets.items():
            rows = self.encoder.pairs(some.pairs, labels)
            logits = [row[order] for row in predict(self.model, rows, hardware)]
            answers = Answers(rows.per_row["label"], torch.stack(logits).double().numpy(), np.array(some.units))
            scores = score_pairs(logits, rows) | audit(answers, labels)
            if some.places:
                scores |= audit_triplets(answers, np.array(some.places))
            yield name, answers, scores | {"unlabelled": some.unlabelled, "truncated": self.encoder.report(name)}
