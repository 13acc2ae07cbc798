"""Take a study's steps in turn. Each one's result is kept, to reuse while its flags, models and data stay the same."""

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from data_prep.console import InputError, say
from data_prep.sources.catalog import find_source
from data_prep.sources.files import files_under, fingerprint, sha256, write_json
from data_prep.sources.pairs import NLI_TASKS
from data_prep.sources.reading import read_json
from electra_min.checkpoint import hub
from electra_min.experiments.study import Step, Study
from electra_min.experiments.supply import DOWNLOAD_MB
from electra_min.rtd.labeller import split_labeller
from electra_min.tasks.table import is_for_t5

Execute = Callable[
    [str, Sequence[str]], dict[str, Any]
]  # a command and its flags in, its result out

MODEL_FLAGS = (
    "model",
    "generator",
    *(f"{task}_labeller" for task in NLI_TASKS),
    "affirm_model",
    "judge",
)


def words(study: Study, step: Step) -> list[str]:
    """The step's own flags, and those that say where it runs."""
    settings = study.settings
    where = {"data_dir": settings.data_dir, "cache_dir": settings.cache_dir}
    how = {
        name: value
        for name in ("device", "precision")
        if (value := getattr(settings, name)) != "auto"
    }
    if settings.precision == "fp16" and (
        step.command == "affirm" or is_for_t5(step.flags.get("task"))
    ):
        del how["precision"]  # T5 overflows in it
    return replace(
        step, flags=step.flags | where | how | {"micro_batch_tokens": settings.micro_batch_tokens}
    ).words


def command_line(study: Study, step: Step) -> str:
    return f"electra-min {step.command} {shlex.join(words(study, step))}"


def has_run(study: Study, step: Step) -> bool:
    return _record_path(study, step).exists()


def kept(study: Study, step: Step) -> dict[str, Any] | None:
    """The record of a finished step, if it still holds."""
    record = read_json(_record_path(study, step)) if has_run(study, step) else None
    return record if record and record.get("key") == _key(study, step) else None


def run_steps(study: Study, steps: Sequence[Step], execute: Execute) -> dict[str, dict[str, Any]]:
    """Each step's record by its name: the `command`, its `seconds` and its `result`."""
    records = {}
    for number, step in enumerate(steps, 1):
        record = kept(study, step)
        say(
            f"\n[{number}/{len(steps)}] {step.name}: {'kept' if record else command_line(study, step)}"
        )
        if not record:
            started = time.monotonic()
            try:  # its --resume goes on from a checkpoint, and refuses a run that was made in another way
                result = execute(step.command, words(study, step))
            except InputError as error:
                other = str(error).startswith("Cannot resume")
                advice = (
                    "Remove that folder, or choose another --out."
                    if other
                    else "The steps before it are kept."
                )
                raise InputError(f"Step {step.name}: {error} {advice}") from error
            seconds = round(time.monotonic() - started)
            record = {
                "command": command_line(study, step),
                "key": _key(study, step),
                "seconds": seconds,
                "result": result,
            }
            write_json(_record_path(study, step), record)
        records[step.name] = record
    return records


def _record_path(study: Study, step: Step) -> Path:
    return study.out / "steps" / f"{step.name}.json"


def _key(study: Study, step: Step) -> str:
    """It changes with the flags, the sources, and each file that the step reads or writes, but not with a move."""
    named = [step.flags.get(name) for name in MODEL_FLAGS]
    own = [
        Path(split_labeller(name)[0]).expanduser() for name in named if isinstance(name, str)
    ]  # if they are folders
    files = [
        run / name
        for run in (*step.runs, *own, step.flags.get("out"))
        if run
        for name in hub.WEIGHTS
    ]
    files += [step.flags["predictions"]] if "predictions" in step.flags else []
    hashes = [_hash(path, path.stat().st_mtime_ns) for path in files if path.is_file()]
    folders = filter(
        None, (find_source(name, study.settings.sources) for name in step.sources or DOWNLOAD_MB)
    )
    sizes = [[path.name, path.stat().st_size] for folder in folders for path in files_under(folder)]
    inside = replace(
        step, flags={name: _inside(study.out, value) for name, value in step.flags.items()}
    )
    return fingerprint([inside.words, sizes, hashes])


def _inside(out: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_inside(out, each) for each in value]
    return value.relative_to(out).as_posix() if isinstance(value, Path) else value


@cache
def _hash(path: Path, changed: int) -> str:
    return sha256(path)
