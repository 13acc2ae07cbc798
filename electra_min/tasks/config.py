"""The settings of fine-tuning."""

from dataclasses import dataclass, fields
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.sources.pairs import NLI_TASKS
from electra_min.flags import AffirmFlags, FlagValues, OutputFlags, PairFlags, flag
from electra_min.tasks.table import T5_TASKS, TASKS
from electra_min.training.config import FINETUNING_EPOCHS, ModelConfig, TrainingConfig

# With --negate, a model that already knows NLI has these defaults.
REPAIR = {"epochs": 1, "lr": 5e-5, "warmup": 0.1, "batch_size": 32, "dev_rows": 500}
# An embedder and a reranker have these.
EMBEDDER_REPAIR = {**REPAIR, "epochs": 2, "lr": 2e-4}
RERANKER_REPAIR = {**REPAIR, "lr": 3e-4, "batch_size": 16}
SMALL_MATCHER = 6 * 384  # With more blocks times width than this, the rate is lower in proportion.


@dataclass(frozen=True, kw_only=True)
class PairsConfig(PairFlags, ModelConfig):
    """Which pairs to train on."""

    task: str | None = flag(None, "a named task", choices=TASKS, type=str.lower)
    train: Path | None = flag(None, "your own file of labelled pairs or sentences, to train on")
    max_rows: int | None = flag(None, "train on at most this many rows, picked at random", least=1)
    neutral: str | None = flag(
        None,
        "remove neutral rows: copy replaces each with another row (the paper's rule), and drop "
        "deletes them",
        choices=("copy", "drop"),
    )


@dataclass(frozen=True, kw_only=True)
class FinetuneConfig(PairsConfig, AffirmFlags, OutputFlags, TrainingConfig):
    epochs: int = flag(FINETUNING_EPOCHS, "passes over the training pairs", least=1)
    dev: Path | None = flag(None, "your own file to evaluate on (default: a tenth of --train)")
    exact_labels: bool = flag(False, "drop a trained head unless it has just the rows' labels")
    keep_best: bool = flag(False, "end on the weights of the evaluation that did best on dev")
    dev_rows: int | None = flag(None, "score at most this many dev rows", least=1)
    curves: int | None = flag(
        None,
        "log the scores on the dev set and the negated set every N steps of the first epoch",
        least=1,
        metavar="N",
    )
    negate: bool = flag(
        False,
        "repair a model of NLI, an embedder or a reranker, which needs no file and has defaults of "
        "its own; or fine-tune another on NLI, and then teach it negation (docs/audit.md)",
    )
    not_given: tuple[str, ...] = flag((), "the flags that a repair may set as its recipe has them")
    blend: bool = flag(False, "in training a T5-HB, add AFIN's pairs to Large-AFIN's or your own")

    @classmethod
    def from_flags(cls, given: FlagValues) -> "FinetuneConfig":
        """A task beyond NLI has its own defaults for --model, --lr and the like."""
        task = TASKS.get(given.get("task", ""))
        defaults = dict(task.defaults) if task else {}
        if given.get("port"):  # The port takes the place of the task's model.
            defaults.pop("model", None)
        not_given = tuple(name for name in REPAIR if given.get(name) is None)
        return super().from_flags({**defaults, "not_given": not_given, **given})

    def check(self) -> None:
        is_task_alone = self.task and not (self.train or self.dev)
        is_repair_alone = self.negate and not (self.task or self.train or self.dev)
        if not (is_task_alone or is_repair_alone or (self.train and self.task not in NLI_TASKS)):
            raise InputError(
                "Give either --task, or --train with or without --dev. A task beyond NLI may have "
                "all three."
            )
        if self.curves and self.task not in NLI_TASKS:
            raise InputError("--curves needs a --task of NLI, for its negated set.")
        if self.negate and self.task not in (None, *NLI_TASKS):
            raise InputError(
                f"--negate works out labels of NLI, and --task {self.task} has others."
            )
        is_afin_itself = self.task == "afin" and not self.train
        if self.blend and (self.task not in T5_TASKS or is_afin_itself):
            raise InputError(
                "--blend adds AFIN's pairs to --task large-afin, or to a T5's --train."
            )
        has_affirm_flag = any(getattr(self, entry.name) for entry in fields(AffirmFlags))
        if self.task in T5_TASKS and has_affirm_flag:
            raise InputError(
                f"--task {self.task} trains the T5 that --affirm hb uses, and takes no --affirm "
                "flag itself."
            )
        if self.task in T5_TASKS and self.port:
            raise InputError(f"--task {self.task} is for a T5, and not for a port.")
        self.check_pair_flags(has_own_pairs=bool(self.train and not self.task))
        self.check_affirm_flags()
        if not self.task:
            for path in filter(None, (self.train, self.dev)):  # This checks each file's header.
                self.reader.check_header(path)
