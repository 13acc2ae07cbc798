"""Before pretraining on a CPU, say how long each stage will take. The times decide nothing."""

import time
from dataclasses import replace

import torch
from torch import nn

from data_prep.background import BLOCK_TOKENS, BOOK_BLOCKS, WIKIPEDIA_BLOCKS
from data_prep.expanded_lama import PER_VARIANT, chosen_variants
from data_prep.files.console import say
from data_prep.files.storage import files_under
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import read_config
from electra_min.checkpoint.load import FREQUENCY, GeneratorFiles
from electra_min.inference.logits import predict
from electra_min.model.heads import Discriminator
from electra_min.processes import rank_zero_first, world_size
from electra_min.rtd.config import BALANCED_SETS, WITH_BACKGROUND, DataConfig, PretrainConfig
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware, builder_hardware, choose_device
from electra_min.training.objectives import Detection
from electra_min.training.run import Run

FACT_TOKENS = 17  # A row of a variant has about this many tokens,
CONTRAST_SET_TOKENS = 84  # and a contrast set this many.
WRITTEN_TOKENS = 2_500_000
BYTES_A_TOKEN = 4.5
# These two are multiples of the time that the model's forward pass takes.
TRAINING_COST = 3.5
SAMPLING_COST = 1.15
HOLD_COST = 1 + 1 / TRAINING_COST  # A held row is trained on again, and the old model reads it.
GOAL = 600  # seconds


def background_tokens(config: DataConfig) -> float:
    tokens = config.scale * BLOCK_TOKENS * (BOOK_BLOCKS + WIKIPEDIA_BLOCKS)
    if config.corpus:
        size = sum(path.stat().st_size for path in files_under(config.corpus) or [config.corpus])
        return min(tokens, size / BYTES_A_TOKEN)
    return tokens


def data_tokens(config: DataConfig) -> float:
    """About how many tokens the data has, if its sources have all that is wanted."""
    tokens = background_tokens(config)
    if config.data == "expanded-lama":
        facts = config.per_variant or config.scale * PER_VARIANT
        tokens += facts * len(chosen_variants(config.variants)) * FACT_TOKENS
    if config.data == "balanced":
        tokens += (config.per_variant or BALANCED_SETS) * CONTRAST_SET_TOKENS
    if config.data == "written":
        tokens += WRITTEN_TOKENS
    return tokens


def announce_times(config: DataConfig, run: Run[PretrainConfig] | None = None) -> None:
    """They come from timing a few rows on this machine. Without a `run`, nothing is trained."""
    is_cpu = choose_device(config.device).type == "cpu"
    if not is_cpu or config.data not in WITH_BACKGROUND or (run and run.earlier):
        return
    sampling = SAMPLING_COST * _generator_seconds(config)
    training = 0.0
    if run:
        _, model = run.models["model"]
        length = min(run.config.max_length, BLOCK_TOKENS)
        training = TRAINING_COST * _forward_seconds(model, run.hardware, length)

    def stages(scale: float) -> dict[str, float]:
        scaled = replace(config, scale=scale)
        seconds = {
            "the generator's pass, unless it is cached": sampling * background_tokens(scaled)
        }
        if run:
            tokens = run.config.epochs * data_tokens(scaled)
            if run.config.max_steps:
                tokens = run.config.max_steps * run.config.batch_size * BLOCK_TOKENS
            if run.config.hold:
                tokens *= 1 + HOLD_COST * background_tokens(scaled) / max(data_tokens(scaled), 1)
            seconds["training"] = training * tokens
        return seconds

    whole = sum(stages(config.scale).values())
    if not whole:
        return
    say("On this CPU, once the sources have been downloaded and read, expect about:")
    for stage, seconds in stages(config.scale).items():
        if seconds:
            say(f"  {_in_words(seconds)} for {stage}")
    if config.cue_tagger:
        say("  and first the cue tagger's pass over all of Wikipedia, whatever the --scale")
    fixed = sum(stages(0).values())  # No --scale shortens this part.
    if whole > 2 * GOAL and fixed < GOAL:
        scale = config.scale * (GOAL - fixed) / (whole - fixed)
        say(f"With --scale {scale:.2g}, that would take ten minutes.")


def _generator_seconds(config: DataConfig) -> float:
    """One layer of random weights is timed, so that the generator's own need not be loaded."""
    if config.generator == FREQUENCY:
        return 0
    with rank_zero_first():
        GeneratorFiles(config.generator, config.model)  # This refuses one that will not do.
        shape = read_config(hub.resolve(config.generator, hub.CONFIG))
    with torch.random.fork_rng(devices=[]):
        layer = Discriminator(replace(shape, num_hidden_layers=1, vocab_size=8, pad_token_id=0))
    seconds = _forward_seconds(layer, builder_hardware(config), min(shape.longest, BLOCK_TOKENS))
    return shape.num_hidden_layers * seconds


def _forward_seconds(model: nn.Module, hardware: Hardware, length: int) -> float:
    """The time for one token. The first of the two rounds warms the kernels up."""
    rows = Rows.of({"ids": [2] * length} for _ in range(8 * world_size()))
    for _ in range(2):
        started = time.perf_counter()
        predict(Detection(model), rows, hardware)
    return (time.perf_counter() - started) / int(rows.lengths.sum())


def _in_words(seconds: float) -> str:
    if seconds > 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{max(round(seconds / 60), 1)} min"
