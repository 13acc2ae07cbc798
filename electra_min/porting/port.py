"""What a user's own encoder must offer, and the tokenizer and two models that are made of it."""

from pathlib import Path
from typing import Protocol, cast

import torch
from torch import Tensor, nn

from data_prep.console import InputError
from data_prep.sources.pairs import Labels
from electra_min.model.config import Config
from electra_min.model.heads import FRESH_RTD_BIAS
from electra_min.tokenizers.base import Tokenized, Tokenizer

TRIAL = "the man is not in the house"


class Port(Protocol):
    """An `nn.Module` with these members.

    It may have an `rtd_head`, from (B, T, H) to (B, T, 1), and a `pair_prefix`, which lists the ids
    that open a pair's second text.
    """

    hidden_size: int
    vocab_size: int
    cls_id: int
    sep_id: int

    def tokenize(self, text: str) -> Tokenized:
        """Each token's id and its span of characters, with no special tokens added."""

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        """(B, T) to (B, T, H). Padding is on the right, where all three are 0."""


def check_port(port: Port) -> None:
    """Try the tokenizer once, since wrong spans would raise no error and would label nothing."""
    name = type(port).__name__
    if not isinstance(port, nn.Module):
        raise InputError(f"A port must be a torch.nn.Module, and {name} is not.")
    members = [*Port.__annotations__, "tokenize"]
    missing = [member for member in members if getattr(port, member, None) is None]
    if missing:
        raise InputError(f"{name} lacks {', '.join(missing)}: see docs/porting.md.")

    tokenized = port.tokenize(TRIAL)
    if len(tokenized) != 2 or set(map(type, tokenized[0])) != {int}:
        raise InputError("tokenize must give two lists: the ids, and their spans.")
    ids, spans = tokenized
    if port.cls_id in ids or port.sep_id in ids:
        raise InputError("tokenize must leave out cls_id and sep_id, which are added later.")
    for place, letter in enumerate(TRIAL):
        if letter != " " and not any(start <= place < end for start, end in spans):
            raise InputError(
                f"tokenize must give spans of characters, but those of {TRIAL!r} are {spans}."
            )


class PortTokenizer(Tokenizer):
    """The port's own tokens, as [CLS] text [SEP], then any `pair_prefix`, and pair [SEP]."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self.prefixes = ([port.cls_id], list(getattr(port, "pair_prefix", [])))
        self.sep_id = port.sep_id

    def tokenize(self, text: str) -> Tokenized:
        ids, spans = self.port.tokenize(text)
        are_known = all(0 <= token_id < self.port.vocab_size for token_id in ids)
        if len(ids) != len(spans) or not are_known:
            raise InputError(
                f"tokenize({text[:60]!r}) must give ids below vocab_size, and one span for each."
            )
        return ids, spans


def _fresh_head(size: int, outputs: int, dropout: float, bias: float) -> nn.Module:
    """ELECTRA's head, as in `model/heads.py`."""
    dense = nn.Linear(size, size)
    out = nn.Linear(size, outputs)
    for layer in (dense, out):
        nn.init.normal_(layer.weight, std=Config.initializer_range)
    nn.init.zeros_(dense.bias)
    nn.init.constant_(out.bias, bias)
    return nn.Sequential(nn.Dropout(dropout), dense, nn.GELU(), nn.Dropout(dropout), out)


class PortModel(nn.Module):
    def __init__(self, port: Port) -> None:
        super().__init__()
        self.port = cast(nn.Module, port)

    def states(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        states = self.port(ids, mask.long(), segments)
        wanted = (*ids.shape, self.port.hidden_size)
        given = tuple(states.shape) if isinstance(states, Tensor) else f"a {type(states).__name__}"
        if given != wanted:
            raise InputError(
                f"forward must give a tensor of (B, T, hidden_size), here {wanted}, but gave "
                f"{given}."
            )
        return cast(Tensor, states)


class Detector(PortModel):
    """A port without an RTD head is given one, which stays with it."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        if getattr(port, "rtd_head", None) is None:
            self.port.rtd_head = _fresh_head(port.hidden_size, 1, 0.0, FRESH_RTD_BIAS)

    def forward(self, ids: Tensor, mask: Tensor, segments: None = None) -> Tensor:
        states = self.states(ids, mask, torch.zeros_like(ids))
        logits: Tensor = self.port.get_submodule("rtd_head")(states)
        return logits.view(ids.shape)  # (B, T)


class PairClassifier(PortModel):
    # `finetune` notes here what it trained with, so that `evaluate` uses the same.
    max_length: int
    data_dir: Path | None = None

    def __init__(self, port: Port, labels: Labels) -> None:
        super().__init__(port)
        self.tokenizer = PortTokenizer(port)
        self.labels = labels
        self.head = _fresh_head(port.hidden_size, len(labels), Config.hidden_dropout_prob, 0.0)

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        logits: Tensor = self.head(self.states(ids, mask, segments)[:, 0])
        return logits  # (B, labels)
