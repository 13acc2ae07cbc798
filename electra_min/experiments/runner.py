"""Run steps in turn. A step's result is kept while its flags, models and data stay the same."""

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from pathlib import Path

from data_prep.console import InputError
from data_prep.sources.catalog import find_source
from data_prep.sources.files import files_under, fingerprint, sha256, write_json
from data_prep.sources.reading import Json, read_json
from electra_min.checkpoint import hub
from electra_min.experiments.config import StudyConfig
from electra_min.experiments.study import Step
from electra_min.flags import FlagValues, dashed
from electra_min.rtd.labeller import split_labeller
from electra_min.tasks.table import T5_TASKS
from electra_min.training.run import CannotResumeError

RunCommand = Callable[[str, Sequence[str]], Json]  # It gives what the command prints with --json.


@dataclass(frozen=True)
class StepRecord:
    command: str
    key: str
    seconds: int
    result: Json


def run_step(step: Step, config: StudyConfig, run_command: RunCommand) -> StepRecord:
    """Its --resume goes on from a checkpoint, and refuses a run that was made in another way."""
    started = time.monotonic()
    try:
        result = run_command(step.command, _command_words(step, config))
    except InputError as error:
        advice = "The steps before it are kept."
        if isinstance(error, CannotResumeError):
            advice = "Remove that folder, or choose another --out."
        raise InputError(f"Step {step.name}: {error} {advice}") from error
    seconds = round(time.monotonic() - started)
    record = StepRecord(command_line(step, config), _key(step, config), seconds, result)
    write_json(record_path(step, config), asdict(record))
    return record


def record_path(step: Step, config: StudyConfig) -> Path:
    return config.out / "steps" / f"{step.name}.json"


def kept_record(step: Step, config: StudyConfig) -> StepRecord | None:
    """The record of a finished step, if it still holds."""
    path = record_path(step, config)
    if not path.exists():
        return None
    stored = read_json(path)
    return StepRecord(**stored) if stored.get("key") == _key(step, config) else None


def command_line(step: Step, config: StudyConfig) -> str:
    return f"electra-min {step.command} {shlex.join(_command_words(step, config))}"


def _command_words(step: Step, config: StudyConfig) -> list[str]:
    """The step's own flags, and then those that say where it runs."""
    flags = dict(step.flags)
    for name in ("data_dir", "cache_dir", "device", "precision", "micro_batch_tokens"):
        if getattr(config, name) != "auto":
            flags[name] = getattr(config, name)
    only_runs_t5 = step.command == "affirm" or flags.get("task") in T5_TASKS
    if only_runs_t5 and config.precision == "fp16":  # T5 overflows in that format.
        del flags["precision"]
    return _words(flags, str)


def _words(flags: FlagValues, spell_path: Callable[[Path], str]) -> list[str]:
    """A list repeats its flag, True is a flag alone, and None or False is no flag."""
    words = []
    for name, given in flags.items():
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(dashed(name))
            elif isinstance(value, Path):
                words += [dashed(name), spell_path(value)]
            elif value is not None and value is not False:
                words += [dashed(name), str(value)]
    return words


def _key(step: Step, config: StudyConfig) -> str:
    """A hash of the step's flags, sources, models and outputs. Moving the study leaves it alone."""
    words = _words(step.flags, lambda path: path.relative_to(config.out).as_posix())

    sizes = []
    for source in step.sources:
        folder = find_source(source, config.sources)
        if folder:
            sizes += [(path.name, path.stat().st_size) for path in files_under(folder)]

    # Changing the order of these files would make every stored key stale.
    models = [run.flags["out"] for run in step.scored.values()]
    for flag, value in step.flags.items():
        if isinstance(value, Path) and flag not in ("out", "predictions"):
            models.append(value)
    for name in step.outside_models.values():  # A hub name is no folder, and so adds no file.
        models.append(Path(split_labeller(name)[0]).expanduser())
    if "out" in step.flags:
        models.append(step.flags["out"])
    files = [model / weights for model, weights in product(models, hub.WEIGHTS)]
    if "predictions" in step.flags:
        files.append(step.flags["predictions"])
    hashes = [_cached_sha256(path, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return fingerprint([words, sizes, hashes])


@cache
def _cached_sha256(path: Path, modified: int) -> str:
    """Many steps read the same weights. The time is here so that a new file is hashed again."""
    return sha256(path)
