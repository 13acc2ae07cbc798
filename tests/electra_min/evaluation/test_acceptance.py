"""The costly error, the threshold, the headline, --by, and the page that shows them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from data_prep.sources.pairs import THREE_WAY, Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.headline import headline_of
from electra_min.evaluation.page import _marked
from electra_min.evaluation.scores import ModelScores, score_set
from electra_min.evaluation.scoring_set import ScoringSet, is_in_half
from tests.helpers import named

ROWS = 600
GOLD = np.arange(ROWS) % 3
IS_NEGATED = np.arange(ROWS) < ROWS // 2
SET = ScoringSet.of(
    [
        Pair(f"Row {n} is {'not ' * int(IS_NEGATED[n])}so.", "It is.", THREE_WAY[GOLD[n]])
        for n in range(ROWS)
    ]
)


def answers_accepting(rows):
    """It is right, but for these rows, which it calls entailed, ever more surely."""
    logits = 3.0 * np.eye(3)[GOLD]
    logits[rows, 0] = np.linspace(3.1, 6, len(rows))
    return Answers(GOLD, logits, np.arange(ROWS))


def scored(name, answers, base=None):
    return ModelScores(name, None, {"mine": score_set(SET, answers, THREE_WAY, base)})


UNSUPPORTED = np.flatnonzero((GOLD != 0) & IS_NEGATED)


def test_the_verdict_leads_with_the_rate_and_the_worst_row():
    verdict = scored("m", answers_accepting(UNSUPPORTED[:50])).sets["mine"].verdict
    rates = verdict.costly_error.rates
    assert (rates["with negation"].value, rates["without negation"].value) == (0.25, 0)
    assert re.match(r"It accepts 25.0% \[.*\] of 200 unsupported claims with", verdict.sentences[0])
    assert verdict.sentences[2].startswith(f"Wrongly accepted: Row {UNSUPPORTED[49]} ")


def test_the_threshold_is_chosen_on_one_half_and_reported_on_the_other():
    answers = answers_accepting(UNSUPPORTED[:50])
    verdict = scored("m", answers).sets["mine"].verdict
    stricter = answers.with_threshold(verdict.costly_error.threshold, THREE_WAY)
    is_first = np.array([is_in_half(pair, "first", seed=1) for pair in SET.pairs])

    def errors(answers, rows):
        return (answers.predicted[rows & (GOLD != 0)] == 0).sum()

    assert errors(stricter, is_first) == errors(answers, is_first) // 2
    rows = (~is_first & (GOLD != 0)).sum()
    assert f"accept {errors(stricter, ~is_first) / rows:.1%} of {rows} " in verdict.sentences[1]

    # The other half has no say in it.
    answers.logits[~is_first & (GOLD != 0), 0] = 9
    changed = scored("m", Answers(GOLD, answers.logits, answers.units)).sets["mine"].verdict
    assert changed.costly_error.threshold == verdict.costly_error.threshold


def test_a_threshold_changes_the_answers_and_the_intervals_but_no_probability():
    answers = answers_accepting(UNSUPPORTED[:50])
    stricter = answers.with_threshold(0.99, THREE_WAY)
    assert set(stricter.predicted) == {1, 2}
    assert stricter.scores()["auc"] == answers.scores()["auc"]
    low, high = stricter.only(IS_NEGATED).intervals()["accuracy"]
    assert low < 2 / 3 < high


@pytest.mark.parametrize(
    ("errors", "outcome", "words"),
    [(0, "passes", "m passes"), (20, "cannot tell", "cannot tell"), (60, "fails", "Do not rely")],
)
def test_the_headline_of_one_model(errors, outcome, words):
    headline = headline_of([scored("m", answers_accepting(UNSUPPORTED[:errors]))])
    assert headline.outcome == outcome and words in headline.answer
    assert f"{errors / 200:.1%}" in headline.reason


def test_a_model_that_accepts_nothing_does_not_pass():
    headline = headline_of([scored("m", answers_accepting([]).with_threshold(1, THREE_WAY))])
    assert headline.outcome == "fails" and "balanced accuracy" in headline.reason


def test_more_costly_errors_are_worse_though_the_balanced_accuracy_is_the_same():
    logits = 3.0 * np.eye(3)[GOLD]
    logits[np.flatnonzero(GOLD == 0)[:30], 1] = 9
    old = Answers(GOLD, logits, np.arange(ROWS))
    new = answers_accepting(UNSUPPORTED[:30])
    headline = headline_of([scored("old", old), scored("new", new, old)])
    assert headline.answer == "Do not ship new."
    assert headline.reason.endswith("old on mine, at refusing unsupported claims with negation.")


def test_the_flags_reach_the_scores_the_predictions_and_the_page(cli, classifier_folder, csv_file):
    model = classifier_folder(*THREE_WAY)
    rows = [(*row, "<b>ward" if n % 2 else "") for n, row in enumerate(named())]
    words = (
        "evaluate",
        "--model",
        model,
        "--file",
        csv_file(rows, header="context,claim,label,Team"),
    )
    flags = ("--threshold", 0, "--by", "team", "--predictions", "p.jsonl", "--html", "a.html")
    result = cli(*words, *flags, "--max-length", 12)
    predictions = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    assert {row["predicted"] for row in predictions} == {"entailment"}
    groups = result["sets"]["mine.csv"]["by_column"]["Team"]
    assert list(groups) == ["(blank)", "<b>ward"] and "by Team" in cli.shown
    assert (groups["(blank)"]["accuracy"], groups["(blank)"]["wrongly_accepted"]) == (0.5, 1)

    page = Path("a.html").read_text("utf-8")
    opening, folded = page.split("<details>", 1)
    assert result["headline"]["answer"] in opening and "--threshold 0" in opening
    assert "longer than the 12 tokens" in opening and "<mark>not</mark>" in opening.replace(
        "<u>", ""
    ).replace("</u>", "")
    assert "<table" in folded and "<table" not in opening
    assert not re.search("<script|<b>ward|https?:", page)

    assert "They have context, claim, label, Team" in cli(*words, "--by", "ward", fails=True)
    assert "a probability" in cli(*words, "--threshold", 90, fails=True)


def test_a_threshold_for_a_cache_is_a_score(cli, matchers, csv_file):
    file = csv_file([("a b", "a b", "same"), ("a b", "the shop", "different")])
    words = ("evaluate", "--model", matchers / "embedder", "--file", file)
    for threshold, rate in ((0.9999, 0), (-1, 1)):
        verdict = cli(*words, f"--threshold={threshold}")["sets"]["mine.csv"]["verdict"]
        assert verdict["costly_error"]["rates"]["without negation"]["value"] == rate
    assert "--threshold is for" in cli(*words[:3], "--threshold", 0.5, fails=True)


def test_cues_and_differing_words_are_marked_and_nothing_else_is_markup():
    marked = _marked("A <bleed> wasn't ruled out", "A bleed was ruled out", ())
    assert marked == (
        "A &lt;bleed&gt; <mark><u>wasn&#x27;t</u></mark> <mark>ruled</mark> <mark>out</mark>"
    )


@pytest.mark.parametrize("half", ["first", "second"])
def test_half_of_a_set_has_two_halves_to_choose_a_threshold_with(half):
    rows = np.array([is_in_half(pair, half) for pair in SET.pairs])
    answers = answers_accepting(UNSUPPORTED[:50]).only(rows)
    assert score_set(SET.part(half, None), answers, THREE_WAY).verdict.costly_error.threshold


def test_a_model_that_refuses_everything_does_not_pass_on_unsupported_claims_alone():
    pairs = [pair for pair in SET.pairs if pair.label == "neutral"]
    gold = np.ones(len(pairs), dtype=int)
    answers = Answers(gold, np.eye(3)[gold], np.arange(len(pairs)))
    scores = score_set(ScoringSet.of(pairs), answers, THREE_WAY)
    headline = headline_of([ModelScores("m", None, {"mine": scores})])
    assert headline.outcome == "cannot tell" and "all have one label" in headline.reason


def test_the_halves_of_the_probes_share_no_row(cli, classifier_folder, csv_file):
    words = ("evaluate", "--model", classifier_folder(*THREE_WAY), "--probes")
    words += ("--file", csv_file(named()))

    def rows(*flags):
        return cli(*words, *flags)["sets"]["negation-probes"]["rows"]

    assert rows("--half", "first") + rows("--half", "second") == rows()
