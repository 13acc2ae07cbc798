"""The sizes and settings of each `--preset`. A dictionary holds flags, as in {"lr": 1e-4} for --lr 0.0001."""

from dataclasses import dataclass, field
from typing import Any

from data_prep.expanded_lama import PER_VARIANT
from data_prep.sources.pairs import TASKS

Flags = dict[str, Any]

NLI_ROWS = 1448  # of Expanded NLI, its background aside


@dataclass(frozen=True)
class Preset:
    scale: float
    per_variant: int
    tuning: dict[str, Flags]  # by task
    tagger: Flags
    pretraining: Flags = field(default_factory=dict)
    neutral_tuning: Flags = field(default_factory=dict)  # what differs in the trials without neutral rows
    neutral_scoring: Flags = field(default_factory=dict)
    curves: int = 39  # steps between a curve's points
    confounds: bool = False  # whether +LAMA also runs on Wikipedia's facts, and cut to Expanded NLI's size
    tagged: bool = False  # whether the tagger, and not the lexicon, sorts the background
    labellers: dict[str, str] = field(default_factory=dict)  # by task; else Base, fine-tuned on that task


_TAGGER = {"lr": 2e-4, "warmup": 0.1, "batch_size": 16, "epochs": 4}
# Chosen on the standard dev sets alone (docs/reproduce.md).
_RTE = {"lr": 1e-4, "warmup": 0.1, "batch_size": 32, "epochs": 2}
_LARGE = {"lr": 2e-4, "warmup": 0.1, "batch_size": 64, "epochs": 1, "max_rows": 20_000, "dev_rows": 500}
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
        {task: {} for task in TASKS},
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
    "small": Preset(0.0001, 20, dict.fromkeys(TASKS, _TOY), _TOY, _TOY, curves=1, confounds=True, tagged=True),
}
