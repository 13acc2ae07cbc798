"""Run a model over rows, and score what it says."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from data_prep.console import InputError, tracked
from electra_min import processes
from electra_min.evaluation.metrics import Array, auc, binary_f1, classification_scores
from electra_min.training.batching import Indices, Rows, to_device
from electra_min.training.precision import Hardware
from electra_min.training.workers import lane_pool


def predict(model: nn.Module, rows: Rows, hardware: Hardware) -> list[Tensor]:
    """Each row's logits, in the rows' order. Logits for tokens keep their padding."""

    @torch.inference_mode()
    def forward(indices: Indices) -> Array:
        batch = to_device(rows.batch(indices), hardware.device)
        with hardware.autocast():
            output: Tensor = model(*(batch[name] for name in ("ids", "mask", "segments") if name in batch))
        return output.float().cpu().numpy()

    model.eval()
    own = np.arange(processes.number(), len(rows), processes.count())  # each row goes to exactly one process
    parts = list(rows.micro_batches(own, hardware.micro_batch_tokens))
    outputs = lane_pool(hardware.lanes).map(forward, parts) if hardware.lanes > 1 else map(forward, parts)
    done = processes.gather(list(zip(tracked("score", parts), outputs, strict=True)))
    logits: dict[int, Tensor] = {}
    for indices, output in chain(*done):
        if not np.isfinite(output).all():
            raise InputError("The model's output is not finite. Train with a lower --lr, or use --precision fp32.")
        logits.update(zip(indices.tolist(), torch.from_numpy(output), strict=True))
    return [logits[number] for number in range(len(rows))]


def score_pairs(logits: list[Tensor], rows: Rows) -> dict[str, float]:
    stacked, gold = torch.stack(logits), rows.per_row["label"]
    loss = F.cross_entropy(stacked, torch.from_numpy(gold).long()).item()
    return classification_scores(gold, stacked.argmax(-1).numpy()) | {"loss": loss}


def score_detection(
    logits: list[Tensor], rows: Rows, sources: Sequence[str], rates: Array
) -> dict[str, dict[str, Any]]:
    """F1 and AUC over tokens, for each source and for all, beside the AUC of each id's rate of being replaced."""
    if not len(rows):
        return {}
    scores = torch.cat([row[:length] for row, length in zip(logits, rows.lengths, strict=True)]).numpy()
    gold, baseline, ends = rows.column("replaced") > 0, rates[rows.column("ids")], rows.lengths.cumsum()
    inner = np.ones(len(gold), dtype=bool)
    inner[ends - rows.lengths] = inner[ends - 1] = False  # [CLS] and [SEP] would be free points
    members = {source: np.array(sources) == source for source in sorted(set(sources))}
    table = {}
    for source, member in (members | {"all": np.ones(len(rows), dtype=bool)}).items():
        tokens = inner & member.repeat(rows.lengths)
        table[source] = {
            "rows": int(member.sum()),
            "tokens": int(tokens.sum()),
            "replaced": int(gold[tokens].sum()),
            "f1": binary_f1(gold[tokens], scores[tokens] > 0),
            "auc": auc(gold[tokens], scores[tokens]),
            "baseline_auc": auc(gold[tokens], baseline[tokens]),
        }
    return table
