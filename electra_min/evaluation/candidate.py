"""A fine-tuned model under evaluation, with its tokenizer and the record of how it was made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from data_prep.console import InputError, say
from data_prep.sources.own_pairs import PairReader
from electra_min.checkpoint.backbone import Backbone
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.config import EvaluateConfig, ModelsConfig
from electra_min.evaluation.sets import ScoringSet
from electra_min.tasks.own_files import own_task
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
from electra_min.training.devices import Hardware
from electra_min.training.record import read_record


class Candidate:
    def __init__(
        self, backbone: Backbone, name: str, config: ModelsConfig, hardware: Hardware
    ) -> None:
        self.name = name
        self.record = read_record(name)
        self.model = backbone.classifier()
        self.hardware = hardware
        hardware.place(self.model)
        self.labels = backbone.labels
        if self.record and not self.record.result:
            say(f"{name} is not finished: this is its last checkpoint")
        self.encoder = config.row_encoder(backbone)

    def answer(self, scoring_set: ScoringSet, task: Task) -> Answers:
        """The model's answers, with its logits put in the order of the task's labels."""
        rows = task.encode(scoring_set.pairs, self.encoder)
        answers = Answers.of(task.objective(self.model), rows, self.hardware)
        logits = answers.logits
        if not task.score_name:
            logits = logits[:, list(map(self.labels.index, task.labels))]
        units = np.array([case.unit for case in scoring_set.cases])
        return replace(answers, logits=logits, units=units)


def common_task(candidates: Sequence[Candidate], config: EvaluateConfig) -> Task:
    """The task that all the models are scored on. Their labels are matched by name."""
    first = candidates[0]
    if not (config.task or config.file):
        raise InputError(
            f"{first.name} does not say what it was fine-tuned on. Give --task or --file."
        )
    for other in candidates[1:]:
        if sorted(other.labels) != sorted(first.labels):
            raise InputError(
                f"{other.name} and {first.name} have different labels, so they cannot be compared."
            )
    if not config.task:
        if len(first.labels) == 1:
            raise InputError(
                f"{first.name} has one output, and no run.json to say how to read a file for it."
            )
        return own_task(first.labels, PairReader())
    task = TASKS[config.task]
    if sorted(first.labels) != sorted(task.output_names):
        raise InputError(
            f"The model's labels are {', '.join(first.labels)}, but {task.name}'s are "
            f"{', '.join(task.output_names)}. Fine-tune it on {task.name}; or, if these are the "
            "same labels under other names, correct id2label in its config.json."
        )
    return task.in_order_of(first.labels)
