"""The verdict's sentences, on answers whose truth we set."""

import numpy as np
import pytest

from data_prep.sources.pairs import Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.sets import ScoringSet
from electra_min.evaluation.verdict import judge

LABELS = ("yes", "no")
TEXTS = 40 * ["It is not so."] + 20 * ["It was never so."] + 60 * ["It is so."]
GOLD = np.arange(120) % 2
SET = ScoringSet.of([Pair(f"{n} {text}", "", LABELS[n % 2]) for n, text in enumerate(TEXTS)])


def wrong_on(rows):
    predicted = GOLD.copy()
    predicted[list(rows)] ^= 1
    return Answers(GOLD, np.eye(2)[predicted], np.arange(120))


def text(answers):
    return "\n".join(judge(SET, answers, LABELS, None).sentences)


def test_a_model_that_fails_on_one_kind():
    said = text(wrong_on(range(40, 60)))
    assert "With negation (60 rows): right on 66.7%" in said
    assert "Without negation (60 rows): right on 100.0%" in said
    assert "It does worse with negation" in said and "Its commonest answer is" in said
    assert 'weakest kind first: "never" (right on 0 of 20).' in said
    assert "Wrong: 40 It was never so. (it is yes; it said no, 73% sure)" in said


def test_a_model_that_gives_one_answer():
    said = text(wrong_on(range(0, 120, 2)))
    assert "one answer throughout: no, on 100% of the rows." in said
    assert said.count("not clearly above chance (50%)") == 2 and "cannot tell whether" in said
    assert "no, on 100% of the rows with negation." in text(wrong_on(range(0, 60, 2)))


def test_chance_on_three_labels_is_no_worse_than_chance_on_two():
    gold = np.concatenate([np.arange(60) % 3, np.arange(60) % 2])
    answers = Answers(gold, np.eye(3)[[1] * 120], np.arange(120))
    assert "cannot tell whether" in " ".join(judge(SET, answers, "abc", None).sentences)


def test_few_errors_decide_nothing():
    assert "cannot tell whether" in text(wrong_on(range(5)))


@pytest.mark.parametrize(
    ("before", "after", "outcomes"),
    [
        (range(20), range(100, 120), ["better", "worse", "cannot tell"]),
        ((), range(20), ["worse", "cannot tell", "worse"]),
        (range(10), range(10, 20), ["cannot tell"] * 3),
        ((), range(5), ["cannot tell"] * 3),
    ],
)
def test_two_models(before, after, outcomes):
    changes = judge(SET, wrong_on(after), LABELS, wrong_on(before)).changes
    assert list(changes) == ["with negation", "without negation", "all rows"]
    assert [change.outcome for change in changes.values()] == outcomes
    assert (changes["all rows"].fixed, changes["all rows"].broke) == (list(before), list(after))
