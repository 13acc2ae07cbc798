import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from data_prep import InputError
from electra_min import load_model
from electra_min.checkpoint.models import Checkpoint, save_model
from electra_min.model.heads import Discriminator

QUERY = "electra.encoder.layer.1.attention.self.query.weight"


@pytest.fixture
def edited(tiny, tmp_path):
    """A copy of a tiny model, with its tensors or its configuration changed."""

    def edited(change=lambda tensors: None, kind="discriminator", **config):
        folder = Path(shutil.copytree(tiny / kind, tmp_path / kind))
        tensors = load_file(tiny / kind / "model.safetensors")
        save_file(change(tensors) or tensors, folder / "model.safetensors")
        stated = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps({**stated, **config}))
        return folder

    return edited


def assert_same_weights(ours, theirs):
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)


def test_a_legacy_bin_loads_and_saves_as_safetensors(tiny, edited, tmp_path, capsys):
    folder = edited(kind="generator", pad_token_id=None, unknown_key=1)
    tensors = load_file(tiny / "generator" / "model.safetensors")
    tensors["electra.embeddings.position_ids"] = torch.arange(128).expand(1, -1)
    tensors["generator_lm_head.weight"] = tensors["electra.embeddings.word_embeddings.weight"]
    tensors[QUERY] = tensors[QUERY].T.contiguous().T
    tensors = {
        k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
        for k, v in tensors.items()
    }
    torch.save(tensors, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (folder / "model.safetensors").unlink()
    save_model(load_model(folder), tmp_path / "saved")
    assert_same_weights(load_model(tmp_path / "saved"), load_model(tiny / "generator"))
    assert capsys.readouterr().err == ""


def test_keys_may_lack_their_prefix(tiny, edited):
    folder = edited(
        lambda tensors: {key.removeprefix("electra."): value for key, value in tensors.items()}
    )
    assert_same_weights(load_model(folder), load_model(tiny / "discriminator"))


@pytest.mark.parametrize(
    ("change", "config", "cause"),
    [
        (
            lambda t: t.__delitem__(QUERY),
            {},
            r"lacks the tensor encoder\.layer\.1\.attention\.self\.query",
        ),
        (
            lambda t: t.update({QUERY: torch.ones(1, 32)}),
            {},
            r"shape \[1, 32\], where .* \[32, 32\]",
        ),
        (
            lambda t: t.__delitem__("discriminator_predictions.dense.bias"),
            {},
            "lacks the tensor discriminator",
        ),
        (lambda t: None, {"hidden_size": "32"}, "hidden_size is '32'"),
        (lambda t: None, {"num_attention_heads": 5}, "not a multiple"),
    ],
)
def test_a_wrong_checkpoint_is_an_error(edited, change, config, cause):
    with pytest.raises(InputError, match=cause):
        load_model(edited(change, **config))


@pytest.mark.parametrize(("key", "value"), [("model_type", "gpt2"), ("hidden_act", "relu")])
def test_another_layout_is_refused_and_the_error_names_the_extra(edited, monkeypatch, key, value):
    folder = edited(**{key: value})
    with pytest.raises(InputError, match=f"{key} is '{value}'"):
        Checkpoint(folder)
    monkeypatch.setitem(sys.modules, "transformers", None)  # It now seems not to be installed.
    with pytest.raises(InputError, match=f"{key} is '{value}'.*`transformers` extra"):
        load_model(folder)


def test_unused_tensors_and_fresh_heads_are_announced(edited, capsys):
    Checkpoint(edited(num_hidden_layers=1)).classifier(["a", "b"])
    notes = capsys.readouterr().err
    assert "left unused: discriminator_predictions.dense.bias" in notes
    assert QUERY.removeprefix("electra.") in notes
    assert "head starts fresh" in notes


def test_a_projection_that_the_layout_has_no_use_for_is_announced(tiny_config, tmp_path, capsys):
    save_model(Discriminator(replace(tiny_config, embedding_size=32)), tmp_path)
    path = tmp_path / "model.safetensors"
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    tensors["electra.embeddings_project.weight"] = torch.ones(32, 32)
    save_file(tensors, path)
    assert isinstance(load_model(tmp_path).encoder.embeddings.project, torch.nn.Identity)
    assert "left unused: embeddings_project.weight" in capsys.readouterr().err


def test_a_generator_needs_its_own_tied_head(tiny, edited, tiny_config):
    with pytest.raises(InputError, match="cannot be the generator"):
        Checkpoint(tiny / "discriminator").generator()
    untied = {"generator_lm_head.weight": torch.ones(tiny_config.vocab_size, 16)}
    with pytest.raises(InputError, match="not tied"):
        load_model(edited(lambda tensors: tensors | untied, "generator"))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_damaged_or_executable_file_is_refused(edited, tmp_path):
    folder = edited()
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        load_model(folder)
    (folder / "model.safetensors").unlink()
    torch.save({"x": Payload(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="more than tensors"):
        load_model(folder)
    assert not (tmp_path / "ran").exists()


def test_bert_starts_the_same_fresh_head_before_and_after_rtd(transformers, tmp_path):
    config = transformers.BertConfig(
        hidden_size=24, num_hidden_layers=1, intermediate_size=8, num_labels=1
    )
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path / "base")
    discriminator = Checkpoint(tmp_path / "base").discriminator()
    save_model(discriminator, tmp_path / "rtd")
    ids = torch.randint(999, (2, 7))
    reference = transformers.AutoModelForPreTraining.from_pretrained(tmp_path / "rtd")
    torch.testing.assert_close(reference(ids).logits, discriminator(ids))

    models = []
    for name in ("base", "rtd"):
        torch.manual_seed(1)
        models.append(Checkpoint(tmp_path / name).classifier(["a", "b"]))
    assert_same_weights(*models)
    assert models[0].config == models[1].config
