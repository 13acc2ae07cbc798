import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from electra_min import load_model
from electra_min.checkpoint.backbone import Pretrained
from electra_min.checkpoint.models import public_tensors, save_model
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.rtd.joint import Joint
from electra_min.training.batching import Rows, shuffled_batches
from electra_min.training.config import TrainingConfig
from electra_min.training.devices import Hardware
from electra_min.training.loop import Trainer, fit
from electra_min.training.objectives import Classification, Detection
from electra_min.training.optimizer import make_optimizer
from electra_min.training.run import Run

CPU = torch.device("cpu")


class Unsaved(Pretrained):
    vocabulary_hash = "none"

    def weights_hash(self, model):
        return "none"

    def save(self, model, folder):
        pass


def train(objective, rows, folder, **options):
    options = {"device": "cpu", "precision": "fp32", "batch_size": 8, "lr": 1e-2, **options}
    run = Run(TrainingConfig(out=folder, **options))
    run.add_model(Unsaved(), objective.model)
    run.begin(rows, files={}, truncated={})
    fit(objective, rows, dict, run)
    return [json.loads(line) for line in run.metrics_path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("kind", "objective", "auto", "target"),
    [
        (Discriminator, Detection, "AutoModelForPreTraining", "replaced"),
        (Classifier, Classification, "AutoModelForSequenceClassification", "label"),
    ],
)
@pytest.mark.parametrize("plain", [False, True])
def test_ten_steps_give_the_losses_of_a_plain_transformers_loop(
    transformers, config, rows, tmp_path, kind, objective, auto, target, plain
):
    save_model(kind(config), tmp_path / "start")
    model, reference = (
        load_model(tmp_path / "start"),
        getattr(transformers, auto).from_pretrained(tmp_path / "start"),
    )
    options = {
        "max_steps": 10,
        "warmup": 0.2,
        "weight_decay": 0.1,
        "clip": 0.1,
        "micro_batch_tokens": 40,
    }
    logged = train(objective(model), rows, tmp_path / "run", plain=plain, **options)

    groups = [{"params": [], "weight_decay": 0.1}, {"params": [], "weight_decay": 0}]
    for name, parameter in reference.named_parameters():
        groups["bias" in name or "LayerNorm" in name]["params"].append(parameter)
    optimizer = torch.optim.AdamW(groups, lr=1e-2)
    schedule, losses = transformers.get_linear_schedule_with_warmup(optimizer, 2, 10), []
    for indices in islice(shuffled_batches(len(rows), 8, 0), 10):
        batch = rows.batch(indices)
        loss = reference(
            batch["ids"], attention_mask=batch["mask"].long(), labels=batch[target]
        ).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reference.parameters(), 0.1)
        optimizer.step(), schedule.step(), optimizer.zero_grad()
        losses.append(loss.item())
    assert [row["loss"] for row in logged if "loss" in row] == pytest.approx(losses, abs=1e-4)
    assert max(losses) - min(losses) > 0.05
    torch.testing.assert_close(
        public_tensors(model, model.state_dict()), reference.state_dict(), atol=1e-3, rtol=0
    )


def update(config, rows, precision="fp32", tokens=1000, clip=0.0, scale=1024.0):
    """The change that one step of plain SGD makes: the gradient as the optimizer sees it."""
    torch.manual_seed(0)
    objective = Detection(Discriminator(config))
    before = torch.nn.utils.parameters_to_vector(objective.parameters()).detach()
    hardware = Hardware(CPU, precision, tokens)
    trainer = Trainer(objective, rows, TrainingConfig(out=Path(), clip=clip), hardware)
    trainer.scaler = torch.amp.GradScaler("cpu", init_scale=scale, enabled=precision == "fp16")
    trainer.optimizer = torch.optim.SGD(objective.parameters(), lr=1.0)
    trainer.step(np.arange(len(rows)))
    after = torch.nn.utils.parameters_to_vector(objective.parameters()).detach()
    return after - before, trainer.scaler


def test_the_gradient_does_not_depend_on_how_the_batch_is_cut(config, rows):
    torch.testing.assert_close(update(config, rows, tokens=1)[0], update(config, rows)[0])


@pytest.mark.parametrize("clip", [0.01, 100.0])
def test_fp16_gradients_are_unscaled_before_the_clip(config, rows, clip):
    half, full = update(config, rows, "fp16", clip=clip)[0], update(config, rows, clip=clip)[0]
    assert 0 < (half - full).norm() < 0.02 * full.norm()
    assert full.norm().item() == pytest.approx(
        min(clip, update(config, rows)[0].norm().item()), rel=1e-3
    )


def test_an_fp16_overflow_skips_the_step_and_lowers_the_scale(config, rows):
    change, scaler = update(config, rows, "fp16", scale=2.0**40)
    assert not change.any() and scaler.get_scale() == 2.0**39


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_it_learns_in_every_precision(tiny_config, rows, tmp_path, precision):
    logged = train(
        Detection(Discriminator(tiny_config)), rows, tmp_path, epochs=10, precision=precision
    )
    assert logged[0]["loss"] > 1 and logged[-2]["loss"] < 0.1
    assert [row["step"] for row in logged if "evaluation" in row] == list(range(3, 31, 3))


def test_an_epoch_holds_each_row_once_in_a_new_order():
    first, second = (
        np.concatenate(list(islice(shuffled_batches(10, 4, 0), 6))).reshape(2, 10).tolist()
    )
    assert sorted(first) == sorted(second) == list(range(10)) and first != second


def test_layer_wise_decay(config):
    model = Classifier(config)
    groups = make_optimizer(
        Classification(model), TrainingConfig(out=Path(), lr=1.0, layer_decay=0.5)
    ).param_groups
    found = {
        parameter: (group["peak_lr"], group["weight_decay"])
        for group in groups
        for parameter in group["params"]
    }
    encoder = model.encoder
    modules = (
        model.head["out"],
        encoder.blocks[1].up,
        encoder.blocks[0].attention_norm,
        encoder.embeddings.project,
    )
    assert [found[module.weight] for module in modules] == [
        (1, 0.01),
        (0.5, 0.01),
        (0.25, 0),
        (0.125, 0.01),
    ]


def test_joint_training_teaches_both_models_through_shared_embeddings(config, tokenizer, tmp_path):
    model, generator = Discriminator(config), Generator(replace(config, hidden_size=16))
    objective = Joint(model, generator, tokenizer)
    assert generator.encoder.embeddings.word.weight is model.encoder.embeddings.word.weight
    rows = Rows.of([{"ids": list(range(10, 30)), "replaced": [0] * 20, "maskable": [1] * 20}] * 16)
    batch = objective.prepare(rows.batch(np.arange(16)))
    before = objective(batch)
    train(objective, rows, tmp_path, max_steps=200)
    after = objective(batch)
    assert after["mlm"] < 0.6 * before["mlm"] and after["rtd"] < 0.6 * before["rtd"]


def test_the_joint_loss_is_mlm_plus_fifty_times_rtd(
    transformers, config, tokenizer, rows, tmp_path
):
    model, generator = Discriminator(config), Generator(replace(config, embedding_size=8))
    objective, batch, seen = Joint(model, generator, tokenizer), rows.batch(np.arange(8)), {}
    assert (
        generator.encoder.embeddings.word.weight.shape[1] == 8
    )  # other shapes, so nothing is shared
    batch["replaced"].zero_()
    batch = objective.prepare(batch)
    seen["chosen"] = torch.zeros_like(batch["mask"]).index_put(
        batch["chosen"].unbind(1), torch.tensor(True)
    )
    generator.register_forward_pre_hook(lambda _, args: seen.update(masked=args[0]))
    model.register_forward_pre_hook(lambda _, args: seen.update(corrupted=args[0]))
    sums, counts = objective(batch), objective.counts(batch)

    save_model(model, tmp_path / "d"), save_model(generator, tmp_path / "g")
    ids, mask = batch["ids"], batch["mask"].long()
    reference = transformers.ElectraForMaskedLM.from_pretrained(tmp_path / "g")
    mlm = reference(
        seen["masked"], attention_mask=mask, labels=ids.masked_fill(~seen["chosen"], -100)
    ).loss
    reference = transformers.ElectraForPreTraining.from_pretrained(tmp_path / "d")
    rtd = reference(seen["corrupted"], attention_mask=mask, labels=seen["corrupted"] != ids).loss
    assert torch.equal(seen["corrupted"][~seen["chosen"]], ids[~seen["chosen"]])
    torch.testing.assert_close(
        sums["mlm"] / counts["mlm"] + sums["rtd"] / counts["rtd"], mlm + 50 * rtd
    )


@pytest.mark.parametrize("maskable", [[0, 1, 1, 0], [0, 0, 0, 0]])
def test_a_batch_with_little_or_nothing_to_mask_has_a_finite_loss(
    config, tokenizer, tmp_path, maskable
):
    ids = [tokenizer.cls_id, tokenizer.ids["no"], tokenizer.ids["."], tokenizer.sep_id]
    objective = Joint(Discriminator(config), Generator(config), tokenizer)
    logged = train(
        objective,
        Rows.of([{"ids": ids, "replaced": [0] * 4, "maskable": maskable}]),
        tmp_path,
        max_steps=2,
    )
    assert 0 < logged[0]["loss"] < 100 and all(
        parameter.isfinite().all() for parameter in objective.parameters()
    )
