"""An engineer's job: train on her rows, audit the model, compare it, and ship it."""

import csv
import json
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

import electra_min
from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.commands.main import main
from electra_min.training import loop

SENTENCES = [(f"the house {n} is {'not ' * (n % 2)}old", ["good", "bad"][n % 2]) for n in range(60)]
PAIRS = [
    ("The man fed a poodle.", "The man fed a dog.", "entailment"),
    ("The woman bought a car.", "The woman did not buy a car.", "contradiction"),
    ("Prices rose.", "The shop is not large.", "neutral"),
]


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return name


def logged(folder):
    rows = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    return {row["step"]: row["evaluation"]["dev"] for row in rows if "evaluation" in row}


@pytest.fixture
def tuning(tiny):
    machine = ["--device", "cpu", "--precision", "fp32"]  # It does not learn with every seed.
    return ["finetune", "--model", tiny / "discriminator", *machine, "--lr", 0.003]


@pytest.fixture
def mood(cli, tuning):
    """A run on single sentences that has learned them."""
    file = write("mood.csv", "text,label", SENTENCES)
    return cli(*tuning, "--train", file, "--max-steps", 60, "--eval-every", 60, "--out", "mood")


@pytest.fixture
def nli(cli, tuning):
    file = write("pairs.csv", "premise,hypothesis,label", PAIRS)
    cli(*tuning, "--train", file, "--dev", file, "--max-steps", 5, "--out", "nli")


def test_single_sentences_train_score_predict_and_inspect(cli, mood):
    assert "a tenth of mood.csv is held out as dev: 6 rows" in cli.said and mood["rows"] == 54
    scores = cli("evaluate", "--model", "mood", "--overlaps")["sets"]["mood.csv"]
    assert scores["loss"] == pytest.approx(mood["evaluation"]["dev"]["loss"], abs=0.01)
    assert (scores["rows"], scores["accuracy"]) == (6, 1)
    assert scores["overlaps"]["1-fine-tuning"]["same_pair"] == 0

    new = write("new.csv", "sentence", [[text] for text, _ in SENTENCES[:2]])
    predictions = cli("evaluate", "--model", "mood", "--file", new)["predictions"]
    assert [row["predicted"] for row in predictions] == ["good", "bad"]
    inspected = cli("inspect", "--model", "mood", "The house 2 is old.", "It is old.")["pairs"]
    assert [row["form"] for row in inspected] == ["as_given", "negated"] * 2


def test_pairs_and_single_sentences_are_never_mixed_up(cli, tuning, mood, nli):
    pairs = write("p.csv", "premise,hypothesis,label", [("a", "b", "good")])
    assert "reads single" in cli("evaluate", "--model", "mood", "--file", pairs, fails=True)
    mixed = ("--train", "mood.csv", "--dev", pairs, "--out", "x")
    assert "reads single" in cli(*tuning, *mixed, fails=True)
    texts = write("t.csv", "text", [["a"]])
    assert "reads pairs" in cli("evaluate", "--model", "nli", "--file", texts, fails=True)
    with pytest.raises(InputError, match="reads pairs"):
        electra_min.load_classifier("nli").predict(("a premise", "a hypothesis"))


def test_sst2(cli, tuning):
    result = cli(*tuning, "--task", "sst2", "--data-dir", SAMPLE_DIR, "--out", "run")
    assert result["labels"] == ["negative", "positive"]
    scores = cli("evaluate", "--model", "run")["sets"]["sst2-dev"]
    assert scores["with_negation"]["rows"] == 2
    file = SAMPLE_DIR / "sst2/dev.tsv"
    assert cli("evaluate", "--model", "run", "--file", file)["sets"]["dev.tsv"] == scores


def test_a_trained_model_is_scored_before_its_first_step(cli, mood):
    flags = ("--train", "mood.csv", "--max-steps", 1, "--precision", "fp32")
    result = cli("finetune", "--model", "mood", *flags, "--out", "again")
    assert "before" not in mood and result["before"] == mood["evaluation"]
    assert list(logged("again")) == [0, 1] and "accuracy before" in cli.shown


def test_keep_best_keeps_a_trained_model_that_only_gets_worse(cli, mood):
    flipped = [(text, "bad" if label == "good" else "good") for text, label in SENTENCES]
    files = ("--train", write("flipped.csv", "text,label", flipped), "--dev", "mood.csv")
    result = cli("finetune", "--model", "mood", *files, "--lr", 0.01, "--keep-best", "--out", "run")
    assert result["best_step"] == 0 and result["evaluation"] == result["before"]


def test_keep_best_ends_on_the_best_checkpoint_also_after_a_stop(cli, tuning, monkeypatch):
    train = write("t.csv", "text,label", SENTENCES)
    flipped = [(text, "bad" if label == "good" else "good") for text, label in SENTENCES[:10]]
    files = ("--train", train, "--dev", write("d.csv", "text,label", flipped))
    words = [*tuning, *files, *"--max-steps 60 --eval-every 5 --keep-best".split()]
    result = cli(*words, "--out", "whole")
    accuracies = {step: scores["accuracy"] for step, scores in logged("whole").items()}
    assert accuracies[result["best_step"]] == max(accuracies.values()) > accuracies[60]
    saved = cli("evaluate", "--model", "whole", "--precision", "fp32")["sets"]["d.csv"]
    assert saved["loss"] == pytest.approx(result["evaluation"]["dev"]["loss"])

    step, calls = loop.Trainer.step, []

    def stop_late(*args):
        calls.append(1)
        if len(calls) == 57:
            signal.raise_signal(signal.SIGTERM)
        return step(*args)

    monkeypatch.setattr(loop.Trainer, "step", stop_late)
    assert main([*map(str, words), "--out", "stopped"]) == 143
    assert cli(*words, "--out", "stopped", "--resume") == {**result, "out": "stopped"}
    whole, resumed = (Path(name, "model.safetensors").read_bytes() for name in ("whole", "stopped"))
    assert whole == resumed


def test_the_verdict_comes_first_and_the_tables_on_request(cli, mood, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    words = ("evaluate", "--model", "mood", "--file", "mood.csv")
    plain = cli(*words)
    assert cli.shown.startswith("These rows cannot tell whether mood is safe on negation.")
    assert cli.shown.splitlines()[3].startswith("  With negation (30 rows): right on 100.0%")
    assert len(cli.shown.splitlines()) < 16 and "MCC" not in cli.shown
    assert cli(*words, "--details") == plain
    low, high = plain["sets"]["mood.csv"]["intervals"]["accuracy"]
    assert low < high and f"100.0% [{low:.1%}, 100.0%]" in cli.shown
    assert "said bad" in cli.shown and "truly good" in cli.shown


def test_fail_if_worse_and_the_page(cli, mood):
    shutil.copytree("mood", "<b>")
    tensors = load_file("mood/model.safetensors")
    flipped = {key: -value if "out_proj" in key else value for key, value in tensors.items()}
    save_file(flipped, "<b>/model.safetensors")
    file = write("f.csv", "text,label", [(f"<i>{text}", label) for text, label in SENTENCES])
    words = ["evaluate", "--file", file, "--model", "mood", "--model", "<b>"]
    assert main(words) == 0
    assert main([*words, "--fail-if-worse", "--json", "--html", "page.html"]) == 1
    assert main([*words[:3], "--model", "<b>", "--model", "mood", "--fail-if-worse"]) == 0
    assert "twice" in cli(*words[:5], "--fail-if-worse", fails=True)
    page = Path("page.html").read_text("utf-8")
    assert "with negation: worse" in page and "truly good" in page
    assert "<b>" not in page and "<i>" not in page and "&lt;i&gt;" in page


@pytest.mark.parametrize("columns", [3, 2, 1])
def test_contrast_sets_come_from_her_own_sentences(cli, nli, columns):
    header = ",".join(["text", "hypothesis", "label"][:columns])
    file = write("own.csv", header, [row[:columns] for row in PAIRS])
    flags = ("--file", file, "--contrast", "--predictions", "p.jsonl")
    scores = cli("evaluate", "--model", "nli", *flags)["sets"]["contrast"]
    assert (
        "sentences that were tried" in cli.shown and "Wrong" in cli.shown and "by kind" in cli.shown
    )
    rows = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    texts = [row["premise"].lower() for row in rows if row["set"] == "contrast"]
    assert len(texts) == scores["rows"]
    assert any("prices rose" in text for text in texts)


def test_contrast_says_why_it_cannot_run(cli, mood, nli):
    file = write("q.csv", "text", [["Why?"]])
    assert "no sentence" in cli(
        "evaluate", "--model", "nli", "--file", file, "--contrast", fails=True
    )
    file = write("s.csv", "text", [["The man fed a dog."]])
    assert "needs the labels" in cli(
        "evaluate", "--model", "mood", "--file", file, "--contrast", fails=True
    )


def test_predictions_keep_every_column(cli, nli):
    rows = [(f"00{n}", *pair, "mine", "=1+1", -n) for n, pair in enumerate(PAIRS)]
    rows.insert(1, ("skipped", "a", "b", "-", "", "", ""))
    file = write("own.csv", "id,premise,hypothesis,label,model,@note,n", rows)
    cli("evaluate", "--model", "nli", "--file", file, "--predictions", "p.csv")
    written = list(csv.DictReader(Path("p.csv").read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in written] == ["000", "001", "002"]
    kept = {"model": "nli", "your_model": "mine", "'@note": "'=1+1", "n": "-2", "label": "neutral"}
    assert kept.items() <= written[2].items()
    row = {"id": 7, "premise": "a", "hypothesis": "b", "meta": {"k": [1]}}
    Path("own.jsonl").write_text(json.dumps(row))
    [predicted] = cli("evaluate", "--model", "nli", "--file", "own.jsonl")["predictions"]
    assert row.items() <= predicted.items()


def assert_equal_to_pipeline(transformers, name, rows):
    pipeline = transformers.pipeline("text-classification", str(name), top_k=None, device="cpu")
    theirs = pipeline(
        [row if isinstance(row, str) else dict(zip(("text", "text_pair"), row)) for row in rows]
    )
    ours = electra_min.load_classifier(name, "cpu").predict(rows)
    for our, their in zip(ours, theirs, strict=True):
        expected = {entry["label"]: entry["score"] for entry in their}
        assert our["probabilities"] == pytest.approx(expected, abs=1e-5)
        assert (
            our["label"] == their[0]["label"] and our["score"] == our["probabilities"][our["label"]]
        )


def test_predict_equals_the_pipeline(transformers, mood, nli):
    assert_equal_to_pipeline(transformers, "mood", [text for text, _ in SENTENCES])
    assert_equal_to_pipeline(transformers, "nli", [pair[:2] for pair in PAIRS])
    classifier = electra_min.load_classifier(Path("nli"))
    row = {"id": 1, "premise": "a", "hypothesis": "b"}
    assert classifier.predict([row]) == classifier.predict([["a", "b"]])
    assert classifier.predict([]) == []
    with pytest.raises(InputError, match="A row is"):
        classifier.predict([("a", float("nan"))])


@pytest.mark.slow
def test_predict_equals_the_pipeline_on_real_models(transformers, served):
    folder = served("cross-encoder/nli-MiniLM2-L6-H768")
    assert_equal_to_pipeline(transformers, folder, [pair[:2] for pair in PAIRS])
    folder = served("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    assert_equal_to_pipeline(transformers, folder, [text for text, _ in SENTENCES[:4]])


def test_the_card_has_a_command_that_makes_the_model_again(cli, mood, tiny, plots):
    card = Path("mood/README.md").read_text("utf-8")
    assert card.startswith("---\nlanguage") and "training file: mood.csv" in card
    assert "100.0%" in card and "## Limits" in card
    [command] = [line for line in card.splitlines() if line.startswith("    electra-min")]
    shutil.copytree(tiny / "discriminator", "MODEL_FOLDER")
    cli(*shlex.split(command)[1:])
    made_again = Path("NEW_FOLDER/model.safetensors").read_bytes()
    assert made_again == Path("mood/model.safetensors").read_bytes()
    pytest.importorskip("matplotlib")
    assert "training loss" in Path("mood/loss.svg").read_text() and "(loss.svg)" in card
    cards = pytest.importorskip("huggingface_hub")
    assert cards.ModelCard.load("mood/README.md").data.pipeline_tag == "text-classification"
