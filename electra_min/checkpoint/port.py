"""What a user's own encoder must offer, and how it is made a `Backbone` for the scripts."""

import importlib.util
import inspect
import json
import sys
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from textwrap import shorten
from typing import Protocol, cast

import torch
from safetensors import safe_open
from torch import Tensor, nn

from data_prep.files.console import InputError
from data_prep.sources.own_pairs import UNNAMED
from data_prep.sources.pairs import Labels
from electra_min.checkpoint.backbone import Backbone, Loader
from electra_min.checkpoint.tensors import hash_tensors, read_tensors, write_tensors
from electra_min.model.config import Config
from electra_min.model.heads import FRESH_RTD_BIAS, Fp32Linear
from electra_min.tokenizers.base import Tokenized, Tokenizer

TRIAL = "the man is not in the house"
SHORTEST = 5  # tokens; a pair needs at least so many
WEIGHTS = "model.safetensors"
USUAL_LONGEST = 512  # A port that can read more tokens than this does so only if it is asked to.
LAST_BIAS = "head.4.bias"  # A classifier has this tensor, with a number for each label.
POOLINGS = ("first", "last", "mean")


class Port(Protocol):
    """An `nn.Module` with these members.

    It may have an `rtd_head`, from (B, T, H) to (B, T, 1); a `pair_prefix`, which lists the ids
    that open a pair's second text; and `classifier_reads`, which is the state of the "first" token,
    that of the "last", or the "mean" of all.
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
    if any(weight.dtype in (torch.float16, torch.bfloat16) for weight in port.parameters()):
        raise InputError(f"{name} has 16-bit weights. Call .float() on it, and use --precision.")
    if getattr(port, "classifier_reads", "first") not in POOLINGS:
        raise InputError(f"{name}'s classifier_reads must be one of {', '.join(POOLINGS)}.")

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


@torch.no_grad()
def _try_on_cpu(port: Port, ids: list[int], segments: list[int]) -> Tensor:
    """One row's (T, H) states. On a GPU, a position that is out of range would end the process."""
    model = PortModel(port).eval()
    device = next(model.parameters(), torch.empty(0)).device
    row = torch.tensor([ids])
    try:
        return model.cpu().states(row, torch.ones_like(row), torch.tensor([segments]))[0]
    finally:
        model.to(device)


def _can_read(port: Port, length: int) -> bool:
    [word_id, *_], _ = port.tokenize(TRIAL)
    ids = [port.cls_id] + [word_id] * (length - 2) + [port.sep_id]
    try:
        _try_on_cpu(port, ids, [0] * length)
    except InputError:
        raise
    except Exception:  # A user's module can raise anything at a row that is too long for it.
        return False
    return True


def longest_row(port: Port, most: int) -> int:
    """How many tokens the port can read, up to `most`. Only a trial can tell."""
    # A port that fails even on the shortest row may need a GPU. Training will show any other fault.
    if _can_read(port, most) or not _can_read(port, SHORTEST):
        return most
    too_long = bisect_left(range(most), True, lo=SHORTEST, key=lambda n: not _can_read(port, n))
    return too_long - 1


def choose_pooling(port: Port) -> str:
    """The port's own choice. If it makes none, the first token is read if it sees the whole row.

    In a causal decoder it does not, since each token sees only those before it.
    """
    stated = getattr(port, "classifier_reads", None)
    if not _can_read(port, SHORTEST):  # It cannot be tried, so we must not count on any one token.
        return stated or "mean"
    pair = PortTokenizer(port).encode(TRIAL, TRIAL, max_length=longest_row(port, 16))
    other_ids = list(pair.ids)
    other_ids[-2] = (other_ids[-2] + 1) % port.vocab_size  # Another token ends the second text.
    state = _try_on_cpu(port, pair.ids, pair.segments)[0]
    other_state = _try_on_cpu(port, other_ids, pair.segments)[0]
    sees_all = not torch.allclose(state, other_state, rtol=1e-6, atol=1e-7)
    if stated == "first" and not sees_all:
        raise InputError(
            f"{type(port).__name__}'s first token does not see the rest of a row, so a classifier "
            'would learn nothing from it. Set classifier_reads = "last".'
        )
    return stated or ("first" if sees_all else "mean")


def _fresh_head(size: int, outputs: int, dropout: float, bias: float) -> nn.Module:
    """ELECTRA's head, as in `model/heads.py`."""
    dense = nn.Linear(size, size)
    out = Fp32Linear(size, outputs)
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
        if logits.numel() != ids.numel():
            raise InputError(f"rtd_head must give (B, T, 1), but gave {tuple(logits.shape)}.")
        return logits.view(ids.shape)  # (B, T)


class PairClassifier(PortModel):
    run: str  # `finetune` notes the run's folder here, so that `evaluate` can read its record.

    def __init__(self, port: Port, labels: Labels, pooling: str) -> None:
        super().__init__(port)
        self.tokenizer = PortTokenizer(port)
        self.labels = labels
        self.pooling = pooling
        self.head = _fresh_head(port.hidden_size, len(labels), Config.hidden_dropout_prob, 0.0)

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        states = self.states(ids, mask, segments)  # (B, T, H)
        if self.pooling == "first":
            pooled = states[:, 0]
        elif self.pooling == "last":  # This is the row's final sep_id, and not its padding.
            pooled = states[torch.arange(len(ids), device=ids.device), mask.sum(1) - 1]
        else:
            is_real = mask.bool()[..., None]
            pooled = states.masked_fill(~is_real, 0).sum(1) / is_real.sum(1)
        logits: Tensor = self.head(pooled)
        return logits  # (B, labels)


class PortBackbone(Backbone):
    """Its models hold the user's own module, and no copy, so training changes that module."""

    model: nn.Module  # This is the model that was built last.
    vocabulary_hash = None  # Nothing tells us when a port's tokenizer changes.

    is_port = True

    def __init__(self, port: Port) -> None:
        check_port(port)
        self.port = port
        self.name = type(port).__name__
        self.tokenizer = PortTokenizer(port)
        self.has_rtd_head = getattr(port, "rtd_head", None) is not None
        self.longest = longest_row(port, USUAL_LONGEST)

    def check_length(self, max_length: int | None) -> None:
        if max_length and max_length > self.longest:
            longest = longest_row(self.port, max_length)
            if longest < max_length:
                raise InputError(f"{self.name} reads at most {longest} tokens, not {max_length}.")

    def build_discriminator(self) -> nn.Module:
        self.model = Detector(self.port)
        return self.model

    def build_classifier(self, labels: Labels, fresh_head: bool) -> nn.Module:
        if fresh_head:
            self.model = PairClassifier(self.port, labels, choose_pooling(self.port))
            self.labels = self.written_labels = labels
        return self.model

    def weights_hash(self, model: nn.Module) -> str:
        return hash_tensors(model.state_dict().values())

    def save(self, model: nn.Module, folder: Path) -> None:
        """The weights keep their own names, and have no config and no tokenizer beside them."""
        head = {}
        if isinstance(model, PairClassifier):
            head = {"labels": json.dumps(model.labels), "pooling": model.pooling}
        write_tensors(folder / WEIGHTS, model.state_dict(), **head)

    def load(self, name: str) -> "PortBackbone":
        """The scripts' `load`. A name other than the class's is the folder of one of its runs."""
        class_name = type(self.port).__name__
        folder = Path(name).expanduser()
        if name == class_name:
            if (folder / WEIGHTS).exists():
                raise InputError(
                    f"{name} is both the port's class and a run's folder. For the run, write "
                    f"--model ./{name}. For the port as it is made, rename the folder."
                )
            return self
        if not (folder / WEIGHTS).is_file() or (folder / "config.json").exists():
            raise InputError(
                f"With --port, --model is the folder of a run of {class_name}, and {name} is none. "
                "To start from the port as it is made, leave --model out."
            )
        tensors = read_tensors(folder / WEIGHTS)
        self.model = PortModel(self.port)
        if any(key.startswith("port.rtd_head.") for key in tensors):
            self.model = Detector(self.port)
            self.has_rtd_head = True
        if LAST_BIAS in tensors:
            with safe_open(folder / WEIGHTS, "pt") as file:
                head = file.metadata()
            # A run of format 1 may state neither: it read the first token, and named no label.
            unnamed = [f"{UNNAMED}{number}" for number in range(len(tensors[LAST_BIAS]))]
            labels = tuple(json.loads(head.get("labels", "[]")) or self.labels or unnamed)
            self.model = PairClassifier(self.port, labels, head.get("pooling", "first"))
            self.labels = self.written_labels = labels
        try:
            self.model.load_state_dict(tensors)
        except RuntimeError as error:
            cause = shorten(str(error), 300)
            raise InputError(f"{name} is not a run of {class_name}. {cause}") from error
        self.model.to(next(self.model.parameters()).device)  # A new head joins the port.
        self.name = name
        return self


def port_loader(flag: str) -> Loader:
    """The loader for --port FILE.py:CLASS. Each model that it loads is a new port."""
    make = _import_class(flag)
    return lambda name: PortBackbone(make()).load(name)


def _import_class(flag: str) -> Callable[[], Port]:
    """This runs the user's file. Only her command line can name it, and a run's folder never."""
    file, _, name = flag.rpartition(":")
    path = Path(file).expanduser()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--port takes FILE.py:CLASS, and there is no such file in {flag}.")
    spec = importlib.util.spec_from_file_location(f"port_{path.stem}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # A dataclass looks for its module there.
    sys.path.append(str(path.absolute().parent))  # The file may import its neighbours.
    spec.loader.exec_module(module)
    kind = getattr(module, name, None)
    if not isinstance(kind, type):
        raise InputError(f"{path} has no class {name}.")
    try:
        inspect.signature(kind).bind()
    except TypeError as error:
        raise InputError(f"--port calls {name}(), so each argument needs a default.") from error
    return kind
