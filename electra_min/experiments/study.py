"""A study's parts: the models to compare, the trials to compare them on, and the steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from data_prep.sources.catalog import PAPER_SOURCES
from data_prep.sources.pairs import NLI_TASKS
from electra_min.experiments.config import StudyConfig
from electra_min.flags import FlagValues

LABELLER_FLAGS = {f"{task}_labeller": task for task in NLI_TASKS}
MODEL_FLAGS = ("model", "generator", *LABELLER_FLAGS, "affirm_model", "judge")


@dataclass(frozen=True)
class Arm:
    """One of the models that are compared."""

    name: str
    title: str
    paper_title: str = ""  # The paper's tables have it under this title, if they have it.
    data: FlagValues = field(default_factory=dict, compare=False)  # These flags pretrain it.
    rivals: tuple["Arm", ...] = ()  # It is set against these too, and not only against the first.


@dataclass(frozen=True)
class Trial:
    """What the arms are fine-tuned and scored on."""

    name: str
    title: str
    task: str
    neutral: str | None = None


@dataclass(frozen=True)
class Step:
    """One command line. A flag's value is a `Path` only if it lies in the study's folder."""

    name: str
    command: str
    flags: FlagValues  # Their order counts in the key under which the step's result is kept.
    task: str  # It is the task, or the pretraining data, that the step works through.
    sources: Sequence[str] = tuple(PAPER_SOURCES)  # The step runs again if one of these changes.
    # An `evaluate` step scores these steps' runs side by side. The first is the baseline.
    scored: dict[Arm, "Step"] = field(default_factory=dict)

    @property
    def outside_models(self) -> dict[str, str]:
        """The models that the step reads and the study does not train, by flag."""
        models = {}
        for flag in MODEL_FLAGS:
            if isinstance(self.flags.get(flag), str):
                models[flag] = self.flags[flag]
        return models


class Study:
    def __init__(self, config: StudyConfig) -> None:
        self.config = config
        self.steps: dict[str, Step] = {}  # Each comes after those that it needs.
        self.scorings: dict[Trial, list[Step]] = {}  # A trial has one for each seed.

    def add(self, step: Step) -> Step:
        """A step that is added twice runs once."""
        return self.steps.setdefault(step.name, step)

    def add_run(self, name: str, flags: FlagValues, sources: Sequence[str] = PAPER_SOURCES) -> Step:
        """Add a step that fine-tunes on a task, or pretrains on data, into a run folder."""
        flags = {**flags, "out": self.config.run_folder(name), "resume": True}
        if "task" in flags:
            return self.add(Step(name, "finetune", flags, flags["task"], sources))
        return self.add(Step(name, "train", flags, flags["data"], sources))

    def add_scoring(
        self,
        name: str,
        trial: Trial,
        runs: dict[Arm, Step],
        flags: FlagValues,
        sources: Sequence[str] = PAPER_SOURCES,
    ) -> None:
        """Add a step that scores one seed's runs, and keeps each row's prediction."""
        flags = {
            "model": [run.flags["out"] for run in runs.values()],
            "overlaps": False,
            "predictions": self.config.out / "predictions" / f"{name}.jsonl",
            **flags,
        }
        step = self.add(Step(name, "evaluate", flags, trial.task, sources, runs))
        self.scorings.setdefault(trial, []).append(step)
