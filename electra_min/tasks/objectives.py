"""Multiple choice and regression. Both use a classifier with one output."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.checkpoint.models import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.model.heads import Classifier
from electra_min.tasks.items import SCORE_UNIT
from electra_min.training.batching import Batch
from electra_min.training.objectives import Classification


def unstacked(parts: Tensor, mask: Tensor, *columns: Tensor) -> list[Tensor]:
    """Part (B, T) rows whose tokens have the numbers 0 to K - 1, in order. Gives the mask and columns as (B, K, T')."""
    lengths = (F.one_hot(parts) * mask[..., None]).sum(1)  # (B, K)
    positions = torch.arange(int(lengths.max()), device=parts.device)
    real = positions < lengths[..., None]
    places = ((lengths.cumsum(1) - lengths)[..., None] + positions) * real
    return [real, *(column.gather(1, places.flatten(1)).view_as(real) * real for column in columns)]


class Chooser(nn.Module):
    """Reads each of a row's choices by itself, and gives their scores as the row's logits."""

    def __init__(self, scorer: nn.Module) -> None:
        super().__init__()
        self.scorer = scorer

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        mask, ids, segments = unstacked(segments // 2, mask, ids, segments % 2)
        scores: Tensor = self.scorer(ids.flatten(0, 1), mask.flatten(0, 1), segments.flatten(0, 1))
        return scores.view(ids.shape[:2])  # (B, choices)


class Regression(Classification):
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        scores = self.model(batch["ids"], batch["mask"], batch["segments"])[:, 0]
        return {"label": F.mse_loss(scores.float(), batch["label"] * SCORE_UNIT, reduction="sum")}


def objective_for(model: Classifier) -> Classification:
    """Its `.model` gives a row's logits, or its one score."""
    if model.config.labels == SIMILARITY_HEAD:
        return Regression(model)
    return Classification(Chooser(model) if model.config.labels == CHOICE_HEAD else model)
