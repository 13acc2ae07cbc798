"""The losses for a classifier whose outputs are not simply the rows' labels."""

import sys

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.training.batching import Batch
from electra_min.training.gpu import round_up, width_step_on
from electra_min.training.objectives import Classification, Losses


def separate(batch: Batch, by: str, width_step: int = 1, widest: int = sys.maxsize) -> Batch:
    """Take apart (B, T) rows that each hold K sequences end to end, into (B, K, T') columns.

    The column named `by` gives each token the number of its sequence, from 0 to K - 1.
    T' is rounded up to a multiple of `width_step`, though the padding does not go beyond `widest`.
    """
    belongs = F.one_hot(batch[by]) * batch["mask"][..., None]  # (B, T, K)
    lengths = belongs.sum(1)  # (B, K)
    starts = lengths.cumsum(1) - lengths
    longest = int(lengths.max())
    width = max(longest, min(round_up(longest, width_step), widest))
    positions = torch.arange(width, device=lengths.device)
    mask = positions < lengths[..., None]  # (B, K, T')
    places = (starts[..., None] + positions) * mask
    separated = {"mask": mask}
    for name in batch.keys() & {"ids", "segments"}:
        values = batch[name].gather(1, places.flatten(1))
        separated[name] = values.view_as(mask) * mask
    return separated


class MultipleChoice(Classification):
    """The model scores each choice by itself, and those scores are the row's logits."""

    def logits(self, batch: Batch) -> Tensor:
        step = width_step_on(batch["ids"].device)
        widest = getattr(self.model, "longest", 0)
        choices = separate(batch, by="choice", width_step=step, widest=widest)
        one_row_a_choice = {name: column.flatten(0, 1) for name, column in choices.items()}
        return super().logits(one_row_a_choice).view(len(batch["ids"]), -1)  # (B, choices)


class Regression(Classification):
    def forward(self, batch: Batch) -> Losses:
        scores = self.logits(batch)[:, 0]
        return {"label": F.mse_loss(scores, batch["label"], reduction="sum")}


class EntailedOrNot(Classification):
    """A head with NLI's three outputs, on rows that say only whether they are entailed."""

    def __init__(self, model: nn.Module, entailment: int) -> None:
        super().__init__(model)
        self.entailment = entailment  # This is the number of that output.

    def logits(self, batch: Batch) -> Tensor:
        """The second logit gives "not entailed" the probability of the two other outputs."""
        logits = super().logits(batch).roll(-self.entailment, dims=1)  # Entailment is now first.
        entailed = logits[:, 0]
        not_entailed = logits[:, 1:].logsumexp(-1)
        return torch.stack([entailed, not_entailed], dim=1)


class MultiLabel(Classification):
    """A head with a sigmoid for each label. A row's own label is true, and the others are false."""

    def forward(self, batch: Batch) -> Losses:
        logits = self.logits(batch)
        is_true = F.one_hot(batch["label"], logits.shape[1]).float()
        return {"label": F.binary_cross_entropy_with_logits(logits, is_true, reduction="sum")}
