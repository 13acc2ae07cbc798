"""A trained head is kept, and is saved and read as it was."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_classifier
from electra_min.training import loop

CAPITALS = ("CONTRADICTION", "ENTAILMENT", "NEUTRAL")
UNNAMED = ("LABEL_0", "LABEL_1", "LABEL_2")
TEXTS = [(f"The man has no dog {n}.", f"The man is {'not ' * (n % 2)}here.") for n in range(12)]


def labelled(*labels):
    return [(*texts, labels[n % len(labels)]) for n, texts in enumerate(TEXTS)]


def stated(folder):
    return json.loads(Path(folder, "config.json").read_text())


def outputs(folder):
    return tuple(stated(folder)["id2label"].values())


@pytest.fixture
def tune(cli):
    def tune(*flags, model="parent", fails=False):
        how = "--max-steps 1 --lr 1e-9 --precision fp32 --out run".split()
        return cli("finetune", "--model", model, *how, *flags, fails=fails)

    return tune


@pytest.mark.parametrize(
    "head, in_file",
    [
        (CAPITALS, ("entailment", "neutral")),
        (CAPITALS, ("neutral",)),
        (CAPITALS, ("Entailment", "Neutral", "Contradiction")),
        (CAPITALS, ("entailment", "not_entailment")),
        (CAPITALS, ("entailment", "non-entailment")),
        (("Not Entailment", "Entailment"), ("entailment", "neutral", "contradiction")),
        (("other", "entailment"), ("entailment", "not_entailment")),
        (UNNAMED[:2], ("0", "1")),
        (UNNAMED, ("0.0", "2.0")),
        (("Very Bad", "fair", "GOOD"), ("very_bad", "good")),
    ],
)
def test_a_head_is_kept_and_spelled_as_it_was_wherever_it_can_score_the_file(
    cli, tune, classifier_folder, csv_file, head, in_file
):
    file = csv_file(labelled(*in_file))
    scoring = ("--model", classifier_folder(*head), "--file", file, "--precision", "fp32")
    old_scores = cli("evaluate", *scoring)["sets"][file]
    result = tune("--train", file, "--dev", file)
    assert outputs("run") == head
    old, new = (load_file(f"{folder}/model.safetensors") for folder in ("parent", "run"))
    assert all(torch.allclose(old[key], new[key], atol=1e-6) for key in old)
    assert result["before"]["dev"]["loss"] == pytest.approx(old_scores["loss"], abs=1e-5)


def test_three_outputs_learn_from_two_labels(tune, classifier_folder, csv_file):
    file = csv_file(labelled("entailment", "not_entailment"))
    classifier_folder(*CAPITALS)
    tune("--train", file, "--dev", file, "--max-steps", 60, "--lr", 3e-3)
    answers = load_classifier("run").predict(TEXTS)
    assert [answer["label"] == "ENTAILMENT" for answer in answers] == [True, False] * 6


@pytest.mark.parametrize(
    "head, task, expected",
    [
        (CAPITALS, "rte", CAPITALS),
        (("entailment", "other"), "mnli", ("entailment", "neutral", "contradiction")),
    ],
)
def test_a_named_task_of_nli(tune, classifier_folder, head, task, expected):
    tune("--task", task, "--data-dir", SAMPLE_DIR, model=classifier_folder(*head))
    assert outputs("run") == expected


@pytest.mark.parametrize(
    "in_file, cause",
    [
        (("0", "1", "2"), "has numbers for labels"),
        (("entailment", "neutral") * 30 + ("nuetral",), "have nuetral, which the model's"),
    ],
)
def test_labels_that_may_be_the_heads_never_drop_it_unasked(
    cli, tune, classifier_folder, csv_file, in_file, cause
):
    file = csv_file([(f"a {n}", "b", label) for n, label in enumerate(in_file * 2)])
    assert cause in tune("--train", file, model=classifier_folder(*CAPITALS), fails=True)
    tune("--train", file, "--exact-labels")
    assert outputs("run") == tuple(sorted(set(in_file)))
    assert "was replaced by a fresh one" in cli.shown


def test_numbers_that_pandas_wrote_meet_the_same_guards(tune, tiny, classifier_folder, csv_file):
    file = csv_file(labelled("0.0", "1.0", "2.0"))
    assert "has numbers" in tune("--train", file, model=classifier_folder(*CAPITALS), fails=True)
    file = csv_file(labelled("-1.0", "0.0", "1.0"))
    assert "-1 may be a label" in tune("--train", file, model=tiny / "discriminator", fails=True)


def test_dropped_neutral_rows_are_no_typing_mistake(cli, tune, classifier_folder, csv_file):
    file = csv_file(labelled("bad", "neutral", "good"))
    tune("--train", file, "--neutral", "drop", model=classifier_folder("bad", "good"))
    assert "Few rows" not in cli.said


def test_condaqa_is_not_split_by_row(tune, tiny):
    flags = ("--task", "condaqa", "--train", SAMPLE_DIR / "condaqa" / "train.jsonl")
    assert "Give a --dev" in tune(*flags, model=tiny / "discriminator", fails=True)


def test_minus_one_beside_zero_and_one_must_be_explained(tune, tiny, csv_file):
    flags = ("--train", csv_file(labelled("-1", "0", "1")))
    model = tiny / "discriminator"
    assert "-1 may be a label" in tune(*flags, model=model, fails=True)
    assert tune(*flags, "--labels", "no,yes", model=model)["labels"] == ["no", "yes"]


def test_the_cards_command_runs_with_a_value_that_begins_with_a_minus(cli, tune, tiny, csv_file):
    shutil.copytree(tiny / "discriminator", "MODEL_FOLDER")
    tune("--train", csv_file(labelled(-1, 1)), "--labels=-1=neg,1=pos", model="MODEL_FOLDER")
    card = Path("run/README.md").read_text("utf-8")
    [command] = [line for line in card.splitlines() if line.startswith("    electra-min")]
    assert cli(*shlex.split(command)[1:])["labels"] == ["neg", "pos"]


def test_a_stored_run_that_stopped_under_a_fresh_head_goes_on_under_it(
    tune, classifier_folder, csv_file, monkeypatch
):
    classifier_folder(*CAPITALS)
    file = csv_file(labelled("entailment", "neutral"))
    flags = ("--train", file, "--max-steps", 2, "--save-every", 1, "--resume")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop.Run, "finish", lambda *_: 1 / 0)
        tune(*flags, "--exact-labels", "--max-length", 64)
    record = json.loads(Path("run/run.json").read_text())
    del record["settings"]["exact_labels"], record["settings"]["model_labels"]
    Path("run/run.json").write_text(json.dumps(record))
    assert tune(*flags)["labels"] == ["entailment", "neutral"]
    assert load_classifier("run").encoder.max_length == 64


def test_a_models_outputs_are_named_apart_from_the_files_numbers(
    cli, tune, classifier_folder, csv_file
):
    classifier_folder(*CAPITALS, name="named")
    classifier_folder(*CAPITALS, id2label=dict(enumerate(UNNAMED)))
    shutil.copy("named/model.safetensors", "parent")
    file = csv_file(labelled(0, 1, 2))
    numbers = ("--labels", "entailment,neutral,contradiction")
    names = ("--model-labels", ",".join(CAPITALS))

    def confusion(*flags):
        return cli("evaluate", "--file", file, *numbers, *flags)["sets"][file]["confusion"]

    assert confusion("--model", "parent", *names) == confusion("--model", "named")
    assert confusion("--model", "parent") != confusion("--model", "named")
    tune("--train", file, *numbers, *names)
    assert outputs("run") == CAPITALS
    [run] = cli("evaluate", "--model", "parent", "--model", "run")["compared"]
    assert run["sets"][file]["gain"]["accuracy"]["value"] == 0
    too_few = ("--model", "parent", "--file", file, "--model-labels", "a,b")
    assert "has 3 outputs" in cli("evaluate", *too_few, fails=True)


def test_a_multi_label_head_has_sigmoids_everywhere(
    cli, tune, classifier_folder, csv_file, transformers
):
    classifier_folder("rude", "threat", "advert", problem_type="multi_label_classification")
    text = "Thank you for the help."
    [scores] = transformers.pipeline("text-classification", "parent", top_k=None)([text])
    expected = pytest.approx({score["label"]: score["score"] for score in scores}, abs=1e-4)
    assert load_classifier("parent").predict([text])[0]["probabilities"] == expected
    shown = cli("inspect", "--model", "parent", text)["pairs"][0]
    assert shown["answers"][0]["probabilities"] == expected
    file = csv_file([(text,)], header="text")
    scored = cli("evaluate", "--model", "parent", "--file", file, "--precision", "fp32")
    assert scored["predictions"][0]["probabilities"] == expected

    file = csv_file([(text, "rude"), ("Buy now.", "advert")], header="text,label")
    tune("--train", file, "--dev", file, "--max-steps", 80, "--lr", 1e-2)
    [scores] = transformers.pipeline("text-classification", "run", top_k=None)([text])
    assert stated("run")["problem_type"] == "multi_label_classification"
    assert {score["label"]: round(score["score"]) for score in scores} == {
        "rude": 1,
        "threat": 0,
        "advert": 0,
    }


def test_an_sts_b_run_gives_its_score_in_the_pipeline(cli, tune, tiny, transformers):
    tune("--task", "stsb", "--data-dir", SAMPLE_DIR, model=tiny / "discriminator")
    cli("evaluate", "--model", "run", "--predictions", "scores.jsonl", "--precision", "fp32")
    row = json.loads(Path("scores.jsonl").read_text().splitlines()[0])
    pair = {"text": row["premise"], "text_pair": row["hypothesis"]}
    [answer] = transformers.pipeline("text-classification", "run")([pair])
    assert answer["score"] == pytest.approx(row["predicted"], abs=1e-4)
    encoders = pytest.importorskip("sentence_transformers")
    [score] = encoders.CrossEncoder("run").predict([tuple(pair.values())])
    assert score == pytest.approx(row["predicted"], abs=1e-4)


def test_a_model_that_gives_scores_is_not_sent_to_be_fine_tuned(cli, classifier_folder, csv_file):
    model = ("--model", classifier_folder("joy", "fear", problem_type="regression"))
    for words in (("evaluate", "--file", csv_file(labelled("a"))), ("inspect", "a", "b")):
        message = cli(*words, *model, fails=True)
        assert "gives no labels" in message and "tune" not in message
