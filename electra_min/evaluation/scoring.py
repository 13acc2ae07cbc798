"""Score a model's logits against its rows' labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from electra_min.evaluation.metrics import (
    Array,
    auc,
    binary_f1,
    classification_scores,
    regression_scores,
)
from electra_min.tasks.items import SCORE_UNIT, SPAN
from electra_min.training.batching import Rows


def score_pairs(logits: list[Tensor], rows: Rows) -> dict[str, float]:
    stacked, gold = torch.stack(logits), rows.per_row["label"]
    if stacked.shape[1] == 1:
        scores = regression_scores(gold * SCORE_UNIT, stacked[:, 0].double().numpy())
        return scores | {"loss": scores["mse"]}
    loss = (
        F.cross_entropy(stacked, torch.from_numpy(gold).long(), ignore_index=SPAN)
        .nan_to_num()
        .item()
    )
    return classification_scores(gold, stacked.argmax(-1).numpy()) | {"loss": loss}


def score_detection(
    logits: list[Tensor], rows: Rows, sources: Sequence[str], rates: Array
) -> dict[str, dict[str, Any]]:
    """F1 and AUC over tokens, for each source and for all, beside the AUC of each id's rate of being replaced."""
    if not len(rows):
        return {}
    scores = torch.cat(
        [row[:length] for row, length in zip(logits, rows.lengths, strict=True)]
    ).numpy()
    gold, baseline, ends = (
        rows.column("replaced") > 0,
        rates[rows.column("ids")],
        rows.lengths.cumsum(),
    )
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
