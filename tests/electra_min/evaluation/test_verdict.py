"""The verdict's sentences, on answers whose truth we set."""

from dataclasses import replace

import numpy as np
import pytest

from data_prep.sources.pairs import Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.scoring_set import ScoringSet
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
    assert said.count("not clearly above chance (50.0%)") == 2 and "cannot tell whether" in said
    assert "no, on 100% of the rows with negation." in text(wrong_on(range(0, 60, 2)))


def test_chance_on_three_labels_is_no_worse_than_chance_on_two():
    gold = np.concatenate([np.arange(60) % 3, np.arange(60) % 2])
    answers = Answers(gold, np.eye(3)[[1] * 120], np.arange(120))
    assert "cannot tell whether" in " ".join(judge(SET, answers, "abc", None).sentences)


def test_few_errors_decide_nothing():
    assert "cannot tell whether" in text(wrong_on(range(4)))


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


def set_and_answers(texts, gold, predicted, labels=LABELS):
    scoring_set = ScoringSet.of([Pair(text, "", labels[n]) for text, n in zip(texts, gold)])
    units = np.array([case.unit for case in scoring_set.cases])
    return scoring_set, Answers(np.array(gold), np.eye(len(labels))[predicted], units)


@pytest.mark.parametrize("answer", [0, 5])
def test_a_constant_model_earns_no_claim_from_rare_labels(answer):
    labels = [f"topic{number}" for number in range(16)]
    gold = [0] * 45 + list(range(1, 16)) + 12 * list(range(16))
    texts = [f"{row} is {'not ' * (row < 60)}here." for row in range(len(gold))]
    verdict = judge(*set_and_answers(texts, gold, [answer] * len(gold), labels), labels, None)
    said = " ".join(verdict.sentences)
    assert said.count("Balanced accuracy is 6.2% [") == said.count("not clearly above chance") == 2
    assert "cannot tell whether" in said
    assert verdict.gap.interval[0] < verdict.gap.value == 0 < verdict.gap.interval[1]


def test_a_hard_label_on_one_side_alone_makes_no_gap():
    gold = np.concatenate([np.arange(60) % 2, np.arange(60) % 3])
    answers = Answers(gold, np.eye(3)[gold % 2], np.arange(120))
    said = " ".join(judge(SET, answers, "abc", None).sentences)
    assert "cannot tell whether" in said and "on the 2 labels that both sides have" in said


@pytest.mark.parametrize("broke", range(1, 9))
def test_an_outcome_is_what_its_interval_says(broke):
    texts = [f"{row} is not so." for row in range(broke)]
    scoring_set, base = set_and_answers(texts, [0] * broke, [0] * broke)
    _, answers = set_and_answers(texts, [0] * broke, [1] * broke)
    [change] = judge(scoring_set, answers, LABELS, base).changes.values()
    assert change.gain.interval[0] == -1 < change.gain.interval[1]
    assert (change.outcome == "worse") == (change.gain.interval[1] < 0) == (broke >= 6)


@pytest.mark.parametrize("others", [0, 20])
def test_six_copies_of_a_row_give_what_one_gives(others):
    def verdict_with(copies):
        texts = [f"{row} is not so." for row in range(others)] + copies
        gold = [row % 2 for row in range(others)] + [0] * len(copies)
        scoring_set, base = set_and_answers(texts, gold, gold)
        _, answers = set_and_answers(texts, gold, gold[:others] + [1] * len(copies))
        assert len(set(answers.units)) == others + 1
        return judge(scoring_set, answers, LABELS, base)

    one = verdict_with(["It is not."])
    six = verdict_with(3 * ["It is not."] + ["IT IS NOT.", " it  is not .", "It\u00a0is not."])
    assert six.changes == one.changes and six.sentences[:-1] == one.sentences
    assert six.copies == 5 and "leaves out 5 rows" in six.sentences[-1]


def test_rows_that_differ_in_a_mark_or_a_label_are_no_copies():
    texts = ["No, good.", "No good.", "👍", "👎", "No good."]
    scoring_set, answers = set_and_answers(texts, [0, 1, 0, 1, 0], [0] * 5)
    assert answers.units.tolist() == [0, 1, 2, 3, 1] and not scoring_set.is_copy.any()


def test_a_users_own_cues_divide_the_rows():
    texts = ["It is in remission.", "It is back."]
    scoring_set, answers = set_and_answers(texts, [0, 1], [1, 1])
    scoring_set = replace(scoring_set, own_cues=("in remission", "quiescent"))
    said = " ".join(judge(scoring_set, answers, LABELS, None).sentences)
    assert "With negation (1 row)" in said and '"in remission" (right on 0 of 1)' in said
    assert '"in remission" (in 1 row), "quiescent" (in 0 rows)' in said
