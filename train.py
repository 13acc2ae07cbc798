"""Continue pretraining a discriminator by replaced token detection (Bhattarai and Erk, section 3).

python train.py --data expanded-lama --out runs/lama
"""

import argparse
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.examples import hold_out, read_examples, read_manifest
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import Run
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer, vocabulary_hash
from electra_min.commands import flags
from electra_min.commands.output import Result, execute, table
from electra_min.evaluation.scoring import predict, replacement_rates, score_detection
from electra_min.model.heads import Generator
from electra_min.settings import Settings
from electra_min.tokenizers.wordpiece import WordPiece
from electra_min.training.datasets import rtd_file
from electra_min.training.encoding import RowEncoder
from electra_min.training.generator_pass import FREQUENCY
from electra_min.training.loop import Scores, fit
from electra_min.training.objectives import Detection, Joint
from electra_min.training.precision import choose_hardware

HELD_OUT_SHARE = 0.02


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, *flags.COMMON, *flags.BUILDING, *flags.RUNNING, *flags.TRAINING)
    parser.add_argument("--out", type=Path, required=True, help="the run folder to write")
    parser.add_argument("--joint", action="store_true", help="train the generator too, as ELECTRA does")
    return parser


def load_generator(settings: Settings, tokenizer: WordPiece) -> Generator:
    name = settings.generator
    if name == FREQUENCY or vocabulary_hash(load_tokenizer(name)) != vocabulary_hash(tokenizer):
        raise InputError(f"--joint needs a --generator model with the vocabulary of {settings.model}.")
    generator = Checkpoint(name).generator()
    check_fit(name, tokenizer, generator.config, settings.max_length)
    return generator


def main(args: argparse.Namespace) -> Result:
    settings = flags.settings_from(args)
    run = Run(args.out, flags.recorded(args))
    hardware = choose_hardware(settings, run.record.get("precision"))

    # Load.
    torch.manual_seed(settings.seed)
    model = Checkpoint(settings.model).discriminator()
    tokenizer = load_tokenizer(settings.model)
    check_fit(settings.model, tokenizer, model.config, settings.max_length)
    generator = load_generator(settings, tokenizer) if args.joint else None
    objective = Joint(model, generator, tokenizer) if generator else Detection(model)

    # Build the data, and turn it into ids.
    path = rtd_file(settings)
    examples, held_out = hold_out(list(read_examples(path)), HELD_OUT_SHARE)
    if not examples:
        raise InputError(f"{path} has no rows.")
    if args.joint and all(example.samples is None for example in examples):
        raise InputError(f'--joint needs clean text, but no row of {path} has "samples".')
    same_vocabulary = read_manifest(path).get("generator", {}).get("vocabulary_sha256") == vocabulary_hash(tokenizer)
    encoder = RowEncoder(tokenizer, settings.max_length)
    rows = encoder.examples(examples, same_vocabulary)
    held_out_rows = encoder.examples(held_out, same_vocabulary)
    truncated = encoder.report(settings.data)
    rates = replacement_rates(rows, len(tokenizer.pieces))
    if args.joint:  # the baseline's rates come from the frozen samples; training starts from the clean text
        rows = encoder.examples(examples, same_vocabulary, joint=True)

    def evaluate() -> Scores:
        logits = predict(model, held_out_rows, hardware)
        scores = score_detection(logits, held_out_rows, [example.source for example in held_out], rates)
        say(table({"all": scores["all"]} if scores else {}, "held out"))
        return scores

    # Train and save.
    run.begin(model, tokenizer, {"data": path}, generator, precision=hardware.precision, truncated=truncated)
    result = run.record.get("result") or run.finish(fit(objective, rows, evaluate, settings, hardware, run))
    return {"out": str(args.out), "model": settings.model, "data": str(path), "rows": len(rows)} | result


def show(result: Result) -> str:
    return table(result["evaluation"], "held out")


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
