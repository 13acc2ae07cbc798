"""The stages of `finetune.py --negate` (docs/method.md).

A model that does not know NLI yet is first fine-tuned as usual. One that does is only repaired.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from data_prep.console import say
from data_prep.negated_pairs import NegationRow
from data_prep.negation_rows import held_out_rows
from data_prep.sources.files import fingerprint, write_json_rows
from data_prep.sources.pairs import Labels, Pair, three_way_names
from electra_min.checkpoint.backbone import Loader
from electra_min.commands.results import Finetuning
from electra_min.commands.routes import interpreter_for
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.curves import curve_logger
from electra_min.evaluation.sets import ScoringSet
from electra_min.output import Measures
from electra_min.processes import on_rank_zero
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.tasks.negate import (
    RELEASED_ROWS_HASH,
    ROWS_FILE,
    ROWS_HASH,
    Negation,
    as_record,
    in_labels,
    rows_to_add,
    with_targets,
)
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.loop import fit
from electra_min.training.record import FIRST_STAGE, Scores
from electra_min.training.run import Run

Stage = Callable[[FinetuneConfig, Run, TaskData, Loader], Finetuning]
FEWEST_TO_REPAIR = 2000


def negate(config: FinetuneConfig, load: Loader, first_stage: Stage) -> Finetuning:
    run = Run(config)
    head = load(config.model).labels
    if three_way_names(head):
        data = read_task_data(config, head)
        added = rows_to_add(data, head, config)
        say(f"{config.model} knows NLI, so on your own rows it is held to its old answers")
        if len(data.train) < FEWEST_TO_REPAIR:
            say(f"A repair needs some thousands of rows. With {len(data.train):,}, expect little.")
        return teach_negation(config, run, data, added, load, is_repair=True)

    # Both stages are checked here, so that no fault shows only after the first has trained.
    data = read_task_data(config)
    added = rows_to_add(data, data.task.labels, config)
    first = replace(config, negate=False, out=config.out / FIRST_STAGE)
    second = replace(config, model=str(first.out.absolute()))
    first_run = Run(first)
    second_run = Run(second)
    first_stage(first, first_run, data, load)
    result = teach_negation(second, second_run, data, added, load, is_repair=False)
    return replace(result, model=config.model)  # Report the model that the first stage began with.


def teach_negation(
    config: FinetuneConfig,
    run: Run,
    data: TaskData,
    added: list[NegationRow],
    load: Loader,
    is_repair: bool,
) -> Finetuning:
    """Train a model of NLI on the plain rows and the `added` ones. It keeps its head."""
    interpreter = interpreter_for(flags=config, machine=config)
    torch.manual_seed(config.seed)
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    outputs = backbone.labels
    model = backbone.classifier()
    run.add_model(backbone, model)
    objective = Negation(model)
    objective.to(run.hardware.device)
    row_encoder = RowEncoder(backbone.tokenizer, config.max_length)

    def encode(pairs: Sequence[Pair], labels: Labels = outputs) -> Rows:
        if interpreter:
            pairs = interpreter.add_to(pairs)
        return data.task.in_order_of(labels).encode(pairs, row_encoder)

    train = encode([*data.train, *added])
    truncated = row_encoder.report("train")

    # A resumed run is refused here if an input has changed.
    records = list(map(as_record, added))
    hashes = {ROWS_HASH: fingerprint(records)}
    if interpreter:
        hashes.update(interpreter.hashes)
    run.begin(train, data.files, truncated, hashes, data.unlabelled)
    if RELEASED_ROWS_HASH in run.record.inputs and not run.record.result:
        say(f"The rows of --negate have changed, so this stage starts again from {config.model}")
        run.start_again()
        run.begin(train, data.files, truncated, hashes, data.unlabelled)
    if not run.record.result:
        on_rank_zero(write_json_rows, config.out / ROWS_FILE, records)

    # Until `fit` trains it, or loads a checkpoint into it, the model is the old one.
    def answers(rows: Rows) -> Answers:
        return Answers.of(objective, rows, run.hardware)

    old_answers = None
    if is_repair and not run.record.result:
        plain = train.select(np.arange(len(data.train)))
        old_answers = np.exp(answers(plain).log_probabilities)
    train = with_targets(train, added, outputs, old_answers)

    # The dev set may have two labels where the model has three, or the reverse.
    dev_set = ScoringSet.of(data.dev).for_model(outputs)

    def encode_like_dev(pairs: list[Pair]) -> Rows:
        return encode(ScoringSet.of(pairs).for_model(outputs).pairs, dev_set.labels)

    def answers_like_dev(rows: Rows) -> Answers:
        return answers(rows).in_labels(dev_set.labels, outputs)

    dev = encode_like_dev(data.dev)
    if not dev_set.is_labelled:
        say("With no labels, the scores on dev count how often the model gives its old answer")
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
    return Finetuning(config.out, config.model, len(train), result, outputs)


def _by_kind(answers: Answers, rows: Sequence[NegationRow]) -> dict[str, Measures]:
    scores = {}
    kinds = np.array([row.kind for row in rows])
    for kind in np.unique(kinds):
        scores[f"contrast: {kind}"] = answers.only(kinds == kind).scores_and_loss()
    scores["contrast: all kinds"] = answers.scores_and_loss()
    return scores
