"""The sizes and settings of each `--preset`. A dictionary holds flags, as in {"lr": 1e-4} for --lr 0.0001."""

from dataclasses import dataclass, field
from typing import Any

from data_prep.expanded_lama import PER_VARIANT
from data_prep.sources.pairs import NLI_TASKS

Flags = dict[str, Any]

NLI_ROWS = 1448  # of Expanded NLI, its background aside


@dataclass(frozen=True)
class Preset:
    scale: float
    per_variant: int
    tuning: dict[str, Flags]  # by task
    tagger: Flags
    pretraining: Flags = field(default_factory=dict)
    neutral_tuning: Flags = field(
        default_factory=dict
    )  # what differs in the trials without neutral rows
    neutral_scoring: Flags = field(default_factory=dict)
    curves: int = 39  # steps between a curve's points
    confounds: bool = (
        False  # whether +LAMA also runs on Wikipedia's facts, and cut to Expanded NLI's size
    )
    tagged: bool = False  # whether the tagger, and not the lexicon, sorts the background
    labellers: dict[str, str] = field(
        default_factory=dict
    )  # by task; else Base, fine-tuned on that task


_TAGGER = {"lr": 2e-4, "warmup": 0.1, "batch_size": 16, "epochs": 4}
# Chosen on the standard dev sets alone (docs/reproduce.md).
_RTE = {"lr": 1e-4, "warmup": 0.1, "batch_size": 32, "epochs": 2}
_LARGE = {
    "lr": 2e-4,
    "warmup": 0.1,
    "batch_size": 64,
    "epochs": 1,
    "max_rows": 20_000,
    "dev_rows": 500,
}
_TOY = {"lr": 1e-4, "batch_size": 8, "epochs": 1}

PRESETS = {
    "cpu": Preset(
        0.02,
        5000,
        {"rte": _RTE, "mnli": _LARGE, "snli": _LARGE},
        _TAGGER,
        neutral_tuning={"max_rows": 10_000},
        neutral_scoring={"dev_rows": 2000},
    ),
    "paper": Preset(
        1.0,
        PER_VARIANT,
        {task: {} for task in NLI_TASKS},
        _TAGGER,
        confounds=True,
        tagged=True,
        labellers={
            "rte": "textattack/roberta-base-RTE:entailment,not_entailment",  # GLUE's order
            "mnli": "FacebookAI/roberta-large-mnli",  # the paper's is a DeBERTa
            "snli": "boychaboy/SNLI_distilroberta-base",
        },
    ),
    # Every kind of step, on the toy sample: a check of the set-up, whose scores mean nothing.
    "small": Preset(
        0.0001,
        20,
        dict.fromkeys(NLI_TASKS, _TOY),
        _TOY,
        _TOY,
        curves=1,
        confounds=True,
        tagged=True,
    ),
}


@dataclass(frozen=True)
class AffirmativePreset:
    t5: str  # which becomes T5-HB
    corpus: str  # that it is trained on
    t5_tuning: Flags
    tuning: Flags  # of the reader; what is not here is each task's default
    reader: str | None = None  # else --model
    judged: int | None = (
        None  # how many of CondaQA's negated sentences have their interpretations judged
    )
    test: bool = False  # whether CondaQA is scored on its test set
    together: tuple[str, ...] = ("hb",)  # the methods that are tried with RTD pretraining
    together_dev_rows: int | None = None


_T5 = {"warmup": 0.1, "epochs": 3}

AFFIRMATIVE_PRESETS = {
    "cpu": AffirmativePreset(
        "google/flan-t5-small",
        "afin",
        _T5 | {"lr": 5e-4},
        _RTE | {"max_rows": 2000, "dev_rows": 200},
        judged=100,
        together_dev_rows=2000,
    ),
    "paper": AffirmativePreset(
        "google-t5/t5-large",
        "large-afin",
        _T5 | {"lr": 1e-4},
        {"warmup": 0.1},
        reader="FacebookAI/roberta-large",
        test=True,
        together=("hb", "cg"),
    ),
    "small": AffirmativePreset("google-t5/t5-small", "afin", _TOY, _TOY | {"max_length": 128}),
}
