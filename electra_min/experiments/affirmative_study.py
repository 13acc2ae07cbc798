"""The study of Rezaei and Blanco's poster, and then its interpretations together with RTD."""

from collections.abc import Sequence

from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.interpretations import METHODS
from electra_min.experiments.config import STUDY_TASKS, StudyConfig
from electra_min.experiments.rtd_study import (
    BASE,
    LAMA,
    MNLI,
    RTE,
    SNLI,
    add_pretraining,
    add_tuning,
)
from electra_min.experiments.study import Arm, Step, Study, Trial
from electra_min.flags import FlagValues

T5_HB = "t5-hb"
ALONE = Arm("alone", "Alone")
POSTER_METHODS = ("first", "cg", "hb")
TITLES = {"condaqa": "CondaQA", "commonsenseqa": "CommonsenseQA", "wic": "WiC", "stsb": "STS-B"}


def methods_for(task: str, config: StudyConfig) -> Sequence[str]:
    if config.methods:
        return [method for method in POSTER_METHODS if method in config.methods]
    if task in NLI_TASKS:
        return config.recipe.nli_methods
    if task == "condaqa":  # Of the poster's tables, only this one has S_CG.
        return POSTER_METHODS
    return ("cg", "hb")


def plan(config: StudyConfig) -> Study:
    study = Study(config)
    recipe = config.recipe
    flags = {"model": config.t5, "task": recipe.t5_corpus, **recipe.t5_tuning}
    t5_hb = study.add_run(T5_HB, flags, [recipe.t5_corpus, "afin"])
    flags = {"model": t5_hb.flags["out"], "test": True, "judge": config.judge}
    study.add(Step(f"score-{T5_HB}", "evaluate", flags, "afin", ["afin"]))

    if "condaqa" in config.tasks:
        for method in methods_for("condaqa", config):
            flags = {"task": "condaqa", "max_rows": recipe.judged_rows, "judge": config.judge}
            flags.update(_affirm_flags(method, config))
            study.add(Step(f"affirm-{method}", "affirm", flags, "condaqa", ["condaqa"]))
    for task in STUDY_TASKS:
        if task in config.tasks and task not in NLI_TASKS:
            _add_reading(study, task)
    for trial in (RTE, MNLI, SNLI):
        if trial.task in config.tasks:
            _add_with_rtd(study, trial)
    return study


def _affirm_flags(method: str, config: StudyConfig) -> FlagValues:
    if method == "hb":
        return {"affirm": method, "affirm_model": config.run_folder(T5_HB)}
    return {"affirm": method, "affirm_model": config.paraphraser, "affirm_prompt": config.prompt}


def _add_reading(study: Study, task: str) -> None:
    """The reader alone, and with each method's interpretations (the poster's Tables 1 and 2)."""
    config = study.config
    trial = Trial(task, TITLES.get(task, task.upper()), task)
    scoring = {"test": task == "condaqa" and config.recipe.condaqa_test}
    reading = {"model": config.reader, "task": task, **config.recipe.reader_tuning}
    for seed in config.seeds or [0]:
        runs = {ALONE: study.add_run(f"{task}-alone-{seed}", {**reading, "seed": seed}, [task])}
        for method in methods_for(task, config):
            arm = Arm(method, f"+ {METHODS[method].title}")
            flags = {**reading, **_affirm_flags(method, config), "seed": seed}
            runs[arm] = study.add_run(f"{task}-{method}-{seed}", flags, [task])
        study.add_scoring(f"score-affirm-{task}-{seed}", trial, runs, scoring, [task])


def _add_with_rtd(study: Study, trial: Trial) -> None:
    """The RTD study's own runs of Base and +LAMA, and the same runs with interpretations."""
    config = study.config
    add_pretraining(study, LAMA, {})
    scoring = {"dev_rows": config.recipe.nli_dev_rows}
    sources = [trial.task, "negated-nli"]
    for seed in config.seeds or [0]:
        runs = {arm: add_tuning(study, arm, trial, seed) for arm in (BASE, LAMA)}
        for method in methods_for(trial.task, config):
            for plain in (BASE, LAMA):
                arm = Arm(method, f"{plain.title} + {METHODS[method].title}", rivals=(plain,))
                flags = {**runs[plain].flags, "curves": None, **_affirm_flags(method, config)}
                runs[arm] = study.add_run(f"{runs[plain].name}-{method}", flags)
        study.add_scoring(f"score-affirm-{trial.task}-{seed}", trial, runs, scoring, sources)
