"""The encoder's fast forward: the same blocks, with no dense layer run on padding or on states that no head reads.

Shapes as in `encoder.py`, and N real tokens.

Half precision runs in oneDNN, which compiles a kernel for every new size and keeps it, at over half a megabyte each. So
the large products get sizes that are multiples of `ROUND`, and the small ones, whose sizes vary freely, run in fp32.
Plain fp32 runs in MKL, which takes any size.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.model.encoder import Block, Encoder
from electra_min.model.heads import Classifier, Model

ROUND = 64


class Layout:
    """Moves states between rows with padding, (B, T, ...), and the real tokens end to end, (N, ...)."""

    def __init__(self, mask: Tensor, multiple: int) -> None:
        real = mask.flatten().bool()
        self.shape, self.full = mask.shape, bool(real.all())
        places = real.nonzero().squeeze(1)  # where each real token stands
        self.places = F.pad(places, (0, -len(places) % multiple))
        self.sources = (real.cumsum(0) - 1).clamp(
            min=0
        )  # (B * T,) padding copies a neighbour, and nothing reads it

    def pack(self, x: Tensor) -> Tensor:
        return x.flatten(0, 1) if self.full else x.flatten(0, 1).index_select(0, self.places)

    def pad(self, x: Tensor) -> Tensor:
        return (x if self.full else x.index_select(0, self.sources)).view(*self.shape, -1)


class PackedEncoder(Encoder):
    """Shares `plain`'s modules, and gives its states at real tokens. With `first_only`, just [CLS]'s: (B, 1, H)."""

    def __init__(self, plain: Encoder, first_only: bool, multiple: int) -> None:
        nn.Module.__init__(self)
        self.embeddings, self.blocks, self.first_only = plain.embeddings, plain.blocks, first_only
        self.multiple = multiple

    def forward(
        self, ids: Tensor, mask: Tensor | None = None, segments: Tensor | None = None
    ) -> Tensor:
        mask = torch.ones_like(ids) if mask is None else mask
        layout, visible = Layout(mask, self.multiple), mask.bool()[:, None, None, :]
        segments = torch.zeros_like(ids) if segments is None else segments
        x = layout.pack(_in_fp32(self.embeddings, ids, segments))  # (N, H)
        if torch.is_autocast_enabled("cpu") and isinstance(self.embeddings.project, nn.Linear):
            x = x.to(torch.get_autocast_dtype("cpu"))  # as the projection would have left it
        for block in self.blocks:
            assert isinstance(block, Block)
            if self.first_only and block is self.blocks[-1]:
                return _first_state(block, x, layout, visible)
            q, k, v = layout.pad(block.qkv(x)).chunk(3, -1)  # each (B, T, H)
            odd = (
                block.training and ids.shape[1] % ROUND
            )  # without dropout, attention has a kernel of its own
            attended = (
                _in_fp32(block.attend, q, k, v, visible).to(q.dtype)
                if odd
                else block.attend(q, k, v, visible)
            )
            x = block.update(x, layout.pack(attended))
        return layout.pad(x)


def _in_fp32(function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return function(
            *(x.float() if x.dtype in (torch.bfloat16, torch.float16) else x for x in inputs)
        )


def _first_state(block: Block, x: Tensor, layout: Layout, visible: Tensor) -> Tensor:
    """Every token gives a key and a value, but [CLS] alone needs a query and all that follows."""
    first, sizes = layout.pad(x)[:, :1], [x.shape[-1], 2 * x.shape[-1]]
    to_query, to_rest = zip(
        torch.split(block.qkv.weight, sizes), torch.split(block.qkv.bias, sizes), strict=True
    )
    k, v = layout.pad(F.linear(x, *to_rest)).chunk(2, -1)
    return _in_fp32(
        lambda x, k, v: block.update(x, block.attend(F.linear(x, *to_query), k, v, visible)),
        first,
        k,
        v,
    )


def pack(model: Model, onednn: bool = True) -> bool:
    """Give the model the fast forward, unless an edit to the plain one has made the two differ. Says if it did."""
    plain, training, multiple = model.encoder, model.training, ROUND if onednn else 1
    packed = PackedEncoder(plain, isinstance(model, Classifier), multiple)
    expected = _in_training(plain, plain), _in_evaluation(model, plain)
    try:
        found = (
            _in_training(PackedEncoder(plain, False, multiple), plain),
            _in_evaluation(model, packed),
        )
        same = not any(
            (a - b).norm() > 1e-3 * a.norm() for a, b in zip(expected, found, strict=True)
        )
    except (TypeError, AttributeError, RuntimeError):  # a name, an argument or a shape has changed
        same = False
    model.encoder = packed if same else plain
    model.train(training)
    return same


def _in_evaluation(model: Model, encoder: Encoder) -> Tensor:
    """What the head is given or gives, on rows with padding."""
    model.encoder, ids = encoder, torch.arange(10).view(2, 5) % model.config.vocab_size
    inputs = ids, ids < 8, ids % model.config.type_vocab_size
    with torch.no_grad():
        model.eval()
        output: Tensor = (
            model(*inputs) if isinstance(model, Classifier) else encoder(*inputs)[inputs[1]]
        )
    return output


def _in_training(encoder: Encoder, plain: Encoder) -> Tensor:
    """The states under a fixed draw of dropout, the next random number, and which of `plain`'s weights took part."""
    weights = [weight for weight in plain.parameters() if weight.requires_grad]
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        states, after = encoder.train()(torch.ones(1, 3, dtype=torch.long)), torch.randn(64)
        gradients = (
            torch.autograd.grad(states.sum(), weights, allow_unused=True)
            if states.requires_grad
            else ()
        )
    return torch.cat(
        [
            states.detach().flatten(),
            after,
            torch.tensor([gradient is None for gradient in gradients]),
        ]
    )
