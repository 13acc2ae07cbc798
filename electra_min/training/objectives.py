"""What the loop minimises: the loss of pretraining, and the loss of fine-tuning."""

from abc import ABC, abstractmethod

import torch.nn.functional as F
from torch import Tensor, nn

from data_prep.examples import Counts
from electra_min.training.batching import Batch

Losses = dict[str, Tensor]


class Objective(nn.Module, ABC):
    """A model with its losses. The loop adds the losses up, and logs each under its name."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    @abstractmethod
    def forward(self, batch: Batch) -> Losses:
        """Each loss as a sum, not a mean. To add a loss, add it to this dictionary."""

    @abstractmethod
    def counts(self, batch: Batch) -> Counts:
        """What to divide each sum by. A loss that is not named here takes the first count."""

    def logits(self, batch: Batch) -> Tensor:
        logits: Tensor = self.model(batch["ids"], batch["mask"], batch.get("segments"))
        return logits.float()  # The model may run in half precision, but a loss needs fp32.

    def prepare(self, batch: Batch) -> Batch:
        """A subclass may work on the batch here, before it goes to the GPU."""
        return batch


def rtd_loss(logits: Tensor, replaced: Tensor, scored: Tensor) -> Tensor:
    """Binary cross-entropy, summed over the tokens where `scored` is true. All three are (B, T)."""
    return F.binary_cross_entropy_with_logits(
        logits.float(), replaced.float(), weight=scored.float(), reduction="sum"
    )


class Detection(Objective):
    """Pretraining by RTD: say of every real token whether it was replaced (section 3)."""

    def forward(self, batch: Batch) -> Losses:
        logits = self.logits(batch)  # (B, T)
        return {"rtd": rtd_loss(logits, batch["replaced"], batch["mask"])}

    def counts(self, batch: Batch) -> Counts:
        return {"rtd": int(batch["mask"].sum())}


class Classification(Objective):
    """Fine-tuning: give each row its label (section 4.1)."""

    def forward(self, batch: Batch) -> Losses:
        logits = self.logits(batch)  # (B, labels)
        return {"label": F.cross_entropy(logits, batch["label"], reduction="sum")}

    def counts(self, batch: Batch) -> Counts:
        return {"label": len(batch["label"])}
