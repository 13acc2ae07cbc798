"""Run a model over rows, and score what it says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from data_prep.console import InputError, Progress
from electra_min.evaluation.metrics import auc, binary_f1, classification_scores
from electra_min.training.batching import Rows, to_device
from electra_min.training.precision import Hardware


@torch.no_grad()
def predict(model: nn.Module, rows: Rows, hardware: Hardware) -> list[Tensor]:
    """Each row's logits, in the rows' order. Logits for tokens keep their padding."""
    model.eval()
    logits: dict[int, Tensor] = {}
    progress = Progress("score", len(rows))
    for indices in rows.micro_batches(np.arange(len(rows)), hardware.micro_batch_tokens):
        batch = to_device(rows.batch(indices), hardware.device)
        with hardware.autocast():
            output = model(*(batch[name] for name in ("ids", "mask", "segments") if name in batch))
        if not output.isfinite().all():
            raise InputError("The model's output is not finite. Train with a lower --lr, or use --precision fp32.")
        logits.update(zip(indices.tolist(), output.float().cpu(), strict=True))
        progress.update(len(logits))
    return [logits[number] for number in range(len(rows))]


def score_pairs(logits: list[Tensor], rows: Rows) -> dict[str, float]:
    stacked, gold = torch.stack(logits), rows.per_row["label"]
    loss = F.cross_entropy(stacked, torch.from_numpy(gold).long()).item()
    return classification_scores(gold, stacked.argmax(-1).numpy()) | {"loss": loss}


def replacement_rates(rows: Rows, vocabulary_size: int) -> np.ndarray[Any, Any]:
    """How often each id is labelled replaced: all that the baseline knows. A rare id leans to the overall rate."""
    ids, replaced = rows.per_token["ids"], rows.per_token["replaced"]
    seen, hits = (np.bincount(some, minlength=vocabulary_size) for some in (ids, ids[replaced > 0]))
    return np.asarray((hits + replaced.mean()) / (seen + 1))


def score_detection(
    logits: list[Tensor], rows: Rows, sources: Sequence[str], rates: np.ndarray[Any, Any]
) -> dict[str, dict[str, Any]]:
    """F1 and AUC over tokens, for each source and for all, beside the AUC of `rates`."""
    if not len(rows):
        return {}
    scores = torch.cat([row[:length] for row, length in zip(logits, rows.lengths, strict=True)]).numpy()
    gold, baseline = rows.per_token["replaced"] > 0, rates[rows.per_token["ids"]]
    inner = np.ones(len(gold), dtype=bool)
    inner[rows.starts] = inner[rows.starts + rows.lengths - 1] = False  # [CLS] and [SEP] would be free points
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
