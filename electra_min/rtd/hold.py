"""--hold: keep the encoder's old states on the background, as BERTNOT keeps its old outputs.

Rows that rules wrote are much alike, and a model that learns them forgets what it knew of others
(Hosseini et al. 2021). Fine-tuning will show it pairs, so the background is held as pairs.
"""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from data_prep.background import STRATA
from data_prep.examples import Counts
from data_prep.files.console import InputError
from data_prep.own_text import CORPUS
from electra_min.rtd.rows import RtdRows
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.batching import Batch, Rows
from electra_min.training.objectives import Detection, Losses

BACKGROUND_SOURCES = ("books", *STRATA, CORPUS)


class HeldDetection(Detection):
    """RTD on every row, plus the squared distance of the background's states from the old ones."""

    model: Any  # Each kind of discriminator has a method `states`.

    def __init__(self, model: Any, tokenizer: Tokenizer, weight: float) -> None:
        super().__init__(model)
        self.old_model = copy.deepcopy(model).requires_grad_(False)
        self.sep_id = tokenizer.sep_id
        self.pair_segment = tokenizer.pair_segment
        self.weight = weight

    def counts(self, batch: Batch) -> Counts:
        counts = super().counts(batch)
        counts["hold"] = int(batch["mask"][batch["is_background"]].sum())
        return counts

    def prepare(self, batch: Batch) -> Batch:
        """Add a copy of the background's rows, which a [SEP] in the middle makes into pairs."""
        ids = batch["ids"][batch["is_background"]]  # (held rows, T)
        mask = batch["mask"][batch["is_background"]]
        positions = torch.arange(ids.shape[1])
        middle = mask.sum(-1, keepdim=True) // 2
        ids = ids.masked_fill(positions == middle, self.sep_id)
        is_second_text = mask & (positions > middle)
        segments = is_second_text * self.pair_segment
        return {**batch, "held_ids": ids, "held_mask": mask, "held_segments": segments}

    def forward(self, batch: Batch) -> Losses:
        losses = super().forward(batch)
        mask = batch["held_mask"]
        if len(mask) == 0:  # The loop wants every loss, each with a gradient.
            return {**losses, "hold": 0 * losses["rtd"]}

        # Both passes are without dropout, so that a model that has not moved has no loss.
        pairs = (batch["held_ids"], mask, batch["held_segments"])
        was_training = self.training
        self.eval()
        states = self.model.states(*pairs)  # (held rows, T, H)
        old_states = self.old_model.states(*pairs)
        self.train(was_training)

        distances = (states - old_states).float().square().mean(-1)  # (held rows, T)
        return {**losses, "hold": self.weight * (distances * mask).sum()}


def with_background_marked(data: RtdRows) -> Rows:
    """The training rows, with the column "is_background"."""
    numbers = [data.sources[name] for name in BACKGROUND_SOURCES if name in data.sources]
    is_background = np.isin(data.train.per_row["source"], numbers)
    if not is_background.any():
        raise InputError(
            f"--hold needs rows whose source is one of {', '.join(BACKGROUND_SOURCES)}, and the "
            "data has none. Give a larger --scale, or --hold 0."
        )
    return replace(data.train, per_row={**data.train.per_row, "is_background": is_background})
