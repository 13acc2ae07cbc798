"""The measures of a ranking, and the audit of an embedder or a reranker."""

import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.queries import query_of
from electra_min.evaluation import query_sets
from electra_min.evaluation.rankings import of_pairs, of_queries

SAMPLE = ("--data-dir", SAMPLE_DIR)
ROWS = [
    ("ferry", "The ferry left.", 1),
    ("ferry", "No ferry left.", 0),
    ("orchard", "The orchard is old.", 1),
    ("orchard", "The shop is shut.", 0),
    ("shop", "The shop is not open.", 1),
]


def query(right, wrong):
    return query_of("q", map(str, range(right)), map(str, range(wrong)))


def credits(queries, scores, measure):
    scores = list(map(np.array, scores))
    return of_queries(queries, scores, np.arange(len(queries)), measure).credits


def test_ndcg_and_auc_are_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(0)
    for right in (1, 3, 12):
        scores = rng.normal(size=20)
        is_right = np.arange(20) < right
        [[ndcg, _]] = credits([query(right, 20 - right)], [scores], "ndcg")
        assert ndcg == pytest.approx(metrics.ndcg_score([is_right], [scores], k=10))
        answers = of_pairs(np.where(is_right, "right", "wrong"), scores, np.arange(20), "auc")
        assert answers.scores()["auc"] == pytest.approx(metrics.roc_auc_score(is_right, scores))


@pytest.mark.parametrize("measure", ["accuracy", "mrr", "ndcg"])
@pytest.mark.parametrize("right", [1, 2])
def test_chance_is_the_mean_over_all_orders(measure, right):
    orders = list(permutations(range(5)))
    table = credits([query(right, 5 - right)] * len(orders), orders, measure)
    assert table[:, 0].mean() == pytest.approx(table[0, 1])


def test_a_tie_is_wrong_and_a_pair_needs_both_queries():
    assert credits([query(1, 2)], [[1, 1, 0]], "accuracy")[0, 0] == 0
    assert credits([query(1, 2)], [[1, 1, 1]], "mrr")[0, 0] == 1 / 3
    table = credits([query(1, 1)] * 4, [[1, 0], [0, 1], [1, 0], [1, 0]], "paired_accuracy")
    assert table.tolist() == [[0, 0.25], [0, 0.25], [1, 0.25], [1, 0.25]]


def test_a_right_text_that_was_not_retrieved_still_counts():
    missing = [replace(query(1, 3), missed=1), replace(query(0, 3), missed=1)]
    table = credits(missing, [[9, 1, 2, 3], [1, 2, 3]], "ndcg")
    assert table[:, 0] == pytest.approx([1 / (1 + 1 / np.log2(3)), 0])


def test_the_interval_of_an_accuracy_is_clopper_and_pearsons(all_resamples):
    stats = pytest.importorskip("scipy.stats")
    scores = [np.array([n < 7, 0.5]) for n in range(30)]
    answers = of_queries([query(1, 1)] * 30, scores, np.arange(30), "accuracy")
    exact = stats.binomtest(7, 30).proportion_ci()
    assert answers.intervals()["accuracy"] == pytest.approx(exact, abs=0.015)


def test_a_model_needs_no_file(cli, matchers):
    sets = cli("evaluate", "--model", matchers / "embedder", "--details", "--html", "a.html")[
        "sets"
    ]
    assert sets["written-queries"]["chance"] == pytest.approx(1 / 6)
    assert sets["written-paraphrases"]["chance"] == pytest.approx((1 / 3 + 1 / 4) / 2)
    assert "travel" in sets["written-queries"]["by_column"]["domain"]
    assert "chance (16.7%)" in cli.shown and "chance (16.7%)" in Path("a.html").read_text("utf-8")
    assert list(cli("evaluate", "--model", matchers / "reranker")["sets"]) == ["written-queries"]


@pytest.mark.parametrize("kind", ["embedder", "reranker"])
@pytest.mark.parametrize(
    ("task", "measure", "rows", "chance"),
    [
        ("nevir", "paired_accuracy", 6, 1 / 4),
        ("semantoneg", "accuracy", 3, 1 / 3),
        ("wikiqa", "mrr", 2, (11 / 18 + 3 / 4) / 2),
        ("scifact", "ndcg", 2, sum(1 / np.log2([2, 3, 4, 5])) / 4),
        ("stsb", "spearman", 4, 0),
    ],
)
def test_each_public_set_has_its_measure_and_its_chance(
    cli, matchers, monkeypatch, kind, task, measure, rows, chance
):
    monkeypatch.setattr(query_sets, "RETRIEVER", str(matchers / "embedder"))
    result = cli("evaluate", "--model", matchers / kind, "--task", task, *SAMPLE, "--details")
    [scores] = result["sets"].values()
    assert (scores["rows"], scores["chance"]) == (rows, pytest.approx(chance))
    assert list(scores["intervals"]) == [measure]


def test_a_reranker_orders_what_the_embedder_found_once(cli, matchers, monkeypatch):
    monkeypatch.setattr(query_sets, "RETRIEVER", str(matchers / "embedder"))
    monkeypatch.setattr(query_sets, "CANDIDATES", 2)
    words = ("evaluate", "--model", matchers / "reranker", "--task", "scifact", *SAMPLE)
    first = cli(*words)
    assert "finds 2 candidates" in cli.said
    assert cli(*words) == first and "candidates" not in cli.said


def test_a_users_file_is_scored_as_pairs_and_by_query(cli, matchers, csv_file):
    inspected = ("--model", matchers / "embedder")
    model = (*inspected, "--precision", "fp32")  # `inspect` always runs in fp32.
    file = csv_file(ROWS, header="query,passage,label")
    sets = cli("evaluate", *model, "--file", file, "--predictions", "p.jsonl")["sets"]
    predictions = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    scores = [row["predicted"] for row in predictions if row["set"] == "mine.csv"]
    right = [scores[0] > scores[1], scores[2] > scores[3]]
    assert sets["mine.csv, by query"]["accuracy"] == np.mean(right)
    assert "On mine.csv, by query," in cli("evaluate", *model, "--file", file)["headline"]["reason"]
    wins = [scores[a] > scores[b] for a in (0, 2, 4) for b in (1, 3)]
    assert sets["mine.csv"]["auc"] == pytest.approx(np.mean(wins))

    named = [(a, b, ["Different", "same"][label]) for a, b, label in ROWS]
    same = cli("evaluate", *model, "--file", csv_file(named, header="sentence1,sentence2,label"))
    assert same["sets"]["mine.csv"]["auc"] == sets["mine.csv"]["auc"]

    bare = csv_file([row[:2] for row in ROWS], header="query,passage")
    answers = cli("evaluate", *model, "--file", bare)["predictions"]
    assert [row["predicted"] for row in answers] == pytest.approx(scores, abs=1e-5)
    [pair, *_] = cli("inspect", *inspected, *ROWS[0][:2])["pairs"]
    assert pair["answers"][0]["predicted"] == pytest.approx(scores[0], abs=1e-5)


def test_a_file_of_one_label_or_a_long_text_is_scored_and_says_so(cli, matchers, csv_file):
    rows = [("ferry", "the orchard " * 100, 1), ROWS[0]]
    cli("evaluate", "--model", matchers / "reranker", "--file", csv_file(rows), "--details")
    shown = " ".join(cli.shown.split())
    assert "nothing to put in order" in shown and "1 row is longer than the 128" in shown


def test_what_makes_no_sense_is_refused(cli, matchers, csv_file, classifier_folder):
    embedder = ("evaluate", "--model", matchers / "embedder")
    assert "is an embedder, whose tasks are" in cli(*embedder, "--task", "rte", fails=True)
    assert "Score each alone" in cli(*embedder, "--model", matchers / "reranker", fails=True)
    graded = csv_file([("a", "b", 3)])
    assert "the label '3' is not one of" in cli(*embedder, "--file", graded, fails=True)
    blank = csv_file([ROWS[0], ("a", "b", "")])
    assert "line 3: the label is empty" in cli(*embedder, "--file", blank, fails=True)
    single = csv_file([("a", 1)], header="text,label")
    assert "has single sentences" in cli(*embedder, "--file", single, fails=True)
    classifier = ("evaluate", "--model", classifier_folder("yes", "no"))
    assert "is neither" in cli(*classifier, "--task", "nevir", fails=True)


def test_a_cache_of_questions_is_no_search_and_few_rows_clear_no_index(cli, matchers, csv_file):
    file = csv_file(ROWS, header="question,cached_question,label")
    models = ("--model", matchers / "embedder") * 2
    result = cli("evaluate", *models, "--file", file, "--columns", "question,cached_question,label")
    assert result["headline"]["reason"].startswith("On mine.csv, it accepts")
    sentences = result["compared"][0]["sets"]["mine.csv"]["verdict"]["sentences"]
    assert sentences[-1].endswith("too few to tell whether the old index can stay.")


def test_with_a_threshold_the_headline_judges_a_searchs_pairs_too(cli, matchers, csv_file):
    rows = [(f"shop {n}", f"Row {n} is not so.", 0) for n in range(20)] + ROWS
    words = ("--model", matchers / "embedder", "--threshold=-1")
    result = cli("evaluate", *words, "--file", csv_file(rows, header="query,passage,label"))
    assert result["headline"]["outcome"] == "fails"
    assert result["headline"]["reason"].startswith("On mine.csv, it accepts 100.0%")
