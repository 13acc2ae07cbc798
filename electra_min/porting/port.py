"""What another encoder must offer, and the tokenizer and the two heads that are made from that."""

import math
from collections.abc import Sequence
from typing import Protocol, cast

import torch
from torch import Tensor, nn

from data_prep.console import InputError, say
from electra_min.model.config import Config
from electra_min.model.heads import REPLACED_RATE
from electra_min.tokenizers.wordpiece import WordPiece

TRIAL = "the man is not in the house"  # wrong spans would raise no error of their own, and label nothing


class Port(Protocol):
    """An `nn.Module` with these members. If it also has an `rtd_head`, from (B, T, H) to (B, T, 1), that is kept."""

    hidden_size: int
    vocab_size: int
    cls_id: int
    sep_id: int

    def tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Each token's id and its span of characters, with no special tokens added."""

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        """(B, T) to (B, T, H). Padding is on the right, where all three are 0."""


def module_of(port: Port) -> nn.Module:
    if not isinstance(port, nn.Module):
        raise InputError(f"A port must be a torch.nn.Module, and {type(port).__name__} is not.")
    if missing := [
        name for name in (*Port.__annotations__, "tokenize") if getattr(port, name, None) is None
    ]:
        raise InputError(
            f"{type(port).__name__} lacks {', '.join(missing)}: see Port in {__name__}."
        )
    return cast(nn.Module, port)


class PortTokenizer(WordPiece):
    """The port's own tokens, in BERT's frame: [CLS] text [SEP] pair [SEP]."""

    def __init__(self, port: Port) -> None:
        self.port, self.cls_id, self.sep_id = port, port.cls_id, port.sep_id
        # No generator has these pieces, so its samples are always spliced into the text.
        self.pieces = [str(number) for number in range(port.vocab_size)]
        self.lowercase = self.strip_accents = self.split_ideographs = False
        found = port.tokenize(TRIAL)
        if len(found) != 2 or not all(isinstance(number, int) for number in found[0]):
            raise InputError("tokenize must give two lists: the ids, and their spans.")
        if {self.cls_id, self.sep_id} & set(found[0]):
            raise InputError("tokenize must leave out cls_id and sep_id, which are added later.")
        covered = {place for start, end in found[1] for place in range(start, end)}
        if any(letter.isalpha() and place not in covered for place, letter in enumerate(TRIAL)):
            raise InputError(
                f"tokenize must give spans of characters, but those of {TRIAL!r} are {found[1]}."
            )

    def tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        ids, spans = self.port.tokenize(text)
        if len(ids) != len(spans) or not all(0 <= number < self.port.vocab_size for number in ids):
            raise InputError(
                f"tokenize({text[:60]!r}) must give ids below vocab_size, and one span for each."
            )
        return ids, spans


def _states(port: nn.Module, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
    states, wanted = port(ids, mask.long(), segments), (*ids.shape, port.hidden_size)
    if not isinstance(states, Tensor) or states.shape != wanted:
        found = tuple(states.shape) if isinstance(states, Tensor) else f"a {type(states).__name__}"
        raise InputError(
            f"forward must give a tensor of (B, T, hidden_size), here {wanted}, but gave {found}."
        )
    return states


def _fresh_head(size: int, outputs: int, dropout: float, bias: float) -> nn.Module:
    """ELECTRA's, as in `heads.py`."""
    dense, out = nn.Linear(size, size), nn.Linear(size, outputs)
    for layer, start in ((dense, 0.0), (out, bias)):
        nn.init.normal_(layer.weight, std=Config.initializer_range)
        nn.init.constant_(layer.bias, start)
    return nn.Sequential(nn.Dropout(dropout), dense, nn.GELU(), nn.Dropout(dropout), out)


class Detector(nn.Module):
    """A port without an RTD head is given one, which stays with it."""

    def __init__(self, port: Port) -> None:
        super().__init__()
        self.port = module_of(port)
        if getattr(port, "rtd_head", None) is None:
            say(f"{type(port).__name__}: the RTD head starts fresh")
            self.port.rtd_head = _fresh_head(
                port.hidden_size, 1, 0.0, math.log(REPLACED_RATE / (1 - REPLACED_RATE))
            )

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.port.get_submodule("rtd_head")(
            _states(self.port, ids, mask, torch.zeros_like(ids))
        )
        return logits.view(ids.shape)


class PairClassifier(nn.Module):
    def __init__(self, port: Port, labels: Sequence[str], max_length: int) -> None:
        super().__init__()
        self.port, self.tokenizer = module_of(port), PortTokenizer(port)
        self.labels, self.max_length = tuple(labels), max_length
        self.head = _fresh_head(port.hidden_size, len(labels), Config.hidden_dropout_prob, 0.0)

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        logits: Tensor = self.head(_states(self.port, ids, mask, segments)[:, 0])
        return logits  # (B, labels)
