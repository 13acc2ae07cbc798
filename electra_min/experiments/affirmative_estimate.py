"""`--dry-run` for the affirmative study. A T5's time is scaled from the reader's by their sizes, so it is rough."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from data_prep.console import InputError
from data_prep.sources.catalog import find_source
from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.interpretations import METHODS
from electra_min.checkpoint import hub
from electra_min.checkpoint.t5_files import read_t5_config
from electra_min.experiments.affirmative_study import T5_HB, AffirmativeStudy
from electra_min.experiments.estimate import (
    DEV_ROWS,
    NEGATED_ROWS,
    ROW_TOKENS,
    START_SECONDS,
    rates,
    shape_of,
)
from electra_min.experiments.runner import command_line, kept
from electra_min.experiments.study import Step
from electra_min.experiments.supply import TRAINING_ROWS
from electra_min.model.t5 import T5Config
from electra_min.tasks.table import read_split
from electra_min.training.devices import choose_hardware


class Size(NamedTuple):
    train: int
    dev: int
    tokens: float  # in a row
    negated: float  # different negated sentences for each row
    download_mb: int = 0


SIZES = {
    "condaqa": Size(5832, 1110, 185, 0.33, 40),
    "commonsenseqa": Size(9741, 1221, 105, 0.16, 5),
    "qnli": Size(104_743, 5463, 50, 0.2, 11),
    "wic": Size(5428, 638, 26, 0.12, 1),
    "wsc": Size(554, 104, 45, 0.15, 1),
    "stsb": Size(5749, 1500, 28, 0.15, 1),
    "afin": Size(2101, 450, 60, 1, 2),
    "large-afin": Size(153_273, 450, 45, 1, 40),
} | {task: Size(TRAINING_ROWS[task], DEV_ROWS[task], ROW_TOKENS[task], 0.4) for task in NLI_TASKS}
UNKNOWN = Size(10_000, 1000, 50, 0.2)  # a task that was added to the table
CONDAQA_TEST_ROWS, SENTENCE_TOKENS = 7240, 35
T5_BASE = T5Config(d_model=768, d_ff=3072, num_layers=12, num_decoder_layers=12, num_heads=12)


class Costs:
    """In seconds, from the weights that each token is multiplied by."""

    def __init__(self, study: AffirmativeStudy, problems: list[str]) -> None:
        self.study, settings = study, study.rtd.settings
        reader = shape_of(study.reader, problems)
        self.training, self.scoring = rates(reader, settings, choose_hardware(settings))
        self.reader = (
            reader.num_hidden_layers
            * reader.hidden_size
            * (4 * reader.hidden_size + 2 * reader.intermediate_size)
        )
        self.reader_bytes = 4 * (self.reader + reader.vocab_size * reader.embedding_size)
        self.t5 = {
            name: _weights(name, problems)
            for name in {study.t5, study.paraphraser, study.judge} - {"none"}
        }

    def generating(self, method: str | None, sentences: float) -> float:
        if method in (None, "first"):  # S_CG and A_CG share their candidates
            return 0
        encoder, decoder = self.t5[self.study.t5 if method == "hb" else self.study.paraphraser]
        weights = (
            encoder + 2 * decoder * METHODS[method].search.beams
        )  # a token at a time is half as efficient
        return sentences * SENTENCE_TOKENS * weights / self.reader / self.scoring

    def judging(self, pairs: float) -> float:
        return (
            pairs
            * 2.5
            * SENTENCE_TOKENS
            * self.t5.get(self.study.judge, (0, 0))[0]
            / self.reader
            / self.scoring
        )

    def of(self, step: Step, task: str, found: Mapping[str, int]) -> float:
        flags, size = step.flags, SIZES.get(task, UNKNOWN)
        rows = min(found.get(task, size.train), flags.get("max_rows") or size.train)
        dev = min(flags.get("dev_rows") or size.dev, size.dev)
        if step.name == T5_HB:
            weights = sum(self.t5[self.study.t5]) / 2  # a token is the source's or the target's
            return float(
                flags["epochs"] * rows * size.tokens * weights / self.reader / self.training
            )
        if step.name == f"score-{T5_HB}":
            return self.generating("hb", dev) + self.judging(5 * dev)
        if step.command == "affirm":
            sentences = flags["max_rows"] or size.dev * size.negated
            return self.generating(flags["affirm"], sentences) + self.judging(2 * sentences)
        if step.command == "evaluate":
            dev = (
                CONDAQA_TEST_ROWS if flags.get("test") else dev + NEGATED_ROWS * (task in NLI_TASKS)
            )
            writing = sum(
                self.generating(method, dev * size.negated) for method in self.study.methods(task)
            )
            return writing + len(step.runs) * dev * size.tokens / self.scoring
        passes = flags.get("epochs", 5) * size.tokens * (rows / self.training + dev / self.scoring)
        return float(passes + self.generating(flags.get("affirm"), rows * size.negated))


def _weights(name: str, problems: list[str]) -> tuple[int, int]:
    """Of a T5's encoder, and of its decoder with the head."""
    try:
        config = read_t5_config(hub.resolve(name, ("config.json",)))
    except InputError as error:
        problems.append(
            f"{name} cannot be loaded ({error.__cause__ or error}). The estimate is for T5-base's shape."
        )
        config = T5_BASE
    attention, feed = (
        4 * config.num_heads * config.d_kv,
        (2 + (config.feed_forward_proj != "relu")) * config.d_ff,
    )
    decoder = config.num_decoder_layers * (2 * attention + feed) + config.vocab_size
    return config.d_model * config.num_layers * (attention + feed), config.d_model * decoder


def dry_run(study: AffirmativeStudy, rtd_plan: dict[str, Any], both: bool) -> dict[str, Any]:
    """`rtd_plan` has the times of the steps that the studies share. With `both`, all of it is kept."""
    sources, problems = study.rtd.settings.sources, list(rtd_plan["problems"])
    costs, known = Costs(study, problems), {step["name"]: step for step in rtd_plan["steps"]}
    tasks = {
        s.name: c.task
        for c in study.comparisons
        for s in (*c.scorings, *(s for r in c.runs.values() for s in r))
    }
    wanted = {
        task: study.preset.tuning.get("max_rows")
        for task in tasks.values()
        if task not in NLI_TASKS
    }
    wanted |= {study.preset.corpus: None}
    found = {
        task: len(read_split(task, "train", sources).pairs)
        for task in wanted
        if find_source(task, sources)
    }
    plan: dict[str, Any] = rtd_plan if both else rtd_plan | {"steps": [], "disk_mb": 0}
    if not (both or set(NLI_TASKS) & set(study.tasks)):
        plan |= {"downloads_mb": {}, "shortfalls": {}}

    steps, space = {step["name"]: step for step in plan["steps"]}, 0.0
    for step in (step for step in study.steps() if step.name not in steps):
        task = tasks.get(step.name, "condaqa" if step.command == "affirm" else study.preset.corpus)
        seconds = (
            known[step.name]["seconds"]
            if step.name in known
            else START_SECONDS + costs.of(step, task, found)
        )
        done = kept(study.rtd, step) is not None
        if "out" in step.flags and not done:
            space += (
                4 * 4 * sum(costs.t5[study.t5]) if step.name == T5_HB else costs.reader_bytes
            )  # with its state
        line = command_line(study.rtd, step)
        steps[step.name] = {
            "name": step.name,
            "command": line,
            "seconds": round(seconds),
            "kept": done,
        }
    enough = {
        task: min(most or SIZES[task].train, SIZES[task].train)
        for task, most in wanted.items()
        if task in SIZES
    }
    return {
        "steps": list(steps.values()),
        "seconds": sum(step["seconds"] for step in steps.values() if not step["kept"]),
        "disk_mb": plan["disk_mb"] + round(space / 1e6),
        "downloads_mb": plan["downloads_mb"]
        | {task: SIZES[task].download_mb for task in enough if task not in found},
        "shortfalls": plan["shortfalls"]
        | {t: {"found": n, "wanted": enough[t]} for t, n in found.items() if n < enough.get(t, 0)},
        "problems": list(dict.fromkeys(problems)),
    }
