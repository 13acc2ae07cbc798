"""The flags of `electra-min reproduce`."""

import inspect
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.flags import Flags, FlagValues, MachineConfig, flag
from electra_min.studies.study_file import Settings

PAPERS = ("rtd", "affirmative")  # --study both runs these.


@dataclass(frozen=True, kw_only=True)
class Placeholders(Flags):
    """Each of these sets the placeholder of its name."""

    model: str | None = flag(None, "{model}: the model that the arms start from")
    generator: str | None = flag(None, "{generator}: the model that corrupts text")
    variants: str | None = flag(None, "{variants}: adds an ablation, as in negated-3,standard-1")
    mnli_labeller: str | None = flag(None, "{mnli_labeller}: as in train.py")
    snli_labeller: str | None = flag(None, "{snli_labeller}: as in train.py")
    judge: str | None = flag(None, "{judge}: the T5 that judges interpretations, or none")


@dataclass(frozen=True, kw_only=True)
class StudyConfig(Placeholders, MachineConfig):
    study: str = flag("rtd", "a study file; or a paper's study: rtd, affirmative, or both")
    preset: str | None = flag(None, "one of the file's presets; the papers have paper, cpu, small")
    out: Path = flag(None, "for the runs and the report (default: runs/PRESET or runs/STUDY)")
    dry_run: bool = flag(False, "only check the file, and list its steps with a rough time")
    seeds: Sequence[int] = flag((), "in the place of the file's seeds", nargs="+", metavar="SEED")
    tasks: Sequence[str] = flag((), "only these tasks", nargs="+", type=str.lower)
    methods: Sequence[str] = flag((), "only the first arm and these", nargs="+", type=str.lower)
    set: Sequence[str] = flag((), "replace a setting", action="append", metavar="NAME=VALUE")

    @classmethod
    def from_flags(cls, given: FlagValues) -> "StudyConfig":
        study = given.get("study", cls.study)
        defaults = {"out": Path("runs", Path(study).stem)}
        if study in (*PAPERS, "both"):  # They share a folder, and so their steps.
            defaults["out"] = Path("runs", given.get("preset", ""))
            if given.get("preset") == "small":
                defaults["data_dir"] = SAMPLE_DIR
        return super().from_flags({**defaults, **given})

    @property
    def settings(self) -> Settings:
        """The settings that the flags give."""
        settings = {}
        for name in inspect.get_annotations(Placeholders):
            if getattr(self, name):
                settings[name] = [getattr(self, name)]
        for assignment in self.set:
            try:
                name, value = assignment.split("=", 1)
                settings[name] = shlex.split(value)
            except ValueError as error:
                raise InputError(f"--set takes NAME=VALUE, and not {assignment}.") from error
        if self.seeds:
            settings["seeds"] = list(map(str, self.seeds))
        return settings
