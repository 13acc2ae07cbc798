"""--hold, and --data written, whose default it is."""

import copy
import json
from pathlib import Path

import pytest
import torch

import electra_min
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.model.heads import Discriminator
from electra_min.rtd.hold import HeldDetection
from electra_min.training import loop
from electra_min.training.batching import Rows
from electra_min.training.objectives import Detection
from tests.electra_min.porting.test_flag import PORT, SOURCE

BUILDING = ("--generator", "frequency", "--data-dir", SAMPLE_DIR, "--scale", 0.0001)


def batch_of(*is_background):
    rows = []
    for number, is_held in enumerate(is_background):
        ids = list(range(5, 9 + number))
        rows.append({"ids": ids, "replaced": [0] * len(ids), "is_background": is_held})
    rows = Rows.of(rows)
    return rows.batch(rows.indices)


def greatest_hold(run):
    logged = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return max(line["losses"]["hold"] for line in logged if "losses" in line)


def test_the_loss_is_the_distance_of_the_backgrounds_states_as_pairs(tiny_config, tokenizer):
    model = Discriminator(tiny_config)
    old = copy.deepcopy(model).eval()
    objective = HeldDetection(model, tokenizer, weight=3).train()
    batch = objective.prepare(batch_of(False, True, False, False))
    assert objective(batch)["hold"] == 0  # Dropout is no distance.
    assert model.training

    for parameter in model.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    losses = objective.eval()(batch)
    ids = torch.tensor([[5, 6, tokenizer.sep_id, 8, 9]])
    pair = (ids, None, torch.tensor([[0, 0, 0, 1, 1]]))
    distance = (model.encoder(*pair) - old.encoder(*pair)).square().mean(-1).sum()
    assert losses["hold"].item() == pytest.approx(3 * distance.item(), rel=1e-4)
    assert losses["rtd"] == Detection(model)(batch_of(False, True, False, False))["rtd"]
    assert objective.counts(batch) == {"rtd": 22, "hold": 5}
    assert objective(objective.prepare(batch_of(False)))["hold"] == 0


def test_a_held_run_stays_nearer_to_its_start(cli, tiny):
    start = tiny / "discriminator"
    text = "It was the best of times, and the people in the house were not at all afraid."
    ids = torch.tensor([electra_min.load_tokenizer(start).encode(text).ids])
    old = electra_min.load_model(start).encoder(ids)
    distances = []
    for hold in (0, 10):
        flags = ("--data", "background", *BUILDING, "--lr", 0.01, "--max-steps", 20)
        cli("train", "--model", start, *flags, "--batch-size", 4, "--hold", hold, "--out", hold)
        distances.append((electra_min.load_model(str(hold)).encoder(ids) - old).square().mean())
    assert distances[1] < distances[0] / 2


def test_written_data_is_held_by_default_and_its_cues_tell_nothing(cli, tiny):
    flags = ("--model", tiny / "discriminator", "--data", "written", *BUILDING)
    assert cli("prepare", *flags)["shortcut"]["balanced_accuracy"] == 0.5
    cli("train", *flags, "--max-steps", 2, "--out", "run")
    assert json.loads(Path("run/run.json").read_text())["settings"]["hold"] > 0
    assert "held-out-items" in cli("evaluate", "--model", "run")["sets"]
    both = ("--hold", 1, "--joint", "--out", "both")
    assert "either --hold or --joint" in cli("train", *flags, *both, fails=True)


def test_a_stopped_run_is_still_held_to_its_start(cli, tiny, monkeypatch, two_threads):
    words = ["train", "--model", tiny / "discriminator", "--data", "background", *BUILDING]
    words += "--hold 3 --lr 0.01 --max-steps 4 --save-every 2 --batch-size 4 --device cpu".split()
    words += ["--precision", "bf16"]  # Here the order of the threads could change the rounding.
    cli(*words, "--out", "whole")
    schedule = loop.schedule
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "schedule", lambda step, *rest: schedule(step, *rest) + 0 / (step - 3))
        cli(*words, "--out", "broken")
    cli(*words, "--out", "broken", "--resume")
    weights = [Path(run, "model.safetensors").read_bytes() for run in ("whole", "broken")]
    assert weights[0] == weights[1]


def test_a_stored_balanced_run_without_the_setting_was_not_held(cli, tiny):
    words = ["train", "--model", tiny / "discriminator", "--data", "balanced", *BUILDING]
    words += ["--per-variant", 20, "--max-steps", 1, "--out", "run", "--resume"]
    cli(*words, "--hold", 0)
    record = json.loads(Path("run/run.json").read_text())
    del record["settings"]["hold"]
    Path("run/run.json").write_text(json.dumps(record))
    assert "--hold was 0.0, not 3.0" in cli(*words, fails=True)
    cli(*words, "--hold", 0)


def test_a_file_is_held_if_it_has_a_background(cli, tiny):
    model = ("--model", tiny / "discriminator")
    steps = ("--max-steps", 3, "--batch-size", 2, "--lr", 0.02)
    cli("prepare", *model, "--data", "background", *BUILDING, "--out", "books.jsonl")
    cli("train", *model, "--data", "books.jsonl", *steps, "--hold", 1, "--out", "run")
    assert greatest_hold("run") > 1e-6

    bare = ("train", *model, "--data", "written", *BUILDING[:-1], 0, *steps)
    assert "the data has none" in cli(*bare, "--hold", 1, "--out", "bare", fails=True)
    cli(*bare, "--out", "bare")


def test_a_port_is_held_too(cli, tiny):
    Path("mine.py").write_text(SOURCE)
    flags = ("--data", "background", *BUILDING, "--max-steps", 3, "--batch-size", 2, "--lr", 0.02)
    cli("train", *PORT, *flags, "--generator", tiny / "generator", "--hold", 1, "--out", "run")
    assert greatest_hold("run") > 1e-6
