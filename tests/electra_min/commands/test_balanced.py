"""--data balanced, and a discriminator that is scored or inspected as it is."""

import json
from pathlib import Path

import pytest
import torch

import electra_min
from data_prep.sources.benchmarks import read_benchmarks, read_true_false
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.rtd_files import read_examples
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.model.heads import Discriminator

BUILDING = ("--generator", "frequency", "--data-dir", SAMPLE_DIR, "--scale", 0.0001)


@pytest.fixture
def judge(cli, tokenizer, tiny_config):
    """A discriminator of random weights that marks a word in some rows, and none in others."""
    model = Discriminator(tiny_config).eval()
    model.head["out"].weight.data *= 500
    model.head["out"].bias.data.zero_()
    ids = torch.tensor([tokenizer.encode("the dog is in the house").ids])
    model.head["out"].bias.data -= model(ids)[0, 1:-1].max().item() + 0.01
    save_model(model, Path("judge"))
    save_tokenizer(tokenizer, Path("judge"), 128)
    return "judge"


def chances(name, text):
    ids = torch.tensor([electra_min.load_tokenizer(name).encode(text).ids])
    return electra_min.load_model(name)(ids)[0, 1:-1].sigmoid().tolist()


def test_prepare_shows_the_shortcut_in_the_papers_data_and_none_in_balanced(cli, tiny):
    model = ("--model", tiny / "discriminator", *BUILDING)
    paper = cli("prepare", *model, "--per-variant", 40)["shortcut"]
    # Three of the four false variants have a cue, and neither of the true ones has.
    assert (paper["false_with_cue"], paper["balanced_accuracy"]) == (1, 0.875)
    assert "87.5%" in cli.shown and "of the words are replaced in the" in cli.shown
    balanced = cli("prepare", *model, "--data", "balanced", "--per-variant", 700)
    assert balanced["shortcut"]["balanced_accuracy"] == 0.5
    assert {"books", "fact-negated", "contrast-scope"} <= balanced["counts"].keys()
    assert "Give --data expanded-lama" in cli(
        "prepare", "--data", "balanced", "--facts", "wikipedia", fails=True
    )

    Path("one.jsonl").write_text('{"text": "No.", "replaced": []}\n')
    assert cli("prepare", "--data", "one.jsonl")["shortcut"]["balanced_accuracy"] is None
    assert "nothing to predict" in cli.shown


def test_a_balanced_run_holds_out_its_marked_rows_and_is_scored_on_them(cli, tiny):
    flags = ("--model", tiny / "discriminator", *BUILDING, "--per-variant", 1100, "--max-steps", 2)
    result = cli("train", "--data", "balanced", *flags, "--batch-size", 5, "--out", "run")
    settings = json.loads(Path("run/run.json").read_text())["settings"]
    assert (settings["lr"], settings["batch_size"]) == (2e-4, 5)

    rows = list(read_examples(Path(result["data"])))
    marked = [row for row in rows if row.held_out]
    background = [name for name in result["evaluation"] if name.startswith(("books", "wiki"))]
    drawn = sum(result["evaluation"][name]["rows"] for name in background)
    assert result["rows"] == len(rows) - len(marked) - drawn and drawn

    sets = cli("evaluate", "--model", "run")["sets"]
    public = ["true-false", "med-cue", "med-upward", "glue-negation", "negation-fragment"]
    assert list(sets) == ["held-out-facts", "held-out-contrasts", *public]
    assert sets["held-out-facts"]["rows"] + sets["held-out-contrasts"]["rows"] == len(marked)
    negations = sets["held-out-facts"]["by_kind"]["fact-negated"]
    assert negations["rows"] == result["evaluation"]["fact-negated"]["rows"]
    assert negations["majority"] == 0.5

    Path(result["data"]).unlink()
    assert list(cli("evaluate", "--model", "run")["sets"]) == public and "is gone" in cli.said


def test_a_corpus_gives_the_contrast_sets_their_sentences(cli, tiny):
    Path("mine.txt").write_text("The nurse is riding a horse near Oslo. It rained.\n" * 3)
    flags = ("--model", tiny / "discriminator", *BUILDING, "--per-variant", 50)
    result = cli("prepare", "--data", "balanced", "--corpus", "mine.txt", *flags)
    texts = [row.text for row in read_examples(Path(result["file"])) if "contrast" in row.source]
    assert any("Oslo" in text for text in texts)


@pytest.mark.parametrize(
    ("held_out", "message"), [("true", "leaves none to train on"), ('"yes"', "true or false")]
)
def test_held_out_marks_are_checked(cli, tiny, held_out, message):
    Path("rows.jsonl").write_text(f'{{"text": "a", "replaced": [], "held_out": {held_out}}}\n')
    flags = ("--model", tiny / "discriminator", "--data", "rows.jsonl", "--out", "run")
    assert message in cli("train", *flags, fails=True)


def test_a_statement_is_false_if_any_word_is_marked(cli, judge):
    metrics = pytest.importorskip("sklearn.metrics")
    statements = read_true_false(SAMPLE_DIR / "true-false").pairs
    texts = ["the dog is in the house", "the dog", *(row.premise for row in statements)]
    gold = [False, True, *(row.label == "false" for row in statements)]
    lines = [f"{text},{int(not is_false)}" for text, is_false in zip(texts, gold)]
    Path("claims.csv").write_text("\n".join(["statement,label", *lines]))
    flags = ("--model", judge, "--file", "claims.csv", "--precision", "fp32")
    scores = cli("evaluate", *flags, "--predictions", "out.jsonl")["sets"]["claims.csv"]

    expected = [max(chances(judge, text)) for text in texts]
    marked = [chance > 0.5 for chance in expected]
    assert any(marked) and not all(marked)
    given = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["probabilities"]["false"] for row in given] == pytest.approx(expected, abs=1e-4)
    assert scores["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(gold, marked)
    )
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(gold, expected))
    assert {kind: row["rows"] for kind, row in scores["by_kind"].items()} == {
        "affirmative": 6,
        "negated": 4,
    }


def test_a_pair_is_read_as_running_text_and_has_two_labels(cli, judge):
    Path("pairs.tsv").write_text(
        "premise\thypothesis\tlabel\n"
        "He has no dog\tHe has no cat\tneutral\n"
        "He left.\tHe did not leave.\tcontradiction\n"
        "He left.\tHe went.\tentailment\n"
    )
    flags = ("--model", judge, "--file", "pairs.tsv", "--precision", "fp32")
    scores = cli("evaluate", *flags, "--predictions", "out.jsonl")["sets"]["pairs.tsv"]
    assert list(scores["by_kind"]) == ["cue in both", "cue in the hypothesis", "no cue"]
    given = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["label"] for row in given] == ["not_entailment", "not_entailment", "entailment"]
    expected = max(chances(judge, "He has no dog. Therefore, he has no cat."))
    assert given[0]["probabilities"]["not_entailment"] == pytest.approx(expected, abs=1e-4)

    sets = cli("evaluate", "--model", judge, "--task", "mnli", "--data-dir", SAMPLE_DIR, "--probes")
    assert list(sets["sets"]) == ["mnli-dev", "negated-mnli", "negation-probes"]


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        ("claim;label\nA is.;TRUE\nB is.;False\n", (), ["true", "false"]),
        ("sentence,label\nA is.,1.0\nB is.,0.0\n", (), ["true", "false"]),
        ("text,label\nA is.,no\nB is.,yes\n", ("--labels", "yes=true,no=false"), ["false", "true"]),
        ('{"statement": "A is.", "label": false}\n', (), ["false"]),
        ('{"text": "A is.", "replaced": [[0, 1]]}\n', (), ["false"]),
        ("statement\nA is.\n", (), [None]),
        ("statement,label\nA is.,1\nB is.,maybe\n", (), "line 3: the label 'maybe' is not one of"),
        ("statement,label\nA is.,1\nB is.,\n", (), "line 3: the label is empty"),
        ("statement,label\n,1\n", (), "line 2: the text is empty"),
        ("a,b\n1,2\n", (), "a column named text or statement"),
    ],
)
def test_files_of_statements(cli, judge, content, flags, expected):
    Path("file.txt").write_text(content)
    words = ("evaluate", "--model", judge, "--file", "file.txt", *flags)
    if isinstance(expected, str):
        assert expected in cli(*words, fails=True)
        return
    cli(*words)
    cli(*words, "--predictions", "out.jsonl")
    given = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row.get("label") for row in given] == expected


def test_flags_for_the_other_kind_of_model_are_refused(cli, judge):
    data = ("--data-dir", SAMPLE_DIR)
    cli("finetune", "--model", judge, "--task", "rte", *data, "--max-steps", 1, "--out", "tuned")
    for flags, message in (
        (("--model", judge, "--model", "tuned"), "one by one"),
        (("--model", "tuned", "--task", "true-false"), "is for a discriminator"),
        (("--model", judge, "--task", "wic"), "Fine-tune it on wic first"),
        (("--model", judge, "--overlaps"), "for a fine-tuned model"),
    ):
        assert message in cli("evaluate", *flags, *data, fails=True)
    assert "--context" in cli(
        "inspect", "--model", "tuned", "--context", "A.", "B", "C", fails=True
    )


def test_inspect_reads_each_sentence_after_the_context(cli, judge):
    result = cli("inspect", "--model", judge, "--context", "the dog is in", "The man is", "a dog.")
    assert [row["words"] for row in result["sentences"]] == [
        ["The", "man", "is"],
        ["a", "dog", "."],
    ]
    first, second = (row["replaced"][0] for row in result["sentences"])
    assert first == pytest.approx(
        chances(judge, "the dog is in. Therefore, the man is.")[-4:-1], abs=1e-4
    )
    assert second == pytest.approx(
        chances(judge, "the dog is in. Therefore, a dog.")[-3:], abs=1e-4
    )
    assert "does not follow" in cli.shown


def test_the_public_sets_are_read_whole(shared_data):
    statements = read_true_false(shared_data / "true-false").pairs
    assert [row.kind for row in statements].count("negated") == 2813 == len(statements) / 2
    sets = read_benchmarks(shared_data / "negation-benchmarks")
    sizes = {name: len(file.pairs) for name, file in sets.items()}
    assert sizes.pop("med-cue") == 3148
    assert sizes == {"med-upward": 1818, "glue-negation": 108, "negation-fragment": 1000}
