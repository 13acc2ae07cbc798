"""The readers of the task table, and the scores that are particular to its tasks."""

import json

import numpy as np
import pytest

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.nlu import counterpart, untokenized
from data_prep.sources.pairs import negated_sentences
from electra_min.evaluation.metrics import classification_scores, consistencies, regression_scores
from electra_min.tasks.table import TASKS


def test_the_four_consistencies_on_a_case_worked_by_hand():
    answers = {
        ("p1", "q1"): [1, 1, 1, 1],  # counts for all four
        ("p1", "q2"): [1, 1, 0, 0],  # for paraphrase
        ("p2", "q1"): [1, 1, 1, 0],  # for paraphrase and scope
        ("p2", "q2"): [0, 1, 1, 1],  # for none, as the original is wrong
        ("p3", "q1"): [1, 1, 1],  # not a whole group
    }
    rows = []
    for (passage, question), marks in answers.items():
        rows += [((passage, question, edit), right) for edit, right in enumerate(marks)]
    assert consistencies(*zip(*reversed(rows), strict=True)) == {
        "groups": 4,
        "consistency": 1 / 4,
        "paraphrase_consistency": 3 / 4,
        "scope_consistency": 2 / 4,
        "affirmative_consistency": 1 / 4,
    }
    assert consistencies([("p", "q", 0)], [True])["consistency"] is None


def test_a_span_answer_is_wrong_in_the_accuracy_and_no_class_of_its_own():
    scores = classification_scores(np.array([0, 0, 1, -1, -1]), np.array([0, 1, 1, 0, 1]))
    assert scores["rows"] == 5
    assert scores["accuracy"] == scores["majority"] == 0.4
    assert scores["balanced_accuracy"] == 0.75


def test_correlations_equal_scipys_with_ties():
    stats = pytest.importorskip("scipy.stats")
    rng = np.random.default_rng(0)
    gold = rng.integers(6, size=50).astype(float)
    predicted = (gold + rng.normal(size=50)).round()
    scores = regression_scores(gold, predicted)
    assert scores["pearson"] == pytest.approx(stats.pearsonr(gold, predicted)[0])
    assert scores["spearman"] == pytest.approx(stats.spearmanr(gold, predicted)[0])
    of_the_mean = regression_scores(gold, np.full(50, gold.mean()))
    assert of_the_mean["mse"] == pytest.approx(scores["mse_of_mean"])


@pytest.mark.parametrize(
    ("task", "sizes"),
    [
        ("condaqa", (1458, 1110)),
        ("commonsenseqa", (9741, 1221)),
        ("qnli", (9999, 5463)),
        ("wic", (5428, 638)),
        ("wsc", (554, 104)),
        ("stsb", (5749, 1500)),
        ("afin", (2101, 450)),
    ],
)
def test_every_real_row_is_read(shared_data, task, sizes):
    train = TASKS[task].read_split("train", shared_data)
    dev = TASKS[task].read_split("dev", shared_data)
    assert (len(train.pairs), len(dev.pairs)) == sizes


def test_condaqa_dev_has_196_whole_groups_and_each_focus_is_in_its_own_passage(shared_data):
    items = TASKS["condaqa"].read_split("dev", shared_data).pairs
    assert consistencies([item.edit for item in items], [True] * len(items))["groups"] == 196
    assert all(item.focus[0] in item.premise for item in items)


def test_the_negated_sentence_is_found_in_an_edited_passage():
    sentence = "The gate was not open."
    original = f"The gate was old. {sentence} No one came."
    edited = "The gate was old. Entry was impossible. No one came."
    assert counterpart(sentence, original, original) == sentence
    assert counterpart(sentence, original, edited) == "Entry was impossible."
    first, *_, affirmative = TASKS["condaqa"].read_split("dev", SAMPLE_DIR).pairs[:4]
    assert negated_sentences(first) == ["The road was not dry."]
    assert negated_sentences(affirmative) == []


@pytest.mark.parametrize("index", [5, 4, "5", 5.0])
def test_wsc_stars_the_pronoun_that_is_meant(tmp_path, index):
    target = {"span1_text": "Tom", "span2_text": " him\xa0", "span2_index": index}
    path = tmp_path / "wsc.jsonl"
    path.write_text(json.dumps({"text": "I saw him and paid him.", "target": target, "label": 1}))
    [item] = TASKS["wsc"].read(path).pairs
    assert item.premise == "I saw him and paid *him*."
    assert item.hypothesis == "Does *him* refer to Tom?"
    assert item.label == "true"


def test_afin_is_spelled_as_ordinary_text():
    text = "`` It is n't Ann 's -LRB- yet -RRB- , '' we said of 5 % at .5 ."
    assert untokenized(text) == "\"It isn't Ann's (yet),\" we said of 5% at .5."


@pytest.mark.parametrize(
    ("task", "old", "new", "cause"),
    [
        ("condaqa", '"PassageEditID": 0', '"PassageEditID": 7', "line 1: PassageEditID is '7'"),
        ("condaqa", '"NO"', '""', "line 1: the label is empty"),
        ("commonsenseqa", '"label": "E"', '"label": "F"', "line 1: needs five choices"),
        ("commonsenseqa", '"answerKey"', '"answer"', "answerKey is missing"),
        ("qnli", "\tentailment", "\tmaybe", "line 2: the label 'maybe'"),
        ("wic", "true", '"same"', "not one of false, true"),
        ("wsc", '"span2_index": 8', '"span2_index": 80', "not the place of a word"),
        ("stsb", "4.4", "nan", "not a number from 0 to 5"),
        ("afin", '"pi"', '"other"', "needs sentence"),
    ],
)
def test_a_bad_row_is_named(tmp_path, task, old, new, cause):
    text = TASKS[task].read_split("dev", SAMPLE_DIR).path.read_text(encoding="utf-8")
    (tmp_path / "bad").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        TASKS[task].read(tmp_path / "bad")
