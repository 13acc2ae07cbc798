"""The pairs, and the labels expected of their forms, are model-written."""

import re
from collections import Counter, defaultdict
from random import Random

import pytest

from data_prep.contrast.held_rows import small_edits
from data_prep.contrast.negated_pairs import negated_forms
from data_prep.contrast.negation_rows import held_out_rows, negation_rows
from data_prep.contrast.sets import FOR_TRAINING
from data_prep.contrast.split import unseen_words
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import CONTRADICTION as C
from data_prep.sources.pairs import ENTAILMENT as E
from data_prep.sources.pairs import NEUTRAL as N
from data_prep.sources.pairs import Pair, matching_key
from electra_min.tasks.table import TASKS

PAIRS = 20 * TASKS["snli"].read_split("train", SAMPLE_DIR).pairs


def targets(premise, hypothesis, label, other="It rained."):
    """What each form teaches, over many seeds. A label that is ruled out has "not" before it."""
    found = {}
    for seed in range(200):
        for row in negated_forms(Pair(premise, hypothesis, label), other, Random(seed)):
            assert bool(row.label) != bool(row.ruled_out)
            target = row.label or f"not {row.ruled_out}"
            assert found.setdefault((row.premise, row.hypothesis), target) == target
    return found


def test_the_forms_of_an_entailment():
    found = targets("She fed a poodle.", "She fed a dog.", E)
    assert found["She fed a poodle.", "She did not feed a dog."] == C
    assert found["She did not feed a dog.", "She did not feed a poodle."] == E
    assert found["She did not feed a poodle.", "She fed a dog."] == f"not {E}"
    assert found["She did not feed a poodle.", "She did not feed a dog."] == f"not {C}"
    assert found["She fed a poodle, but it did not rain.", "She fed a dog."] == E


def test_the_forms_of_a_contradiction():
    found = targets("The door is open.", "The door is shut.", C)
    assert found["The door is open.", "The door is not shut."] == E
    assert found["The door is shut.", "The door is not open."] == E
    assert found["The door is not open.", "The door is shut."] == f"not {C}"
    assert found["The door is not open.", "The door is not shut."] == f"not {E}"


def test_of_a_neutral_pair_only_the_hypothesis_is_negated():
    found = targets("She fed a dog.", "She fed a poodle.", N)
    assert found["She fed a dog.", "She did not feed a poodle."] == N
    assert all("she fed a dog" in premise.lower() for premise, _ in found)


def test_not_entailment_says_nothing_of_a_negated_hypothesis():
    found = targets("She fed a dog.", "She fed a cat.", "not_entailment")
    assert {hypothesis for _, hypothesis in found} == {"She fed a cat."}
    assert set(found.values()) == {f"not {E}"}


def test_a_negated_premise_is_never_taken_to_contradict():
    found = targets("He is skiing in the mountain.", "He is in the mountains.", E)
    assert found["He is not skiing in the mountain.", "He is in the mountains."] == f"not {E}"


def test_a_pair_that_is_negated_already_loses_its_negation():
    found = targets("He has no pet.", "He does not have a dog.", E)
    assert found["He has no pet.", "He has a dog."] == C
    assert not [texts for texts in found if "not not" in " ".join(texts)]


def test_many_never_becomes_no():
    found = targets("Many birds sang at dawn.", "Many birds sang.", E)
    assert found["Many birds sang at dawn.", "Not many birds sang."] == C
    assert all("many birds" in hypothesis.lower() for _, hypothesis in found)


def test_a_clause_that_the_hypothesis_is_not_about_may_be_negated():
    found = targets(
        "Ann, the founder of Acme, will speak on campus.", "Ann is the founder of Acme.", E
    )
    negated = "Ann, the founder of Acme, will not speak on campus."
    assert found[negated, "Ann is the founder of Acme."] == E
    assert found[negated, "Ann is not the founder of Acme."] == C


def test_a_form_whose_label_is_in_doubt_is_not_made():
    found = targets("They will not say.", "They told me.", C)
    assert found and ("They told me.", "They will say.") not in found
    found = targets("A boy is singing.", "A girl is singing.", C)
    assert found and ("A boy is singing.", "The girl is not singing.") not in found
    found = targets("He can pay the rising rent.", "The rent is rising.", E)
    assert found and ("He cannot pay the rising rent.", "The rent is rising.") not in found
    found = targets("A poodle is barking.", "A dog is barking.", E)
    assert found["A poodle is barking.", "No dog is barking."] == C
    assert ("A poodle is barking.", "A dog is not barking.") not in found
    found = targets("A boy is singing.", "A boy is sleeping.", C)
    assert found["A boy is singing.", "The boy is not sleeping."] == E
    assert ("A boy is singing.", "No boy is sleeping.") not in found


def test_a_sentence_that_the_negator_is_unsure_of_is_never_edited():
    hypothesis = "The chef is no doubt tired."
    found = targets("The chef has been awake for two days.", hypothesis, E)
    assert {text for _, text in found} == {hypothesis}


def test_a_very_long_row_gives_no_forms_and_spoils_no_others():
    long_pair = Pair("It rained.", "has been " * 14_000, E)
    rows = negation_rows([long_pair, *PAIRS], set(), 0)
    assert any(row.kind == "negated hypothesis" for row in rows)
    assert max(len(row.premise + row.hypothesis) for row in rows) < 1000


def test_the_rows_have_every_kind_and_say_where_they_came_from():
    rows = negation_rows(PAIRS, set(), 0)
    kinds = Counter(row.kind for row in rows)
    assert kinds.keys() >= {row.kind for row in FOR_TRAINING} | {"negated hypothesis", "aside"}
    assert {row.source for row in rows} - {None} <= set(PAIRS)
    assert any(row.source for row in rows if row.kind == "double")
    assert rows == negation_rows(PAIRS, set(), 0) != negation_rows(PAIRS, set(), 1)
    added, plain = (sum(len(p.premise + p.hypothesis) for p in part) for part in (rows, PAIRS))
    assert 0.8 < added / plain < 1.6


def test_pairs_without_labels_get_contrast_sets_and_held_rows():
    rows = negation_rows([Pair(pair.premise, pair.hypothesis) for pair in PAIRS], set(), 0)
    taught = [row for row in rows if row.label or row.ruled_out]
    assert {row.kind for row in taught} == {row.kind for row in FOR_TRAINING}
    assert 2 * sum(row.label == E for row in taught) == len(taught)
    assert {row.kind for row in set(rows) - set(taught)} == {"small edit", "negated pair"}


def test_a_small_edit_changes_or_adds_one_item_after_the_cue():
    things = ("dogs", "cats", "bikes", "boats")
    pairs = [Pair(f"Ann's lease allows no {thing}.", "Fine.") for thing in things]
    rows = [row for seed in range(200) for row in small_edits(pairs, Random(seed))]
    assert not any(row.label or row.ruled_out for row in rows)
    opening = "Ann's lease allows no "
    ends = {
        row.hypothesis.removeprefix(opening) for row in rows if row.premise.endswith("no dogs.")
    }
    assert ends >= {"cats.", "dogs or cats.", "cats or dogs.", "dogs and cats.", "dogs nor cats."}
    assert "dogs." not in ends and all(row.hypothesis.startswith(opening) for row in rows)


def test_no_surface_feature_tells_whether_a_pair_is_entailed():
    unlabelled = [Pair(pair.premise, pair.hypothesis) for pair in 3 * PAIRS]
    rows = [row for row in negation_rows(unlabelled, set(), 0) if row.label or row.ruled_out]
    features = defaultdict(list)
    for row in rows:
        first, second = (re.findall(r"\w+", text.lower()) for text in row.texts)
        new = set(second) - set(first)
        longer = (len(second) > len(first)) - (len(second) < len(first))
        cues = tuple(count_cues(text) > 0 for text in row.texts)
        added = min(new & {"or", "and", "nor"}, default=bool(new))
        for name, value in enumerate((longer, added, cues, (cues, longer))):
            features[name].append((value, row.label == E))
    for seen in map(Counter, features.values()):
        best = sum(max(seen[value, True], seen[value, False]) for value in dict(seen.keys()))
        assert best / len(rows) < 0.62  # Half of the rows are entailed.


def test_a_spared_sentence_is_in_no_row_and_gives_none():
    row = next(row for row in negation_rows(PAIRS, set(), 0) if row.kind == "negated hypothesis")
    for sentence in (row.hypothesis, row.source.premise):
        [key] = matching_key(sentence.upper())
        for other in negation_rows(PAIRS, {key}, 0):
            assert key not in other.key + (other.source.key if other.source else ())


def test_no_held_out_row_is_trained_on_and_each_has_an_unseen_word():
    trained = negation_rows([Pair(pair.premise, pair.hypothesis) for pair in PAIRS], set(), 0)
    held_out = held_out_rows(PAIRS, 0)
    assert len(held_out) > 400
    assert {row.key for row in held_out}.isdisjoint(row.key for row in trained)
    taught = [row for row in trained if row.label or row.ruled_out]
    words = {word.strip(".,") for row in taught for word in row.hypothesis.split()}
    assert words.isdisjoint(unseen_words(0))


@pytest.mark.parametrize(
    ("premise", "hypothesis"),
    [
        ("The surgeon removed the tumor.", "The patient had a tumor."),
        ("The patient's wife is a nurse.", "He is married."),
    ],
)
def test_what_a_premise_takes_for_granted_is_not_ruled_out_by_its_negation(premise, hypothesis):
    found = targets(premise, hypothesis, "entailment")
    assert found and "not entailment" not in found.values()
