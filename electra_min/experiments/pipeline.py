"""From the flags to the report: plan each study's steps, run those that are missing, and report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from data_prep.console import InputError, say
from data_prep.sources.catalog import locate
from data_prep.sources.files import files_under
from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.runner import FrozenT5
from electra_min.checkpoint import hub
from electra_min.checkpoint.generator import GeneratorFiles
from electra_min.experiments import affirmative_report, affirmative_study, rtd_report, rtd_study
from electra_min.experiments.config import STUDY_TASKS, StudyConfig
from electra_min.experiments.report import Report
from electra_min.experiments.results import StudyResults
from electra_min.experiments.runner import (
    RunCommand,
    command_line,
    kept_record,
    record_path,
    run_step,
)
from electra_min.experiments.study import LABELLER_FLAGS, Step, Study
from electra_min.rtd.labeller import Labeller


@dataclass(frozen=True)
class Paper:
    name: str  # It is a value of --study.
    tasks: Iterable[str]
    plan: Callable[[StudyConfig], Study]
    report: Callable[[StudyResults], Report]


PAPERS = (
    Paper("rtd", tuple(NLI_TASKS), rtd_study.plan, rtd_report.make_report),
    Paper("affirmative", STUDY_TASKS, affirmative_study.plan, affirmative_report.make_report),
)


def plan_studies(config: StudyConfig) -> dict[Paper, Study]:
    """The studies that --study asks for."""
    if config.study != "affirmative" and set(config.tasks).isdisjoint(NLI_TASKS):
        raise InputError(
            f"The RTD study has only the tasks {', '.join(NLI_TASKS)}. Use --study affirmative."
        )
    if config.study != "rtd":
        for line in affirmative_study.skipped_rows(config):
            say(line)
    studies = {
        paper: paper.plan(config) for paper in PAPERS if config.study in (paper.name, "both")
    }
    _check_folder(config, steps_of(studies.values()))
    if not any(study.scorings for study in studies.values()):
        raise InputError("These --methods leave nothing to run on these --tasks.")
    return studies


def _check_folder(config: StudyConfig, steps: list[Step]) -> None:
    """--out must be empty, or hold one of a study's runs. The user may have made that by hand."""
    names = [rtd_study.TAGGER, affirmative_study.T5_HB, *(step.name for step in steps)]
    has_run = any(config.run_folder(name).is_dir() for name in names)
    has_begun = has_run or any(config.out.glob("runs/*-alone-*"))
    if config.out.is_file() or (files_under(config.out) and not has_begun):
        raise InputError(
            f"{config.out} is not empty, and does not hold a study. Choose another --out."
        )


def steps_of(studies: Iterable[Study]) -> list[Step]:
    """A step that both studies have is listed once."""
    steps = {}
    for study in studies:
        steps.update(study.steps)
    return list(steps.values())


def run_studies(config: StudyConfig, run_command: RunCommand) -> tuple[list[Report], int]:
    """Each study's report, and the seconds that all the steps took."""
    asked = plan_studies(config)
    studies = {}
    for paper in PAPERS:
        study = asked.get(paper) or _finished_part(paper, config)
        if study.scorings:
            studies[paper] = study
    steps = steps_of(studies.values())
    _check_inputs([step for step in steps if not kept_record(step, config)], config)

    outputs = {}
    seconds = 0
    for number, step in enumerate(steps, 1):
        record = kept_record(step, config)
        state = "kept" if record else command_line(step, config)
        say(f"\n[{number}/{len(steps)}] {step.name}: {state}")
        record = record or run_step(step, config, run_command)
        outputs[step.name] = record.result
        seconds += record.seconds

    say("\nWriting the report")
    reports = [paper.report(StudyResults(study, outputs)) for paper, study in studies.items()]
    return reports, seconds


def _finished_part(paper: Paper, config: StudyConfig) -> Study:
    """A study that was not asked for stays in the report, for each task whose steps still hold."""
    finished = []
    stale = []
    for task in paper.tasks:
        study = paper.plan(replace(config, tasks=[task]))
        steps = steps_of([study])
        if all(kept_record(step, config) for step in steps):
            finished.append(task)
        elif record_path(steps[-1], config).exists():
            stale.append(task)
    if stale:
        say(
            f"The other study's {', '.join(stale)} ran with other flags, data or steps, and will "
            "not be in this report. --study both runs what is missing."
        )
    if not finished:
        return Study(config)
    return paper.plan(replace(config, tasks=finished))


def _check_inputs(steps: list[Step], config: StudyConfig) -> None:
    """Fetch and try what these steps need now, so that a fault does not show hours from here."""
    models: list[tuple[str, str]] = []
    sources: list[str] = []
    for step in steps:
        models += step.outside_models.items()
        sources += step.sources
    for flag, name in dict.fromkeys(models):
        if flag == "generator":
            GeneratorFiles(name, config.model)
        elif flag in LABELLER_FLAGS:
            Labeller(LABELLER_FLAGS[flag], name, config)
        elif name in (config.model, config.reader):
            hub.resolve(name)
        elif name != "none":
            FrozenT5(name, config)
    for source in dict.fromkeys(sources):
        locate(source, config.sources)
