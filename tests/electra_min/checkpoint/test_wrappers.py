"""Weights that were saved from inside a wrapper, which puts a prefix before their names."""

import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from data_prep import InputError
from electra_min import load_model
from electra_min.affirmative.t5_files import load_t5
from electra_min.checkpoint.load import load_backbone
from electra_min.checkpoint.vocabulary import save_tokenizer

RENAMINGS = {
    "DDP": lambda key: f"module.{key}",
    "torch.compile": lambda key: f"_orig_mod.{key}",
    "both": lambda key: f"module._orig_mod.{key}",
    "Lightning": lambda key: f"model.{key}",
    "a name that the model also has": lambda key: f"encoder.{key}",
    "PEFT": lambda key: f"base_model.model.{key}",
    "a compiled part": lambda key: key.replace(".", "._orig_mod.", 1),
}


def rewritten(source, folder, change):
    shutil.copytree(source, folder)
    tensors = change(load_file(source / "model.safetensors"))
    save_file({key: value.clone() for key, value in tensors.items()}, folder / "model.safetensors")
    return folder


@pytest.fixture(params=["ours", "t5", "adapter"])
def saved(request, tiny, tokenizer, tmp_path):
    """A model's folder, and the function that loads it."""
    if request.param == "ours":
        return tiny / "discriminator", load_model
    if request.param == "t5":
        return request.getfixturevalue("tiny_t5"), load_t5
    transformers = request.getfixturevalue("transformers")
    config = transformers.DistilBertConfig(
        vocab_size=len(tokenizer.pieces), dim=16, hidden_dim=16, n_layers=1, n_heads=2
    )
    transformers.DistilBertForSequenceClassification(config).save_pretrained(tmp_path / "plain")
    save_tokenizer(tokenizer, tmp_path / "plain", 128)
    return tmp_path / "plain", load_model


@pytest.mark.parametrize("wrapper", RENAMINGS)
def test_every_tensor_loads_with_the_head(saved, tmp_path, wrapper):
    source, load = saved

    def wrap(tensors):
        return {RENAMINGS[wrapper](key): value for key, value in tensors.items()}

    folder = rewritten(source, tmp_path / "wrapped", wrap)
    torch.testing.assert_close(load(folder).state_dict(), load(source).state_dict())


def test_a_wrappers_own_head_is_not_taken_for_the_models(tiny, tmp_path, capsys):
    def wrap_only_the_encoder(tensors):
        return {key.replace("electra.", "body."): value for key, value in tensors.items()}

    folder = rewritten(tiny / "discriminator", tmp_path / "wrapped", wrap_only_the_encoder)
    assert not load_backbone(str(folder)).has_rtd_head
    assert "not part of body: discriminator_predictions" in capsys.readouterr().err


def test_a_file_of_two_models_is_refused(tiny, tmp_path):
    def double(tensors):
        return {f"{role}.{key}": tensors[key] for role in ("student", "teacher") for key in tensors}

    folder = rewritten(tiny / "discriminator", tmp_path / "wrapped", double)
    with pytest.raises(InputError, match=r"several models, under student\. and teacher\."):
        load_model(folder)
