"""Every fast path gives the loss and the gradients of torch's own kernels on one padded batch."""

import copy
import random
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from electra_min import load_classifier
from electra_min.flags import MachineConfig
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.rtd.joint import Joint
from electra_min.training import cpu
from electra_min.training.batching import Rows
from electra_min.training.config import TrainingConfig
from electra_min.training.devices import Hardware, choose_hardware
from electra_min.training.loop import Trainer
from electra_min.training.objectives import Classification, Detection

PLAIN = Hardware(torch.device("cpu"), "fp32", 10**6)
FAST = replace(PLAIN, micro_batch_tokens=60, fast_dropout=True, threads=2)
KINDS = [(Discriminator, Detection), (Classifier, Classification)]
needs_onednn = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN"
)


class Recorder(torch.optim.SGD):
    def step(self):
        self.gradients = [parameter.grad for parameter in self.param_groups[0]["params"]]


def make_trainer(objective, rows, hardware):
    trainer = Trainer(objective, rows, TrainingConfig(out=Path(), clip=0.0), hardware)
    trainer.optimizer = Recorder(objective.parameters())
    return trainer


def step(objective, rows, hardware, count=None):
    trainer = make_trainer(objective, rows, hardware)
    losses = trainer.step(np.arange(count or len(rows)))
    return dict(losses), trainer.optimizer.gradients


def lively(kind, config):
    """Weights large enough for attention to matter, biases other than 0, and a trace of dropout."""
    model = kind(replace(config, initializer_range=0.2, attention_probs_dropout_prob=1e-9))
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(parameter, std=0.2)
    return model


@pytest.mark.parametrize(("kind", "objective"), KINDS)
@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize(
    "hardware",
    [
        replace(PLAIN, micro_batch_tokens=1),  # Each row runs alone, so nothing is padded.
        replace(PLAIN, micro_batch_tokens=60),
        FAST,
        pytest.param(replace(FAST, onednn=True), marks=needs_onednn),
    ],
    ids=["row by row", "in micro-batches", "in threads", "through oneDNN"],
)
def test_the_loss_and_the_gradients_are_the_plain_ones(
    config, rows, kind, objective, count, hardware
):
    model = lively(kind, config)
    found = step(objective(copy.deepcopy(model)), rows, hardware, count)
    expected = step(objective(model), rows, PLAIN, count)
    torch.testing.assert_close(found, expected)
    assert all(gradient.any() for gradient in expected[1])


@pytest.mark.parametrize(("kind", "objective"), KINDS)
def test_in_bf16_the_fast_paths_are_as_near_to_fp32_as_the_plain_one(config, rows, kind, objective):
    model = lively(kind, config)

    def gradient(hardware):
        return torch.nn.utils.parameters_to_vector(step(objective(model), rows, hardware)[1])

    exact = gradient(PLAIN)
    plain_error = (gradient(replace(PLAIN, precision="bf16")) - exact).norm() / exact.norm()
    fast_error = (gradient(replace(FAST, precision="bf16")) - exact).norm() / exact.norm()
    assert 0 < fast_error < 2 * plain_error < 0.1


@needs_onednn
@pytest.mark.parametrize("maskable", [0, 1])
def test_joint_training_is_the_same_through_onednn(config, tokenizer, rows, maskable):
    config = replace(config, initializer_range=0.2)
    objective = Joint(Discriminator(config), Generator(config), tokenizer)
    rows.per_token["maskable"][:] = maskable
    results = []
    for hardware in (PLAIN, replace(PLAIN, onednn=True)):
        torch.manual_seed(0)
        results.append(step(objective, rows, hardware))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "objective"), KINDS)
def test_the_compiled_step_is_the_plain_one(config, rows, kind, objective):
    model = kind(replace(config, initializer_range=0.2))
    hardware = replace(PLAIN, micro_batch_tokens=100, compile=True)
    found = step(objective(copy.deepcopy(model)), rows, hardware)
    torch.testing.assert_close(found, step(objective(model), rows, PLAIN), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("kind", "objective"), KINDS)
@pytest.mark.parametrize("tokens", [16_384, 300])
def test_an_epoch_compiles_to_whole_graphs_of_few_shapes(
    config, kind, objective, tokens, monkeypatch
):
    rng = np.random.default_rng(0)
    lengths = rng.geometric(0.08, 203).clip(3, 100)
    rows = Rows.of({"ids": [9] * n, "replaced": [0] * n, "label": 0} for n in lengths.tolist())
    graphs = []

    def backend(graph, inputs):
        graphs.append(str(graph.graph))
        return graph.forward

    compile_ = torch.compile  # With `fullgraph`, a break is an error.
    monkeypatch.setattr(
        torch, "compile", lambda f, **how: compile_(f, backend=backend, fullgraph=True, **how)
    )
    hardware = replace(PLAIN, micro_batch_tokens=tokens, compile=True)
    model = objective(kind(replace(config, num_hidden_layers=1)))
    trainer = Trainer(model, rows, TrainingConfig(out=Path(), batch_size=8), hardware)
    for indices in np.split(rng.permutation(203), range(8, 203, 8)):
        trainer.step(indices)
    assert 2 < len(graphs) <= 6
    assert all("embedding" in graph and "cross_entropy" in graph for graph in graphs)


def test_packing_takes_a_mask_with_holes(config):
    """The reference is the GPU's way, which keeps the padding in."""
    model = lively(Discriminator, config).eval()
    ids = torch.randint(5, 99, (6, 11))
    mask = torch.rand(6, 11) < 0.6
    mask[:, 3] = True
    mask[0, 0] = False

    class OnGpu(torch.Tensor):
        is_cpu = False

    expected = model(ids, mask.as_subclass(OnGpu)).as_subclass(torch.Tensor)
    found = model(ids, mask)
    torch.testing.assert_close(found[mask], expected[mask])
    assert not torch.allclose(found[~mask], expected[~mask])


def test_dense_layers_skip_the_padding(config):
    model = Classifier(config)
    seen = []
    for block in model.encoder.blocks:
        block.up.register_forward_pre_hook(lambda _, args: seen.append(len(args[0])))
    model(torch.randint(5, 99, (3, 40)), torch.arange(40) < torch.tensor([[40], [5], [3]]))
    assert seen == [48, 3]  # Of the 120 tokens 48 are real, and the last block needs only [CLS].


def test_in_half_precision_the_encoder_gives_onednn_few_sizes(config, rows):
    """It keeps a kernel for each, and they would outgrow the activations."""
    model = Classifier(config).train()
    with (
        torch.profiler.profile(record_shapes=True) as profile,
        replace(FAST, precision="bf16").autocast(),
    ):
        for count in range(2, len(rows)):
            batch = rows.batch(np.arange(count))
            model(batch["ids"], batch["mask"])
    products = [event for event in profile.events() if event.name in ("aten::addmm", "aten::bmm")]
    if not hasattr(products[0], "input_dtypes"):
        pytest.skip("this torch's profiler does not give the types of inputs")
    sizes = {event.input_shapes[1][-2] for event in products if "BFloat16" in event.input_dtypes[0]}
    assert sizes and all(size % 64 == 0 for size in sizes)


@pytest.mark.parametrize("plain", [True, False])
def test_the_plain_flag_turns_every_fast_path_off(monkeypatch, plain):
    for feature in ("prefers_onednn", "can_halve_threads"):
        monkeypatch.setattr(cpu, feature, lambda: True)
    hardware = choose_hardware(MachineConfig(device="cpu", precision="fp32", plain=plain))
    assert [hardware.fast_dropout, hardware.onednn, hardware.threads == 2] == [not plain] * 3


@pytest.mark.parametrize(("threads", "workers"), [(4, 2), (3, 1)])
def test_an_even_number_of_torchs_threads_is_shared_by_two_workers(threads, workers):
    if "OpenMP" not in torch.__config__.parallel_info().partition("backend:")[2]:
        pytest.skip("this torch's threads are not OpenMP's")
    torch.set_num_threads(threads)
    try:
        assert choose_hardware(MachineConfig(device="cpu")).threads == workers
        with cpu.thread_pool.__wrapped__() as pool:  # The cached pool is for one thread.
            assert pool.submit(torch.get_num_threads).result() == threads // 2
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(1)


def test_shares_and_micro_batches_hold_each_row_of_the_batch_once():
    rng = random.Random(0)
    rows = Rows.of({"ids": [1] * rng.randint(3, 128)} for _ in range(200))
    for _ in range(50):
        indices, tokens = np.array(rng.sample(range(200), rng.randint(1, 64))), rng.randint(1, 900)
        shares = rows.share_out(indices, rng.randint(1, 5))
        parts = [part for share in shares for part in rows.micro_batches(share, tokens)]
        assert sorted(np.concatenate(parts)) == sorted(indices)
        assert all(len(part) == 1 or rows.batch(part)["ids"].numel() <= tokens for part in parts)
        assert (
            np.ptp([rows.lengths[share].sum() for share in shares]) <= rows.lengths[indices].max()
        )


def test_threads_draw_different_dropout_but_the_same_in_every_run(tiny_config):
    objective = Detection(Discriminator(tiny_config))
    rows = Rows.of([{"ids": range(10, 30), "replaced": [0] * 20}] * 8)
    logits = []
    objective.model.register_forward_hook(lambda _, __, out: logits.append(tuple(out[0].tolist())))
    trainer = make_trainer(objective, rows, replace(FAST, micro_batch_tokens=20))
    assert trainer.threads
    logits.clear()
    results = []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        results.append((dict(trainer.step(np.arange(8))), trainer.optimizer.gradients))
    torch.testing.assert_close(results[0], results[1], atol=0, rtol=0)
    assert len(logits) == 24 and len(set(logits)) == 16


def test_an_objective_that_draws_from_torch_gets_no_threads(tiny_config, tokenizer, rows):
    model = Discriminator(tiny_config)
    assert make_trainer(Detection(model), rows, FAST).threads
    assert not make_trainer(Joint(model, Generator(tiny_config), tokenizer), rows, FAST).threads
    model.encoder.embeddings.dropout = torch.nn.AlphaDropout()
    assert not make_trainer(Detection(model), rows, FAST).threads


@pytest.mark.parametrize("kind", ["detection", "classification", "joint"])
def test_a_step_reads_nothing_back_from_the_device(tiny_config, tokenizer, rows, kind, monkeypatch):
    # The meta device holds no values, so whatever would wait for a GPU is an error there.
    # Unlike a real device, it has no autocast.
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    config = replace(tiny_config, labels=("a", "b"))
    objective = {
        "detection": Detection(Discriminator(config)),
        "classification": Classification(Classifier(config)),
        "joint": Joint(Discriminator(config), Generator(config), tokenizer),
    }[kind]
    trainer = Trainer(objective, rows, TrainingConfig(out=Path()), PLAIN)
    trainer.hardware = replace(PLAIN, device=torch.device("meta"))
    objective.to(trainer.hardware.device)
    trainer.optimizer = torch.optim.SGD(objective.parameters())
    losses = trainer.step(np.arange(8))
    assert losses and all(loss.is_meta for loss in losses.values())


@pytest.mark.parametrize(
    ("has_bf16", "prefers_onednn", "precision", "expected"),
    [
        (False, False, "auto", ("fp32", False)),
        (False, True, "auto", ("fp32", True)),
        (True, True, "auto", ("bf16", False)),
        (True, True, "fp32", ("fp32", True)),
        (False, True, "bf16", ("bf16", False)),
    ],
)
def test_the_processors_features_decide_and_no_clock_does(
    monkeypatch, has_bf16, prefers_onednn, precision, expected
):
    monkeypatch.setattr(cpu, "has_bf16", lambda: has_bf16)
    monkeypatch.setattr(cpu, "prefers_onednn", lambda: prefers_onednn)
    with monkeypatch.context() as patch:
        for clock in ("perf_counter", "monotonic", "time", "process_time"):
            patch.delattr(time, clock)
        hardware = choose_hardware(MachineConfig(device="cpu", precision=precision))
    assert (hardware.precision, hardware.onednn) == expected


def test_bf16_is_known_from_the_processors_flags():
    info = Path("/proc/cpuinfo")
    if not info.exists():
        pytest.skip("only Linux lists the flags")
    assert cpu.has_bf16() == ("avx512_bf16" in info.read_text())


@needs_onednn
def test_onednn_really_runs_the_dense_layers():
    with replace(PLAIN, onednn=True).autocast(), torch.autograd.profiler.profile() as profile:
        F.linear(torch.ones(2, 32, 4), torch.ones(5, 4))
    assert "aten::mkldnn_linear" in {event.name for event in profile.function_events}


def test_a_served_model_packs_its_weights_for_short_rows_and_answers_the_same(
    classifier_folder, tmp_path
):
    if not cpu.can_pack():
        pytest.skip("weights are packed only on x86")
    classifier = load_classifier(tmp_path / classifier_folder("yes", "no"), device="cpu")
    weight = classifier.model.encoder.blocks[0].up.weight
    rows = [("The ferry left.", "No boat left."), ("the shop " * 30, "It is shut.")]
    served = classifier.hardware
    classifier.hardware = replace(served, packs=False)
    plain = classifier.predict(rows)
    assert weight not in cpu._packed
    classifier.hardware = served
    for row, expected in zip(rows, plain):
        [answer] = classifier.predict([row])
        assert answer["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)
    assert weight in cpu._packed
