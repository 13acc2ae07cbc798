"""What the report holds, in order."""

import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from data_prep.background import BOOK_BLOCKS, WIKIPEDIA_BLOCKS
from electra_min.checkpoint.run import read_record
from electra_min.experiments import tables
from electra_min.experiments.claims import Claim, claims
from electra_min.experiments.results import DEV, NEGATED, Results, Scores
from electra_min.experiments.study import BASE, CONTROL, NEGATING, tuning_name
from electra_min.settings import ELECTRA_DISCRIMINATOR

NO_PLOTS = "The figures need matplotlib: run `pip install matplotlib`, then this command again. No step is repeated."
READING = (
    "Scores are times 100, and means over fine-tuning seeds, with their sd after ±. Each pretraining ran once. In "
    "brackets stands a 95% interval from resampling the set by triplets, passages or rows, which says nothing of "
    "other seeds. No interval is widened for the number of comparisons."
)
SHIFT = (
    "Paired differences on the negated sets, as means over seeds. Without the shift, the second model has "
    "its threshold moved until it gives each label just as often: a gain that vanishes then needed no pretraining."
)


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    tables: list[tables.Table]
    figures: dict[str, str] = field(default_factory=dict)  # SVG by name


@dataclass(frozen=True)
class Report:
    title: str
    about: list[str]
    claims: list[Claim]
    sections: list[Section]


def make_report(results: Results) -> Report:
    trials, mnli, mark = results.study.trials, results.trials.get("mnli"), results.study.mark
    plots, overview, curves = importlib.util.find_spec("matplotlib") is not None, {}, {}
    if plots:
        from electra_min.experiments import figures

        overview = {f"negated-scores{mark}": figures.scores(results)}
        curves = {
            f"loss-{t.name}{mark}": figures.curves(results, t)
            for t in trials
            if results.curve(BASE, t, DEV)
        }
    scores = "The paper's Tables 6 and 7." + ("" if plots else f" {NO_PLOTS}")
    epoch = "Within the first epoch (the paper's Figures 1 to 3)." if plots else NO_PLOTS
    places = [tables.by_cue(results, trial) for trial in trials if not trial.neutral]
    sections = [
        Section("Scores", scores, [tables.headline(results, t) for t in trials], overview),
        Section("Gains", SHIFT, [tables.gains(results, trial) for trial in trials]),
        Section("Loss curves", epoch, [tables.lowest_losses(results)], curves),
        Section(
            "Where the cue is", "", [tables.table_15(results, mnli), *places] if mnli else places
        ),
        Section(
            "Every run",
            "",
            [tables.audit(results, trial, kind) for trial in trials for kind in (NEGATED, DEV)],
        ),
        Section("Overlaps", "", [tables.overlaps(results)]),
        Section(
            "Pretraining and cues",
            "",
            [make(results) for make in (tables.pretraining, tables.tagger, tables.cue_shares)],
        ),
        Section("Misjudged rows", "", [tables.misjudged(results, mnli)] if mnli else []),
    ]
    filled = [section for section in sections if any(table.rows for table in section.tables)]
    return Report(
        "Replaced token detection for negation",
        list(_about(results)),
        list(claims(results)),
        filled,
    )


def joined(reports: Sequence[Report]) -> Report:
    """One report of one study or of both."""
    return Report(
        reports[0].title + ", and affirmative interpretations" * (len(reports) - 1),
        [*(line for report in reports for line in report.about), READING],
        [claim for report in reports for claim in report.claims],
        [section for report in reports for section in report.sections],
    )


def _sizes(runs: dict[str, Scores]) -> str:
    return "; ".join(
        f"{title} {result['rows']:,} in {result['steps']:,} steps" for title, result in runs.items()
    )


def _about(results: Results) -> Iterator[str]:
    study, settings = results.study, results.study.settings
    other = (
        ""
        if settings.model == ELECTRA_DISCRIMINATOR
        else " The paper's figures are ELECTRA-Small's; ours are not."
    )
    yield f"Model: {settings.model}. Generator: {settings.generator}.{other}"
    runs = [step.flags["out"] for step in study.steps() if "out" in step.flags]
    precisions = " and ".join(sorted({read_record(run)["precision"] for run in runs}))
    toy = (
        " This preset only checks the set-up: its scores mean nothing."
        if study.preset_name == "small"
        else ""
    )
    pretrained = {arm.title: results.result(arm.name) for arm in study.arms[1:]}
    share = sum(pretrained[CONTROL.title]["counts"].values()) / (BOOK_BLOCKS + WIKIPEDIA_BLOCKS)
    yield f"Preset: {study.preset_name}, with {share:.2%} of the paper's background, in {precisions}.{toy}"
    if study.mark:
        yield f"{study.arms[-1].title} has only the variants {', '.join(study.variants)}."
    yield f"Pretraining rows: {_sizes(pretrained)}. +background is the control, with the background text alone."
    tuned = {t.title: results.result(tuning_name(BASE, t, study.seeds(t)[0])) for t in study.trials}
    yield f"Fine-tuning rows: {_sizes(tuned)}."
    if negating := [t for t in study.trials if NEGATING in study.arms_in(t)]:
        tuned = {
            t.title: results.result(tuning_name(NEGATING, t, study.seeds(t)[0])) for t in negating
        }
        yield f"{NEGATING.title} goes on from Base, and so trains for longer. Its second stage has {_sizes(tuned)}."
    short = {
        f"{source} {found:,} of {wanted:,}": None
        for result in pretrained.values()
        for source, wanted in result["wanted"].items()
        if (found := result["counts"].get(source, 0)) < wanted
    }
    if short:
        yield f"The sources ran short: {'; '.join(short)}."
