"""The stages of `finetune.py --negate` (docs/method.md).

A model that does not know NLI yet is first fine-tuned as usual. One that does is only repaired.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from data_prep.contrast.negated_pairs import NegationRow
from data_prep.contrast.negation_rows import held_out_rows
from data_prep.files.console import InputError, counted, say
from data_prep.sources.pairs import Labels, Pair, three_way_names
from electra_min.checkpoint.backbone import Loader
from electra_min.commands.routes import interpreter_for
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.curves import curve_logger
from electra_min.evaluation.sets import ScoringSet
from electra_min.output import Measures
from electra_min.repair.rows import (
    ROWS_HASH,
    Negation,
    in_labels,
    rows_to_add,
    with_targets,
    without_held_copies,
)
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.tasks.heads import read_for_head
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.loop import fit
from electra_min.training.record import FIRST_STAGE, Scores
from electra_min.training.run import Run

Stage = Callable[[FinetuneConfig, Run, TaskData, Loader], Finetuning]
FEWEST_TO_REPAIR = 2000


def negate(config: FinetuneConfig, load: Loader, first_stage: Stage) -> Finetuning:
    run = Run(config)
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    head = backbone.labels
    if three_way_names(head):
        if backbone.is_multi_label:
            raise InputError(f"--negate needs one label a row, and {config.model} is multi-label.")
        data = read_task_data(config, head)
        return teach_negation(config, run, data, *rows_to_add(data, head, config), load)

    # Both stages are checked here, so that no fault shows only after the first has trained.
    first = replace(config, negate=False, out=config.out / FIRST_STAGE)
    second = replace(config, model=str(first.out.absolute()))
    first_run = Run(first)
    second_run = Run(second)
    data = read_for_head(first, first_run, backbone)
    added, hashes = rows_to_add(data, data.task.labels, config)
    first_stage(first, first_run, data, load)
    result = teach_negation(second, second_run, data, added, hashes, load)
    return replace(result, model=config.model)  # Report the model that the first stage began with.


def teach_negation(
    config: FinetuneConfig,
    run: Run,
    data: TaskData,
    added: list[NegationRow],
    hashes: dict[str, str],
    load: Loader,
) -> Finetuning:
    """Train a model of NLI on the plain rows and the `added` ones. It keeps its head.

    A plain row is trained on its label. One without a label is held to the model's old answer.
    """
    interpreter = interpreter_for(flags=config, machine=config)
    torch.manual_seed(config.seed)
    backbone = load(config.model)
    outputs = backbone.labels
    model = backbone.classifier()
    run.add_model(backbone, model)
    objective = Negation(model)
    objective.to(run.hardware.device)
    row_encoder = RowEncoder(backbone.tokenizer, run.row_length(backbone))

    def encode(pairs: Sequence[Pair], labels: Labels = outputs) -> Rows:
        if interpreter:
            pairs = interpreter.add_to(pairs)
        return data.task.in_order_of(labels).encode(pairs, row_encoder)

    plain = without_held_copies(data.train)
    train = encode([*plain, *added])
    truncated = row_encoder.report("train")
    held = np.flatnonzero([not pair.label for pair in plain])
    if len(plain) < FEWEST_TO_REPAIR:
        say(f"--negate needs some thousands of rows. With {len(plain):,}, expect little.")

    # A resumed run is refused here if an input has changed.
    if interpreter:
        hashes = {**hashes, **interpreter.hashes}
    cautions = [*data.cautions, *_cautions(len(plain), len(held), data.dev)]
    run.begin(train, data.files, truncated, hashes, data.unlabelled, cautions=cautions)
    if ROWS_HASH not in run.record.inputs and not run.record.result:
        say(f"The rows of --negate have changed, so this stage starts again from {config.model}")
        run.start_again()
        run.begin(train, data.files, truncated, hashes, data.unlabelled, cautions=cautions)

    # Until `fit` trains it, or loads a checkpoint into it, the model is the old one.
    def answers(rows: Rows) -> Answers:
        return Answers.of(objective, rows, run.hardware)

    old_answers = np.zeros((len(train), len(outputs)))
    if len(held) and not run.record.result:
        old_answers[held] = np.exp(answers(train.select(held)).log_probabilities)
    train = with_targets(train, [*plain, *added], outputs, old_answers)

    # The dev set may have two labels where the model has three, or the reverse.
    dev_pairs = [pair for pair in data.dev if pair.label] or data.dev
    dev_set = ScoringSet.of(dev_pairs).for_model(outputs)

    def encode_like_dev(pairs: list[Pair]) -> Rows:
        return encode(ScoringSet.of(pairs).for_model(outputs).pairs, dev_set.labels)

    def answers_like_dev(rows: Rows) -> Answers:
        return answers(rows).in_labels(dev_set.labels, outputs)

    dev = encode_like_dev(dev_pairs)
    if not dev_set.is_labelled:
        dev = replace(dev, per_row={"label": answers(dev).predicted})
    contrasts = in_labels(held_out_rows(data.dev, config.seed), outputs, config.neutral)
    held_out = encode(contrasts)
    say("Scoring will use contrast sets whose words and wordings are not trained on")

    def evaluate() -> Scores:
        scores = _by_kind(answers(held_out), contrasts)
        return {**scores, "dev": answers_like_dev(dev).scores_and_loss()}

    run.scores_first = True
    on_step = curve_logger(config, run, answers_like_dev, train, dev, encode_like_dev)
    result = fit(objective, train, evaluate, run, on_step)
    return Finetuning.of(run, len(train), result, outputs)


def _cautions(rows: int, held: int, dev: Sequence[Pair]) -> list[str]:
    cautions = []
    if held:
        cautions.append(
            f"{held:,} of its {counted(rows, 'plain row')} had no label, and held it to its "
            "parent's answers."
        )
    if not any(pair.label for pair in dev):
        cautions.append(
            "Its dev set has no labels, so the scores on dev count how often it gives its parent's "
            "answer."
        )
    return cautions


def _by_kind(answers: Answers, rows: Sequence[NegationRow]) -> dict[str, Measures]:
    scores = {}
    kinds = np.array([row.kind for row in rows])
    for kind in np.unique(kinds):
        scores[f"contrast: {kind}"] = answers.only(kinds == kind).scores_and_loss()
    scores["contrast: all kinds"] = answers.scores_and_loss()
    return scores
