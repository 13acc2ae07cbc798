"""Build, pretrain, fine-tune and evaluate on the embedded toy sample."""

import argparse
import shlex
import textwrap
from collections import Counter
from itertools import count
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.download import DownloadError
from data_prep.sources.files import files_under
from data_prep.sources.reading import read_lines
from electra_min import processes
from electra_min.checkpoint import hub
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.commands import flags
from electra_min.commands.main import run_command
from electra_min.commands.output import Result, table
from electra_min.model.config import Config
from electra_min.model.heads import Discriminator
from electra_min.rtd.generator_pass import FREQUENCY
from electra_min.settings import ELECTRA_DISCRIMINATOR, ELECTRA_GENERATOR
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece

STAND_IN = "cross-encoder/ms-marco-MiniLM-L6-v2"
TOY = "The sample is a toy of a few hundred model-written rows: these scores say nothing about the method."
SCORES = ("rows", "accuracy", "majority", "balanced_accuracy", "macro_f1", "mcc", "auc")
SHOWN = ("negated-1", "negated-2", "negated-3", "standard-2", "standard-3", "wikipedia-one-cue")


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, "device", "seed")
    parser.add_argument(
        "--cache-dir", type=Path, help="where built data is kept (default: OUT/cache)"
    )
    parser.add_argument(
        "--out", type=Path, help="a new folder for the runs (default: the first free runs/demo-N)"
    )
    return parser


def main(args: argparse.Namespace) -> Result:
    processes.require_one("demo")
    flags.settings_from(args)
    out = args.out or next(
        path for n in count(1) if not (path := Path("runs", f"demo-{n}")).exists()
    )
    if out.is_dir() and files_under(out):
        raise InputError(f"{out} is not empty. Choose another --out.")
    model, generator, ran = _choose_models(out, args.seed)
    say(ran)

    def step(name: str, *words: object) -> Result:
        argv = [str(word) for word in (*words, "--device", args.device)]
        say(f"\n$ electra-min {name} {shlex.join(argv)}")
        return run_command(name, argv)

    sample, data, pretrained, tuned = (
        ("--data-dir", SAMPLE_DIR),
        out / "data.jsonl",
        out / "lama",
        out / "lama-rte",
    )
    cache = args.cache_dir or out / "cache"
    building = (
        "--generator",
        generator,
        "--scale",
        0.0001,
        "--per-variant",
        90,
        "--cache-dir",
        cache,
    )
    training = ("--lr", 1e-4, "--warmup", 0.1, "--batch-size", 16, "--seed", args.seed)
    built = step(
        "prepare", "--model", model, *sample, *building, "--seed", args.seed, "--out", data
    )
    pretraining = step(
        "train", "--model", model, "--data", data, *training, "--epochs", 2, "--out", pretrained
    )
    step("finetune", "--model", pretrained, "--task", "rte", *sample, *training, "--out", tuned)
    scores = step("evaluate", "--model", tuned, *sample)
    return {
        "model": model,
        "generator": generator,
        "fallback": (model, generator) != (ELECTRA_DISCRIMINATOR, ELECTRA_GENERATOR),
        "ran": ran,
        "note": TOY,
        "out": str(out),
        "examples": {source: built["preview"][source][0] for source in SHOWN},
        "pretraining": pretraining["evaluation"],
        "sets": scores["sets"],
    }


def _available(name: str) -> bool:
    try:
        hub.resolve(name, hub.VOCABULARY)
        hub.resolve(name, hub.WEIGHTS)
    except DownloadError as error:
        say(f"{name} cannot be downloaded: {error.__cause__}")
        return False
    return True


def _choose_models(out: Path, seed: int) -> tuple[str, str, str]:
    """The best discriminator and generator that can be had, and a sentence that says which they are."""
    by_frequency = "with replacements drawn by word frequency"
    if _available(ELECTRA_DISCRIMINATOR):
        if _available(ELECTRA_GENERATOR):
            return (
                ELECTRA_DISCRIMINATOR,
                ELECTRA_GENERATOR,
                "Model: ELECTRA-Small, with its own generator.",
            )
        return (
            ELECTRA_DISCRIMINATOR,
            FREQUENCY,
            f"Model: ELECTRA-Small, {by_frequency} for want of its generator.",
        )
    if _available(STAND_IN):
        return (
            STAND_IN,
            FREQUENCY,
            f"Model: not ELECTRA but the stand-in {STAND_IN}, {by_frequency}.",
        )
    _make_tiny_model(out / "tiny", seed)
    return (
        str(out / "tiny"),
        FREQUENCY,
        f"Model: not ELECTRA but a tiny one made from the sample, {by_frequency}.",
    )


def _make_tiny_model(folder: Path, seed: int) -> None:
    """Random weights, over a vocabulary of the sample's words and of single letters."""
    splitter = WordPiece(SPECIAL_TOKENS)  # it knows no word, so each word is one [UNK]
    lines = [line.lower() for path in files_under(SAMPLE_DIR) for line in read_lines(path)]
    words = Counter(line[start:end] for line in lines for start, end in splitter.tokenize(line)[1])
    letters = sorted(set("".join(words)))
    pieces = [*SPECIAL_TOKENS, *letters, *(f"##{letter}" for letter in letters)]
    pieces += [word for word, _ in words.most_common() if len(word) > 1]
    torch.manual_seed(seed)
    config = Config(vocab_size=len(pieces), embedding_size=64, hidden_size=128, num_hidden_layers=2)
    save_model(Discriminator(config), folder)
    save_tokenizer(WordPiece(pieces), folder, config.max_position_embeddings)


def show(result: Result) -> str:
    examples = (
        f"  {source}: {textwrap.shorten(text, 200)}" for source, text in result["examples"].items()
    )
    return "\n".join([
        "\nBuilt examples, with their replaced words in [[double brackets]]:",
        *examples,
        "\nAfter RTD pretraining and fine-tuning on RTE:",
        table({name: {key: scores[key] for key in SCORES} for name, scores in result["sets"].items()}, "set"),
        f"\n{result['ran']}",
        result["note"],
        f"The runs are in {result['out']}.",
    ])  # fmt: skip
