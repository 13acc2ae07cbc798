"""Take a study's steps in turn. Each one's result is kept, and reused while its flags and its models stay the same."""

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.console import InputError, say
from data_prep.sources.files import fingerprint, read_json, sha256, write_json
from electra_min.experiments.study import Step, Study

Execute = Callable[[str, Sequence[str]], dict[str, Any]]  # a command and its flags in, its result out


def words(study: Study, step: Step) -> list[str]:
    """The step's own flags, and those that say where it runs."""
    settings = study.settings
    where = {"data_dir": settings.data_dir, "cache_dir": settings.cache_dir}
    how = {name: value for name in ("device", "precision") if (value := getattr(settings, name)) != "auto"}
    return replace(step, flags=step.flags | where | how | {"micro_batch_tokens": settings.micro_batch_tokens}).words


def command_line(study: Study, step: Step) -> str:
    return f"electra-min {step.command} {shlex.join(words(study, step))}"


def kept(study: Study, step: Step) -> dict[str, Any] | None:
    """The record of a finished step, if it still holds."""
    record = read_json(_record_path(study, step)) if _record_path(study, step).exists() else None
    return record if record and record.get("key") == _key(study, step) else None


def run_steps(study: Study, execute: Execute) -> dict[str, dict[str, Any]]:
    """Each step's record by its name: the `command`, its `seconds` and its `result`."""
    records, steps = {}, study.steps()
    for number, step in enumerate(steps, 1):
        record = kept(study, step)
        say(f"\n[{number}/{len(steps)}] {step.name}: {'kept' if record else command_line(study, step)}")
        if not record:
            started = time.monotonic()
            try:  # its --resume goes on from a checkpoint, and refuses a run that was made in another way
                result = execute(step.command, words(study, step))
            except InputError as error:
                raise InputError(f"Step {step.name}: {error} The steps before it are kept.") from error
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
    """It changes with the flags, with the data folder, and with any model or file that the step reads or writes."""
    files = [run / "model.safetensors" for run in (*step.runs, step.flags.get("out")) if run]
    files += [step.flags["predictions"]] if "predictions" in step.flags else []
    hashes = [sha256(path) if path.exists() else None for path in files]
    return fingerprint([step.words, str(study.settings.sources.resolve()), hashes])
