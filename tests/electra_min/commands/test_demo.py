"""The demo and `train.py` with their default models, against a local server that plays the hub."""

import json
from functools import partial
from pathlib import Path

import pytest
import torch

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import toy_world as toy
from electra_min.checkpoint.configs import public_config
from electra_min.checkpoint.models import public_tensors
from electra_min.commands import demo
from electra_min.model.config import Config
from electra_min.model.heads import Discriminator, Generator
from electra_min.rtd.config import ELECTRA_GENERATOR
from electra_min.training.config import ELECTRA_DISCRIMINATOR


@pytest.fixture(autouse=True)
def _short_demo(monkeypatch):
    """Every command runs, but each that trains stops after a step or two."""
    run_command = demo.run_command

    def run_briefly(name, words):
        limit = ["--max-steps", 1] if name in ("train", "finetune") else []
        return run_command(name, [*words, *limit])

    monkeypatch.setattr(demo, "run_command", run_briefly)
    monkeypatch.setattr(toy, "ToyConfig", partial(toy.ToyConfig, steps=2))


def publish_electra(local_hub, folder, tokenizer, config):
    """As the real files are said to be: only a pickle from before torch 1.6, with tied tensors."""
    for name, model in (
        (ELECTRA_DISCRIMINATOR, Discriminator(config)),
        (ELECTRA_GENERATOR, Generator(config)),
    ):
        (folder / name).mkdir(parents=True)
        tensors = public_tensors(model, model.state_dict())
        if isinstance(model, Generator):
            tensors["generator_lm_head.weight"] = tensors[
                "electra.embeddings.word_embeddings.weight"
            ]
        torch.save(
            tensors, folder / name / "pytorch_model.bin", _use_new_zipfile_serialization=False
        )
        stated = {
            key: value for key, value in public_config(config, "").items() if key != "pad_token_id"
        }
        (folder / name / "config.json").write_text(json.dumps(stated | {"summary_type": "first"}))
        unused = [f"[unused{n + 1}]" for n in range(config.vocab_size - len(tokenizer.pieces))]
        (folder / name / "vocab.txt").write_text("\n".join(tokenizer.pieces + unused) + "\n")
        local_hub.publish(name, folder / name)


def test_train_with_its_defaults_at_electras_shape(cli, local_hub, tmp_path, tokenizer):
    publish_electra(local_hub, tmp_path / "served", tokenizer, Config())
    little = ("--data-dir", SAMPLE_DIR, "--scale", 0.00001, "--per-variant", 1)
    result = cli("train", *little, "--out", "run")
    assert (result["model"], result["steps"]) == (ELECTRA_DISCRIMINATOR, 1)
    assert "fresh" not in cli.said and "unused" not in cli.said
    asked = [
        path.rpartition("/")[2]
        for path, _ in local_hub.requests
        if path.startswith(f"/{ELECTRA_DISCRIMINATOR}")
    ]
    assert list(dict.fromkeys(asked))[:3] == [
        "config.json",
        "model.safetensors",
        "pytorch_model.bin",
    ]
    assert Path("run/model.safetensors").stat().st_size > 4 * 13_549_057


def test_the_demo_runs_electra_where_it_is_served(cli, local_hub, tmp_path, tokenizer, tiny_config):
    publish_electra(local_hub, tmp_path / "served", tokenizer, tiny_config)
    result = cli("demo")
    assert (result["model"], result["generator"]) == (ELECTRA_DISCRIMINATOR, ELECTRA_GENERATOR)
    assert (f"/{ELECTRA_GENERATOR}/resolve/main/pytorch_model.bin", None) in local_hub.requests
    assert not result["fallback"] and result["sets"]["negated-rte"]["rows"] == 63
    shown = cli.shown
    assert "[[" in result["examples"]["negated-3"] and result["examples"]["negated-3"] in shown
    assert "Model: ELECTRA-Small" in shown and "toy" in shown and "balanced_accuracy" in shown
    # It ends on the toy world's table, and on a fact's four sentences under both RTD models.
    sentences = result["inspection"]["sentences"]
    assert [len(sentence["replaced"]) for sentence in sentences] == [2] * 4
    assert shown.index("RTD on balanced data") > shown.index("The runs are in")
    assert sentences[-1]["words"][2] == "not" and "not" in shown.splitlines()[-3]


def test_the_demo_says_when_it_runs_the_stand_in(cli, local_hub, tiny):
    local_hub.publish(demo.STAND_IN, tiny / "discriminator")
    Path("runs/demo-1").mkdir(parents=True)
    result = cli("demo")
    assert (result["model"], result["generator"], result["fallback"]) == (
        demo.STAND_IN,
        "frequency",
        True,
    )
    assert "not ELECTRA" in result["ran"] and Path(result["out"]) == Path("runs/demo-2")


def test_the_demo_needs_no_network_but_only_it_falls_back(cli, local_hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = cli("demo", "--out", "mine")
    assert (
        result["fallback"] and "tiny" in result["ran"] and result["sets"]["rte-dev"]["rows"] == 40
    )
    assert "not empty" in cli("demo", "--out", "mine", fails=True)
    assert ELECTRA_DISCRIMINATOR in cli(
        "train", "--data-dir", SAMPLE_DIR, "--out", "run", fails=True
    )
