"""The GPU's path. Run it by itself with `pytest -m cuda`; it needs no download."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.rtd.hold import HeldDetection
from electra_min.rtd.joint import Joint
from electra_min.training.config import TrainingConfig
from electra_min.training.devices import choose_hardware
from electra_min.training.loop import Trainer
from electra_min.training.objectives import Classification, Detection

DEVICE = "cuda"
pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"),
]


@pytest.fixture(params=["fp32", "bf16", "fp16"])
def precision(request):
    if request.param == "bf16" and not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip("this card has no bf16")
    return request.param


def stepper(objective, rows, sgd=False, **options):
    config = TrainingConfig(out=Path(), **{"device": DEVICE, "lr": 1e-2, **options})
    hardware = choose_hardware(config)
    trainer = Trainer(objective, rows, config, hardware)
    is_fp16 = hardware.precision == "fp16"
    trainer.scaler = torch.amp.GradScaler(hardware.device.type, 1024.0, enabled=is_fp16)
    if sgd:
        trainer.optimizer = torch.optim.SGD(objective.parameters(), lr=1.0)
    return lambda: sum(trainer.step(np.arange(len(rows))).values())


def check_against_the_cpu(objective, rows, **options):
    start, changes = torch.nn.utils.parameters_to_vector(objective.parameters()), []
    for how in ({"device": "cpu", "precision": "fp32", "plain": True}, options):
        twin = copy.deepcopy(objective)
        stepper(twin, rows, sgd=True, **how)()
        changes.append(torch.nn.utils.parameters_to_vector(twin.parameters()).cpu() - start)
    assert (changes[1] - changes[0]).norm() < (
        1e-3 if options["precision"] == "fp32" else 0.05
    ) * changes[0].norm()


def test_the_gradient_is_the_cpus(config, rows, precision):
    check_against_the_cpu(Detection(Discriminator(config)), rows, precision=precision)


def test_the_compiled_gradient_is_the_cpus(config, rows):
    check_against_the_cpu(Detection(Discriminator(config)), rows, precision="auto", compile=True)


@pytest.mark.parametrize("kind", ["detection", "held", "classification", "joint"])
def test_it_learns_and_the_host_never_waits(tiny_config, tokenizer, rows, precision, kind):
    config = replace(tiny_config, labels=("a", "b"))
    objective = {
        "detection": Detection(Discriminator(config)),
        "held": HeldDetection(Discriminator(config), tokenizer, weight=0.01),
        "classification": Classification(Classifier(config)),
        "joint": Joint(Discriminator(config), Generator(config), tokenizer),
    }[kind]
    rows = replace(rows, per_row={**rows.per_row, "is_background": rows.lengths > 20})
    step = stepper(objective, rows, precision=precision)
    first = step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [step() for _ in range(60)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses[-1] < 0.7 * first


def test_the_gradient_of_masked_attention_is_finite(precision):
    """With 64 tokens and scores far below zero, that of cuDNN's kernel is NaN."""
    hardware = choose_hardware(TrainingConfig(out=Path(), device=DEVICE, precision=precision))
    query = torch.full((1, 1, 64, 64), 4.0, device=DEVICE, requires_grad=True)
    mask = torch.ones(64, 64, dtype=torch.bool, device=DEVICE)
    with hardware.autocast():
        attended = F.scaled_dot_product_attention(query, -query, torch.randn_like(query), mask)
    attended.sum().backward()
    assert query.grad.isfinite().all()


def test_the_three_scripts(cli, tiny):
    common = ("--device", DEVICE, "--data-dir", SAMPLE_DIR)
    build = (
        "--generator",
        tiny / "generator",
        *"--scale 0.0001 --per-variant 20 --save-every 2".split(),
    )
    cli(
        "train",
        *common,
        *build,
        "--model",
        tiny / "discriminator",
        *"--max-steps 3 --out rtd".split(),
    )
    cli("finetune", *common, *"--model rtd --task rte --max-steps 3 --compile --out nli".split())
    losses = [
        cli("evaluate", "--model", "nli", "--device", on)["sets"]["rte-dev"]["loss"]
        for on in (DEVICE, "cpu")
    ]
    assert losses[0] == pytest.approx(losses[1], abs=0.01)
