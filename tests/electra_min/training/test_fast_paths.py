"""Every fast path gives the loss and the gradients of the plain forward on one padded batch."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from electra_min.model.encoder import Block, Encoder
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.model.packed import PackedEncoder, pack
from electra_min.settings import Settings
from electra_min.training import kernels
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware, choose_hardware
from electra_min.training.fast import speed_up
from electra_min.training.loop import train_step
from electra_min.training.objectives import Classification, Detection, Joint
from electra_min.training.workers import Lanes, Workers, choose_workers

CPU = torch.device("cpu")
PLAIN = Hardware(CPU, "fp32", 10**6)
FORWARD = Block.forward
KINDS = [(Discriminator, Detection), (Classifier, Classification)]
needs_onednn = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN"
)


class Recorder(torch.optim.SGD):
    def step(self):
        self.gradients = [parameter.grad for parameter in self.param_groups[0]["params"]]


def step(objective, rows, hardware, count=None, workers=choose_workers):
    optimizer, scaler = Recorder(objective.parameters()), torch.amp.GradScaler("cpu", enabled=False)
    loss = train_step(
        workers(objective, rows, hardware), np.arange(count or len(rows)), optimizer, scaler, 0.0
    )
    return loss, optimizer.gradients


def lively(kind, config):
    """Weights large enough for attention to matter, biases that are not zero, and the path that dropout takes."""
    model = kind(replace(config, initializer_range=0.2, attention_probs_dropout_prob=1e-9))
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(parameter, std=0.2)
    return model


@pytest.mark.parametrize(("kind", "objective"), KINDS)
@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"micro_batch_tokens": 60},
        {"micro_batch_tokens": 60, "lanes": 2},
        pytest.param({"micro_batch_tokens": 60, "lanes": 2, "onednn": True}, marks=needs_onednn),
    ],
    ids=["packed", "in parts", "in lanes", "through oneDNN"],
)
def test_the_loss_and_the_gradients_are_the_plain_ones(
    config, rows, kind, objective, count, options
):
    plain = lively(kind, config)
    fast = copy.deepcopy(plain)
    assert pack(fast) and list(fast.state_dict()) == list(plain.state_dict())
    expected = step(objective(plain), rows, PLAIN, count)
    torch.testing.assert_close(
        step(objective(fast), rows, replace(PLAIN, **options), count), expected
    )
    assert all(gradient.any() for gradient in expected[1])


@pytest.mark.parametrize(("kind", "objective"), KINDS)
def test_in_bf16_the_fast_paths_are_as_near_to_fp32_as_the_plain_forward(
    config, rows, kind, objective
):
    plain = lively(kind, config)
    pack(fast := copy.deepcopy(plain))
    half = replace(PLAIN, precision="bf16")
    runs = (plain, PLAIN), (plain, half), (fast, replace(half, micro_batch_tokens=60, lanes=2))
    exact, *rounded = (
        torch.nn.utils.parameters_to_vector(step(objective(m), rows, h)[1]) for m, h in runs
    )
    errors = [(gradient - exact).norm() / exact.norm() for gradient in rounded]
    assert 0 < errors[1] < 2 * errors[0] < 0.1


@pytest.mark.parametrize("onednn", [False, pytest.param(True, marks=needs_onednn)])
@pytest.mark.parametrize("maskable", [0, 1])
def test_joint_training_is_the_same_when_packed(config, tokenizer, rows, onednn, maskable):
    plain = Joint(lively(Discriminator, config), lively(Generator, config), tokenizer)
    fast, results = copy.deepcopy(plain), []
    assert pack(fast.model) and pack(fast.generator)
    rows.per_token["maskable"][:] = maskable
    for objective, hardware in ((plain, PLAIN), (fast, replace(PLAIN, onednn=onednn))):
        torch.manual_seed(0)
        results.append(step(objective, rows, hardware))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "objective"), KINDS)
def test_the_compiled_blocks_are_the_plain_ones(config, rows, kind, objective):
    plain = kind(replace(config, initializer_range=0.2))
    speed_up(fast := copy.deepcopy(plain), Settings(compile=True), PLAIN)
    found = step(objective(fast), rows, replace(PLAIN, micro_batch_tokens=100))
    torch.testing.assert_close(found, step(objective(plain), rows, PLAIN), atol=1e-5, rtol=1e-4)


def test_packing_takes_a_mask_with_holes(config):
    model, ids = lively(Discriminator, config).eval(), torch.randint(5, 99, (6, 11))
    mask = torch.rand(6, 11) < 0.6
    mask[:, 3], mask[0, 0] = True, False
    expected = model(ids, mask)
    assert pack(model) and not model.training
    torch.testing.assert_close(model(ids, mask)[mask], expected[mask])


@pytest.mark.parametrize(
    ("hardware", "rows"), [({}, 48), ({"onednn": True}, 64), ({"precision": "bf16"}, 64)]
)
def test_dense_layers_skip_the_padding_and_a_classifiers_last_block_sees_one_token_a_row(
    config, hardware, rows
):
    model, seen = Classifier(config), []
    speed_up(model, Settings(), replace(PLAIN, **hardware))
    for block in model.encoder.blocks:
        block.up.register_forward_pre_hook(lambda _, args: seen.append(args[0].shape[:-1].numel()))
    model(torch.randint(5, 99, (3, 40)), torch.arange(40) < torch.tensor([[40], [5], [3]]))
    assert seen == [rows, 3]  # 48 real tokens, rounded up for oneDNN


def test_in_half_precision_the_encoder_gives_onednn_few_sizes(config, rows):
    """It keeps a kernel for each, and they would outgrow the activations."""
    pack(model := Classifier(config).train())
    with (
        torch.profiler.profile(record_shapes=True) as profile,
        replace(PLAIN, precision="bf16").autocast(),
    ):
        for count in range(2, len(rows)):
            batch = rows.batch(np.arange(count))
            model.encoder(batch["ids"], batch["mask"])
    products = [event for event in profile.events() if event.name in ("aten::addmm", "aten::bmm")]
    sizes = {event.input_shapes[1][-2] for event in products if "BFloat16" in event.input_dtypes[0]}
    assert sizes and all(size % 64 == 0 for size in sizes)


@pytest.mark.parametrize(
    ("part", "forward"),
    [
        (Block, lambda self, x, visible: x),
        (Block, lambda self, x, visible: FORWARD(self, x, visible) + self.gate * x),
        (Block, lambda self, x, visible: F.dropout(FORWARD(self, x, visible), 0.1, self.training)),
        (
            Block,
            lambda self, x, visible: (
                x if self.training and torch.rand(()) < 1e-6 else FORWARD(self, x, visible)
            ),
        ),
        (Classifier, lambda self, *inputs: self.head["out"](self.encoder(*inputs).mean(1))),
        (
            Classifier,
            lambda self, *inputs: self.head["out"](self.encoder(*inputs).flatten(1)[:, 32:64]),
        ),
    ],
    ids=[
        "no block",
        "a gate at zero",
        "more dropout",
        "layer drop",
        "mean pooling",
        "another token",
    ],
)
def test_an_edit_to_the_plain_forward_is_not_ignored(config, monkeypatch, capsys, part, forward):
    model = lively(Classifier, config)
    for block in model.encoder.blocks:
        block.gate = torch.nn.Parameter(torch.zeros(()))
    assert pack(copy.deepcopy(model))
    monkeypatch.setattr(part, "forward", forward)
    speed_up(model, Settings(), PLAIN)
    assert type(model.encoder) is Encoder and "using the plain forward" in capsys.readouterr().err


@pytest.mark.parametrize(("plain", "encoder"), [(True, Encoder), (False, PackedEncoder)])
def test_the_plain_flag_turns_every_fast_path_off(config, monkeypatch, plain, encoder):
    monkeypatch.setattr(kernels, "trial", lambda: {"fp32": 3, "onednn": 1, "bf16": 9})
    settings, model = Settings(device="cpu", plain=plain), Discriminator(config)
    speed_up(model, settings, hardware := choose_hardware(settings))
    assert type(model.encoder) is encoder and hardware.onednn != plain
    assert hardware.lanes == 1 or not plain


def test_shares_and_parts_hold_each_row_of_the_batch_once():
    rng = random.Random(0)
    rows = Rows.of({"ids": [1] * rng.randint(3, 128)} for _ in range(200))
    for _ in range(50):
        indices, tokens = np.array(rng.sample(range(200), rng.randint(1, 64))), rng.randint(1, 900)
        shares = rows.shares(indices, rng.randint(1, 5))
        parts = [part for share in shares for part in rows.micro_batches(share, tokens)]
        assert sorted(np.concatenate(parts)) == sorted(indices)
        assert all(len(part) == 1 or rows.batch(part)["ids"].numel() <= tokens for part in parts)
        assert (
            np.ptp([rows.lengths[share].sum() for share in shares]) <= rows.lengths[indices].max()
        )


def test_lanes_draw_different_dropout_but_the_same_in_every_run(tiny_config):
    objective, hardware = (
        Detection(Discriminator(tiny_config)),
        replace(PLAIN, micro_batch_tokens=20, lanes=2),
    )
    rows, logits, results = Rows.of([{"ids": range(10, 30), "replaced": [0] * 20}] * 8), [], []
    objective.model.register_forward_hook(
        lambda _, __, output: logits.append(tuple(output.flatten().tolist()))
    )
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        results.append(step(objective, rows, hardware, workers=Lanes))
    torch.testing.assert_close(results[0], results[1], atol=0, rtol=0)
    assert len(logits) == 24 and len(set(logits)) == 16


def test_an_objective_that_draws_from_torch_gets_one_lane(tiny_config, tokenizer, rows):
    model, hardware = Discriminator(tiny_config), replace(PLAIN, lanes=2)
    assert type(choose_workers(Detection(model), rows, hardware)) is Lanes
    assert (
        type(choose_workers(Joint(model, Generator(tiny_config), tokenizer), rows, hardware))
        is Workers
    )
    model.encoder.embeddings.dropout = torch.nn.Dropout()
    assert type(choose_workers(Detection(model), rows, hardware)) is Workers


@pytest.mark.parametrize("kind", ["detection", "classification", "joint"])
def test_a_step_reads_nothing_back_from_the_device(tiny_config, tokenizer, rows, kind):
    # The meta device holds no values, so whatever would make the host wait for a GPU is an error there.
    config, meta = replace(tiny_config, labels=("a", "b")), torch.device("meta")
    objective = {
        "detection": Detection(Discriminator(config)),
        "classification": Classification(Classifier(config)),
        "joint": Joint(Discriminator(config), Generator(config), tokenizer),
    }[kind].to(meta)
    speed_up(objective.model, Settings(), hardware := replace(PLAIN, device=meta))
    optimizer, scaler = (
        torch.optim.SGD(objective.parameters()),
        torch.amp.GradScaler("cpu", enabled=False),
    )
    assert train_step(
        Workers(objective, rows, hardware), np.arange(8), optimizer, scaler, 1.0
    ).is_meta


@pytest.mark.parametrize(
    ("rates", "precision", "expected"),
    [
        (
            {"fp32": 315, "onednn": 300, "bf16": 56},
            "auto",
            ("fp32", False),
        ),  # GFLOP/s, as on Ice Lake
        (
            {"fp32": 95, "onednn": 250, "bf16": 540},
            "auto",
            ("bf16", False),
        ),  # as on an EPYC with avx512_bf16
        ({"fp32": 95, "onednn": 250, "bf16": 540}, "fp32", ("fp32", True)),
        ({"fp32": 95, "onednn": 250, "bf16": 260}, "auto", ("fp32", True)),
        ({"fp32": 95, "bf16": 10}, "auto", ("fp32", False)),
        ({"fp32": 95, "onednn": 250, "bf16": 10}, "bf16", ("bf16", False)),
    ],
)
def test_the_trial_picks_what_is_fast(monkeypatch, rates, precision, expected):
    monkeypatch.setattr(kernels, "trial", lambda: {name: 1 / rate for name, rate in rates.items()})
    hardware = choose_hardware(Settings(device="cpu", precision=precision))
    assert (hardware.precision, hardware.onednn) == expected


@needs_onednn
def test_onednn_really_runs_the_dense_layers():
    with replace(PLAIN, onednn=True).autocast(), torch.autograd.profiler.profile() as profile:
        F.linear(torch.ones(2, 32, 4), torch.ones(5, 4))
    assert "aten::mkldnn_linear" in {event.name for event in profile.function_events}
