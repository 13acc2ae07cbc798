"""T5 (Raffel et al. 2020), in version 1.0 and in 1.1, which Flan-T5 uses. Only affirmative interpretations need it.

Shapes: B sources of S tokens, N targets of T tokens (a whole number for each source), H hidden size, A heads of size D.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.model.dropout import Dropout

PAD, END = 0, 1  # the ids; a target starts with PAD


@dataclass(frozen=True)
class T5Config:
    """Field names are those of `config.json`; the defaults are T5-Small's."""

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
    feed_forward_proj: str = "relu"  # 1.1: "gated-gelu"
    tie_word_embeddings: bool = True  # 1.1: the head has weights of its own
    scale_decoder_outputs: bool = True  # 1.1: not

    @property
    def longest(self) -> int:
        """The length at which it was pretrained. Relative positions set no hard limit."""
        return 512


@dataclass
class Cache:
    """What the decoder has seen. Each list has a block's keys and values, stacked."""

    source_bias: Tensor  # (B, 1, 1, S): minus infinity at padding
    source: list[Tensor]  # each (2, B, A, S, D): one for all of a source's beams
    target: list[Tensor]  # each (2, N, A, T, D)

    def keep(self, sources: Tensor, targets: Tensor) -> None:
        """Go on with these sources, which stay in order, and with copies of these targets."""
        if len(sources) < len(self.source_bias):
            self.source_bias = self.source_bias[sources]
            self.source = [pair.index_select(1, sources) for pair in self.source]
        if not torch.equal(targets, torch.arange(self.target[0].shape[1], device=targets.device)):
            self.target = [pair.index_select(1, targets) for pair in self.target]


def dense(x: Tensor, weight: Tensor) -> Tensor:
    """`F.linear`. A step of decoding has few rows, which MKL multiplies much faster with the weight on the left."""
    if x.is_cpu and x.ndim == 3 and x.shape[1] == 1 and not torch.is_autocast_enabled("cpu"):
        return (weight @ x[:, 0].T).T.contiguous()[:, None]
    return F.linear(x, weight)


class Dense(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return dense(input, self.weight)


class PositionBias(nn.Module):
    """A number for each head and distance, added to the attention scores. Far distances share a bucket."""

    def __init__(self, config: T5Config, causal: bool) -> None:
        super().__init__()
        self.table = nn.Embedding(config.relative_attention_num_buckets, config.num_heads)
        self.causal, self.farthest = causal, config.relative_attention_max_distance

    def forward(self, first: int, length: int) -> Tensor:
        """(1, A, queries, keys), for the queries from `first` on."""
        positions = torch.arange(length, device=self.table.weight.device)
        ahead = positions - positions[first:, None]
        buckets = self.table.num_embeddings // (1 if self.causal else 2)  # in each direction
        distance, exact = ahead.abs(), buckets // 2
        steps = (
            torch.log(distance.clamp(min=exact) / exact)
            / math.log(self.farthest / exact)
            * (buckets - exact)
        )
        bucket = torch.where(
            distance < exact, distance, (exact + steps.long()).clamp(max=buckets - 1)
        )
        bias: Tensor = self.table(
            bucket if self.causal else bucket + buckets * (ahead > 0)
        ).permute(2, 0, 1)[None]
        bias = bias.contiguous()  # as CUDA's fused attention needs it
        return bias.masked_fill(ahead > 0, -torch.inf) if self.causal else bias


class Block(nn.Module):
    """Pre-norm, with no biases. A decoder's block also attends to the source."""

    def __init__(self, config: T5Config, decoder: bool) -> None:
        super().__init__()
        hidden, inner = config.d_model, config.num_heads * config.d_kv
        self.heads, self.size, self.gated = (
            config.num_heads,
            config.d_kv,
            config.feed_forward_proj == "gated-gelu",
        )
        self.attention_norm = nn.RMSNorm(hidden, config.layer_norm_epsilon)
        self.qkv = Dense(hidden, 3 * inner)
        self.attention_out = Dense(inner, hidden)
        if decoder:
            self.cross_norm = nn.RMSNorm(hidden, config.layer_norm_epsilon)
            self.cross_q = Dense(hidden, inner)
            self.cross_kv = Dense(hidden, 2 * inner)
            self.cross_out = Dense(inner, hidden)
        self.feed_norm = nn.RMSNorm(hidden, config.layer_norm_epsilon)
        self.up = Dense(hidden, (1 + self.gated) * config.d_ff)
        self.down = Dense(config.d_ff, hidden)
        self.dropout = Dropout(config.dropout_rate)

    def forward(
        self, x: Tensor, bias: Tensor, cache: Cache | None = None, number: int = 0
    ) -> Tensor:
        qkv = self.split(self.qkv(self.attention_norm(x)))
        if cache:
            cache.target[number] = torch.cat([cache.target[number], qkv[1:]], dim=3)
        x = x + self.dropout(
            self.attention_out(
                self.attend(qkv[0], cache.target[number] if cache else qkv[1:], bias)
            )
        )
        if cache:  # a source's beams ask it together, as if they were one longer target
            q = self.split(
                self.cross_q(self.cross_norm(x)).view(
                    len(cache.source_bias), -1, self.heads * self.size
                )
            )[0]
            x = x + self.dropout(
                self.cross_out(self.attend(q, cache.source[number], cache.source_bias)).view_as(x)
            )
        up = self.up(self.feed_norm(x))
        if self.gated:
            gate, up = up.chunk(2, -1)
            up = F.gelu(gate, approximate="tanh") * up
        out: Tensor = x + self.dropout(self.down(self.dropout(up if self.gated else up.relu())))
        return out

    def split(self, x: Tensor) -> Tensor:
        """(rows, tokens, parts * A * D) to (parts, rows, A, tokens, D)."""
        return x.view(*x.shape[:2], -1, self.heads, self.size).permute(2, 0, 3, 1, 4)

    def attend(self, q: Tensor, kv: Tensor, bias: Tensor) -> Tensor:
        """T5 does not scale its scores."""
        k, v = kv.unbind()
        rate = self.dropout.p if self.training else 0.0
        mixed: Tensor
        if (
            rate and q.is_cpu
        ):  # no fused kernel; and in half precision, each new length would compile one
            with torch.autocast("cpu", enabled=False):
                mixed = (
                    self.dropout((q.float() @ k.float().transpose(-1, -2) + bias).softmax(-1))
                    @ v.float()
                )
        else:
            mixed = F.scaled_dot_product_attention(q, k, v, bias, rate, scale=1.0)
        return mixed.transpose(1, 2).flatten(2)


class Stack(nn.Module):
    def __init__(self, config: T5Config, decoder: bool) -> None:
        super().__init__()
        self.positions = PositionBias(config, causal=decoder)
        depth = config.num_decoder_layers if decoder else config.num_layers
        self.blocks = nn.ModuleList(Block(config, decoder) for _ in range(depth))
        self.norm = nn.RMSNorm(config.d_model, config.layer_norm_epsilon)
        self.dropout = Dropout(config.dropout_rate)

    def forward(self, x: Tensor, bias: Tensor, cache: Cache | None = None) -> Tensor:
        x = self.dropout(x)
        for number, block in enumerate(self.blocks):
            x = block(x, bias, cache, number)
        out: Tensor = self.dropout(self.norm(x))
        return out


class T5(nn.Module):
    def __init__(self, config: T5Config) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.d_model)
        self.encoder, self.decoder = Stack(config, decoder=False), Stack(config, decoder=True)
        self.head = None if config.tie_word_embeddings else Dense(config.d_model, config.vocab_size)

    def forward(self, ids: Tensor, mask: Tensor | None, target: Tensor) -> Tensor:
        """(N, T, vocabulary) logits for the token after each of `target`."""
        return self.logits(self.decode(target, self.encode(ids, mask)))

    def encode(self, ids: Tensor, mask: Tensor | None = None, beams: int = 1) -> Cache:
        padding = torch.where(
            (torch.ones_like(ids) if mask is None else mask).bool(), 0.0, -torch.inf
        )[:, None, None]
        states = self.encoder(
            self.embeddings(ids), self.encoder.positions(0, ids.shape[1]) + padding
        )  # (B, S, H)
        blocks = [block for block in self.decoder.blocks if isinstance(block, Block)]
        source = [block.split(block.cross_kv(states)).contiguous() for block in blocks]
        nothing = source[0].new_zeros(
            2, len(ids) * beams, self.config.num_heads, 0, self.config.d_kv
        )
        return Cache(padding, source, [nothing] * len(blocks))

    def decode(self, ids: Tensor, cache: Cache) -> Tensor:
        """(N, T, H) states of the tokens that follow those in the cache, which takes them in."""
        seen = cache.target[0].shape[3]
        states: Tensor = self.decoder(
            self.embeddings(ids), self.decoder.positions(seen, seen + ids.shape[1]), cache
        )
        return states

    def logits(self, states: Tensor) -> Tensor:
        scaled = states * self.config.d_model**-0.5 if self.config.scale_decoder_outputs else states
        return dense(scaled, (self.head or self.embeddings).weight)
