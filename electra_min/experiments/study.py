"""The RTD study as a list of steps, each a command line of `train.py`, `finetune.py` or `evaluate.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from data_prep.expanded_lama import VARIANTS
from data_prep.sources import cd_sco
from data_prep.sources.pairs import NLI_TASKS
from electra_min.experiments.presets import NLI_ROWS, PRESETS, Flags, Preset
from electra_min.settings import Settings, dashed

TAGGER = "cue-tagger"


@dataclass(frozen=True)
class Arm:
    """One of the models that are compared."""

    name: str
    title: str
    paper: str = ""  # its name in the paper's tables, if it is there
    data: Flags = field(default_factory=dict, compare=False)  # how it is pretrained; Base is not
    rivals: tuple["Arm", ...] = ()  # what it is set against, besides Base and the control


BASE = Arm("base", "Base", "Base")
CONTROL = Arm("background", "+background", data={"data": "background"})
NEGATING = Arm("negate", "+negated forms")  # Base, fine-tuned again with --negate


class Trial(NamedTuple):
    """What every model is fine-tuned and scored on."""

    name: str
    title: str
    task: str
    neutral: str | None = None


TRIALS = (
    Trial("rte", "RTE", "rte"),
    Trial("mnli", "MNLI", "mnli"),
    Trial("snli", "SNLI", "snli"),
    Trial("mnli-copy", "MNLI without neutral, by the paper's rule", "mnli", "copy"),
    Trial("mnli-drop", "MNLI with neutral dropped", "mnli", "drop"),
)


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    flags: Flags
    runs: Sequence[Path] = ()  # the run folders that it reads
    sources: Sequence[str] = ()  # the data that it reads, unless that is the RTD paper's

    @property
    def words(self) -> list[str]:
        words = []
        for name, given in self.flags.items():
            for value in given if isinstance(given, list) else [] if given is None else [given]:
                words += [dashed(name)] if value is True else [dashed(name), str(value)]
        return words


@dataclass(frozen=True)
class Study:
    preset_name: str
    out: Path
    settings: Settings
    tasks: Sequence[str] = tuple(NLI_TASKS)
    chosen_seeds: Sequence[int] = ()
    variants: Sequence[str] = VARIANTS
    chosen_labellers: Flags = field(default_factory=dict)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.preset_name]

    @property
    def trials(self) -> list[Trial]:
        return [trial for trial in TRIALS if trial.task in self.tasks]

    def seeds(self, trial: Trial) -> Sequence[int]:
        """Fine-tuning's. The paper repeats RTE alone, whose small training set makes it the noisiest."""
        return self.chosen_seeds or ((0, 1, 2) if trial.task == "rte" else (0,))

    @property
    def mark(self) -> str:
        """An ablation has names of its own, so that it can share a folder, and its other runs, with the whole study."""
        return (
            ""
            if len(self.variants) == len(VARIANTS)
            else "-" + "".join(v[0] + v[-1] for v in self.variants)
        )

    @cached_property
    def arms(self) -> list[Arm]:
        data = {"data": "expanded-lama", "per_variant": self.preset.per_variant}
        lama = Arm("lama", "+LAMA", "+LAMA", data)
        if self.mark:
            part = Arm(
                f"lama{self.mark}",
                f"+LAMA{self.mark}",
                "",
                data | {"variants": ",".join(self.variants)},
                (lama,),
            )
            return [BASE, CONTROL, lama, part]
        nli, cut = (
            Arm("nli", "+NLI", "+NLI", {"data": "expanded-nli"}),
            round(NLI_ROWS / len(VARIANTS)),
        )
        confounds = [
            Arm("prose", "+LAMA (prose)", "+LAMA", data | {"facts": "wikipedia"}, (lama,)),
            Arm(
                "cut",
                "+LAMA (cut)",
                "",
                data | {"per_variant": min(cut, self.preset.per_variant)},
                (nli, lama),
            ),
        ]
        return [BASE, CONTROL, nli, lama, *(confounds if self.preset.confounds else ())]

    def arms_in(self, trial: Trial) -> list[Arm]:
        """`arms`, which differ in their pretraining, and on the three whole tasks the recipe that needs none."""
        return self.arms if trial.neutral or self.mark else [*self.arms, NEGATING]

    def scoring_name(self, trial: Trial, seed: int) -> str:
        return f"score-{trial.name}-{seed}{self.mark}"

    def folder(self, name: str) -> Path:
        return self.out / "runs" / name

    def predictions(self, trial: Trial, seed: int) -> Path:
        return self.out / "predictions" / f"{self.scoring_name(trial, seed)}.jsonl"

    def steps(self) -> list[Step]:
        """In an order in which each finds what it needs."""
        steps = {step.name: step for step in self._steps()}  # a labeller's run is named twice
        return list(steps.values())

    def _steps(self) -> Iterator[Step]:
        yield self.run(
            TAGGER,
            "train",
            {"model": self.settings.model, "data": cd_sco.NAME} | self.preset.tagger,
        )
        yield Step(
            f"score-{TAGGER}", "evaluate", {"model": self.folder(TAGGER)}, [self.folder(TAGGER)]
        )
        labellers: Flags = self.preset.labellers | self.chosen_labellers
        for trial in TRIALS[1:3]:  # RTE's affirmative pairs are all in its training set
            if trial.task not in labellers and not self.mark:
                yield (step := self._tuning(BASE, trial, 0))
                labellers[trial.task] = step.flags["out"]
        for arm in self.arms[1:]:
            flags: Flags = {"model": self.settings.model, "generator": self.settings.generator}
            flags |= {
                "scale": self.preset.scale,
                "cue_tagger": self.folder(TAGGER) if self.preset.tagged else None,
            }
            flags |= {
                f"{task}_labeller": name for task, name in labellers.items() if arm.name == "nli"
            }
            yield self.run(arm.name, "train", arm.data | flags | self.preset.pretraining)
        for trial in self.trials:
            for seed in self.seeds(trial):
                yield from (
                    tunings := [self._tuning(arm, trial, seed) for arm in self.arms_in(trial)]
                )
                runs = [step.flags["out"] for step in tunings]
                once = (
                    seed == self.seeds(trial)[0] and not trial.neutral
                ) or None  # it reads all the training data
                flags = {
                    "model": runs,
                    "overlaps": once,
                    "predictions": self.predictions(trial, seed),
                }
                flags |= self.preset.neutral_scoring if trial.neutral else {}
                yield Step(self.scoring_name(trial, seed), "evaluate", flags, runs)

    def _tuning(self, arm: Arm, trial: Trial, seed: int) -> Step:
        flags: Flags = {
            "model": self.folder(arm.name) if arm.data else self.settings.model,
            "task": trial.task,
        }
        if arm == NEGATING:  # Base's own run is the first stage
            flags["model"] = self.folder(tuning_name(BASE, trial, seed))
        curves = None if trial.task == "rte" or arm == NEGATING else self.preset.curves
        flags |= {"neutral": trial.neutral, "curves": curves, "negate": arm == NEGATING or None}
        flags |= self.preset.tuning[trial.task] | (
            self.preset.neutral_tuning if trial.neutral else {}
        )
        return self.run(tuning_name(arm, trial, seed), "finetune", flags | {"seed": seed})

    def run(self, name: str, command: str, flags: Flags) -> Step:
        runs = [value for name, value in flags.items() if isinstance(value, Path) and name != "out"]
        return Step(name, command, flags | {"out": self.folder(name), "resume": True}, runs)


def tuning_name(arm: Arm, trial: Trial, seed: int) -> str:
    return f"{arm.name}-{trial.name}-{seed}"
