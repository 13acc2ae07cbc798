"""Turn study files into steps, for each task, arm and seed. No step has run yet."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.storage import fingerprint
from electra_min.flags import FlagValues, dashed
from electra_min.studies.config import PAPERS, StudyConfig
from electra_min.studies.steps import Step
from electra_min.studies.study_file import (
    Line,
    MissingError,
    Section,
    Settings,
    StudyFile,
    check_setting,
    find_study,
    read_study,
)

Parse = Callable[[str, Sequence[str]], FlagValues]  # It takes a command's name and its words.

TRAINING = ("train", "finetune")
COMMANDS = (*TRAINING, "evaluate", "prepare", "affirm", "inspect")
# These flags of `reproduce` go to every step whose command has them.
HANDED_ON = ("data_dir", "cache_dir", "device", "precision", "micro_batch_tokens")
HANDED_TO = {"prepare": ("data_dir", "cache_dir", "device"), "inspect": ("cache_dir", "device")}
FILE_FLAGS = ("train", "dev", "file", "corpus", "affirm_file")
SEED_IN_OUT = re.compile(r"--out[ =]\S*\{seed\}")


@dataclass(frozen=True)
class Trial:
    """One arm on one task, with one seed."""

    task: str
    arm: str
    seed: str
    model: Path
    steps: list[Step]
    own_steps: int  # So many of them are the arm's own. The rest are the shared `evaluate` lines.
    settings: Settings


class Plan:
    def __init__(self, config: StudyConfig, parse: Parse) -> None:
        self.config = config
        self.parse = parse
        self.runs = config.out / "runs"
        self.steps: dict[str, Step] = {}  # They are by name, in the order in which they must run.
        self.trials: list[Trial] = []
        self.published: dict[tuple[str, ...], float] = {}  # By task, arm, set and measure.
        self.notes: list[str] = []

        names = PAPERS if config.study == "both" else [config.study]
        studies = [read_study(find_study(name)) for name in names]
        _check_flags(config, studies)
        for study in studies:
            for task in study.tasks.values() or [Section("", study.top.heading)]:
                if not config.tasks or task.first_word in config.tasks:
                    self._add_task(study, task)
        if not self.trials:
            raise InputError(" ".join(["No arm is left to run.", *self.notes]))

    def _add_task(self, study: StudyFile, task: Section) -> None:
        preset = study.presets.get(str(self.config.preset))
        outer = [study.top, preset, task] if preset else [study.top, task]
        for section in [*outer, *study.arms.values()]:
            for arm_set_and_measure, figure in section.published.items():
                self.published[(task.name, *arm_set_and_measure)] = figure
        first_arm, *other_arms = study.arms.values()
        if self.config.methods:
            other_arms = [arm for arm in other_arms if arm.first_word in self.config.methods]
        for arm in [first_arm, *other_arms]:
            try:
                settings = self._settings(study, outer, arm, seed="0")
                if task.name in settings.get("tasks", [task.name]):
                    for seed in settings["seeds"]:
                        self._add_trial(study, outer, arm, seed)
            except MissingError as error:
                if "optional" not in arm.settings:
                    raise
                self.notes.append(f"The arm {arm.name} is left out. {error}")

    def _settings(
        self, study: StudyFile, outer: list[Section], arm: Section | None, seed: str
    ) -> Settings:
        settings = {
            "seeds": ["0"],
            "measures": [],
            "parts": [],
            "seed": [seed],
            "task": [outer[-1].first_word],
            "runs": [str(self.runs)],
            "data_dir": [str(self.config.sources)],
            "here": [str(study.path.parent)],
        }
        for section in outer:
            settings = section.applied_to(settings, self.config.settings)
        if arm:  # Of the flags only --seeds wins over an arm, or one could make two arms alike.
            seeds = {"seeds": self.config.settings["seeds"]} if self.config.seeds else {}
            settings = arm.applied_to(settings, seeds)
        return settings

    def _add_trial(self, study: StudyFile, outer: list[Section], arm: Section, seed: str) -> None:
        settings = self._settings(study, outer, arm, seed)
        outer_settings = self._settings(study, outer, None, seed)
        shared = []
        lines = list(arm.commands)
        for section in outer:
            for line in section.commands:
                if _command_and_words(line, settings)[0] == "evaluate":
                    lines.append(line)
                else:
                    shared.append(self._step(line, outer_settings))

        # An evaluate line scores the model that was trained last, or else the arm's own.
        model = " ".join(settings["model"]) if "model" in arm.settings else ""
        steps = []
        for line in lines:
            if not model and _command_and_words(line, settings)[0] == "evaluate":
                raise arm.heading.error("this arm has no model. Train one, or add model = NAME.")
            steps.append(self._step(line, settings, model))
            if steps[-1].command in TRAINING:
                model = steps[-1].name
        if not any(step.command == "evaluate" for step in steps):
            raise arm.heading.error("nothing scores this arm. Add an evaluate line above the arms.")
        for step in steps:
            if step.command in TRAINING and not any(other.reads(step) for other in steps):
                raise step.line.error(f"no later line of this arm uses {step.name}.")

        steps = [self._add_step(step, shared) for step in steps]
        for section in [*outer, arm]:
            for line in section.notes:
                self.notes += line.filled(settings)
        final_model = Path(model).expanduser()
        self.trials.append(
            Trial(outer[-1].name, arm.name, seed, final_model, steps, len(arm.commands), settings)
        )

    def _step(self, line: Line, settings: Settings, model: str = "") -> Step:
        command, words = _command_and_words(line, settings)
        if command == "evaluate":
            if {"--model", "--predictions"}.intersection(word.split("=")[0] for word in words):
                raise line.error("leave out --model and --predictions. The study adds them.")
            words = ["--model", model, *words]
        recipe = fingerprint([command, *words])
        if command == "evaluate":
            name = f"{Path(model).name}-{recipe[:8]}.jsonl"
            words += ["--predictions", str(self.config.out / "predictions" / name)]
        if command in TRAINING:
            words.append("--resume")
        handed_on = []  # The line's own flags win over these.
        for name in HANDED_TO.get(command, HANDED_ON):
            if getattr(self.config, name) not in (None, "auto") and dashed(name) not in words:
                handed_on += [dashed(name), str(getattr(self.config, name))]
        words = handed_on + words
        try:
            step = Step(line, command, words, self.parse(command, words), recipe)
        except InputError as error:
            raise line.error(error) from error

        out = step.flags.get("out")
        if out and out.parent != self.runs:
            raise line.error("--out must lie in the study's folder, as in --out {runs}/NAME.")
        is_for_each_seed = SEED_IN_OUT.search(" ".join(line.words))
        if command in TRAINING and is_for_each_seed and "seed" not in step.flags:
            raise line.error("every seed would train alike. Add --seed {seed}.")
        names_a_model = step.flags.keys() & {"model", "port"}
        if command in TRAINING and "model" in settings and not names_a_model:
            raise line.error("this would start from the default model. Add --model {model}.")
        for name in FILE_FLAGS:
            path = Path(step.flags.get(name, ".")).expanduser()
            if not path.exists() and not path.is_relative_to(self.runs):
                raise MissingError(f"{line.place}: there is no file {path}.")
        return step

    def _add_step(self, step: Step, shared: list[Step]) -> Step:
        """Add it after any shared steps that it reads. One that is there already stands for it."""
        for number, other in enumerate(shared):
            if step.reads(other):
                self._add_step(other, shared[:number])
        for path in step.inputs:
            is_made = any(path.is_relative_to(name) for name in self.steps)
            if path.is_relative_to(self.runs) and not is_made:
                raise step.line.error(f"no earlier step makes {path}.")
        first = self.steps.setdefault(step.name, step)
        if first.flags != step.flags:
            raise step.line.error(
                f"{step.name} is also the --out of another command ({first.line.place}). Give each "
                "its own, with {seed} and {task} in the name if those differ."
            )
        return first


def _command_and_words(line: Line, settings: Settings) -> tuple[str, list[str]]:
    """A line may also begin as in a shell: with `electra-min train`, or `python train.py`."""
    words = line.filled(settings)
    if words[:1] in (["electra-min"], ["python"]):
        del words[0]
    command = "".join(words[:1]).removesuffix(".py")
    if command not in COMMANDS:
        raise line.error(f"write NAME = VALUE, or one of the commands {', '.join(COMMANDS)}.")
    return command, words[1:]


def _check_flags(config: StudyConfig, studies: list[StudyFile]) -> None:
    """A flag that names nothing in the files would change nothing, and so is refused."""
    tasks = []
    arms = []
    settings = ["seeds", "measures", "parts"]
    for study in studies:
        if config.preset not in (study.presets or [None]):
            presets = ", ".join(study.presets) or "none"
            raise InputError(f"--preset must be one of {study.path.name}'s, which has {presets}.")
        tasks += [task.first_word for task in study.tasks.values()]
        arms += [arm.first_word for arm in study.arms.values()]
        settings += study.placeholders
    _refuse_unknown("task", config.tasks, tasks)
    _refuse_unknown("arm", config.methods, arms)
    _refuse_unknown("placeholder", config.settings, settings)
    for name in config.settings.keys() & {"measures", "parts"}:
        check_setting(name, Line(f"--set {name}", config.settings[name]), studies[0])


def _refuse_unknown(kind: str, given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            listed = ", ".join(sorted(set(known))) or "none"
            raise InputError(f"The study has no {kind} {name}. It has {listed}.")
