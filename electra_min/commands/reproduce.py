"""Run the paper's whole study, with the control that it lacks, and write a report on what the numbers support.

electra-min reproduce --preset cpu --dry-run
electra-min reproduce --preset cpu

Stop it at any time: the same command goes on where it was.
"""

import argparse
import textwrap
from dataclasses import replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.expanded_lama import chosen_variants
from data_prep.sources.catalog import SAMPLE_DIR, locate
from data_prep.sources.files import files_under
from data_prep.sources.pairs import TASKS
from electra_min import processes
from electra_min.checkpoint import hub
from electra_min.commands import flags
from electra_min.commands.main import run_command
from electra_min.commands.output import Result, aligned
from electra_min.experiments import tables
from electra_min.experiments.cue_shares import cue_shares
from electra_min.experiments.estimate import dry_run
from electra_min.experiments.presets import PRESETS
from electra_min.experiments.render import shown, write_report
from electra_min.experiments.report import NO_PLOTS, make_report
from electra_min.experiments.results import Results
from electra_min.experiments.runner import kept, run_steps
from electra_min.experiments.study import TAGGER, Study
from electra_min.experiments.supply import DOWNLOAD_MB
from electra_min.training.cue_tagger import CueTagger
from electra_min.training.generator_pass import FrozenGenerator
from electra_min.training.labeller import Labeller

LABELLERS = [f"{task}_labeller" for task in TASKS]


def parser() -> argparse.ArgumentParser:
    shared = (*flags.COMMON, "generator", "variants", *LABELLERS, "precision", "micro_batch_tokens")
    parser = flags.make_parser(__doc__, *shared)
    presets = "paper: its sizes and settings; cpu: for two cores; small: a check of the set-up on the toy sample"
    parser.add_argument("--preset", choices=PRESETS, required=True, help=presets)
    parser.add_argument("--out", type=Path, help="the folder for the runs and the report (default: runs/PRESET)")
    seeds = "fine-tuning's seeds, for every task (default: 0 1 2 for RTE, 0 for the others)"
    parser.add_argument("--seeds", type=int, nargs="+", default=[], metavar="SEED", help=seeds)
    parser.add_argument("--tasks", type=str.lower, nargs="+", choices=TASKS, default=TASKS, help="(default: all)")
    parser.add_argument("--dry-run", action="store_true", help="list the steps, their cost and any shortfall of data")
    return parser


def main(args: argparse.Namespace) -> Result:
    processes.require_one("reproduce")
    settings, out = flags.settings_from(args), args.out or Path("runs", args.preset)
    if args.preset == "small" and not settings.data_dir:
        settings = replace(settings, data_dir=SAMPLE_DIR)
    if len(set(args.seeds)) < len(args.seeds) or not all(0 <= seed < 2**63 for seed in args.seeds):
        raise InputError("--seeds lists different numbers of 0 or more, as in --seeds 0 1 2.")
    if out.is_file() or (out.is_dir() and files_under(out) and not (out / "runs" / TAGGER).is_dir()):
        raise InputError(f"{out} is not empty, and does not hold a study. Choose another --out.")
    labellers = {task: name for task in TASKS if (name := getattr(settings, f"{task}_labeller"))}
    study = Study(
        args.preset, out, settings, tuple(args.tasks), args.seeds, chosen_variants(settings.variants), labellers
    )
    if args.dry_run:
        return dry_run(study)

    _check_inputs(study)
    records = run_steps(study, run_command)
    say("\nCounting cues, and writing the report")
    results = Results(study, records, cue_shares(settings.sources, CueTagger(str(study.folder(TAGGER)), settings)))
    report = make_report(results)
    if not report.sections[0].figures:
        say(NO_PLOTS)
    headlines = (tables.headline(results, trial) for trial in study.trials)
    return {
        "report": write_report(report, out, study.mark),
        "about": report.about,
        "claims": [claim._asdict() for claim in report.claims],
        "scores": {table.title: [table.columns, *([*map(shown, row)] for row in table.rows)] for table in headlines},
        "seconds": sum(record["seconds"] for record in records.values()),
    }


def _check_inputs(study: Study) -> None:
    """Fetch and try them now, so that a fault does not show hours from here."""
    settings = study.settings
    if not all(kept(study, step) for step in study.steps()):
        hub.resolve(settings.model, hub.WEIGHTS)
        FrozenGenerator(settings)
        for task, name in (study.preset.labellers | study.chosen_labellers).items():
            Labeller(task, name, settings)
        for name in DOWNLOAD_MB:
            locate(name, settings.sources)


def show(result: Result) -> str:
    return _show_plan(result) if "steps" in result else _show_report(result)


def _show_report(result: Result) -> str:
    parts = [textwrap.fill(line, 120) for line in result["about"]]
    parts += [f"\n{title}\n{aligned(lines)}" for title, lines in result["scores"].items()]
    parts += [f"\n{claim['question']}\n{textwrap.fill(claim['answer'], 120)}" for claim in result["claims"]]
    return "\n".join([*parts, f"\nThe whole report: {result['report']['html']}"])


def _show_plan(plan: Result) -> str:
    """A script for a shell: all but the commands is a comment."""
    lines = []
    for step in plan["steps"]:
        lines += [f"# {step['name']}: {'kept' if step['kept'] else _duration(step['seconds'])}", step["command"]]
    notes = [
        f"Still to run: {_duration(plan['seconds'])} on this device, and about {plan['disk_mb']:,} MB of disk space."
    ]
    notes += [f"To download: {name}, {size} MB, and more unpacked." for name, size in plan["downloads_mb"].items()]
    notes += [
        f"Short of data: {name} has {n['found']:,} of {n['wanted']:,} rows." for name, n in plan["shortfalls"].items()
    ]
    notes += [] if plan["shortfalls"] else ["No source is known to be short of data."]
    return "\n".join([*lines, "", *(f"# {note}" for note in (*notes, *plan["problems"]))])


def _duration(seconds: int) -> str:
    return f"about {seconds / 3600:.1f} h" if seconds > 5400 else f"about {max(round(seconds / 60), 1)} min"
