"""A run's record, run.json: how its model was made, and what came of it (docs/formats.md)."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from data_prep.examples import Counts
from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json
from electra_min.flags import C, Flags, FlagValues
from electra_min.output import Measures

FORMAT_VERSION = 1
FIRST_STAGE = "first-stage"  # A run of two stages keeps its first in this folder.
STORED_ROWS = (
    "negation-rows.jsonl"  # A stored run of --negate may have its added rows in this file.
)
# A record that lacks these settings was made when there was no choice of them.
EARLIER_SETTINGS = {"affirm_layout": "segment", "affirm_decoding": "greedy"}
# These settings may name a file or a folder.
PATH_SETTINGS = (
    "model",
    "generator",
    "data",
    "facts",
    "corpus",
    "train",
    "dev",
    "cue_tagger",
    "rte_labeller",
    "mnli_labeller",
    "snli_labeller",
    "affirm_model",
    "affirm_file",
)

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
        return kind.from_flags({"out": ".", **EARLIER_SETTINGS, **self.settings})


def settings_of(config: Flags) -> Json:
    """A config as a record stores it. Paths are absolute, to be found again from anywhere."""
    settings = {}
    for entry in fields(config):
        value = getattr(config, entry.name)
        settings[entry.name] = str(value.absolute()) if isinstance(value, Path) else value
    del settings["out"]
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
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is not a whole record of a run: {error!r}.") from error


def flags_to_resume(given: FlagValues) -> FlagValues:
    """A run with interpretations goes on as it began, whatever has become the default since."""
    if not (given.get("resume") and given.get("affirm")):
        return {}
    earlier = read_record(given["out"])
    return EARLIER_SETTINGS if earlier and "affirm_layout" not in earlier.settings else {}


def _parse(stored: Json) -> RunRecord:
    values: Json = {entry.name: stored.get(entry.name) for entry in fields(RunRecord)}
    parent = stored["parent"]
    values["parent"] = Parent(parent["name"], parent["run"] and _parse(parent["run"]))
    values["result"] = values["result"] and RunResult(**values["result"])
    return RunRecord(**values)
