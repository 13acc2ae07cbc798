"""A zero-shot classifier answers as `transformers.pipeline` does."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from data_prep import InputError
from data_prep.sources.pairs import THREE_WAY, Item
from electra_min import load_classifier
from electra_min.checkpoint.vocabulary import save_tokenizer

CANDIDATES = ["Cancellation", "a refund", "change of address"]
TEXTS = ["Don't cancel my order, just change the address.", "Cancel my order.", "not the " * 600]
TEMPLATE = "The customer wants {}."


@pytest.fixture
def bart(tmp_path, transformers, byte_pairs):
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    shape = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "init_std": 0.5}
    for side in ("encoder", "decoder"):
        shape.update({f"{side}_layers": 1, f"{side}_attention_heads": 2})
    config = transformers.BartConfig(
        vocab_size=len(byte_pairs.pieces),
        max_position_embeddings=128,
        id2label=labels,
        label2id={name: number for number, name in labels.items()},
        **shape,
    )
    torch.manual_seed(0)
    transformers.BartForSequenceClassification(config).save_pretrained(tmp_path / "bart")
    save_tokenizer(byte_pairs, tmp_path / "bart", 128)
    return str(tmp_path / "bart")


def check_equal(name, transformers, texts):
    reference = transformers.pipeline("zero-shot-classification", name, device="cpu")
    answers = load_classifier(name, candidates=CANDIDATES, template=TEMPLATE).predict(texts)
    for answer, expected in zip(
        answers, reference(texts, CANDIDATES, hypothesis_template=TEMPLATE)
    ):
        assert answer["label"] == expected["labels"][0]
        by_label = dict(zip(expected["labels"], expected["scores"]))
        assert answer["probabilities"] == pytest.approx(by_label, abs=1e-4)

    pairs = [{"text": texts[0], "text_pair": "It is a refund."}]
    [expected] = transformers.pipeline("text-classification", name, device="cpu")(pairs)
    [answer] = load_classifier(name).predict(pairs)
    assert (answer["label"], answer["score"]) == (
        expected["label"],
        pytest.approx(expected["score"], abs=1e-4),
    )
    return answers


def test_bart_answers_as_the_pipelines_do(bart, transformers):
    answers = check_equal(bart, transformers, TEXTS)
    assert [answer["truncated"] for answer in answers] == [False, False, True]
    assert load_classifier(bart).predict([("a </s> b", "c"), ("a", "c")])


def test_so_does_our_own_encoder(classifier_folder, tmp_path, transformers):
    check_equal(str(tmp_path / classifier_folder(*THREE_WAY)), transformers, TEXTS)


def test_every_candidate_is_read_with_the_texts_interpretation(classifier_folder, tmp_path):
    folder = tmp_path / classifier_folder(*THREE_WAY)
    item = Item("the man is not here", "", interpretations=("the man is gone",))
    zero_shot = load_classifier(folder, candidates=["a", "b"], template="it is {}")
    by_hand = [replace(item, hypothesis=hypothesis) for hypothesis in ("it is a", "it is b")]
    nli = load_classifier(folder)
    expected = nli.logits(by_hand, nli.encoder)[:, THREE_WAY.index("entailment")]
    torch.testing.assert_close(zero_shot.logits([item], zero_shot.encoder)[0], expected)


@pytest.mark.slow
def test_so_does_bart_large(served, transformers):
    served("facebook/bart-large-mnli")
    check_equal("facebook/bart-large-mnli", transformers, TEXTS[:2])


def test_a_file_of_texts_is_audited_and_inspected(cli, bart, csv_file):
    file = csv_file(zip(TEXTS, ["Change of address", "cancellation", "-"]), header="text,label")
    flags = ("--model", bart, "--candidates", ",".join(CANDIDATES), "--template", TEMPLATE)
    audit = ("--file", file, "--predictions", "p.jsonl", "--precision", "fp32")
    scores = cli("evaluate", *flags, *audit)["sets"][file]
    expected = load_classifier(bart, candidates=CANDIDATES, template=TEMPLATE).predict(TEXTS[:2])
    rows = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    for row, answer in zip(rows, expected, strict=True):
        assert max(row["probabilities"].values()) == pytest.approx(answer["score"], abs=1e-4)
    assert scores["with_negation"]["rows"] == 1
    [answer] = cli("inspect", *flags, TEXTS[1])["pairs"][0]["answers"]
    assert answer["predicted"] == rows[1]["predicted"]
    assert "RTD needs an encoder" in cli("train", "--model", bart, "--out", "run", fails=True)


@pytest.mark.parametrize(
    ("candidates", "template", "message"),
    [(["a"], "{}", "two or more"), (["a", "A"], "{}", "different"), (["a", "b"], "x", "needs {}")],
)
def test_bad_candidates_are_refused(classifier_folder, tmp_path, candidates, template, message):
    with pytest.raises(InputError, match=message):
        load_classifier(
            tmp_path / classifier_folder(*THREE_WAY), candidates=candidates, template=template
        )
