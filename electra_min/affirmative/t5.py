"""T5 (Raffel et al. 2020, section 2.1), in version 1.0 and in version 1.1, which Flan-T5 uses.

Shapes: B sources of S tokens, N targets of T tokens, hidden size H, A attention heads of size D.
Each source has the same number of targets: one in training, and one for each beam in a search.
"""

import math
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAD = 0  # This id pads a row, and also opens every target.
END = 1


@dataclass(frozen=True)
class T5Config:
    """The names are those of `config.json`, and the defaults are T5-Small's."""

    vocab_size: int = 32128
    d_model: int = 512
    d_kv: int = 64
    d_ff: int = 2048
    num_layers: int = 6
    num_decoder_layers: int = 6
    num_heads: int = 8
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    dropout_rate: float = 0.1
    layer_norm_epsilon: float = 1e-6
    # In version 1.1 these three are "gated-gelu", False and False.
    feed_forward_proj: str = "relu"
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool = True

    @property
    def is_gated(self) -> bool:
        return self.feed_forward_proj == "gated-gelu"


@dataclass
class Cache:
    """The keys and values that the decoder has seen, stacked in one tensor for each block."""

    source_bias: Tensor  # (B, 1, 1, S), with minus infinity at padding
    source: list[Tensor]  # Each is (2, B, A, S, D), since a source's beams share it.
    target: list[Tensor]  # Each is (2, N, A, T, D).

    def keep(self, sources: Tensor) -> None:
        """Go on with only these sources, which stay in order, and with their targets."""
        count = len(self.source_bias)
        if len(sources) == count:
            return
        self.source_bias = self.source_bias[sources]
        self.source = [kv.index_select(1, sources) for kv in self.source]
        by_source = [torch.unflatten(kv, 1, (count, -1)) for kv in self.target]
        self.target = [kv.index_select(1, sources).flatten(1, 2) for kv in by_source]


def dense(x: Tensor, weight: Tensor) -> Tensor:
    """`F.linear`. MKL runs a decoding step's few rows faster with the weight on the left."""
    is_one_step = x.ndim == 3 and x.shape[1] == 1
    if is_one_step and x.is_cpu and not torch.is_autocast_enabled("cpu"):
        product = weight @ x[:, 0].T
        return product.T.contiguous()[:, None]
    return F.linear(x, weight)


class Dense(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return dense(input, self.weight)


class PositionBias(nn.Module):
    """A learned number for each head and distance, which is added to the attention scores."""

    def __init__(self, config: T5Config, causal: bool) -> None:
        super().__init__()
        self.table = nn.Embedding(config.relative_attention_num_buckets, config.num_heads)
        self.causal = causal
        self.max_distance = config.relative_attention_max_distance

    def forward(self, first_query: int, length: int) -> Tensor:
        """(1, A, queries, keys), for the queries from position `first_query` on."""
        positions = torch.arange(length, device=self.table.weight.device)
        offset = positions - positions[first_query:, None]
        is_ahead = offset > 0
        buckets = self.table.num_embeddings
        if self.causal:
            bias: Tensor = self.table(self.bucket(offset.abs(), buckets))
            bias = bias.masked_fill(is_ahead[..., None], -torch.inf)
        else:  # Each direction has half of the buckets.
            half = buckets // 2
            bias = self.table(self.bucket(offset.abs(), half) + half * is_ahead)
        return bias.permute(2, 0, 1)[None].contiguous()  # CUDA's fused attention needs this.

    def bucket(self, distance: Tensor, buckets: int) -> Tensor:
        """Half of the buckets hold one short distance each. The others widen logarithmically."""
        exact = buckets // 2
        growth = torch.log(distance.clamp(min=exact) / exact)
        share = growth / math.log(self.max_distance / exact)
        far_bucket = exact + (share * (buckets - exact)).long()
        return torch.where(distance < exact, distance, far_bucket.clamp(max=buckets - 1))


class Block(nn.Module):
    """Each layer reads a normalised copy of the states, and its output is added to them."""

    def __init__(self, config: T5Config, decoder: bool) -> None:
        super().__init__()
        self.config = config
        hidden = config.d_model
        inner = config.num_heads * config.d_kv
        norm = partial(nn.RMSNorm, hidden, config.layer_norm_epsilon)
        self.attention_norm = norm()
        self.qkv = Dense(hidden, 3 * inner)
        self.attention_out = Dense(inner, hidden)
        if decoder:
            self.cross_norm = norm()
            self.cross_q = Dense(hidden, inner)
            self.cross_kv = Dense(hidden, 2 * inner)
            self.cross_out = Dense(inner, hidden)
        self.feed_norm = norm()
        self.up = Dense(hidden, 2 * config.d_ff if config.is_gated else config.d_ff)
        self.down = Dense(config.d_ff, hidden)
        self.dropout = nn.Dropout(config.dropout_rate)

    def forward(self, x: Tensor, bias: Tensor, cache: Cache | None, layer: int) -> Tensor:
        """Only the decoder has a cache. `layer` is this block's place in it."""
        qkv = self.split_heads(self.qkv(self.attention_norm(x)))
        kv = qkv[1:]
        if cache:
            kv = torch.cat([cache.target[layer], kv], dim=3)
            cache.target[layer] = kv
        attended = self.attend(qkv[0], kv, bias)
        x = x + self.dropout(self.attention_out(attended))

        if cache:  # A source's beams attend to it together, as if they were one longer target.
            q = self.cross_q(self.cross_norm(x))
            q = q.view(len(cache.source_bias), -1, q.shape[-1])
            q = self.split_heads(q)[0]
            attended = self.attend(q, cache.source[layer], cache.source_bias)
            x = x + self.dropout(self.cross_out(attended).view_as(x))

        up = self.up(self.feed_norm(x))
        if self.config.is_gated:
            gate, up = up.chunk(2, -1)
            activated = F.gelu(gate, approximate="tanh") * up
        else:
            activated = up.relu()
        transformed = self.down(self.dropout(activated))
        states: Tensor = x + self.dropout(transformed)
        return states

    def split_heads(self, x: Tensor) -> Tensor:
        """(rows, tokens, parts * A * D) to (parts, rows, A, tokens, D)."""
        rows, tokens, _ = x.shape
        x = x.view(rows, tokens, -1, self.config.num_heads, self.config.d_kv)
        return x.permute(2, 0, 3, 1, 4)

    def attend(self, q: Tensor, kv: Tensor, bias: Tensor) -> Tensor:
        """Unlike other Transformers, T5 does not divide its scores by the square root of D."""
        k, v = kv.unbind()
        if q.is_mps:  # There, torch 2.8 to 2.11 can attend wrongly over transposed tensors.
            q, k, v = q.contiguous(), k.contiguous(), v.contiguous()
        rate = self.dropout.p if self.training else 0.0
        attended = F.scaled_dot_product_attention(q, k, v, bias, rate, scale=1.0)
        return attended.transpose(1, 2).flatten(2)


class Stack(nn.Module):
    """The encoder or the decoder. All of its blocks share one position bias."""

    def __init__(self, config: T5Config, depth: int, decoder: bool) -> None:
        super().__init__()
        self.positions = PositionBias(config, causal=decoder)
        self.blocks = nn.ModuleList(Block(config, decoder) for _ in range(depth))
        self.norm = nn.RMSNorm(config.d_model, config.layer_norm_epsilon)
        self.dropout = nn.Dropout(config.dropout_rate)

    def forward(self, x: Tensor, bias: Tensor, cache: Cache | None = None) -> Tensor:
        x = self.dropout(x)
        for layer, block in enumerate(self.blocks):
            x = block(x, bias, cache, layer)
        states: Tensor = self.dropout(self.norm(x))
        return states


class T5(nn.Module):
    def __init__(self, config: T5Config) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.d_model)
        self.encoder = Stack(config, config.num_layers, decoder=False)
        self.decoder = Stack(config, config.num_decoder_layers, decoder=True)
        self.head = None
        if not config.tie_word_embeddings:
            self.head = Dense(config.d_model, config.vocab_size)

    def forward(self, ids: Tensor, mask: Tensor | None, target: Tensor) -> Tensor:
        """(N, T, vocabulary) logits for the token after each token of `target`."""
        return self.logits(self.decode(target, self.encode(ids, mask)))

    def encode(self, ids: Tensor, mask: Tensor | None = None, beams: int = 1) -> Cache:
        """Read the sources. Returns the decoder's cache, which has no target tokens yet."""
        if mask is None:
            mask = torch.ones_like(ids)
        source_bias = torch.where(mask.bool(), 0.0, -torch.inf)[:, None, None]
        bias = self.encoder.positions(0, ids.shape[1]) + source_bias
        states = self.encoder(self.embeddings(ids), bias)  # (B, S, H)

        cache = Cache(source_bias, source=[], target=[])
        empty = (2, len(ids) * beams, self.config.num_heads, 0, self.config.d_kv)
        for block in self.decoder.blocks:
            assert isinstance(block, Block)
            kv = block.split_heads(block.cross_kv(states))
            cache.source.append(kv.contiguous())
            cache.target.append(kv.new_zeros(empty))
        return cache

    def decode(self, ids: Tensor, cache: Cache) -> Tensor:
        """(N, T, H) states for tokens that follow those in the cache. They are added to it."""
        seen = cache.target[0].shape[3]
        bias = self.decoder.positions(seen, seen + ids.shape[1])
        states: Tensor = self.decoder(self.embeddings(ids), bias, cache)
        return states

    def logits(self, states: Tensor) -> Tensor:
        if self.config.scale_decoder_outputs:
            states = states * self.config.d_model**-0.5
        head = self.head or self.embeddings
        return dense(states, head.weight)
