"""Continue pretraining a discriminator by replaced token detection (Bhattarai and Erk, section 3).

python train.py --data expanded-lama --out runs/lama
"""

import argparse
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.examples import read_manifest
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import Run
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer, vocabulary_hash
from electra_min.commands import flags
from electra_min.commands.output import Result, execute, table
from electra_min.evaluation.scoring import score_detection
from electra_min.model.heads import Generator
from electra_min.processes import first_goes_first, on_first
from electra_min.rtd.build import check_data_flags, rtd_file
from electra_min.rtd.generator_pass import FREQUENCY
from electra_min.rtd.token_cache import token_file
from electra_min.settings import Settings
from electra_min.tokenizers import Tokenizer
from electra_min.training.devices import choose_hardware
from electra_min.training.encoding import say_truncated
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict
from electra_min.training.loop import Scores, fit
from electra_min.training.objectives import Detection, Joint


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(
        __doc__, *flags.COMMON, *flags.BUILDING, *flags.RUNNING, *flags.TRAINING
    )
    parser.add_argument("--out", type=Path, required=True, help="the run folder to write")
    parser.add_argument(
        "--joint", action="store_true", help="train the generator too, as ELECTRA does"
    )
    return parser


def load_generator(settings: Settings, tokenizer: Tokenizer) -> Generator:
    name = settings.generator
    if name == FREQUENCY or vocabulary_hash(load_tokenizer(name)) != vocabulary_hash(tokenizer):
        raise InputError(
            f"--joint needs a --generator model with the vocabulary of {settings.model}."
        )
    generator = Checkpoint(name).generator()
    check_fit(name, tokenizer, generator.config, settings.max_length)
    return generator


def main(args: argparse.Namespace) -> Result:
    settings = flags.settings_from(args)
    check_data_flags(settings)
    run = Run(args.out, flags.recorded(args))
    hardware = choose_hardware(settings, run.record)

    # Load.
    torch.manual_seed(settings.seed)
    with first_goes_first():
        model, tokenizer = (
            Checkpoint(settings.model).discriminator(),
            load_tokenizer(settings.model),
        )
        check_fit(settings.model, tokenizer, model.config, settings.max_length)
        generator = load_generator(settings, tokenizer) if args.joint else None
    for each in (model, generator) if generator else (model,):
        speed_up(each, settings, hardware)
    objective = Joint(model, generator, tokenizer) if generator else Detection(model)

    # Build the data, and turn it into ids. Both are cached.
    path = on_first(lambda: rtd_file(settings))
    data = token_file(path, tokenizer, settings)
    # Joint training starts from the clean text, but is scored on the frozen samples.
    rows = token_file(path, tokenizer, settings, joint=True).train if args.joint else data.train
    truncated = say_truncated(settings.data, data.truncated, settings.max_length)

    def evaluate() -> Scores:
        scores = score_detection(
            predict(model, data.held_out, hardware), data.held_out, data.sources, data.rates
        )
        say(table({"all": scores["all"]} if scores else {}, "held out"))
        return scores

    # Train and save.
    run.begin(model, tokenizer, {"data": path}, generator, **hardware.choices, truncated=truncated)
    result = run.record.get("result") or run.finish(
        fit(objective, rows, evaluate, settings, hardware, run)
    )
    sizes = {"rows": len(rows)} | {
        name: read_manifest(path).get(name) for name in ("counts", "wanted")
    }
    return {"out": str(args.out), "model": settings.model, "data": str(path)} | sizes | result


def show(result: Result) -> str:
    return table(result["evaluation"], "held out")


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
