"""Run a study file, and compare its arms in one table (docs/reproduce.md).

electra-min reproduce --study mine.study --dry-run
electra-min reproduce --study mine.study
electra-min reproduce --preset cpu --study affirmative

Stop it at any time: the same command goes on where it was.
"""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NoReturn

from data_prep.files.console import InputError, say
from data_prep.files.storage import check_replaceable, claimed
from data_prep.sources.catalog import locate
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint import hub
from electra_min.checkpoint.load import FREQUENCY
from electra_min.cli import Command, Parser
from electra_min.commands.main import load_command, run_command
from electra_min.flags import FlagValues
from electra_min.processes import require_one_process
from electra_min.rtd.labeller import load_labeller
from electra_min.studies.comparison import compare
from electra_min.studies.config import StudyConfig
from electra_min.studies.plan import FILE_FLAGS, Plan
from electra_min.studies.report import HOW_TO_READ, Report, report_files, write_report
from electra_min.studies.steps import Step, kept_result, run_step
from electra_min.studies.study_file import SHIPPED
from electra_min.studies.timing import BASIS, rough_minutes


@dataclass(frozen=True)
class PlannedStep:
    command: str
    minutes: int
    kept: bool


@dataclass(frozen=True)
class DryRun:
    steps: list[PlannedStep]
    notes: list[str]


def main(config: StudyConfig) -> Report | DryRun:
    require_one_process("reproduce")
    plan = Plan(config, _parse)
    steps = list(plan.steps.values())
    to_run: list[Step] = []
    for step in steps:
        if kept_result(step, config) is None or any(map(step.reads, to_run)):
            to_run.append(step)

    # Whatever can fail early must: a fault should not show hours from here.
    for step in to_run:
        try:
            _check(step, plan)
            if not config.dry_run:
                _fetch(step, plan)
        except InputError as error:
            raise step.line.error(error) from error
    notes = list(dict.fromkeys(plan.notes))
    if config.dry_run:
        planned = []
        for step in steps:
            planned.append(PlannedStep(str(step), rough_minutes(step), kept=step not in to_run))
        return DryRun(planned, notes)
    files = report_files(config.out)
    for path in files.values():
        check_replaceable(path)

    with claimed(config.out):
        results = {}
        for place, step in enumerate(steps, 1):
            kept = kept_result(step, config)
            say(f"\n[{place}/{len(steps)}] {'kept: ' if kept else ''}{step}")
            results[step.name] = kept or run_step(step, config, run_command)
        rows, cautions = compare(plan, results)
        notes += dict.fromkeys(cautions)
        ran = [{"command": str(step), "result": results[step.name]} for step in steps]
        report = Report(config.study, rows, notes, ran, files)
        write_report(report, plan)
    return report


def _parse(name: str, words: Sequence[str]) -> FlagValues:
    _parser(name).check_flags(words)
    return vars(_parser(name).parse_args(words))


@cache
def _parser(name: str) -> Parser:
    """A command's own parser, but one that does not end the program at a mistake."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"{message}. See electra-min {name} --help.")

    parser = load_command(name).parser()
    parser.error = refuse  # type: ignore[method-assign]
    return parser


def _check(step: Step, plan: Plan) -> None:
    """Make the command's own checks of its flags, as far as they need nothing of earlier steps."""
    flags = dict(step.flags)
    for name in ("data", "facts", *FILE_FLAGS):
        if Path(flags.get(name, "")).is_relative_to(plan.runs):
            return
    if any("columns" in other.flags for other in filter(step.reads, plan.steps.values())):
        return  # The run that it reads will say how to read its file.
    if "models" in flags:  # Any folder can stand in for a model that is not there yet.
        flags["models"] = [str(SHIPPED)]
    config = load_command(step.command).config.from_flags(flags)
    if step.command != "evaluate" or config.task or config.file:
        config.check()


def _fetch(step: Step, plan: Plan) -> None:
    """Download the models and the task's data that the line names."""
    names = [step.flags.get(flag) for flag in ("generator", "affirm_model", "judge")]
    if "port" not in step.flags:  # A port's run is no model of the hub's kind.
        names += [step.flags.get("model"), *step.flags.get("models", ())]
    for name in names:
        if name not in (None, FREQUENCY, "none") and not Path(name).is_relative_to(plan.runs):
            hub.resolve(name)
    for task in NLI_TASKS:
        labeller = step.flags.get(f"{task}_labeller")
        if labeller and not Path(labeller).is_relative_to(plan.runs):
            load_labeller(task, labeller)  # This refuses one whose outputs have other names.
    if "task" in step.flags and "train" not in step.flags:
        locate(step.flags["task"], step.sources(plan.config))


def show(result: Report | DryRun) -> Iterator[str]:
    if isinstance(result, Report):
        yield result.table().text() + "\n"
        yield from (textwrap.fill(note, 120) for note in [HOW_TO_READ, *result.notes])
        yield f"\nThe report: {result.report['html']}"
        return
    # This is a script for a shell, in which all but the commands is a comment.
    for step in result.steps:
        yield "# kept" if step.kept else f"# about {step.minutes:,} min"
        yield step.command
    minutes = sum(step.minutes for step in result.steps if not step.kept)
    yield f"\n# Still to run: about {minutes:,} min. The times are for {BASIS}."
    yield from (f"# {note}" for note in result.notes)


COMMAND = Command(__doc__, StudyConfig, main, show, without=["plain", "compile"])
