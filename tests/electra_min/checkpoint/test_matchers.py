"""Embedders and rerankers give what `sentence-transformers` gives, or are refused by name."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from data_prep import InputError
from data_prep.files.storage import write_json
from data_prep.sources.queries import query_of
from electra_min.checkpoint.load import load_backbone
from electra_min.inference.matcher import Matcher, predictor_for
from electra_min.training.devices import Hardware
from tests.helpers import edit_json

QUERY = "Is the ferry running?"
TEXTS = ["The ferry did NOT leave.", " Café  au lait ", "the orchard " * 400, "No."]
SETTINGS = "config_sentence_transformers.json"
POOLING = "1_Pooling/config.json"


@pytest.fixture(scope="module")
def reference():
    return pytest.importorskip("sentence_transformers")


def load(name):
    return predictor_for(load_backbone(str(name)), Hardware(torch.device("cpu"), "fp32", 512), None)


def changed(parent, folder, files):
    shutil.copytree(parent, folder)
    for name, values in files.items():
        if (folder / name).exists():
            edit_json(folder / name, **values)
        else:
            write_json(folder / name, values)
    return str(folder)


def check_equal(name, reference):
    ours = load(name)
    [scores] = ours.scores([query_of(QUERY, TEXTS, ())])
    if ours.is_embedder:
        theirs = reference.SentenceTransformer(name, device="cpu")
        np.testing.assert_allclose(ours.embed(TEXTS), theirs.encode(TEXTS), atol=1e-4)
        expected = theirs.similarity(theirs.encode_query(QUERY), theirs.encode_document(TEXTS))[0]
    else:
        theirs = reference.CrossEncoder(name, device="cpu")
        expected = theirs.predict([(QUERY, text) for text in TEXTS])
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("embedder", {}),
        (
            "embedder",
            {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}},
        ),
        ("embedder", {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode": "max"}}),
        ("embedder", {SETTINGS: {"prompts": {"query": "ask: ", "document": "the text: "}}}),
        ("embedder", {SETTINGS: {"prompts": {"all": "so "}, "default_prompt_name": "all"}}),
        (
            "embedder",
            {
                "sentence_bert_config.json": {"do_lower_case": True},
                "tokenizer_config.json": {"do_lower_case": False},
            },
        ),
        ("reranker", {}),
        ("reranker", {"tokenizer_config.json": {"model_max_length": 20}}),
        (
            "reranker",
            {
                "config.json": {
                    "sentence_transformers": {"activation_fn": "torch.nn.modules.linear.Identity"}
                }
            },
        ),
    ],
)
def test_the_files_settings_are_followed(matchers, tmp_path, reference, kind, files):
    check_equal(changed(matchers / kind, tmp_path / kind, files), reference)


@pytest.mark.parametrize("is_adapted", [False, True])
def test_a_reranker_in_bf16_gives_no_two_texts_the_same_score(matchers, transformers, is_adapted):
    from electra_min.checkpoint.adapter import Adapter

    backbone = (Adapter if is_adapted else load_backbone)(str(matchers / "reranker"))
    reranker = predictor_for(backbone, Hardware(torch.device("cpu"), "bf16", 512), None)
    *_, last_bias = reranker.model.parameters()
    # A text on the query's topic scores about 8, where bf16 steps by 1/16.
    last_bias.data.fill_(8)
    texts = ["the orchard " * length for length in range(1, 41)]
    [scores] = reranker.scores([query_of(QUERY, texts, ())])
    assert len(set(map(float, scores))) == len(texts)


@pytest.mark.parametrize("kind", ["embedder", "reranker"])
def test_a_folder_that_the_reference_saved_is_read(matchers, tmp_path, reference, kind):
    if kind == "embedder":
        model = reference.SentenceTransformer(str(matchers / kind), similarity_fn_name="dot")
        model.max_seq_length = 20
        del model[2]
    else:
        model = reference.CrossEncoder(str(matchers / kind), activation_fn=torch.nn.Identity())
    model.save(str(tmp_path), create_model_card=False)
    check_equal(str(tmp_path), reference)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({POOLING: {"pooling_mode_lasttoken": True}}, "pooling_mode_lasttoken"),
        ({POOLING: {"pooling_mode_mean_sqrt_len_tokens": True}}, "mean_sqrt_len"),
        ({POOLING: {"pooling_mode_max_tokens": True}}, "mean and max"),
        ({POOLING: {"include_prompt": False}}, "include_prompt"),
        ({SETTINGS: {"truncate_dim": 8}}, "truncate_dim"),
        ({SETTINGS: {"similarity_fn_name": "manhattan"}}, "manhattan"),
    ],
)
def test_any_other_setting_is_refused_by_name(matchers, tmp_path, files, named):
    with pytest.raises(InputError, match=named):
        load(changed(matchers / "embedder", tmp_path / "model", files))


@pytest.mark.parametrize("module", ["sentence_transformers.models.Dense", "my_code.Normalize"])
def test_any_other_module_is_refused_by_name(matchers, tmp_path, module):
    path = Path(changed(matchers / "embedder", tmp_path / "model", {}), "modules.json")
    path.write_text(path.read_text().replace("sentence_transformers.models.Normalize", module))
    with pytest.raises(InputError, match=module.removeprefix("sentence_transformers.models.")):
        load(path.parent)


def test_an_embedder_from_the_hub_keeps_its_prompts_offline(
    matchers, tmp_path, local_hub, cli, monkeypatch
):
    files = {SETTINGS: {"prompts": {"query": "ask: "}}}
    files["config.json"] = {"architectures": ["BertForMaskedLM"]}  # So says all-mpnet-base-v2.
    local_hub.publish("org/e", Path(changed(matchers / "embedder", tmp_path / "e", files)))
    cli("fetch", "org/e")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    matcher = load("org/e")
    assert isinstance(matcher, Matcher) and matcher.backbone.query_prompt == "ask: "
    assert cli("inspect", "--model", "org/e", "a", "b")["pairs"]


def test_the_hub_is_asked_once_for_files_that_a_reranker_lacks(matchers, local_hub):
    local_hub.publish("org/r", matchers / "reranker")
    load("org/r")
    local_hub.requests.clear()
    assert isinstance(load("org/r"), Matcher) and not local_hub.requests


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        pytest.param("intfloat/e5-small-v2", marks=pytest.mark.slow),
        pytest.param("sentence-transformers/all-mpnet-base-v2", marks=pytest.mark.slow),
        pytest.param("cross-encoder/ms-marco-electra-base", marks=pytest.mark.slow),
    ],
)
def test_public_models_give_the_references_outputs(served, reference, name):
    served(name)
    check_equal(name, reference)
