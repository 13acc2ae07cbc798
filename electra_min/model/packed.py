"""The encoder's fast forward: the same blocks, with no dense layer run on padding or on states that no head reads.

Shapes as in `encoder.py`, and N real tokens.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.model.encoder import Block, Encoder
from electra_min.model.heads import Classifier, Model


class Layout:
    """Moves states between rows with padding, (B, T, ...), and the real tokens end to end, (N, ...)."""

    def __init__(self, mask: Tensor) -> None:
        real = mask.flatten().bool()
        self.shape, self.full = mask.shape, bool(real.all())
        places = real.nonzero().squeeze(1)  # where each real token stands
        self.places = F.pad(places, (0, -len(places) % 16))  # N is rounded up: oneDNN compiles anew for every size
        self.sources = (real.cumsum(0) - 1).clamp(min=0)  # (B * T,) padding copies a neighbour, and nothing reads it

    def pack(self, x: Tensor) -> Tensor:
        return x.flatten(0, 1) if self.full else x.flatten(0, 1).index_select(0, self.places)

    def pad(self, x: Tensor) -> Tensor:
        return (x if self.full else x.index_select(0, self.sources)).view(*self.shape, -1)


class PackedEncoder(Encoder):
    """Shares `plain`'s modules, and gives its states at real tokens. With `first_only`, just [CLS]'s: (B, 1, H)."""

    def __init__(self, plain: Encoder, first_only: bool) -> None:
        nn.Module.__init__(self)
        self.embeddings, self.blocks, self.first_only = plain.embeddings, plain.blocks, first_only

    def forward(self, ids: Tensor, mask: Tensor | None = None, segments: Tensor | None = None) -> Tensor:
        mask = torch.ones_like(ids) if mask is None else mask
        layout, visible = Layout(mask), mask.bool()[:, None, None, :]
        x = layout.pack(self.embeddings(ids, torch.zeros_like(ids) if segments is None else segments))  # (N, H)
        for block in self.blocks:
            assert isinstance(block, Block)
            if self.first_only and block is self.blocks[-1]:
                return _first_state(block, x, layout, visible)
            q, k, v = layout.pad(block.qkv(x)).chunk(3, -1)  # each (B, T, H)
            x = block.update(x, layout.pack(block.attend(q, k, v, visible)))
        return layout.pad(x)


def _first_state(block: Block, x: Tensor, layout: Layout, visible: Tensor) -> Tensor:
    """Every token gives a key and a value, but [CLS] alone needs a query and all that follows."""
    first, sizes = layout.pad(x)[:, :1], [x.shape[-1], 2 * x.shape[-1]]
    to_query, to_rest = zip(torch.split(block.qkv.weight, sizes), torch.split(block.qkv.bias, sizes), strict=True)
    k, v = layout.pad(F.linear(x, *to_rest)).chunk(2, -1)
    return block.update(first, block.attend(F.linear(first, *to_query), k, v, visible))


@torch.no_grad()
def pack(model: Model) -> bool:
    """Give the model the fast forward, unless an edit to the plain one has made the two differ. Says if it did."""
    plain, training, classifies = model.encoder, model.training, isinstance(model, Classifier)
    ids = torch.arange(10, device=plain.embeddings.word.weight.device).view(2, 5) % model.config.vocab_size
    mask, outputs = ids < 8, []
    for encoder in (plain, PackedEncoder(plain, first_only=classifies)):
        model.encoder = encoder
        model.eval()
        outputs.append(model(ids, mask) if classifies else model.encoder(ids, mask)[mask])
    if differ := bool((outputs[0] - outputs[1]).norm() > 1e-3 * outputs[0].norm()):
        model.encoder = plain
    model.train(training)
    return not differ
