"""Every shared flag, with its default and its help. The defaults are the paper's (section 4.1), where it gives one."""

import math
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.negation.alignment import LOOKAHEAD

ELECTRA_DISCRIMINATOR = "google/electra-small-discriminator"
ELECTRA_GENERATOR = "google/electra-small-generator"
LABELLER = "an NLI model for this task's affirmative pairs that have no gold label: MODEL, or MODEL:LABEL,LABEL"


def flag(
    default: Any, help: str, least: float = -math.inf, most: float = math.inf, choices: Any = None
) -> Any:
    return field(
        default=default, metadata={"help": help, "range": (least, most), "choices": choices}
    )


def dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    model: str = flag(ELECTRA_DISCRIMINATOR, "a hub name or a folder; any run folder is a model")
    data_dir: Path | None = flag(
        None, "where the sources are, or are downloaded to (default: CACHE_DIR/sources)"
    )
    cache_dir: Path | None = flag(None, "where built data is kept (default: ~/.cache/electra-min)")
    device: str = flag("auto", "auto, cpu, cuda, cuda:N or mps")
    seed: int = flag(0, "seeds the data, fresh heads, the order of rows and dropout", 0, 2**63 - 1)

    data: str = flag(
        "expanded-lama", "expanded-lama, expanded-nli, background, cd-sco, or an RTD file"
    )
    generator: str = flag(
        ELECTRA_GENERATOR, "a masked language model, or 'frequency' to draw words by frequency"
    )
    facts: str = flag(
        "lama",
        "Expanded LAMA's facts: lama; wikipedia or corpus, negated by rule; or your own file",
    )
    corpus: Path | None = flag(
        None, "your own text file or folder, in the place of books and Wikipedia"
    )
    scale: float = flag(1.0, "a share of the paper's background and LAMA sizes", 0)
    per_variant: int | None = flag(
        None, "rows of each LAMA variant (default: 20,000 times the scale)", 0
    )
    lookahead: int = flag(LOOKAHEAD, "how many words Expanded NLI's alignment looks ahead", 1)
    variants: str | None = flag(
        None, "some of the seven LAMA variants, as in negated-3,standard-1 (default: all)"
    )
    cue_tagger: str | None = flag(
        None, "a run trained on cd-sco, to find Wikipedia's cues (default: a lexicon)"
    )
    rte_labeller: str | None = flag(None, LABELLER)
    mnli_labeller: str | None = flag(None, LABELLER)
    snli_labeller: str | None = flag(None, LABELLER)

    max_length: int = flag(128, "tokens in a row, special ones included", 5)
    batch_size: int = flag(64, "rows in an optimizer step", 1)
    micro_batch_tokens: int | None = flag(
        None, "tokens in a forward pass (default: 512 on the CPU, else 16,384)", 1
    )
    precision: str = flag(
        "auto", "auto picks what is fast on the device", choices=("auto", "fp32", "bf16", "fp16")
    )
    plain: bool = flag(
        False, "use the plain forward of encoder.py, and none of the CPU's fast paths"
    )
    compile: bool = flag(False, "compile the encoder's blocks with torch.compile; meant for a GPU")
    epochs: int = flag(1, "passes over the data", 1)
    max_steps: int | None = flag(None, "train for this many steps, in place of --epochs", 1)
    lr: float = flag(2e-5, "the peak learning rate, which decays linearly to zero", 0)
    warmup: float = flag(0.0, "the share of the steps over which the learning rate rises", 0, 1)
    weight_decay: float = flag(0.01, "AdamW's weight decay; none on biases and norms", 0)
    layer_decay: float = flag(
        1.0, "each layer learns at this multiple of the rate of the one above", 0, 1
    )
    clip: float = flag(1.0, "the largest gradient norm; 0 for no clipping", 0)
    eval_every: int | None = flag(None, "steps between evaluations (default: one epoch)", 1)
    save_every: int = flag(500, "steps between checkpoints", 1)
    resume: bool = flag(False, "continue the run in --out from its last checkpoint")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (least, most) = getattr(self, setting.name), setting.metadata["range"]
            if isinstance(value, int | float) and not (
                least <= value <= most and value != math.inf
            ):
                allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
                raise InputError(f"{dashed(setting.name)} must be {allowed}, not {value}.")
            if (choices := setting.metadata["choices"]) and value not in choices:
                raise InputError(
                    f"{dashed(setting.name)} must be one of {', '.join(choices)}, not {value}."
                )

    @property
    def cache(self) -> Path:
        return (
            self.cache_dir or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "electra-min"
        ).expanduser()

    @property
    def sources(self) -> Path:
        return (self.data_dir or self.cache / "sources").expanduser()
