"""The settings of fine-tuning."""

from dataclasses import dataclass
from pathlib import Path

from electra_min.flags import AffirmFlags, FlagValues, OutputFlags, flag
from electra_min.tasks.table import TASKS
from electra_min.training.config import TrainingConfig
from electra_min.training.record import flags_to_resume


@dataclass(frozen=True, kw_only=True)
class FinetuneConfig(AffirmFlags, OutputFlags, TrainingConfig):
    epochs: int = flag(5, "passes over the training pairs", least=1)
    task: str | None = flag(None, "a named task", choices=TASKS, type=str.lower)
    train: Path | None = flag(None, "your own file of labelled pairs or sentences, to train on")
    dev: Path | None = flag(None, "your own file to evaluate on (default: a tenth of --train)")
    exact_labels: bool = flag(False, "drop a trained head unless it has just the rows' labels")
    keep_best: bool = flag(False, "end on the weights of the evaluation that did best on dev")
    max_rows: int | None = flag(None, "train on at most this many rows, picked at random", least=1)
    dev_rows: int | None = flag(None, "score at most this many dev rows", least=1)
    neutral: str | None = flag(
        None,
        "remove neutral rows: copy replaces each with another row (the paper's rule), and drop "
        "deletes them",
        choices=("copy", "drop"),
    )
    curves: int | None = flag(
        None,
        "log the scores on the dev set and the negated set every N steps of the first epoch",
        least=1,
        metavar="N",
    )
    negate: bool = flag(False, "then teach it negation, or repair a model of NLI (docs/audit.md)")
    blend: bool = flag(False, "in training a T5-HB, add AFIN's pairs to Large-AFIN's or your own")

    @classmethod
    def from_flags(cls, given: FlagValues) -> "FinetuneConfig":
        """A task beyond NLI has its own defaults for --model, --lr and the like."""
        task = TASKS.get(given.get("task", ""))
        defaults = task.defaults if task else {}
        return super().from_flags({**defaults, **flags_to_resume(given), **given})
