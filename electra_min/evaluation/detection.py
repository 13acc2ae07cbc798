"""Score a discriminator on the held-out rows of its RTD data."""

import numpy as np
import torch

from electra_min.evaluation.metrics import auc, binary_f1
from electra_min.rtd.rows import RtdRows
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware
from electra_min.training.inference import predict
from electra_min.training.objectives import Objective
from electra_min.training.record import Scores


def score_detection(objective: Objective, data: RtdRows, hardware: Hardware) -> Scores:
    """F1 and AUC over tokens, for each source and for all.

    Beside them is the AUC of a baseline that knows only how often each id is replaced.
    """
    rows = data.held_out
    if not len(rows):
        return {}
    outputs = predict(objective, rows, hardware)
    # [CLS] and [SEP] are left out, since they would be free points.
    inner = Rows(rows.per_token, {}, rows.starts + 1, rows.lengths - 2)
    trimmed = [row[1 : length - 1] for row, length in zip(outputs, rows.lengths, strict=True)]
    logits = torch.cat(trimmed).numpy()
    gold = token_column(inner, "replaced") > 0
    baseline = replacement_rates(data.train)[token_column(inner, "ids")]

    members = {}
    for source, number in sorted(data.sources.items()):
        members[source] = rows.per_row["source"] == number
    members["all"] = np.ones(len(rows), dtype=bool)
    scores = {}
    for source, is_member in members.items():
        tokens = is_member.repeat(inner.lengths)
        if is_member.any():
            scores[source] = {
                "rows": int(is_member.sum()),
                "tokens": int(tokens.sum()),
                "replaced": int(gold[tokens].sum()),
                "f1": binary_f1(gold[tokens], logits[tokens] > 0),
                "auc": auc(gold[tokens], logits[tokens]),
                "baseline_auc": auc(gold[tokens], baseline[tokens]),
            }
    return scores


def token_column(rows: Rows, name: str) -> Array:
    """These rows' values for each token, end to end."""
    new_starts = rows.lengths.cumsum() - rows.lengths
    shifts = (rows.starts - new_starts).repeat(rows.lengths)
    return np.asarray(rows.per_token[name][shifts + np.arange(len(shifts))])


def replacement_rates(rows: Rows) -> Array:
    """How often each id is replaced in these rows. A rare id leans towards the overall rate."""
    size = rows.per_token["ids"].max() + 1
    seen = np.zeros(size)
    replaced = np.zeros(size)
    for indices in np.array_split(np.arange(len(rows)), 1 + len(rows) // 4096):
        part = rows.select(indices)
        ids = token_column(part, "ids")
        seen += np.bincount(ids, minlength=size)
        replaced += np.bincount(ids, token_column(part, "replaced"), size)
    overall = replaced.sum() / seen.sum()
    return np.asarray((replaced + overall) / (seen + 1))
