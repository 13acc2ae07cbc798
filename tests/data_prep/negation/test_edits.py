"""The sentences, and what is expected of them, are model-written."""

import re
from random import Random

import pytest

from data_prep.negation import edits, probes, relatives
from data_prep.negation.verbs import find_verbs


def every(edit, text):
    """All that this edit makes of the text at its main verb, over many seeds."""
    verb = edits.main_verb(text)
    return {edit(text, verb, Random(seed)) for seed in range(300)}


def opposites(text):
    return {edits.opposite(text, Random(seed)) for seed in range(300)}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("A man is riding a horse.", "A man is not riding a horse."),
        ("The girl walks home.", "The girl does not walk home."),
        ("Two dogs play in the snow.", "Two dogs do not play in the snow."),
        ("She bought a lamp.", "She did not buy a lamp."),
        ("He has a lamp.", "He does not have a lamp."),
        ("He has already left.", "He has not already left."),
        ("He did say so.", "He did not say so."),
        ("She put it down.", "She did not put it down."),
        ("She hugged him.", "She did not hug him."),
        ("A man fries eggs.", "A man does not fry eggs."),
        ("A man munches nuts.", "A man does not munch nuts."),
        ("We can swim.", "We cannot swim."),
        ("It's cold.", "It's not cold."),
        ("A dog running on grass", "A dog not running on grass"),
        ("The man who is singing is tall.", "The man who is singing is not tall."),
        ("When it rains, we stay home.", "When it rains, we do not stay home."),
        ("They are not ready.", "They are ready."),
        ("They won’t come.", "They will come."),
        ("Nobody is at home.", "Somebody is at home."),
        ("She never smiles.", "She sometimes smiles."),
    ],
)
def test_the_main_verb_is_flipped(text, expected):
    assert edits.flip(text, edits.main_verb(text)) == expected


@pytest.mark.parametrize(
    "text", ["Is it cold?", "A red car.", "Nobody is not ready.", "It ain't so.", "", "雨です。"]
)
def test_some_texts_have_no_verb_to_flip(text):
    assert edits.main_verb(text) is None


def test_each_verb_has_its_own_clause():
    text = "The boy sings while his sister plays the drum."
    assert [
        (text[verb.start : verb.scope_end].strip(), verb.is_main) for verb in find_verbs(text)
    ] == [("sings", True), ("plays the drum", False)]


def test_an_opposite_takes_many_cues_but_respects_a_quantifier():
    found = opposites("A man is holding a cup.")
    assert {text for text in found if not text.startswith("It ")} == {
        "A man is not holding a cup.",
        "A man isn't holding a cup.",
        "A man is holding no cup.",
        "No man is holding a cup.",
    }
    assert "It is false that a man is holding a cup." in found
    assert "The road is unsafe." in opposites("The road is safe.")
    assert opposites("Some birds can swim.") == {"No birds can swim."}
    assert all(text.startswith("It ") for text in opposites("All birds can swim."))
    for text in ("Some birds cannot swim.", "He may be late."):
        assert all(opposite.startswith("It ") for opposite in opposites(text))
    assert "Allen cannot swim." in opposites("Allen can swim.")


def test_stronger_narrower_and_affixed_sentences():
    assert every(edits.contrary, "She walks with a cane.") == {
        "She never walks with a cane.",
        "Nobody walks with a cane.",
        "No one walks with a cane.",
        "She walks without a cane.",
    }
    assert every(edits.narrow_and_wide, "For an hour he fed a cow.") == {
        ("For an hour he fed a cow.", "For an hour he fed an animal.")
    }
    assert (
        every(edits.narrow_and_wide, "A cow is eating.")
        == every(edits.narrow_and_wide, "He is no cow.")
        == {None}
    )
    assert ("The plan was safe.", "The plan was unsafe.") in every(
        edits.plain_and_affixed, "The plan was new."
    )


def test_an_aside_leaves_the_sentence_affirmed():
    assert (
        edits.with_aside("A boy is reading.", "The cook is tired.", Random(0))
        == "A boy that is not tired is reading."
    )
    found = {edits.with_aside("We sang.", "It rained.", Random(seed)) for seed in range(99)}
    assert {"We sang, but it did not rain.", "It did not rain, but we sang."} < found


def test_no_word_or_frame_of_the_probes_is_taught():
    slots = set()
    for entries in probes.SLOT_WORDS.values():
        slots.update(re.findall(r"\w+", " ".join(entries).lower()))
    assert slots.isdisjoint(
        {*relatives.HYPERNYM, *relatives.HYPONYMS, *relatives.AFFIXED, *relatives.AFFIXED.values()}
    )
    templates = probes.TEMPLATES.read_text(encoding="utf-8").lower()
    assert not [frame for frame in edits.PHRASES["denials"] if frame.lower() in templates]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("The king died in 1901.", "The king did not die in 1901."),
        (" the king died in 1901 ", "The king did not die in 1901."),
        ("A dog, maybe.", "It is not true that a dog, maybe."),
        ("Ada is not here.", "It is not true that Ada is not here."),
        ("雨です。", "It is not true that 雨です。"),
    ],
)
def test_any_text_can_be_negated(text, expected):
    assert edits.negate_any(text) == expected
