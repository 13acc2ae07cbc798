"""Fine-tune an encoder on natural language inference, NLI (Bhattarai and Erk, section 4.1).

python finetune.py --model runs/lama --task rte --out runs/lama-rte

The flags' defaults are for NLI. The tasks of the second paper have their own --model, --batch-size
and --lr (docs/affirmative.md).
"""

import torch

from data_prep.sources.pairs import Pair, is_single
from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.load import load_backbone, naming_outputs
from electra_min.cli import Command
from electra_min.commands.checks import check_finetune_flags
from electra_min.commands.negate import negate
from electra_min.commands.routes import interpreter_for, route_finetune
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.curves import curve_logger
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData
from electra_min.tasks.heads import read_for_head
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.loop import fit
from electra_min.training.record import Scores
from electra_min.training.run import Run


def main(config: FinetuneConfig, load: Loader = load_backbone) -> Finetuning:
    check_finetune_flags(config)
    load = naming_outputs(load, config.model, config)
    if config.negate:
        return negate(config, load, first_stage=finetune)
    run = Run(config)
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    return finetune(config, run, read_for_head(config, run, backbone), load)


def finetune(config: FinetuneConfig, run: Run, data: TaskData, load: Loader) -> Finetuning:
    # This is None unless --affirm asks for paraphrases without negation to be added to the input.
    interpreter = interpreter_for(flags=config, machine=config)

    # Load the encoder, under a head that gives one logit for each label. The head is fresh, unless
    # the checkpoint has one that can give these labels. Then we keep it, and its order.
    torch.manual_seed(config.seed)
    backbone = load(config.model)
    label_names = backbone.label_order(data.task.output_names)
    run.scores_first = label_names == backbone.labels
    model = backbone.classifier(label_names)
    run.add_model(backbone, model)
    task = data.task.in_order_of(label_names)
    objective = task.objective(model)  # For NLI, this is `Classification`.

    # Turn the pairs into token ids, and their labels into numbers.
    row_encoder = RowEncoder(backbone.tokenizer, run.row_length(backbone))

    def encode(pairs: list[Pair]) -> Rows:
        if interpreter:
            pairs = interpreter.add_to(pairs)
        return task.encode(pairs, row_encoder)

    train = encode(data.train)
    truncated = row_encoder.report("train")
    dev = encode(data.dev)

    def answers(rows: Rows) -> Answers:
        return Answers.of(objective, rows, run.hardware)

    def evaluate() -> Scores:
        return {"dev": answers(dev).scores_and_loss()}

    # Train, score on the dev set, and save.
    on_step = curve_logger(config, run, answers, train, dev, encode)  # None without --curves.
    hashes = interpreter.hashes if interpreter else {}
    single = is_single(data.train[0])
    run.begin(train, data.files, truncated, hashes, data.unlabelled, single, data.cautions)
    result = fit(objective, train, evaluate, run, on_step)
    return Finetuning.of(run, len(train), result, label_names)


COMMAND = Command(__doc__, FinetuneConfig, main, Finetuning.show, route=route_finetune)

if __name__ == "__main__":
    raise SystemExit(COMMAND.execute())
