"""The settings of a training run. The defaults are the paper's, where it has one (section 4.1).

Each field is a flag: `batch_size` is --batch-size.
"""

from dataclasses import MISSING, dataclass
from pathlib import Path

from electra_min.flags import MachineConfig, PortFlags, flag

ELECTRA_DISCRIMINATOR = "google/electra-small-discriminator"
FINETUNING_EPOCHS = 5  # Fine-tuning has this default in the place of the one below.


@dataclass(frozen=True, kw_only=True)
class ModelConfig(MachineConfig):
    model: str = flag(ELECTRA_DISCRIMINATOR, "a hub name or a folder; any run folder is a model")
    seed: int = flag(0, "seeds the data, fresh heads, row order and dropout", most=2**63 - 1)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(PortFlags, ModelConfig):
    out: Path = flag(MISSING, "the run folder to write")
    max_length: int | None = flag(
        None, "the most tokens in a row (default: as many as the model can read)", least=5
    )
    batch_size: int = flag(64, "rows in an optimizer step", least=1)
    epochs: int = flag(1, "passes over the data", least=1)
    max_steps: int | None = flag(None, "train for this many steps, in place of --epochs", least=1)
    lr: float = flag(2e-5, "the peak learning rate, which decays linearly to zero")
    warmup: float = flag(0.0, "the share of the steps over which the learning rate rises", most=1)
    weight_decay: float = flag(0.01, "AdamW's weight decay; biases and norms have none")
    layer_decay: float = flag(1.0, "a layer's lr, as a share of the one above's", most=1)
    clip: float = flag(1.0, "the largest gradient norm; 0 for no clipping")
    eval_every: int | None = flag(None, "steps between evaluations (default: one epoch)", least=1)
    save_every: int = flag(500, "steps between checkpoints", least=1)
    resume: bool = flag(False, "continue the run in --out from its last checkpoint")
