"""What the audit concludes of an embedder or a reranker whose scores are known."""

import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from electra_min.evaluation.rankings import of_pairs
from electra_min.inference.matcher import Matcher

CACHE = [
    (f"Do not cancel {n}.", f"Order {n} {'stays' if n % 2 else 'goes'}.", n % 2) for n in range(120)
]
SEARCH = [
    (f"soup {n} without nuts", f"Soup {n} {verb}.", int(verb == "stays"))
    for n in range(40)
    for verb in ("stays", "goes")
]
SEARCH_HEADER = "query,passage,label"


@pytest.fixture
def audit(cli, csv_file, matchers, monkeypatch):
    """Scores the models "old" and "new". Each is a function of a query and a text."""

    def run(rows, *flags, header="sentence1,sentence2,label", kind="embedder", **models):
        def scores(self, queries, index=None):
            score = models[self.name]
            return [
                np.array([score(query.premise, text) for text in query.right + query.wrong], float)
                for query in queries
            ]

        monkeypatch.setattr(Matcher, "scores", scores)
        for name in models:
            shutil.copytree(matchers / kind, name, dirs_exist_ok=True)
        names = [f"--model={name}" for name in models]
        return cli("evaluate", *names, "--file", csv_file(rows, header=header), *flags)

    return run


def perfect(query, text):
    return 0.95 if "stays" in text else 0.8


def test_wrong_pairs_alone_pass_no_model(audit):
    rows = [row for row in CACHE if not row[2]] + [("Hello.", "It stays.", 1)]
    rising = count()
    headline = audit(rows, old=lambda query, text: next(rising))["headline"]
    assert headline["outcome"] == "cannot tell" and "all have one label" in headline["reason"]


def test_at_a_threshold_a_model_that_refuses_every_pair_is_worse(audit):
    def lower(query, text):
        return perfect(query, text) - 0.2

    assert audit(CACHE, old=perfect, new=lower)["headline"]["outcome"] == "passes"
    result = audit(CACHE, "--threshold", 0.9, old=perfect, new=lower)
    assert result["headline"]["answer"] == "Do not ship new."
    scores = result["compared"][0]["sets"]["mine.csv"]
    assert (scores["auc"], scores["balanced_accuracy"]) == (1, 0.5)
    assert scores["verdict"]["old_index"]["outcome"] == "worse"


def test_a_search_is_no_worse_for_scores_that_differ_from_query_to_query(audit):
    def shifted(query, text):
        return perfect(query, text) + int(query.split()[1])

    result = audit(SEARCH, header=SEARCH_HEADER, kind="reranker", old=perfect, new=shifted)
    assert result["compared"][0]["sets"]["mine.csv"]["auc"] < 0.6
    assert result["headline"]["outcome"] == "passes"


def test_one_repeated_message_does_not_decide_on_a_cache(audit):
    result = audit([*CACHE, (CACHE[0][0], "It stays.", 1)], old=perfect)
    assert list(result["sets"]) == ["mine.csv"]
    assert result["headline"]["outcome"] == "passes"


def test_queries_that_have_one_label_are_counted_or_are_judged_as_pairs(audit):
    lone = [(f"stew {n} without nuts", f"Stew {n} stays.", 0) for n in range(50)]
    few = audit(SEARCH + lone[:3], header=SEARCH_HEADER, old=perfect)
    [caution] = few["sets"]["mine.csv, by query"]["cautions"]
    assert caution.startswith("3 of the 43 queries lack")
    most = audit(SEARCH + lone, header=SEARCH_HEADER, old=perfect)["headline"]
    assert most["outcome"] == "fails" and most["reason"].startswith("On mine.csv, it accepts")


def test_the_right_text_that_came_too_low_is_the_one_quoted(audit, cli):
    scores = {"Best.": 0.9, "Rival.": 0.5, "Worst.": 0.1}
    rows = [("no nuts", text, int(text != "Rival.")) for text in scores]
    audit(rows, "--html", "a.html", header=SEARCH_HEADER, old=lambda _, text: scores[text])
    assert 'no nuts => Worst. (it came below "Rival.")' in cli.shown
    assert "Best" not in Path("a.html").read_text("utf-8")


@pytest.mark.parametrize("threshold", [-np.inf, 0.9, 1e6])
def test_auc_does_not_depend_on_the_threshold(threshold):
    answers = of_pairs(["wrong", "right"] * 4, 160.0 + np.arange(8), np.arange(8), "auc")
    assert answers.with_threshold(threshold, ()).scores()["auc"] == 10 / 16


def test_each_set_counts_its_own_cut_rows(cli, matchers, csv_file):
    rows = [("ferry", "the orchard " * 20 + end, int(not end)) for end in ("", "is not old")]
    words = ("--model", matchers / "reranker", "--max-length", 16)
    sets = cli("evaluate", *words, "--file", csv_file(rows, header=SEARCH_HEADER))["sets"]
    counts = [(s["truncated"]["rows"], s["truncated"]["lost_a_cue"]) for s in sets.values()]
    assert counts == [(1, 1), (2, 1)]
