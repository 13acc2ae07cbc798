"""Run the papers' studies, with the controls that they lack, and write a report on the results.

electra-min reproduce --preset cpu --dry-run
electra-min reproduce --preset cpu
electra-min reproduce --preset cpu --study affirmative

Stop it at any time: the same command goes on where it was.
"""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.sources.outputs import check_replaceable
from electra_min.commands.command import Command
from electra_min.commands.main import run_command
from electra_min.experiments.config import StudyConfig
from electra_min.experiments.estimate import Plan, estimate
from electra_min.experiments.pipeline import plan_studies, run_studies, steps_of
from electra_min.experiments.render import as_text, report_files, write_report
from electra_min.experiments.report import Claim, joined
from electra_min.output import aligned
from electra_min.processes import require_one_process

# The study sets these for each of its steps.
NOT_FLAGS = "data scale corpus cue_tagger facts per_variant lookahead seed plain compile"


@dataclass(frozen=True)
class Reproduced:
    report: dict[str, Path]  # These are the report's files, by kind.
    about: list[str]
    claims: list[Claim]
    scores: dict[str, list[list[str]]]  # These are the main tables, by title.
    seconds: int


def main(config: StudyConfig) -> Reproduced | Plan:
    require_one_process("reproduce")
    if config.dry_run:
        return estimate(steps_of(plan_studies(config).values()), config)
    for path in report_files(config.out, config.ablation).values():
        check_replaceable(path)
    reports, seconds = run_studies(config, run_command)
    report = joined(reports)
    files = write_report(report, config.out, config.ablation)
    scores = {table.title: as_text(table) for table in report.headlines}
    return Reproduced(files, report.about, report.claims, scores, seconds)


def show(result: Reproduced | Plan) -> Iterator[str]:
    if isinstance(result, Plan):
        yield from _show_plan(result)
        return
    for line in result.about:
        yield textwrap.fill(line, 120)
    for title, rows in result.scores.items():
        yield f"\n{title}\n{aligned(rows)}"
    for claim in result.claims:
        yield f"\n{claim.question}\n{textwrap.fill(claim.answer, 120)}"
    yield f"\nThe whole report: {result.report['html']}"


def _show_plan(plan: Plan) -> Iterator[str]:
    """A script for a shell, in which all but the commands is a comment."""
    for step in plan.steps:
        state = "kept" if step.kept else _duration(step.seconds)
        yield f"# {step.name}: {state}\n{step.command}"
    yield (
        f"\n# Still to run: {_duration(plan.seconds)} on this device, and about "
        f"{plan.disk_mb:,} MB of disk space."
    )
    for source, size in plan.downloads_mb.items():
        yield f"# To download: {source}, {size} MB, and more unpacked."
    for source, rows in plan.shortfalls.items():
        yield f"# Short of data: {source} has {rows.found:,} of {rows.wanted:,} rows."
    if not plan.shortfalls:
        yield "# No source is known to be short of data."
    for problem in plan.problems:
        yield f"# {problem}"


def _duration(seconds: int) -> str:
    if seconds > 5400:
        return f"about {seconds / 3600:.1f} h"
    return f"about {max(round(seconds / 60), 1)} min"


COMMAND = Command(__doc__, StudyConfig, main, show, without=NOT_FLAGS.split())
