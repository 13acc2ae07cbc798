"""An embedder turns a text into one vector (Reimers and Gurevych 2019)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.model.heads import Model


class Headless(Model):
    """Gives each token's state, (B, T, H)."""

    def forward(
        self, ids: Tensor, mask: Tensor | None = None, segments: Tensor | None = None
    ) -> Tensor:
        states: Tensor = self.encoder(ids, mask, segments)
        return states


class Embedder(nn.Module):
    def __init__(self, headless: nn.Module, pooling: str, normalize: bool) -> None:
        super().__init__()
        self.headless = headless
        self.longest = headless.longest
        self.pooling = pooling
        self.normalize = normalize

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor | None = None) -> Tensor:
        states = self.headless(ids, mask, segments).float()  # (B, T, H)
        is_real = mask[..., None]
        if self.pooling == "cls":
            vectors: Tensor = states[:, 0]
        elif self.pooling == "max":
            vectors = states.masked_fill(~is_real, -torch.inf).amax(1)
        else:
            vectors = (states * is_real).sum(1) / is_real.sum(1)
        return F.normalize(vectors, dim=-1) if self.normalize else vectors  # (B, H)
