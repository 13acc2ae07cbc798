"""Fine-tune an encoder on natural language inference (Bhattarai and Erk, section 4.1).

python finetune.py --model runs/lama --task rte --out runs/lama-rte
"""

import argparse
import math
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.sources.pairs import TASKS
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import Run
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.commands import flags
from electra_min.commands.output import Result, execute, table
from electra_min.evaluation.curves import curve_logger
from electra_min.evaluation.scoring import score_pairs
from electra_min.evaluation.tasks import NEUTRAL_RULES, capped, negated_set, training_sets, without_neutral
from electra_min.processes import first_goes_first
from electra_min.training.encoding import RowEncoder
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict
from electra_min.training.loop import Scores, fit
from electra_min.training.objectives import Classification
from electra_min.training.precision import choose_hardware


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, *flags.COMMON, *flags.RUNNING, *flags.TRAINING, epochs=5)
    parser.add_argument("--out", type=Path, required=True, help="the run folder to write")
    parser.add_argument("--task", type=str.lower, choices=TASKS, help="a named task")
    parser.add_argument("--train", type=Path, help="your own file of premise, hypothesis and label, in place of --task")
    parser.add_argument("--dev", type=Path, help="your own file to evaluate on")
    parser.add_argument("--max-rows", type=int, help="train on at most this many rows, picked at random")
    parser.add_argument("--dev-rows", type=int, help="while training, score at most this many dev rows")
    parser.add_argument(
        "--neutral", choices=NEUTRAL_RULES, help="be rid of neutral rows: as the paper does, or plainly"
    )
    curves = "in the first epoch, log the scores on the dev and the negated set at every Nth step (the paper: 39)"
    parser.add_argument("--curves", type=int, metavar="N", help=curves)
    return parser


def main(args: argparse.Namespace) -> Result:
    settings = flags.settings_from(args)
    if args.curves is not None and (args.curves < 1 or not args.task):
        raise InputError("--curves needs a --task, for its negated set, and a number of steps of 1 or more.")
    run = Run(args.out, flags.recorded(args))
    hardware = choose_hardware(settings, run.record)

    # Read the pairs.
    with first_goes_first():
        train, dev, labels = training_sets(args.task, args.train, args.dev, settings.sources)
        negated = negated_set(args.task, "held-out", settings.sources) if args.curves else None
    train = without_neutral(capped(train, args.max_rows, settings.seed), args.neutral)
    dev = without_neutral(capped(dev, args.dev_rows, 0, "--dev-rows"), args.neutral)  # the same rows for every seed

    # Load, under a head for these labels.
    torch.manual_seed(settings.seed)
    with first_goes_first():
        model, tokenizer = Checkpoint(settings.model).classifier(labels), load_tokenizer(settings.model)
    check_fit(settings.model, tokenizer, model.config, settings.max_length)
    if model.config.type_vocab_size <= max(tokenizer.encode("", "").segments):
        raise InputError(f"{settings.model} has one token type, so it cannot tell a premise from a hypothesis.")
    speed_up(model, settings, hardware)

    # Turn the pairs into ids.
    encoder = RowEncoder(tokenizer, settings.max_length)
    rows = encoder.pairs(train.pairs, model.config.labels)
    truncated = encoder.report("train")
    dev_rows = encoder.pairs(dev.pairs, model.config.labels)

    def evaluate() -> Scores:
        scores = {"dev": score_pairs(predict(model, dev_rows, hardware), dev_rows)}
        say(table(scores))
        return scores

    watched = {"dev": dev_rows}
    if negated:
        watched["negated"] = encoder.pairs(negated.without_neutral(args.neutral).pairs, model.config.labels)
    steps = range(args.curves, math.ceil(len(rows) / settings.batch_size) + 1, args.curves) if negated else range(0)
    watch = curve_logger(model, watched, steps, hardware, run)

    # Train and save.
    files = {"training file": train.path, "dev file": dev.path}
    run.begin(model, tokenizer, files, **hardware.choices, truncated=truncated, unlabelled=train.unlabelled)
    objective = Classification(model)
    result = run.record.get("result") or run.finish(fit(objective, rows, evaluate, settings, hardware, run, watch))
    return {"out": str(args.out), "model": settings.model, "rows": len(rows), "labels": model.config.labels} | result


def show(result: Result) -> str:
    return table(result["evaluation"], "set")


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
