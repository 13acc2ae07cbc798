"""The pairs, and the labels expected of their forms, are model-written."""

from random import Random

import pytest

from data_prep.negation.contrast_pairs import (
    EXCLUSIVE,
    NARROWER,
    SAME,
    UNRELATED,
    WIDER,
    C,
    E,
    N,
    negated_forms,
)
from data_prep.sources.pairs import Pair, matching_key


def labels_of(premise, hypothesis, label):
    """Each form's labels, over many seeds."""
    found = {}
    for seed in range(150):
        for form in negated_forms([Pair(premise, hypothesis, label)], set(), seed):
            found.setdefault((form.premise, form.hypothesis), set()).add(form.label)
    assert all(len(labels) == 1 for labels in found.values()), "a form has two labels"
    return {texts: labels.pop() for texts, labels in found.items()}


def test_the_tables_agree_with_sets_of_possible_worlds():
    def label(premise, hypothesis):
        return E if premise <= hypothesis else N if premise & hypothesis else C

    world = set(range(5))
    cases = {SAME: ({0}, {0}), NARROWER: ({0}, {0, 1}), WIDER: ({0, 1}, {0}), EXCLUSIVE: ({0}, {1})}
    for table, (p, h) in (cases | {UNRELATED: ({0, 1}, {1, 2})}).items():
        assert table == tuple(
            label(premise, hypothesis)
            for premise in (p, world - p)
            for hypothesis in (h, world - h)
        )


@pytest.mark.parametrize(
    "hypothesis, label, expected",
    [
        ("The cook is slicing things.", E, (C, C, E)),  # restates the clause
        ("The cook is busy.", E, (C, N, N)),  # only follows from it
        ("The cook is in an apron.", E, (C, E, C)),  # is about something else
        ("The cook is asleep.", C, (E, N, N)),
        ("The cook is famous.", N, (N, N, N)),
    ],
)
def test_a_pair_gives_the_three_rows_of_a_triplet(hypothesis, label, expected):
    premise = "The cook in an apron is slicing onions."
    not_p, not_h = (text.replace(" is ", " is not ") for text in (premise, hypothesis))
    found = labels_of(premise, hypothesis, label)
    assert (found[premise, not_h], found[not_p, hypothesis], found[not_p, not_h]) == expected


def test_negation_reverses_an_entailment():
    found = labels_of("Ann owns a poodle.", "Ann owns a dog.", E)
    assert found["Ann does not own a dog.", "Ann does not own a poodle."] == E
    assert found["Ann does not own a poodle.", "Ann does not own a dog."] == N
    assert found["Ann does not own a dog.", "Ann does not own an animal."] == N


def test_stronger_double_and_affixed_negation():
    found = labels_of("x", "She is singing.", N)
    assert found["Nobody is singing.", "She is not singing."] == E
    assert found["She is not singing.", "Nobody is singing."] == N
    assert {
        label
        for (p, h), label in found.items()
        if " that she is not" in p and h == "She is singing."
    } == {E}
    assert {
        label for (p, h), label in found.items() if " is un" in p and h == p.replace(" un", " ")
    } == {C}


def test_a_spared_sentence_is_neither_a_source_nor_made():
    pairs = [Pair("The cook is slicing onions.", "The cook is busy.", E)]
    assert not negated_forms(pairs, set(matching_key("the COOK is slicing onions")), 0)
    assert not negated_forms(pairs, set(matching_key("The cook is busy!")), 0)
    made = negated_forms(pairs, set(), 0)[0]
    sentence = next(
        text for text in (made.hypothesis, made.premise) if text not in texts_of(pairs[0])
    )
    assert all(
        sentence not in texts_of(form)
        for form in negated_forms(pairs, set(matching_key(sentence)), 0)
    )


def texts_of(pair):
    return pair.premise, pair.hypothesis


def test_any_text_gives_seeded_forms():
    rng = Random(0)
    words = "A the dog man is are not no never n't can't walks big with , . ? ("
    words += " who and nothıng İ 's any 雨 \t \\1 ²"
    texts = [" ".join(rng.choices(words.split(" "), k=rng.randint(1, 9))) for _ in range(6000)]
    pairs = [Pair(*rng.sample(texts, 2), rng.choice((E, N, C))) for _ in range(3000)] + [
        Pair("a", "is. " * 10**4, E)
    ]
    forms = negated_forms(pairs, set(), 1)
    assert len(forms) > 500 and forms == negated_forms(pairs, set(), 1) != negated_forms(
        pairs, set(), 2
    )
