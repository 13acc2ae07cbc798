"""Run the papers' studies, with the controls that they lack, and write a report on what the numbers support.

electra-min reproduce --preset cpu --dry-run
electra-min reproduce --preset cpu
electra-min reproduce --preset cpu --study affirmative

Stop it at any time: the same command goes on where it was.
"""

import argparse
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.expanded_lama import chosen_variants
from data_prep.sources.catalog import SAMPLE_DIR, locate
from data_prep.sources.files import files_under
from data_prep.sources.pairs import NLI_TASKS
from electra_min import processes
from electra_min.affirmative.interpretations import METHODS, PARAPHRASER
from electra_min.affirmative.runner import FrozenT5
from electra_min.checkpoint import hub
from electra_min.commands import flags
from electra_min.commands.affirm_flags import add_judge_flag
from electra_min.commands.main import run_command
from electra_min.commands.output import Result, aligned
from electra_min.experiments import affirmative_estimate, tables
from electra_min.experiments.affirmative_report import make_affirmative_report
from electra_min.experiments.affirmative_study import READING_TASKS, T5_HB, AffirmativeStudy
from electra_min.experiments.cue_shares import cue_shares
from electra_min.experiments.estimate import dry_run
from electra_min.experiments.presets import PRESETS
from electra_min.experiments.render import shown, write_report
from electra_min.experiments.report import NO_PLOTS, joined, make_report
from electra_min.experiments.results import Results
from electra_min.experiments.runner import has_run, kept, run_steps
from electra_min.experiments.study import TAGGER, Step, Study
from electra_min.experiments.supply import DOWNLOAD_MB
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.rtd.generator_pass import FrozenGenerator
from electra_min.rtd.labeller import Labeller

LABELLERS = [f"{task}_labeller" for task in NLI_TASKS]
EVERY_TASK = (*NLI_TASKS, *READING_TASKS)


def parser() -> argparse.ArgumentParser:
    shared = (*flags.COMMON, "generator", "variants", *LABELLERS, "precision", "micro_batch_tokens")
    parser = flags.make_parser(__doc__, *shared)
    presets = "paper: its sizes and settings; cpu: for two cores; small: a check of the set-up on the toy sample"
    parser.add_argument("--preset", choices=PRESETS, required=True, help=presets)
    parser.add_argument(
        "--out", type=Path, help="the folder for the runs and the report (default: runs/PRESET)"
    )
    seeds = "fine-tuning's seeds, for every task (default: 0; but 0 1 2 for RTE in the RTD study)"
    parser.add_argument("--seeds", type=int, nargs="+", default=[], metavar="SEED", help=seeds)
    parser.add_argument(
        "--tasks",
        type=str.lower,
        nargs="+",
        choices=EVERY_TASK,
        default=EVERY_TASK,
        help="(default: all)",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="list the steps, their cost and any shortfall of data",
    )
    studies = "replaced token detection; affirmative interpretations, alone and with RTD; or both (default: rtd)"
    parser.add_argument(
        "--study", choices=("rtd", "affirmative", "both"), default="rtd", help=studies
    )
    group = parser.add_argument_group("the affirmative study")
    group.add_argument(
        "--methods",
        nargs="+",
        choices=METHODS,
        default=(),
        help="only these (default: the poster's)",
    )
    group.add_argument(
        "--reader",
        help="the encoder for the poster's tasks (default: --model; paper: RoBERTa-large)",
    )
    group.add_argument(
        "--t5", help="the T5 to train as T5-HB (default: flan-t5-small; paper: t5-large)"
    )
    group.add_argument("--paraphraser", default=PARAPHRASER, help=f"T5-CG (default: {PARAPHRASER})")
    group.add_argument(
        "--prompt", help="the paraphraser's, with {} for the sentence (default: 'paraphrase: {}')"
    )
    add_judge_flag(parser)
    return parser


def main(args: argparse.Namespace) -> Result:
    processes.require_one("reproduce")
    study, affirmative = _studies(args)
    if args.dry_run:
        plan = dry_run(study)
        return (
            plan
            if args.study == "rtd"
            else affirmative_estimate.dry_run(affirmative, plan, args.study == "both")
        )

    if args.study == "affirmative":
        study = replace(study, tasks=_finished(study, study, NLI_TASKS))
    elif args.study == "rtd":
        affirmative = replace(affirmative, tasks=_finished(study, affirmative, EVERY_TASK))
    steps = list(
        {
            step.name: step for part in (study, affirmative) if part.tasks for step in part.steps()
        }.values()
    )
    _check_inputs(study, affirmative, [step for step in steps if not kept(study, step)])
    records = run_steps(study, steps, run_command)

    say("\nWriting the report")
    reports, headlines = [], list[tables.Table]()
    if study.tasks:
        tagger = CueTagger(str(study.folder(TAGGER)), study.settings)
        results = Results(study, records, cue_shares(study.settings.sources, tagger))
        reports.append(make_report(results))
        headlines += [tables.headline(results, trial) for trial in study.trials]
        if not reports[0].sections[0].figures:
            say(NO_PLOTS)
    if affirmative.tasks:
        reports.append(make_affirmative_report(affirmative, records))
        first, *others = reports[-1].sections
        headlines += [first.tables[0], *(table for section in others for table in section.tables)]
    report = joined(reports)
    return {
        "report": write_report(report, study.out, study.mark),
        "about": report.about,
        "claims": [claim._asdict() for claim in report.claims],
        "scores": {
            table.title: [table.columns, *([*map(shown, row)] for row in table.rows)]
            for table in headlines
        },
        "seconds": sum(record["seconds"] for record in records.values()),
    }


def _studies(args: argparse.Namespace) -> tuple[Study, AffirmativeStudy]:
    settings, out = flags.settings_from(args), args.out or Path("runs", args.preset)
    if args.preset == "small" and not settings.data_dir:
        settings = replace(settings, data_dir=SAMPLE_DIR)
    if len(set(args.seeds)) < len(args.seeds) or not all(0 <= seed < 2**63 for seed in args.seeds):
        raise InputError("--seeds lists different numbers of 0 or more, as in --seeds 0 1 2.")
    begun = any((out / "runs" / first).is_dir() for first in (TAGGER, T5_HB))
    if out.is_file() or (out.is_dir() and files_under(out) and not begun):
        raise InputError(f"{out} is not empty, and does not hold a study. Choose another --out.")
    nli = tuple(task for task in args.tasks if task in NLI_TASKS)
    if not nli and args.study != "affirmative":
        raise InputError(
            f"The RTD study has only the tasks {', '.join(NLI_TASKS)}. Use --study affirmative."
        )
    labellers = {
        task: name for task in NLI_TASKS if (name := getattr(settings, f"{task}_labeller"))
    }
    study = Study(
        args.preset, out, settings, nli, args.seeds, chosen_variants(settings.variants), labellers
    )
    chosen = args.prompt, args.reader, args.t5, args.methods
    return study, AffirmativeStudy(study, args.tasks, args.paraphraser, args.judge, *chosen)


def _finished(
    study: Study, other: Study | AffirmativeStudy, tasks: Iterable[str]
) -> tuple[str, ...]:
    """The study that was not asked for stays in the report, for each task whose steps are finished and still hold."""
    steps = {task: replace(other, tasks=(task,)).steps() for task in tasks}
    holding = tuple(task for task in steps if all(kept(study, step) for step in steps[task]))
    if stale := [task for task in steps if task not in holding and has_run(study, steps[task][-1])]:
        say(
            f"The other study's {', '.join(stale)} ran with other flags, data or steps, and will not be in this "
            "report. --study both runs what is missing."
        )
    return holding


def _check_inputs(study: Study, affirmative: AffirmativeStudy, steps: list[Step]) -> None:
    """Fetch and try what these steps need now, so that a fault does not show hours from here."""
    settings, rtd_names = study.settings, {step.name for step in study.steps()}
    if any(step.name in rtd_names for step in steps):
        hub.resolve(settings.model, hub.WEIGHTS)
        FrozenGenerator(settings)
    if any(step.name == "nli" for step in steps):
        for task, name in (study.preset.labellers | study.chosen_labellers).items():
            Labeller(task, name, settings)
    named = {value for step in steps for value in step.flags.values() if isinstance(value, str)}
    for name in sorted(
        named & {affirmative.t5, affirmative.paraphraser, affirmative.judge} - {"none"}
    ):
        FrozenT5(name, settings)
    if affirmative.reader in named:
        hub.resolve(affirmative.reader, hub.WEIGHTS)
    for name in dict.fromkeys(name for step in steps for name in step.sources or DOWNLOAD_MB):
        locate(name, settings.sources)


def show(result: Result) -> str:
    return _show_plan(result) if "steps" in result else _show_report(result)


def _show_report(result: Result) -> str:
    parts = [textwrap.fill(line, 120) for line in result["about"]]
    parts += [f"\n{title}\n{aligned(lines)}" for title, lines in result["scores"].items()]
    parts += [
        f"\n{claim['question']}\n{textwrap.fill(claim['answer'], 120)}"
        for claim in result["claims"]
    ]
    return "\n".join([*parts, f"\nThe whole report: {result['report']['html']}"])


def _show_plan(plan: Result) -> str:
    """A script for a shell: all but the commands is a comment."""
    lines = []
    for step in plan["steps"]:
        lines += [
            f"# {step['name']}: {'kept' if step['kept'] else _duration(step['seconds'])}",
            step["command"],
        ]
    notes = [
        f"Still to run: {_duration(plan['seconds'])} on this device, and about {plan['disk_mb']:,} MB of disk space."
    ]
    notes += [
        f"To download: {name}, {size} MB, and more unpacked."
        for name, size in plan["downloads_mb"].items()
    ]
    notes += [
        f"Short of data: {name} has {n['found']:,} of {n['wanted']:,} rows."
        for name, n in plan["shortfalls"].items()
    ]
    notes += [] if plan["shortfalls"] else ["No source is known to be short of data."]
    return "\n".join([*lines, "", *(f"# {note}" for note in (*notes, *plan["problems"]))])


def _duration(seconds: int) -> str:
    return (
        f"about {seconds / 3600:.1f} h"
        if seconds > 5400
        else f"about {max(round(seconds / 60), 1)} min"
    )
