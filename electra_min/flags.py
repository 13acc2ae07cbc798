"""How a field of a config becomes a flag, and the flags that say where and how a command runs."""

import math
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_args

from data_prep.files.console import InputError
from data_prep.files.tables import read_table
from data_prep.sources.nlu import COLUMNS
from data_prep.sources.own_pairs import PairReader

C = TypeVar("C", bound="Flags")
FlagValues = dict[str, Any]  # {"batch_size": 32} stands for --batch-size 32.

PARAPHRASER = "humarin/chatgpt_paraphraser_on_T5_base"
AFFIRM_METHODS = ("hb", "cg", "first")
LAYOUTS = ("authors", "segment")
DECODINGS = ("sample", "greedy")
# Only the commands that train or score a model have these flags of `MachineConfig`.
COMPUTING = ("precision", "micro_batch_tokens", "plain", "compile")

# These flags may name a file or a folder.
PATH_FLAGS = {"model", "generator", "data", "facts", "corpus", "cue_tagger", "train", "dev"}
PATH_FLAGS |= {"rte_labeller", "mnli_labeller", "snli_labeller", "affirm_model", "affirm_file"}
# These say where a run computes, and when it scores and saves.
WHERE_AND_WHEN = {*COMPUTING, "device", "cache_dir", "resume", "eval_every", "save_every"}
# A resumed run may change these. What a path names, and how interpretations are made, is compared
# by its hash instead.
MAY_CHANGE = {*WHERE_AND_WHEN, *PATH_FLAGS, "data_dir", "affirm_layout", "affirm_decoding"}
# If a resumed run is not given these, it goes on as it began, whatever the default has become.
KEPT_ON_RESUME = ("max_length", "exact_labels", "affirm_layout", "affirm_decoding")


def flag(default: Any, help: str, least: float = 0, most: float = math.inf, **options: Any) -> Any:
    """A field whose numbers lie from `least` to `most`. The `options` are argparse's."""
    metadata = {"help": help, "range": (least, most), "options": options}
    return field(default=default, metadata=metadata)


def dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Flags:
    """The base of every config. It refuses a value that the flag does not allow."""

    @classmethod
    def from_flags(cls: type[C], given: FlagValues) -> C:
        """A config with these values. Other names are passed over, and None means the default."""
        values = {}
        for entry in fields(cls):
            value = given.get(entry.name)
            if value is None:
                continue
            if Path in (entry.type, *get_args(entry.type)):
                value = Path(value).expanduser()
            values[entry.name] = value
        return cls(**values)

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            least, most = entry.metadata["range"]
            choices = entry.metadata["options"].get("choices")
            if isinstance(value, str) and choices and value not in choices:
                allowed = f"one of {', '.join(choices)}"
            elif isinstance(value, int | float) and not (
                least <= value <= most and value < math.inf
            ):
                allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
            else:
                continue
            raise InputError(f"{dashed(entry.name)} must be {allowed}, not {value}.")

    def check(self) -> None:
        """Refuse flags that make no sense together, before any download or other long step."""


@dataclass(frozen=True, kw_only=True)
class MachineConfig(Flags):
    """Where the files are, and how to compute."""

    data_dir: Path | None = flag(
        None, "where the data sources are, or are downloaded to (default: CACHE_DIR/sources)"
    )
    cache_dir: Path | None = flag(None, "where built data is kept (default: ~/.cache/electra-min)")
    device: str = flag("auto", "auto, cpu, cuda, cuda:N or mps")
    precision: str = flag(
        "auto",
        "the number format; auto picks the fastest that the device has instructions for",
        choices=("auto", "fp32", "bf16", "fp16"),
    )
    micro_batch_tokens: int | None = flag(
        None, "the most tokens in one forward pass (default: 512 on a CPU, else 16,384)", least=1
    )
    plain: bool = flag(False, "on a CPU, use neither worker threads nor our faster kernels")
    compile: bool = flag(False, "compile the model with torch.compile; meant for a GPU")

    @property
    def cache(self) -> Path:
        caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
        return (self.cache_dir or caches / "electra-min").expanduser()

    @property
    def sources(self) -> Path:
        return (self.data_dir or self.cache / "sources").expanduser()


@dataclass(frozen=True, kw_only=True)
class PortFlags(Flags):
    port: str | None = flag(
        None,
        "run this file, and use its class as the encoder; --model is then a run of that class "
        "(docs/porting.md)",
        metavar="FILE.py:CLASS",
    )

    @classmethod
    def from_flags(cls: type[C], given: FlagValues) -> C:
        """A port runs plainly, since a user's module may not be safe to copy or to compile."""
        if given.get("port"):
            if given.get("compile") or given.get("joint"):
                raise InputError("A port takes neither --compile nor --joint.")
            if given.get("generator") == "frequency":
                raise InputError("A port has no WordPieces to draw by frequency. Name a generator.")
            class_name = given["port"].rpartition(":")[2]
            given = {**given, "model": given.get("model") or class_name, "plain": True}
        return super().from_flags(given)


@dataclass(frozen=True, kw_only=True)
class PairFlags(Flags):
    """How to read a user's own file of pairs."""

    columns: str | None = flag(
        None, "the names of your own file's columns", metavar="PREMISE,HYPOTHESIS,LABEL"
    )
    labels: str | None = flag(
        None,
        "what its labels 0, 1 and so on mean; or any values, as in E=entailment,C=contradiction",
        metavar="NAME,NAME",
    )

    @cached_property
    def reader(self) -> PairReader:
        """All steps of a command share it, so that a file is read once."""
        return PairReader(self.columns, self.labels)

    def check_pair_flags(self, has_own_pairs: bool) -> None:
        if (self.columns or self.labels) and not has_own_pairs:
            raise InputError(
                "--columns and --labels describe your own file of pairs or sentences, and there "
                "is none."
            )


@dataclass(frozen=True, kw_only=True)
class OutputFlags(PairFlags):
    """How to read a model's outputs, beside the file."""

    model_labels: str | None = flag(
        None,
        "the names of the model's outputs, in their order, if its config.json lacks them or has "
        "them wrong",
        metavar="NAME,NAME",
    )


def _absolute_if_folder(name: str) -> str:
    """A run records this, and must find the folder again from anywhere."""
    folder = Path(name).expanduser()
    return str(folder.absolute()) if name and folder.is_dir() else name


@dataclass(frozen=True, kw_only=True)
class AffirmFlags(Flags):
    """Which affirmative interpretations to add to the input (Rezaei and Blanco)."""

    affirm: str | None = flag(
        None,
        "add paraphrases without negation: the poster's A_HB (hb), A_CG (cg) or S_CG (first)",
        choices=(*AFFIRM_METHODS, "none"),
    )
    affirm_model: str | None = flag(
        None,
        f"the T5: for hb, a run of --task afin; else a paraphraser (default: {PARAPHRASER})",
        type=_absolute_if_folder,
        metavar="MODEL",
    )
    affirm_prompt: str | None = flag(
        None,
        "its prompt, with {} for the sentence (default: 'sentence: {}' for hb, else "
        "'paraphrase: {}')",
        metavar="PROMPT",
    )
    affirm_file: Path | None = flag(
        None, "take them from this table of sentence and interpretation, with no T5", metavar="FILE"
    )
    affirm_layout: str | None = flag(
        None,
        "authors (the default on the poster's tasks) rewrites every field, inside that field; "
        "segment rewrites the negated sentences, as a third segment",
        choices=LAYOUTS,
    )
    affirm_decoding: str | None = flag(
        None, "how T5-HB writes (default: sample, as its authors did)", choices=DECODINGS
    )

    @property
    def is_affirmed(self) -> bool:
        return self.affirm != "none" and bool(self.affirm or self.affirm_file)

    def check_affirm_flags(self, was_trained_with: bool = False) -> None:
        is_affirmed = self.is_affirmed or (was_trained_with and self.affirm != "none")
        of_a_t5 = self.affirm_model or self.affirm_prompt
        if of_a_t5 and not is_affirmed:
            raise InputError("--affirm-model and --affirm-prompt need --affirm.")
        if (self.affirm_layout or self.affirm_decoding) and not (is_affirmed or self.affirm):
            raise InputError(
                "--affirm-layout and --affirm-decoding need --affirm or --affirm-file."
            )
        if self.affirm_file and (of_a_t5 or self.affirm_decoding or not is_affirmed):
            raise InputError("--affirm-file goes with neither a T5's flags nor --affirm none.")
        if self.affirm_file:  # Its header is checked before any download.
            next(read_table(self.affirm_file, COLUMNS["interpretations"]), None)


@dataclass(frozen=True, kw_only=True)
class JudgeFlags(Flags):
    judge: str = flag(
        "google/flan-t5-base",
        "the T5 that judges whether an interpretation keeps the meaning, or none",
        metavar="MODEL",
    )
