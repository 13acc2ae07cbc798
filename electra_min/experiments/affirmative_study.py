"""The study of affirmative interpretations as a list of steps, and of those together with RTD pretraining."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.interpretations import METHODS
from electra_min.experiments.presets import AFFIRMATIVE_PRESETS, AffirmativePreset, Flags
from electra_min.experiments.study import TAGGER, Step, Study
from electra_min.tasks.table import TASKS, is_for_t5

T5_HB = "t5-hb"
READING_TASKS = [name for name in TASKS if name not in NLI_TASKS and not is_for_t5(name)]


@dataclass(frozen=True)
class Comparison:
    """The runs of one task that are scored side by side. The first has no interpretations."""

    task: str
    runs: dict[str, list[Step]]  # by title, one for each seed
    scorings: list[Step]  # one for each seed


@dataclass(frozen=True)
class AffirmativeStudy:
    rtd: Study  # it has the folder, the settings and the seeds, and the runs that the two studies share
    tasks: Sequence[str]
    paraphraser: str
    judge: str
    prompt: str | None = None
    chosen_reader: str | None = None
    chosen_t5: str | None = None
    chosen_methods: Sequence[str] = ()

    @property
    def preset(self) -> AffirmativePreset:
        return AFFIRMATIVE_PRESETS[self.rtd.preset_name]

    @property
    def reader(self) -> str:
        return self.chosen_reader or self.preset.reader or self.rtd.settings.model

    @property
    def t5(self) -> str:
        return self.chosen_t5 or self.preset.t5

    @property
    def seeds(self) -> Sequence[int]:
        return self.rtd.chosen_seeds or (0,)

    def methods(self, task: str) -> Sequence[str]:
        """Of the poster's tables, only CondaQA's has S_CG."""
        posters = ("first", "cg", "hb")
        usual = (
            self.preset.together
            if task in NLI_TASKS
            else posters
            if task == "condaqa"
            else posters[1:]
        )
        return [method for method in posters if method in self.chosen_methods] or usual

    @cached_property
    def comparisons(self) -> list[Comparison]:
        reading = [self._reading(task) for task in READING_TASKS if task in self.tasks]
        return reading + [self._together(task) for task in NLI_TASKS if task in self.tasks]

    def steps(self) -> list[Step]:
        """In an order in which each finds what it needs."""
        return list({step.name: step for step in self._steps()}.values())

    def _steps(self) -> Iterator[Step]:
        corpus, t5_hb = self.preset.corpus, self.rtd.folder(T5_HB)
        flags = {"model": self.t5, "task": corpus} | self.preset.t5_tuning
        yield replace(self.rtd.run(T5_HB, "finetune", flags), sources=(corpus, "afin"))
        yield Step(
            f"score-{T5_HB}",
            "evaluate",
            {"model": t5_hb, "test": True, "judge": self.judge},
            [t5_hb],
            ["afin"],
        )
        for method in self.methods("condaqa") if "condaqa" in self.tasks else ():
            flags = {
                "task": "condaqa",
                "max_rows": self.preset.judged,
                "judge": self.judge,
            } | self._affirm(method)
            yield Step(f"affirm-{method}", "affirm", flags, [t5_hb] * (method == "hb"), ["condaqa"])
        for comparison in self.comparisons:
            if comparison.task in NLI_TASKS:
                yield from (
                    self._shared[name] for name in [TAGGER] * self.rtd.preset.tagged + ["lama"]
                )
            for number, scoring in enumerate(comparison.scorings):
                yield from (runs[number] for runs in comparison.runs.values())
                yield scoring

    @cached_property
    def _shared(self) -> dict[str, Step]:
        study = replace(self.rtd, tasks=tuple(NLI_TASKS), chosen_seeds=self.seeds)
        return {step.name: step for step in study.steps()}

    def _affirm(self, method: str | None) -> Flags:
        if method in (None, "hb"):
            return {"affirm": method, "affirm_model": self.rtd.folder(T5_HB) if method else None}
        return {"affirm": method, "affirm_model": self.paraphraser, "affirm_prompt": self.prompt}

    def _reading(self, task: str) -> Comparison:
        """The poster's Tables 1 and 2."""
        runs = {}
        for method in (None, *self.methods(task)):
            flags = {"model": self.reader, "task": task} | self.preset.tuning
            steps = (
                self.rtd.run(
                    f"{task}-{method or 'alone'}-{seed}",
                    "finetune",
                    flags | self._affirm(method) | {"seed": seed},
                )
                for seed in self.seeds
            )
            runs[f"+ {METHODS[method].title}" if method else "Alone"] = [
                replace(s, sources=[task]) for s in steps
            ]
        return self._compared(
            task, runs, {"test": (self.preset.test and task == "condaqa") or None}
        )

    def _together(self, task: str) -> Comparison:
        """Base and +LAMA are the RTD study's own runs; the others differ from them in the interpretations alone."""
        runs = {}
        for method in (None, *self.methods(task)):
            for arm, title in (("base", "Base"), ("lama", "+LAMA")):
                steps = [self._shared[f"{arm}-{task}-{seed}"] for seed in self.seeds]
                if method:
                    title, own = (
                        f"{title} + {METHODS[method].title}",
                        {"curves": None} | self._affirm(method),
                    )
                    steps = [
                        self.rtd.run(f"{s.name}-{method}", "finetune", s.flags | own) for s in steps
                    ]
                runs[title] = steps
        return self._compared(task, runs, {"dev_rows": self.preset.together_dev_rows})

    def _compared(self, task: str, runs: dict[str, list[Step]], flags: Flags) -> Comparison:
        scorings = []
        for number, seed in enumerate(self.seeds):
            name, folders = (
                f"score-affirm-{task}-{seed}",
                [steps[number].flags["out"] for steps in runs.values()],
            )
            own: Flags = {
                "model": folders,
                "predictions": Path(self.rtd.out, "predictions", f"{name}.jsonl"),
            }
            sources = [task, "negated-nli"] if task in NLI_TASKS else [task]
            scorings.append(Step(name, "evaluate", own | flags, folders, sources))
        return Comparison(task, runs, scorings)
