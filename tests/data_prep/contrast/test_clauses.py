import re
from random import Random

import pytest

from data_prep.contrast.clauses import BE, Clause, NounPhrase, made_up_clause
from data_prep.contrast.narrowing import predicate_edits, subject_edits
from data_prep.contrast.natural import natural_edits, natural_slots
from data_prep.contrast.sets import CONSTRUCTIONS, Construction, contrast_set
from data_prep.contrast.vocabulary import PHRASES, VERBS, family_words


def test_a_clause_is_said_in_many_ways():
    man = NounPhrase("man", "young", "who was not married")
    slots = Clause(man, VERBS["feed"], "is", NounPhrase("owl"), rest="in town").slots()
    assert slots["negated"] == "the young man who was not married is not feeding an owl in town"
    assert slots["nouns"] == "young men who were not married"
    assert slots["plural_do"] == "are feeding an owl in town"
    assert slots["does_no"] == "is feeding no owl in town"

    slots = Clause("Tom", VERBS["have"], "does", NounPhrase("goose")).slots()
    assert (slots["sentence"], slots["do_any"]) == ("Tom has a goose", "have any geese")
    slots = Clause("Tom", VERBS["buy"], "did", NounPhrase("rice"), "or", NounPhrase("pear")).slots()
    assert slots["does_neither"] == "bought neither rice nor a pear"
    assert (slots["does_no"], slots["do_any"]) == (
        "bought no rice or pear",
        "buy any rice or pears",
    )


def test_what_befell_a_thing_is_never_said_of_somebody():
    rng = Random(0)
    clause = Clause(NounPhrase("daisy"), BE, "was", rest="sold")
    rows = [row for row in CONSTRUCTIONS if row.kind in ("negative word", "double")]
    texts = [pair.hypothesis for _ in range(200) for pair in contrast_set(clause, rng, rows)]
    assert texts and not re.search(r"(?i)(body|one)( who)? was", " ".join(texts))


@pytest.mark.parametrize(
    ("sentence", "slots"),
    [
        ("The king died in 1901.", ["sentence", "negated"]),
        ("A king died in 1901.", ["sentence"]),  # Another king may not have.
        ("The king may visit Rome.", []),  # The negator is unsure.
        ("The king did not die.", ["sentence", "negated"]),
        ("The king died and the queen wept.", []),
        ("But the king died.", []),
        ("Then the king died.", []),
        ("The king is also a poet.", []),
        ("The plan is to leave.", []),
        ("Did the king die?", []),
        ("A dog running.", []),
        ("", []),
    ],
)
def test_a_natural_sentence_is_kept_whole_or_left_alone(sentence, slots):
    assert list(natural_slots(sentence)) == slots
    assert len(contrast_set(sentence, Random(0))) == (2 if slots else 0)


def test_edits_go_from_narrow_to_wide():
    rng = Random(0)
    edits = set()
    clause = Clause(NounPhrase("surgeon"), VERBS["feed"], "did", NounPhrase("poodle"))
    for _ in range(3000):
        for edit in subject_edits(clause, rng) + predicate_edits(clause, rng):
            edits.add((str(edit.narrow), str(edit.wide), edit.is_ordered))
    plain = "the surgeon fed a poodle"
    assert edits >= {
        (plain, "the surgeon fed an animal", True),
        (plain, "the doctor fed a poodle", True),
        (plain, "the surgeon fed a poodle or a pug", True),
        (plain, "the surgeon fed a pug or a poodle", True),
        (plain, "the surgeon fed a beagle", False),
        (f"{plain} on Monday", f"{plain} on Friday", False),
        (f"{plain} on Monday", f"{plain} on Friday or Monday", True),
        (f"{plain} in room 2", f"{plain} in room 3", False),
        (f"{plain} with Jack", f"{plain} with Rosa", False),
        (f"{plain} in Oslo", f"{plain} in Lima", False),
        ("the surgeon fed a black poodle", plain, True),
        ("the surgeon fed both a poodle and a pug", plain, True),
        ("the surgeon fed a poodle yesterday", plain, True),
    }
    assert not any((wide, narrow, True) in edits for narrow, wide, _ in edits)


def test_a_long_natural_sentence_meets_the_edits_under_a_negation():
    sentence = (
        "The council of the old town built a large bridge over the river for the farmers in 1920."
    )
    rng = Random(0)
    labels = {}
    for _ in range(3000):
        for pair in contrast_set(sentence, rng):
            texts = tuple(re.sub(r"19(?!20)\d\d", "1921", text) for text in pair.texts)
            labels.setdefault(texts, set()).add(pair.label)
    negated = sentence.replace("built", "did not build")
    wider = negated.replace("large ", "")
    assert labels[wider, negated] == {"entailment"} and labels[negated, wider] == {"neutral"}
    assert labels[negated.replace(" in 1920", ""), negated] == {"entailment"}
    assert labels[negated, negated.replace("1920", "1921")] == {"neutral"}
    assert labels[negated, negated.replace("1920", "1921 or 1920")] == {"neutral"}
    assert labels[sentence, sentence.replace("1920", "1921")] == {"not_entailment"}


@pytest.mark.parametrize(
    "sentence",
    [
        "The king refused a large gift.",
        "The king forgot to bring a large gift.",
        "The king rewarded every owner of a large farm.",
        "The king was the first owner of a large farm.",
        "The king was richer than a large bank.",
        "The king took a long time.",
        "The king was a former soldier.",
        "The king is in Rome.",
    ],
)
def test_no_edit_is_made_where_its_direction_is_in_doubt(sentence):
    assert natural_edits(sentence, Random(0)) == []


def test_a_verb_narrows_only_in_the_use_that_the_pair_is_for():
    rng = Random(0)

    def narrow_verbs(verb, noun_phrase=None):
        clause = Clause("Tom", VERBS[verb], "did", noun_phrase)
        return {edit.narrow.verb.base for edit in predicate_edits(clause, rng)}

    assert narrow_verbs("run") == {"run", "sprint", "jog"}
    assert narrow_verbs("drink") == {"drink"}
    assert narrow_verbs("drink", NounPhrase("tea")) == {"drink", "sip"}


def test_an_added_phrase_says_nothing_of_the_sentence():
    rng = Random(0)
    pairs = [pair for _ in range(500) for pair in contrast_set("It was raining.", rng)]
    assert max(pair.premise.count("raining") for pair in pairs) == 1
    # No pair of this row is entailed, so each gets a second aside.
    row = Construction("elsewhere", "1", "", "", "", "block", "{sentence}, but {negated_aside}")
    clause = Clause("Tom", VERBS["sing"], "did")
    pairs = [pair for _ in range(400) for pair in contrast_set(clause, rng, [row])]
    for word in ("raining", "hurry", "phone"):
        assert max(pair.premise.count(word) for pair in pairs) == 1
    remarks = {f"who {remark}" for remark in PHRASES["negated_remark"]}
    assert remarks.isdisjoint(family_words("person", "modifiers"))


def test_every_construction_is_used_and_every_set_is_balanced():
    rng = Random(0)
    sentences = [made_up_clause(rng) for _ in range(400)]
    for row in CONSTRUCTIONS:
        pairs = next(filter(None, (contrast_set(text, rng, [row]) for text in sentences)))
        assert [pair.label == "entailment" for pair in pairs] == [True, False]
        assert {pair.kind for pair in pairs} == {row.kind}
