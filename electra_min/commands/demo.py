"""Build, pretrain, fine-tune and evaluate on the embedded toy sample."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.download import DownloadError
from data_prep.sources.files import files_under
from data_prep.sources.reading import Json, read_lines
from electra_min.checkpoint import hub
from electra_min.checkpoint.generator import FREQUENCY
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.commands.command import Command
from electra_min.commands.main import run_command
from electra_min.flags import COMPUTING, flag
from electra_min.model.config import Config
from electra_min.model.heads import Discriminator
from electra_min.output import table
from electra_min.processes import require_one_process
from electra_min.rtd.config import ELECTRA_GENERATOR
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece
from electra_min.training.config import ELECTRA_DISCRIMINATOR, ModelConfig
from electra_min.training.record import Scores

STAND_IN = "cross-encoder/ms-marco-MiniLM-L6-v2"
TOY = (
    "The sample is a toy of a few hundred model-written rows: these scores say nothing about the "
    "method."
)
SCORES = ("rows", "accuracy", "majority", "balanced_accuracy", "macro_f1", "mcc", "auc")
SHOWN = ("negated-1", "negated-2", "negated-3", "standard-2", "standard-3", "wikipedia-one-cue")


@dataclass(frozen=True, kw_only=True)
class DemoConfig(ModelConfig):
    out: Path | None = flag(None, "a new folder for the runs (default: the first free runs/demo-N)")
    cache_dir: Path | None = flag(None, "where built data is kept (default: OUT/cache)")


@dataclass(frozen=True, kw_only=True)
class Demo:
    model: str
    generator: str
    fallback: bool  # It is true if either of the two is not ELECTRA's.
    ran: str  # This sentence tells the user which they are.
    note: str = TOY
    out: Path
    examples: dict[str, str]
    pretraining: Scores
    sets: Scores


def main(config: DemoConfig) -> Demo:
    require_one_process("demo")
    out = config.out or _first_free_folder()
    if out.is_dir() and files_under(out):
        raise InputError(f"{out} is not empty. Choose another --out.")
    model, generator, ran = _choose_models(out, config.seed)
    say(ran)

    def step(name: str, *words: object) -> Json:
        line = list(map(str, [*words, "--device", config.device]))
        say(f"\n$ electra-min {name} {shlex.join(line)}")
        return run_command(name, line)

    data = out / "data.jsonl"
    pretrained = out / "lama"
    tuned = out / "lama-rte"
    sample = ["--data-dir", SAMPLE_DIR]
    building = ["--generator", generator, "--scale", 0.0001, "--per-variant", 90]
    building += ["--cache-dir", config.cache_dir or out / "cache", "--seed", config.seed]
    training = ["--lr", 1e-4, "--warmup", 0.1, "--batch-size", 16, "--seed", config.seed]

    built = step("prepare", "--model", model, *sample, *building, "--out", data)
    pretraining = step(
        "train", "--model", model, "--data", data, *training, "--epochs", 2, "--out", pretrained
    )
    step("finetune", "--model", pretrained, "--task", "rte", *sample, *training, "--out", tuned)
    scores = step("evaluate", "--model", tuned, *sample)
    return Demo(
        model=model,
        generator=generator,
        fallback=generator != ELECTRA_GENERATOR,
        ran=ran,
        out=out,
        examples={source: built["preview"][source][0] for source in SHOWN},
        pretraining=pretraining["evaluation"],
        sets=scores["sets"],
    )


def _first_free_folder() -> Path:
    number = 1
    while Path(f"runs/demo-{number}").exists():
        number += 1
    return Path(f"runs/demo-{number}")


def _is_available(name: str) -> bool:
    try:
        hub.resolve(name, hub.VOCABULARY)
        hub.resolve(name)
    except DownloadError as error:
        say(f"{name} cannot be downloaded: {error.__cause__}")
        return False
    return True


def _choose_models(out: Path, seed: int) -> tuple[str, str, str]:
    """The best discriminator and generator that can be had, and a sentence that names them."""
    if _is_available(ELECTRA_DISCRIMINATOR):
        model = ELECTRA_DISCRIMINATOR
        if _is_available(ELECTRA_GENERATOR):
            return model, ELECTRA_GENERATOR, "Model: ELECTRA-Small, with its own generator."
        words = "ELECTRA-Small without its generator"
    elif _is_available(STAND_IN):
        model = STAND_IN
        words = f"not ELECTRA but the stand-in {STAND_IN}"
    else:
        model = str(out / "tiny")
        _make_tiny_model(out / "tiny", seed)
        words = "not ELECTRA but a tiny one made from the sample"
    return model, FREQUENCY, f"Model: {words}, with replacements drawn by word frequency."


def _make_tiny_model(folder: Path, seed: int) -> None:
    """Random weights, over a vocabulary of the sample's words and of single letters."""
    words: Counter[str] = Counter()
    for path in files_under(SAMPLE_DIR):
        for line in read_lines(path):
            words.update(re.findall(r"[^\W_]+|\S", line.lower()))
    letters = sorted(set("".join(words)))
    pieces = [*SPECIAL_TOKENS, *letters, *(f"##{letter}" for letter in letters)]
    pieces += [word for word, _ in words.most_common() if len(word) > 1]
    torch.manual_seed(seed)
    config = Config(vocab_size=len(pieces), embedding_size=64, hidden_size=128, num_hidden_layers=2)
    save_model(Discriminator(config), folder)
    save_tokenizer(WordPiece(pieces), folder, config.max_position_embeddings)


def show(result: Demo) -> Iterator[str]:
    yield "\nBuilt examples, with their replaced words in [[double brackets]]:"
    for source, text in result.examples.items():
        yield f"  {source}: {textwrap.shorten(text, 200)}"
    rows = {}
    for name, scores in result.sets.items():
        rows[name] = {measure: scores[measure] for measure in SCORES}
    yield "\nAfter RTD pretraining and fine-tuning on RTE:"
    yield table(rows, "set")
    yield f"\n{result.ran}\n{result.note}\nThe runs are in {result.out}."


COMMAND = Command(__doc__, DemoConfig, main, show, without=(*COMPUTING, "model", "data_dir"))
