"""Run the paper's steps on a small sample, and then answer its question in a made-up world."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from data_prep.files.console import say
from data_prep.files.reading import Json, read_lines
from data_prep.files.storage import files_under, new_folder
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.download import DownloadError
from electra_min import toy_world
from electra_min.checkpoint import hub
from electra_min.checkpoint.load import FREQUENCY
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.cli import Command
from electra_min.commands import inspect
from electra_min.commands import toy as toy_command
from electra_min.commands.inspect import Inspection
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
SAMPLE = (
    "The sample is a toy of a few hundred model-written rows, so those scores show only that the "
    "steps run."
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
    note: str = SAMPLE
    out: Path
    examples: dict[str, str]
    pretraining: Scores
    sets: Scores
    toy: toy_command.Toy
    inspection: Inspection  # This is what the toy world's two RTD models say of four sentences.


def main(config: DemoConfig) -> Demo:
    require_one_process("demo")
    out = new_folder(config.out, "demo")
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

    toy_folder = out / "toy"
    say(f"\n$ electra-min toy --seed {config.seed} --out {shlex.quote(str(toy_folder))}")
    toy = toy_command.main(toy_world.ToyConfig(seed=config.seed, out=toy_folder))
    return Demo(
        model=model,
        generator=generator,
        fallback=generator != ELECTRA_GENERATOR,
        ran=ran,
        out=out,
        examples={source: built["preview"][source][0] for source in SHOWN},
        pretraining=pretraining["evaluation"],
        sets=scores["sets"],
        toy=toy,
        inspection=_inspect_a_fact(toy),
    )


def _inspect_a_fact(toy: toy_command.Toy) -> Inspection:
    """The four sentences of the world's first fact that was never negated in training."""
    facts = toy_world.make_world(toy.seed)
    fact = next(fact for fact in facts if not fact.is_negated_in_training)
    forms = toy_world.FORMS["rtd_balanced"]
    models = [str(toy.out / name) for name in ("rtd_paper", "rtd_balanced")]
    texts = [fact.sentence(negated, true) for negated, true in forms]
    return inspect.main(inspect.InspectConfig(models=models, text=texts, device="cpu"))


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

    yield '\nCan a model learn "not" at all? Three tiny ones were trained in a made-up world.'
    yield from toy_command.show(result.toy)
    assert result.inspection.sentences
    true, false, false_negation, true_negation = (s.text for s in result.inspection.sentences)
    yield (
        f'\nBoth RTD models were told that "{true}" is true and "{false}" is false.\n'
        f'Neither saw that "{false_negation}" is false and "{true_negation}" is true.'
    )
    yield from inspect.show(result.inspection)


COMMAND = Command(__doc__, DemoConfig, main, show, without=(*COMPUTING, "model", "data_dir"))
