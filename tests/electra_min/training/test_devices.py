"""What other devices need, as far as a CPU can show it."""

import json
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.affirmative.t5_hb import Rewriting
from electra_min.inference.logits import predict
from electra_min.model.heads import Classifier, Discriminator
from electra_min.tasks import objectives
from electra_min.training import cpu, devices, loop
from electra_min.training import run as run_module
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Detection


class AttentionInputs(TorchFunctionMode):
    def __init__(self):
        self.are_contiguous = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func is F.scaled_dot_product_attention:
            self.are_contiguous += [tensor.is_contiguous() for tensor in args[:3]]
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize("is_mps", [False, True])
def test_on_mps_our_attention_takes_contiguous_tensors(tiny_config, make_t5, monkeypatch, is_mps):
    monkeypatch.setattr(torch.Tensor, "is_mps", is_mps, raising=False)
    ids = torch.randint(5, 99, (2, 6))
    for model, inputs in [(Discriminator(tiny_config), [ids]), (make_t5(), [ids, None, ids])]:
        with AttentionInputs() as seen:
            model(*inputs)
        assert all(seen.are_contiguous) == is_mps


@pytest.mark.parametrize("device", ["cpu", "mps"])
def test_and_so_does_that_of_any_other_model(device):
    q = torch.randn(2, 6, 4, 8).transpose(1, 2)
    with AttentionInputs() as seen, Hardware(torch.device(device), "fp32", 512).autocast():
        attended = F.scaled_dot_product_attention(q, q, q)
    assert seen.are_contiguous == [device == "mps"] * 3
    torch.testing.assert_close(attended, F.scaled_dot_product_attention(q, q, q))


def rows_up_to(longest):
    return Rows.of({"ids": [5] * length} for length in range(3, longest + 1))


@pytest.mark.parametrize("device", ["cuda", "mps"])
@pytest.mark.parametrize(
    ("positions", "widths"), [(128, {16, 32, 48}), (40, {16, 32, 40}), (None, {16, 32, 37})]
)
def test_off_the_cpu_widths_go_in_steps_of_16(tiny_config, device, positions, widths):
    model = positions and Discriminator(replace(tiny_config, max_position_embeddings=positions))
    rows = Hardware(torch.device(device), "fp32", 512).in_few_widths(rows_up_to(37), model)
    assert {rows.batch(np.array([n]))["ids"].shape[1] for n in rows.indices} == widths
    for indices in rows.micro_batches(rows.indices, 100):
        assert rows.batch(indices)["ids"].numel() <= 100


@pytest.fixture
def widths(monkeypatch):
    """Makes the CPU pad as a GPU does. Gives a function that notes the widths that a model gets."""
    for module in (devices, objectives):
        monkeypatch.setattr(module, "width_step_on", lambda device: 16)

    def watch(kind):
        seen = set()
        forward = kind.forward

        def note_width(self, ids, *others):
            seen.add(ids.shape[1])
            return forward(self, ids, *others)

        monkeypatch.setattr(kind, "forward", note_width)
        return seen

    return watch


def test_the_wider_padding_changes_no_logit(tiny_config, widths):
    objective = Detection(Discriminator(tiny_config))
    seen = widths(Discriminator)
    outputs = predict(objective, rows_up_to(20), Hardware(torch.device("cpu"), "fp32", 64))
    assert seen == {16, 32}
    for length, logits in enumerate(outputs, 3):
        alone = objective.model(torch.full((1, length), 5))[0]
        torch.testing.assert_close(logits[:length], alone)


@pytest.mark.parametrize("task", [None, "rte", "commonsenseqa"])
def test_training_and_its_scoring_keep_to_those_widths(cli, tiny, widths, task):
    flags = ["--model", tiny / "discriminator", "--data-dir", SAMPLE_DIR, "--max-steps", 2]
    flags += ["--max-length", 100, "--device", "cpu", "--plain", "--out", "run"]
    seen = widths(Classifier if task else Discriminator)
    if task:
        cli("finetune", *flags, "--task", task)
    else:
        cli("train", *flags, "--generator", tiny / "generator", "--scale", 0, "--per-variant", 9)
    assert {width % 16 for width in seen} == {0}


def test_so_do_the_sources_and_targets_of_t5(make_t5):
    rows = Rows.of([{"ids": [5] * 23, "is_target": [0] * 18 + [1] * 5}])
    batch = Rewriting(make_t5().to("meta")).prepare(rows.batch(rows.indices))
    assert (batch["ids"].shape, batch["target"].shape) == ((1, 32), (1, 16))
    assert batch["mask"].sum() == 18 and len(batch["scored"]) == 5


@pytest.mark.parametrize(
    ("before", "after", "flag"),
    [("fp16", "fp32", "auto"), ("bf16", "fp16", "auto"), ("fp16", "bf16", "fp32")],
)
def test_a_resumed_run_takes_the_precision_of_its_new_device_or_of_the_flag(
    cli, tiny, monkeypatch, before, after, flag
):
    words = ["finetune", "--model", tiny / "discriminator", "--task", "rte", "--dev-rows", 4]
    words += ["--data-dir", SAMPLE_DIR, "--device", "cpu", "--batch-size", 2, "--out", "run"]
    words += ["--max-steps", 3, "--save-every", 1, "--resume"]
    precisions = []
    step = loop.Trainer.step

    def fail_once(trainer, indices):
        precisions.append(trainer.hardware.precision)
        if len(precisions) == 2:
            raise OSError("the power went")
        return step(trainer, indices)

    monkeypatch.setattr(loop.Trainer, "step", fail_once)
    monkeypatch.setattr(devices, "_fastest_precision", lambda device: before)
    cli(*words, fails=True)
    monkeypatch.setattr(devices, "_fastest_precision", lambda device: after)
    cli(*words, "--precision", flag)

    new = after if flag == "auto" else flag
    assert precisions == [before, before, new, new]
    record = json.loads(Path("run/run.json").read_text())
    assert (record["precision"], record["earlier_precisions"]) == (new, [before])


def test_fp16_training_is_refused_on_mps(tune, monkeypatch):
    mps = Hardware(torch.device("mps"), "fp16", 512)
    monkeypatch.setattr(run_module, "choose_hardware", lambda config: mps)
    assert "On MPS" in tune("--task", "rte", fails=True)


def test_on_mps_tokens_are_drawn_on_the_cpu():
    on_mps = mock.MagicMock(is_cpu=False, is_mps=True, device="cpu")
    on_mps.cpu.return_value = torch.tensor([[0.0, 1.0, 0.0]] * 50)
    on_mps.__len__.return_value = 50
    assert cpu.multinomial(on_mps).tolist() == [1] * 50
