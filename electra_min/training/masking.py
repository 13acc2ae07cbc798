"""How a generator corrupts text: choose positions, hide most of them, and sample (Clark et al. 2020, section 2)."""

import torch
from torch import Tensor

from electra_min.tokenizers import Tokenizer

CHOSEN_PERCENT, HIDDEN_SHARE = 15, 0.85


def chosen_counts(maskable: Tensor) -> Tensor:
    """How many positions to choose in each row: 15% to the nearest, and at least one if there is one."""
    available = maskable.sum(-1)
    return ((available * CHOSEN_PERCENT + 50) // 100).clamp(min=1).minimum(available)


def mask_tokens(ids: Tensor, maskable: Tensor, mask_id: int) -> tuple[Tensor, Tensor]:
    """The generator's input, and the (B, T) positions that it must fill in."""
    draws = torch.rand(ids.shape, device=ids.device).masked_fill(maskable == 0, 2.0)
    chosen = (
        draws.argsort(-1).argsort(-1) < chosen_counts(maskable)[:, None]
    )  # each row's lowest draws
    hidden = chosen & (torch.rand(ids.shape, device=ids.device) < HIDDEN_SHARE)
    return ids.masked_fill(hidden, mask_id), chosen


def banned_ids(tokenizer: Tokenizer, size: int) -> Tensor:
    """True for each of `size` ids that must never be sampled: the special and the unused."""
    banned = torch.ones(size, dtype=torch.bool)
    banned[: len(tokenizer.pieces)] = torch.tensor(
        [not p or p.startswith("[unused") for p in tokenizer.pieces]
    )
    banned[tokenizer.special_ids] = True
    return banned


def sample_tokens(logits: Tensor, banned: Tensor) -> Tensor:
    """One id for each row of (N, vocabulary) logits, at temperature 1."""
    # In fp32: half precision rounds the small probabilities to zero, or overflows.
    probabilities = logits.detach().float().masked_fill(banned, -torch.inf).softmax(-1)
    return torch.multinomial(probabilities, 1).squeeze(-1)
