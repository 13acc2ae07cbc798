"""A run's record, run.json: how its model was made, and what came of it (docs/formats.md)."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from data_prep.examples import Counts
from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json
from electra_min.flags import C, Flags
from electra_min.output import Measures

FORMAT_VERSION = 1
# An earlier version kept the rows that it added to the training file in this file of the run.
STORED_ROWS = "negation-rows.jsonl"

Scores = Mapping[str, Measures]  # The measures of each set, or of each source.


@dataclass(frozen=True)
class RunResult:
    steps: int
    evaluation: Scores
    before: Scores | None = None  # A model whose head was trained already is also scored at step 0.
    best_step: int | None = None  # With --keep-best, the model and its scores are this step's.


@dataclass(frozen=True)
class Parent:
    """The model that a run started from, with its own record if it is a run too."""

    name: str
    run: "RunRecord | None"


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    format_version: int = FORMAT_VERSION
    settings: dict[str, str | float | None]  # The run's config, which `config` gives back.
    versions: dict[str, str]
    inputs: dict[str, str]  # The hashes of the model, the vocabulary and the data.
    files: dict[str, str]  # The paths of the data.
    precision: str
    earlier_precisions: list[str] | None = None  # It was in these before it was resumed.
    truncated: Counts | None = None
    unlabelled: int | None = None
    single_sentences: bool | None = None  # It is true if the rows were no pairs.
    scoring_length: int | None = None  # It is given if that is not the length of training.
    cautions: list[str] | None = None  # These change how its scores should be read.
    parent: Parent
    result: RunResult | None = None  # Only a finished run has one.

    @property
    def max_length(self) -> int:
        """The most tokens that a row has when the run's model is scored."""
        return self.scoring_length or int(str(self.settings["max_length"]))

    def config(self, kind: type[C]) -> C:
        """The run's settings as this kind of config. Those that it lacks have their defaults."""
        return kind.from_flags({"out": ".", **self.settings})


def settings_of(config: Flags) -> Json:
    """A config as a record stores it. Paths are absolute, to be found again from anywhere."""
    settings = {}
    for entry in fields(config):
        value = getattr(config, entry.name)
        settings[entry.name] = str(value.absolute()) if isinstance(value, Path) else value
    del settings["out"]
    settings.pop("not_given", None)
    del settings["port"]  # A run may come from a stranger, so it must never name code to be run.
    return settings


def read_record(folder: str | Path) -> RunRecord | None:
    path = Path(folder).expanduser() / "run.json"
    if not path.is_file():
        return None
    stored = read_json(path)
    version = stored.get("format_version")
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade electra-min to read it.")
    try:
        return _parse(stored)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a whole record of a run: {error!r}.") from error


def migrate(stored: Json) -> None:
    """Fill in the settings that an old record lacks, since there was then no choice of them."""
    settings = stored["settings"]
    if settings.get("affirm") or settings.get("task") in ("afin", "large-afin"):
        settings.setdefault("affirm_layout", "segment")
        settings.setdefault("affirm_decoding", "greedy")
    if "training file" in stored["files"]:
        settings.setdefault("exact_labels", True)
    if settings.get("data") == "balanced":
        settings.setdefault("hold", 0.0)


def _parse(stored: Json) -> RunRecord:
    migrate(stored)
    values: Json = {entry.name: stored.get(entry.name) for entry in fields(RunRecord)}
    parent = stored["parent"]
    values["parent"] = Parent(parent["name"], parent["run"] and _parse(parent["run"]))
    values["result"] = values["result"] and RunResult(**values["result"])
    return RunRecord(**values)
