"""The three losses of --negate, and each row's target (docs/method.md)."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from data_prep.contrast.negated_pairs import NegationRow
from data_prep.sources.pairs import ENTAILMENT, Labels, Pair
from electra_min.inference.logits import predict
from electra_min.training.batching import Batch, Rows
from electra_min.training.devices import Hardware
from electra_min.training.encoding import NO_LABEL
from electra_min.training.objectives import Classification, Losses
from electra_min.training.optimizer import depth_of, levels_below_head

# A model is very sure of most rows, so a change would hardly show in its probabilities. Dividing
# the logits by a temperature brings out the small ones (Hinton et al. 2015).
TEMPERATURE = 2
HOLD_WEIGHT = 2 * TEMPERATURE**2  # The temperature alone would shrink the gradient by its square.


class Repair(Classification):
    """What the repairs of all kinds of model have in common."""

    def __init__(self, model: nn.Module) -> None:
        """The embeddings and the lowest third of the blocks are frozen, which saves time."""
        super().__init__(model)
        depth = depth_of(model)
        for name, parameter in model.named_parameters():
            if levels_below_head(name, depth) > math.ceil(2 * depth / 3):
                parameter.requires_grad_(False)

    def train(self, mode: bool = True) -> "Repair":
        """There is no dropout, so a held row has no loss until its answer has really changed."""
        return super().train(False)

    @abstractmethod
    def with_targets(
        self, rows: Rows, pairs: Sequence[Pair], labels: Labels, hardware: Hardware
    ) -> Rows:
        """`rows` are the `pairs` as ids. Call this before training, to get the old answers."""


class Negation(Repair):
    """A row has one of three targets: its label, a label that is ruled out, or an old answer."""

    def forward(self, batch: Batch) -> Losses:
        log_p = self.logits(batch).log_softmax(-1)  # (B, labels)
        label = F.nll_loss(log_p, batch["label"], ignore_index=NO_LABEL, reduction="sum")

        # Unlikelihood is -log(1 - p) of the label that is ruled out (Welleck et al. 2020). 1 - p is
        # the sum of the other labels' probabilities, so a row that rules nothing out adds 0.
        log_p_of_others = log_p.masked_fill(batch["ruled_out"], -torch.inf).logsumexp(-1)
        unlikelihood = -log_p_of_others.sum()

        # Distillation is the KL divergence from the old answer. A row without one has all zeros.
        softened = (log_p / TEMPERATURE).log_softmax(-1)
        distillation = HOLD_WEIGHT * F.kl_div(softened, batch["old_answer"], reduction="sum")
        return {"label": label, "unlikelihood": unlikelihood, "distillation": distillation}

    def with_targets(
        self, rows: Rows, pairs: Sequence[Pair], labels: Labels, hardware: Hardware
    ) -> Rows:
        """A pair with no label is held to the answer that the model gives now."""
        ruled_out = np.zeros((len(rows), len(labels)), dtype=bool)
        held = []
        for number, pair in enumerate(pairs):
            if isinstance(pair, NegationRow) and pair.ruled_out:
                ruled_out[number, labels.index(pair.ruled_out)] = True
            elif not pair.label:
                held.append(number)
            elif rows.per_row["label"][number] == NO_LABEL:
                # It is labelled not entailed, and the model has two outputs for that.
                ruled_out[number, labels.index(ENTAILMENT)] = True

        old_answers = np.zeros(ruled_out.shape)
        if held:
            logits = torch.stack(predict(self, rows.select(np.array(held)), hardware))
            old_answers[held] = (logits.double() / TEMPERATURE).softmax(-1).numpy()
        targets = {
            "label": rows.per_row["label"],
            "ruled_out": ruled_out,
            "old_answer": old_answers,
        }
        return replace(rows, per_row=targets)
