from random import Random

import pytest

from data_prep.contrast.clauses import parse, whole_sentence_slots
from data_prep.contrast.constructions import CONSTRUCTIONS
from data_prep.contrast.made_up import made_up_sentence
from data_prep.contrast.narrowing import edit_predicate, edit_subject
from data_prep.contrast.sets import contrast_set
from data_prep.contrast.vocabulary import PHRASES, family_words


def over_tenses(sentence, slot):
    return {parse(sentence, Random(seed)).slots().get(slot) for seed in range(60)}


def test_a_caption_becomes_a_clause_about_one_individual():
    caption = "Two young men in hats are riding a horse on a beach"
    assert over_tenses(caption, "negated") == {
        "the young man in hats did not ride a horse on a beach",
        "the young man in hats is not riding a horse on a beach",
        "the young man in hats will not ride a horse on a beach",
    }
    assert over_tenses(caption, "nouns") == {"young men in hats"}
    assert "rode no horse on a beach" in over_tenses(caption, "does_no")
    assert over_tenses("Tom has a goose.", "do_any") == {"have any geese"}


@pytest.mark.parametrize(
    "sentence",
    [
        "The man fed the dog.",  # Under negation, "the poodle" and "the dog" are one animal.
        "The boy bought a toy car.",
        "The boy opened a car door.",
        "The man lacks a dog.",
        "The man wants a dog.",
        "The man is looking for a dog.",
        "The man did not feed a dog.",
        "Every man fed a dog.",
        "Few men fed a dog.",
        "The man fed a dog in every town.",
        "The man fed a dog or a cat.",
        "Dogs are friendly.",
        "The man in the car said Tom bought a gun.",
        "A man in a hat makes a child laugh.",
        "The man ran into a friend.",
        "Tom is a doctor in a play.",
        "Tom saw a dog in a dream.",
        "The man is wearing a polo.",
        "A man riding a horse.",
        "Did the man feed a dog?",
        "",
    ],
)
def test_what_is_not_sure_is_not_taken_apart(sentence):
    assert parse(sentence, Random(0)) is None


@pytest.mark.parametrize(
    ("sentence", "slots"),
    [
        ("The king died in 1901.", ["sentence", "negated"]),
        ("A king died in 1901.", ["sentence"]),  # Another king may not have.
        ("The king may visit Rome.", ["sentence"]),
        ("The king did not die.", []),
        ("The king died and the queen wept.", []),
        ("Did the king die?", []),
        ("A dog running.", []),
        ("", []),
    ],
)
def test_other_sentences_are_kept_whole_or_left_alone(sentence, slots):
    assert list(whole_sentence_slots(sentence)) == slots
    assert len(contrast_set(sentence, Random(0))) == (2 if slots else 0)


def test_edits_go_from_narrow_to_wide():
    rng = Random(0)
    edits = set()
    for _ in range(3000):
        clause = parse("The surgeon fed a poodle.", rng)
        for edit in (edit_subject(clause, rng), edit_predicate(clause, rng)):
            narrow, wide = (side.slots()["sentence"] for side in (edit.narrow, edit.wide))
            edits.add((narrow, wide, edit.is_ordered))
    plain = "the surgeon fed a poodle"
    assert edits >= {
        (plain, "the surgeon fed an animal", True),
        (plain, "the doctor fed a poodle", True),
        (plain, "the surgeon fed a poodle or a pug", True),
        (plain, "the surgeon fed a beagle", False),
        ("the surgeon fed a black poodle", plain, True),
        ("the surgeon fed both a poodle and a pug", plain, True),
        ("the surgeon fed a poodle yesterday", plain, True),
    }
    assert not any((wide, narrow, True) in edits for narrow, wide, _ in edits)


def test_a_noun_that_widens_loses_its_adjective():
    rng = Random(0)
    clause = parse("Tom saw a small elephant.", rng)
    wide = {edit_predicate(clause, rng).wide.object.indefinite() for _ in range(300)}
    assert "an animal" in wide and "a small animal" not in wide


def test_a_verb_narrows_only_in_the_use_that_the_pair_is_for():
    rng = Random(0)

    def narrow_verbs(sentence):
        return {edit_predicate(parse(sentence, rng), rng).narrow.verb.base for _ in range(300)}

    assert narrow_verbs("Tom ran.") == {"run", "sprint", "jog"}
    assert narrow_verbs("Tom ran a company.") == {"run"}
    assert narrow_verbs("Tom drank.") == {"drink"}


def test_an_added_phrase_says_nothing_of_the_sentence():
    rng = Random(0)
    pairs = [pair for _ in range(500) for pair in contrast_set("It was raining.", rng)]
    assert max(pair.premise.count("raining") for pair in pairs) == 1
    remarks = {f"who {remark}" for remark in PHRASES["negated_remark"]}
    assert remarks.isdisjoint(family_words("person", "modifiers"))


def test_every_construction_is_used_and_every_set_is_balanced():
    rng = Random(0)
    sentences = [made_up_sentence(rng) for _ in range(400)]
    for row in CONSTRUCTIONS:
        pairs = next(filter(None, (contrast_set(text, rng, [row]) for text in sentences)))
        assert [pair.label == "entailment" for pair in pairs] == [True, False]
        assert {pair.kind for pair in pairs} == {row.kind}
