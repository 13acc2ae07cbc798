"""Fine-tune an encoder on natural language inference (Bhattarai and Erk, section 4.1), or on another task.

python finetune.py --model runs/lama --task rte --out runs/lama-rte

For NLI the defaults are ELECTRA-Small, length 128, batch 64 and rate 2e-5. The other tasks have their own
(docs/affirmative.md); afin and large-afin train a T5.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.sources.pairs import NLI_TASKS, Pair
from electra_min.affirmative.interpretations import interpreters_for
from electra_min.affirmative.t5_hb import train_t5_hb
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import FIRST_STAGE, Run
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.commands import flags
from electra_min.commands.affirm_flags import add_affirm_flags
from electra_min.commands.output import Result, execute, table
from electra_min.evaluation.curves import curve_logger
from electra_min.evaluation.scoring import score_pairs
from electra_min.processes import first_goes_first
from electra_min.tasks.items import ItemEncoder
from electra_min.tasks.negate import FORMS, forms_for, identity, knows_nli, tested_sentences
from electra_min.tasks.objectives import objective_for
from electra_min.tasks.sets import (
    NEUTRAL_RULES,
    capped,
    negated_set,
    training_sets,
    without_neutral,
)
from electra_min.tasks.table import TASKS, is_for_t5
from electra_min.training.batching import Rows
from electra_min.training.devices import choose_hardware
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict
from electra_min.training.loop import Scores, fit


def parser() -> argparse.ArgumentParser:
    shared = (*flags.COMMON, *flags.RUNNING, *flags.TRAINING)
    parser = flags.make_parser(
        __doc__, *shared, decided_by="task", epochs=5, **dict.fromkeys(flags.BY_TASK)
    )
    parser.add_argument("--out", type=Path, required=True, help="the run folder to write")
    parser.add_argument("--task", type=str.lower, choices=TASKS, help="a named task")
    parser.add_argument(
        "--train",
        type=Path,
        help="your own file of premise, hypothesis and label, or like --task's",
    )
    parser.add_argument("--dev", type=Path, help="your own file to evaluate on")
    flags.add_pair_flags(parser)
    parser.add_argument(
        "--max-rows", type=int, help="train on at most this many rows, picked at random"
    )
    parser.add_argument(
        "--dev-rows", type=int, help="while training, score at most this many dev rows"
    )
    neutral = "be rid of neutral rows: as the paper does, or plainly"
    parser.add_argument("--neutral", choices=NEUTRAL_RULES, help=neutral)
    curves = "in the first epoch, log the scores on the dev and the negated set at every Nth step (the paper: 39)"
    parser.add_argument("--curves", type=int, metavar="N", help=curves)
    negate = "then train again, with negated forms of the pairs added by rule (docs/negate.md)"
    parser.add_argument("--negate", action="store_true", default=None, help=negate)
    add_affirm_flags(parser)
    return parser


def main(args: argparse.Namespace) -> Result:
    flags.fill_in(args, TASKS[args.task].defaults if args.task else {})
    settings = flags.settings_from(args)
    if args.curves is not None and (args.curves < 1 or args.task not in NLI_TASKS):
        raise InputError(
            "--curves needs a --task of NLI, for its negated set, and a number of steps of 1 or more."
        )
    if is_for_t5(args.task) and (args.affirm or args.affirm_model or args.affirm_prompt):
        raise InputError(
            f"--task {args.task} trains the T5 that --affirm hb uses, and takes no --affirm flag itself."
        )
    if args.negate and args.task not in (None, *NLI_TASKS):
        raise InputError(f"--negate works out labels of NLI, and --task {args.task} has others.")
    run, reader = Run(args.out, flags.recorded(args)), flags.pair_reader(args, not args.task)

    # Read the pairs.
    with first_goes_first():
        train, dev, labels = training_sets(
            args.task, args.train, args.dev, settings.sources, reader
        )
        negated = negated_set(args.task, "held-out", settings.sources) if args.curves else None
        spared = tested_sentences(settings.sources, fetch=bool(args.task)) if args.negate else set()
    train = without_neutral(capped(train, args.max_rows, settings.seed), args.neutral)
    dev = without_neutral(
        capped(dev, args.dev_rows, 0, "--dev-rows"), args.neutral
    )  # the same rows for every seed
    forms = forms_for(train, labels, args.neutral, spared, settings.seed) if args.negate else []
    if args.negate and not knows_nli(
        settings.model
    ):  # a model that lacks NLI learns little from the forms
        first = args.out / FIRST_STAGE
        main(argparse.Namespace(**vars(args) | {"negate": None, "out": first}))
        run.settings["model"] = str(first.absolute())
        settings = replace(settings, model=run.settings["model"])
    if is_for_t5(args.task):
        return train_t5_hb(train, dev, settings, run)

    # Load, under a head for these labels.
    hardware, interpreter = (
        choose_hardware(settings, run.record),
        interpreters_for(vars(args), settings, [{}])[0],
    )
    torch.manual_seed(settings.seed)
    with first_goes_first():
        model = Checkpoint(settings.model).classifier(
            TASKS[args.task].outputs if args.task else labels
        )
        tokenizer = load_tokenizer(settings.model)
    check_fit(settings.model, tokenizer, model.config, settings.max_length)
    if model.config.type_vocab_size <= max(tokenizer.encode("", "").segments):
        raise InputError(
            f"{settings.model} has one token type, so it cannot tell a premise from a hypothesis."
        )
    speed_up(model, settings, hardware)
    objective, encoder = objective_for(model), ItemEncoder(tokenizer, settings.max_length)

    # Turn the pairs into ids. Labels go in the order of the model's outputs, unless it has just one.
    def encode(pairs: list[Pair]) -> Rows:
        order = model.config.labels if len(model.config.labels) > 1 else labels
        return encoder.pairs(interpreter.add_to(pairs) if interpreter else pairs, order)

    rows, truncated = encode(train.pairs + forms), encoder.report("train")
    watched = {"dev": encode(dev.pairs)}
    watched |= {"negated": encode(negated.without_neutral(args.neutral).pairs)} if negated else {}
    steps = (
        range(args.curves, math.ceil(len(rows) / settings.batch_size) + 1, args.curves)
        if negated
        else range(0)
    )
    watch = curve_logger(model, watched, steps, hardware, run)

    def evaluate() -> Scores:
        scores = {
            "dev": score_pairs(predict(objective.model, watched["dev"], hardware), watched["dev"])
        }
        say(table(scores))
        return scores

    # Train and save.
    files = {"training file": train.path, "dev file": dev.path}
    hashes = {"interpreter": interpreter.identity} if interpreter else {}
    hashes |= {FORMS: identity(forms)} if forms else {}
    facts = hardware.choices | {"truncated": truncated, "unlabelled": train.unlabelled}
    run.begin(model, tokenizer, files, None, hashes, **facts)
    result = run.record.get("result") or run.finish(
        fit(objective, rows, evaluate, settings, hardware, run, watch)
    )
    return {
        "out": str(args.out),
        "model": args.model,
        "rows": len(rows),
        "labels": model.config.labels,
    } | result


def show(result: Result) -> str:
    return table(result["evaluation"], "set")


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
