"""Fine-tune an encoder on natural language inference, NLI (Bhattarai and Erk, section 4.1).

python finetune.py --model runs/lama --task rte --out runs/lama-rte

The flags' defaults are for NLI. The tasks of the second paper have their own --model, --batch-size
and --lr (docs/affirmative.md).
"""

from collections.abc import Sequence
from dataclasses import replace

import torch

from data_prep.sources.pairs import Labels, Pair, is_single
from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.load import loader_for, naming_outputs
from electra_min.cli import Command
from electra_min.evaluation.of_repair import scorer_for
from electra_min.repair.objective import Repair
from electra_min.repair.stages import loader_to_repair, negate_stages
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.tasks.heads import read_for_head
from electra_min.tasks.table import T5_TASKS
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.loop import fit
from electra_min.training.run import Run


def main(config: FinetuneConfig, load: Loader | None = None) -> Finetuning:
    config.check()
    if config.task in T5_TASKS:  # These train the second paper's T5, and nothing below runs.
        from electra_min.affirmative.t5_hb import train_t5_hb

        return train_t5_hb(config)

    load = naming_outputs(load or loader_for(config.port), config.model, config)
    if config.negate:  # The last stage has added rows, and losses of its own.
        load = loader_to_repair(config, load)
        for run, data in negate_stages(config, load):
            result = finetune(run, data, load)
        return replace(result, model=config.model)

    run = Run(config)
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    if backbone.labels or config.train:  # A trained head is kept if it can give the rows' labels.
        return finetune(run, read_for_head(run, backbone), load)
    return finetune(run, read_task_data(config), load)


def finetune(run: Run[FinetuneConfig], data: TaskData, load: Loader) -> Finetuning:
    config = run.config
    interpreter = None
    if config.is_affirmed:  # --affirm adds paraphrases without negation to the input.
        from electra_min.affirmative.interpretations import interpreter_for

        interpreter = interpreter_for(config, config, None)

    # Load the encoder, under a head that gives one logit for each label. The head is fresh, unless
    # the checkpoint has one that can give these labels. Then we keep it, and its order.
    torch.manual_seed(config.seed)
    backbone = load(config.model)
    label_names = backbone.label_order(data.task.output_names)
    run.scores_first = label_names == backbone.labels
    model = backbone.classifier(label_names)
    run.add_model(backbone, model)
    task = data.task.in_order_of(label_names)
    objective = task.objective(model).to(run.hardware.device)  # For NLI, this is `Classification`.

    # Turn the pairs into token ids, and their labels into numbers.
    row_encoder = RowEncoder(backbone.tokenizer, run.row_length(backbone))

    def encode(pairs: Sequence[Pair], labels: Labels) -> Rows:
        if interpreter:
            pairs = interpreter.add_to(pairs)
        return task.in_order_of(labels).encode(pairs, row_encoder)

    train = encode(data.train, label_names)
    truncated = row_encoder.report("train")
    scorer = scorer_for(objective)(run, objective, encode, label_names, data.dev)
    on_step = scorer.curve_logger(len(train))  # It is None without --curves.

    # Train, score on the dev set, and save.
    hashes = {**data.hashes, **(interpreter.hashes if interpreter else {})}
    single = is_single(data.train[0])
    run.begin(train, data.files, truncated, hashes, data.unlabelled, single, data.cautions)
    if isinstance(objective, Repair) and not run.record.result:
        train = objective.with_targets(train, data.train, label_names, run.hardware)
    result = fit(objective, train, scorer.scores, run, on_step)
    return Finetuning.of(run, len(train), result, label_names, scorer.verdict(result))


COMMAND = Command(__doc__, FinetuneConfig, main, Finetuning.show, without=["not_given"])

if __name__ == "__main__":
    raise SystemExit(COMMAND.execute())
