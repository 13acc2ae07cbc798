"""`--dry-run`: each step's time, from a few trial steps on this device; the disk space; and what is lacking."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from data_prep.background import STRATA
from data_prep.console import InputError
from data_prep.expanded_lama import VARIANTS
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import read_config
from electra_min.checkpoint.vocabulary import load_tokenizer
from electra_min.experiments.presets import NLI_ROWS
from electra_min.experiments.runner import command_line, kept
from electra_min.experiments.study import Step, Study
from electra_min.experiments.supply import Supply
from electra_min.model.config import Config
from electra_min.model.heads import Discriminator
from electra_min.rtd.generator_pass import FREQUENCY
from electra_min.settings import Settings
from electra_min.tasks.negate import TEXT_SHARE
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware, builder_hardware, choose_hardware
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict
from electra_min.training.loop import train_step
from electra_min.training.objectives import Detection
from electra_min.training.optimizer import make_optimizer
from electra_min.training.workers import choose_workers

ROW_TOKENS = {
    "rte": 68,
    "mnli": 39,
    "snli": 27,
    "expanded-lama": 17,
    "expanded-nli": 55,
    "cd-sco": 21,
}  # means
DEV_ROWS = {"rte": 277, "mnli": 9815, "snli": 9842}
NEGATED_ROWS, CD_SCO_ROWS = 1050, 3644
START_SECONDS = 5  # to load, tokenize, resample and save
BYTES_A_TOKEN = 12  # of pretraining data: its text, its samples and its ids


def dry_run(study: Study) -> dict[str, Any]:
    settings, problems = study.settings, list[str]()
    model = shape_of(settings.model, problems)
    supply = Supply(study, _token_counter(settings, problems))
    training, scoring = rates(model, settings, choose_hardware(settings))
    sampling = float("inf")
    if settings.generator != FREQUENCY:
        sampling = rates(
            shape_of(settings.generator, problems),
            settings,
            builder_hardware(settings.device),
            False,
        )[1]

    weights = 4 * sum(parameter.numel() for parameter in _discriminator(model).parameters())
    steps: list[dict[str, Any]] = []
    space = 3.0 * weights  # the state of the one run that is under way
    for step in study.steps():
        trained, scored = _tokens(step, supply)
        seconds = START_SECONDS + trained / training + scored / scoring
        if step.flags.get("data") == "background":  # it samples for the other data sets too
            seconds += trained / sampling + study.preset.tagged * supply.wikipedia_tokens / scoring
        done = kept(study, step) is not None
        space += (
            0
            if done
            else weights * ("out" in step.flags)
            + BYTES_A_TOKEN * trained * (step.command == "train")
        )
        steps.append(
            {
                "name": step.name,
                "command": command_line(study, step),
                "seconds": round(seconds),
                "kept": done,
            }
        )
    return {
        "steps": steps,
        "seconds": sum(step["seconds"] for step in steps if not step["kept"]),
        "disk_mb": round(space / 1e6),
        "downloads_mb": supply.downloads,
        "shortfalls": supply.shortfalls,
        "problems": problems,
    }


def shape_of(name: str, problems: list[str]) -> Config:
    try:
        return read_config(hub.resolve(name, ("config.json",)))
    except InputError as error:
        problems.append(
            f"{name} cannot be loaded ({error.__cause__ or error}). The estimate is for ELECTRA-Small's shape."
        )
        return Config()


def _token_counter(settings: Settings, problems: list[str]) -> Callable[[str], int]:
    try:
        tokenizer = load_tokenizer(
            settings.model if settings.generator == FREQUENCY else settings.generator
        )
        if isinstance(tokenizer, WordPiece):
            return tokenizer.count
    except InputError:
        pass
    problems.append(
        "Without the generator's WordPiece vocabulary, a word counts as one token: there are more blocks."
    )
    return WordPiece(SPECIAL_TOKENS).count


def _discriminator(config: Config) -> Discriminator:
    return Discriminator(replace(config, labels=()))


def rates(
    config: Config, settings: Settings, hardware: Hardware, trains: bool = True
) -> tuple[float, float]:
    """Tokens a second in training and in scoring, on random weights of this shape."""
    model, size = _discriminator(config), 1024 if hardware.device.type != "cpu" else 32
    speed_up(model, settings, hardware)
    rows = Rows.of({"ids": [2] * 64, "replaced": [0] * 64} for _ in range(size))
    objective = Detection(model)
    workers, optimizer = (
        choose_workers(objective, rows, hardware),
        make_optimizer(objective, settings),
    )
    scaler = torch.amp.GradScaler(hardware.device.type, enabled=False)

    def rate(work: Callable[[], object]) -> float:
        seconds = []
        for _ in range(3):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
        return int(rows.lengths.sum()) / min(seconds)

    def train() -> float:
        return sum(
            float(train_step(workers, part, optimizer, scaler, 1.0))
            for part in np.arange(size).reshape(-1, 32)
        )

    return rate(train) if trains else 0.0, rate(lambda: predict(model, rows, hardware))


def _tokens(step: Step, supply: Supply) -> tuple[float, float]:
    """How many the step trains on, and how many it scores."""
    flags, found = step.flags, supply.found
    if step.command == "train":
        if (data := flags["data"]) == "cd-sco":
            return flags["epochs"] * CD_SCO_ROWS * ROW_TOKENS[data], 0
        own = NLI_ROWS if data == "expanded-nli" else 0
        if data == "expanded-lama":
            facts = min(flags["per_variant"], found[f"{flags.get('facts', 'lama')} facts"])
            own = facts * (
                flags["variants"].count(",") + 1 if "variants" in flags else len(VARIANTS)
            )
        tokens = 128 * sum(found[name] for name in ("books", *STRATA)) + own * ROW_TOKENS.get(
            data, 0
        )
        return tokens, 0.02 * tokens
    task = next((task for task in DEV_ROWS if f"-{task}-" in step.name), None)
    if not task:
        return 0, 0
    dev, length = (
        flags.get("dev_rows", DEV_ROWS[task]),
        ROW_TOKENS[task] * (2 / 3 if "-drop-" in step.name else 1),
    )
    if step.command == "evaluate":
        return 0, len(step.runs) * (dev + NEGATED_ROWS) * length
    epochs, rows = flags.get("epochs", 5), min(found[task], flags.get("max_rows", found[task]))
    rows += int(TEXT_SHARE * rows) if flags["negate"] else 0
    points = (
        rows / flags.get("batch_size", Settings.batch_size) // flags["curves"]
        if flags["curves"]
        else 0
    )
    return epochs * rows * length, (epochs * dev + points * (dev + NEGATED_ROWS)) * length
