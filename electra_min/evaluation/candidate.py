"""A model under evaluation, with its tokenizer and the record of how it was made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from data_prep.files.console import InputError
from data_prep.negation.connectors import as_inference
from data_prep.sources.benchmarks import BENCHMARKS, TRUE_FALSE
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS, three_way_names
from electra_min.checkpoint.backbone import Backbone
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.config import EvaluateConfig, ModelsConfig
from electra_min.evaluation.sets import ScoringSet
from electra_min.tasks.own_files import check_form, own_task
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
from electra_min.training.batching import Rows
from electra_min.training.compiling import compile_blocks
from electra_min.training.devices import Hardware
from electra_min.training.inference import predict
from electra_min.training.objectives import Detection
from electra_min.training.record import read_record


def reads_single(backbone: Backbone) -> bool | None:
    """Whether a classifier reads single sentences, and no pairs. It is None if nothing says."""
    record = read_record(backbone.name)
    if record:
        return bool(record.single_sentences)
    return False if three_way_names(backbone.labels) else None


class Candidate:
    def __init__(
        self, backbone: Backbone, name: str, config: ModelsConfig, hardware: Hardware
    ) -> None:
        self.name = name
        self.record = read_record(name)
        # A model with an RTD head and no classifier's is scored as it is.
        self.is_discriminator = backbone.has_rtd_head and not backbone.labels
        self.model = backbone.discriminator() if self.is_discriminator else backbone.classifier()
        self.hardware = hardware.suited_to(self.model)
        if hardware.compile:
            compile_blocks(self.model)
        self.model.to(hardware.device)
        self.labels = backbone.labels
        self.is_multi_label = backbone.is_multi_label
        self.reads_single = reads_single(backbone)
        self.encoder = config.row_encoder(backbone)

    def answer(self, scoring_set: ScoringSet, task: Task) -> Answers:
        """The model's answers, with its logits put in the order of the set's labels."""
        units = np.array([case.unit for case in scoring_set.cases])
        if self.is_discriminator:
            return replace(self._detect(scoring_set), units=units)
        check_form("The set to score", scoring_set.pairs, self.reads_single)
        task = task.in_order_of(scoring_set.labels or task.labels)
        rows = task.encode(scoring_set.pairs, self.encoder)
        answers = Answers.of(task.objective(self.model), rows, self.hardware)
        if not task.outputs:
            answers = answers.in_labels(task.labels, self.labels)
        return replace(answers, units=units, is_multi_label=self.is_multi_label)

    def _detect(self, scoring_set: ScoringSet) -> Answers:
        """A row is false, or not entailed, if any token is marked replaced. That is label 1."""
        rows = []
        for pair in scoring_set.pairs:
            text = pair.premise  # A statement has no hypothesis.
            if pair.hypothesis:
                text, _ = as_inference(pair.premise, pair.hypothesis)
            label = int(pair.label != scoring_set.labels[0])
            rows.append({"ids": self.encoder.encode(text).ids, "label": label})
        encoded = Rows.of(rows)
        by_token = predict(Detection(self.model), encoded, self.hardware)
        logits = np.zeros((len(rows), 2))
        for number, length in enumerate(encoded.lengths):
            inner = by_token[number][1 : length - 1]  # [CLS] and [SEP] are no words.
            logits[number, 1] = max(inner.tolist(), default=0)
        return Answers(encoded.per_row["label"], logits, encoded.indices)


def common_task(candidates: Sequence[Candidate], config: EvaluateConfig) -> Task:
    """The task that all the models are scored on. Their labels are matched by name."""
    first = candidates[0]
    if any(other.is_discriminator != first.is_discriminator for other in candidates):
        raise InputError(
            "A pretrained and a fine-tuned model answer different questions. Score them one by one."
        )
    if first.is_discriminator:  # It tells only whether a hypothesis is entailed, as in RTE.
        return TASKS.get(config.task or "", TASKS["rte"])
    if config.task == TRUE_FALSE:
        raise InputError(
            f"--task {TRUE_FALSE} is for a discriminator, and {first.name} is not one."
        )
    is_nli = bool(three_way_names(first.labels))
    if config.task == BENCHMARKS and not is_nli:
        raise InputError(
            f"--task {BENCHMARKS} needs a model of NLI. {first.name} has the labels "
            f"{', '.join(first.labels)}."
        )
    if not (config.task or config.file):
        raise InputError(
            f"{first.name} does not say what it was fine-tuned on. Give --task or --file."
        )
    for other in candidates[1:]:
        if sorted(other.labels) != sorted(first.labels):
            raise InputError(
                f"{other.name} and {first.name} have different labels, so they cannot be compared."
            )
    if not config.task or config.task == BENCHMARKS:
        if len(first.labels) == 1:
            raise InputError(
                f"{first.name} has one output, and no run.json to say how to read a file for it."
            )
        return own_task(first.labels, PairReader())
    task = TASKS[config.task]
    # A model of NLI is scored on any task of NLI. Its sets say which labels they are scored in.
    if is_nli and config.task in NLI_TASKS:
        return task.in_order_of(first.labels)
    if sorted(first.labels) != sorted(task.output_names):
        raise InputError(
            f"The model's labels are {', '.join(first.labels)}, but {task.name}'s are "
            f"{', '.join(task.output_names)}. Fine-tune it on {task.name}; or, if these are the "
            "same labels under other names, correct id2label in its config.json."
        )
    return task.in_order_of(first.labels)
