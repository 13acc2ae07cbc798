"""Expanded NLI from the written corpus."""

from collections import Counter
from dataclasses import replace

from data_prep.contrast.written import Item, read_items
from data_prep.contrast.written_nli import build_written, marked_claims
from data_prep.examples import Example

DOOR = Item(
    "home",
    "sentence",
    "verb",
    negated="The door is not open.",
    paraphrase="The door is shut.",
    opposite="The door is open.",
    opposite_paraphrase="The door is not shut.",
    follows="The door is not wide open.",
    left_open="The window is not open.",
    query="",
    opposite_query="",
    before="",
    after="",
)


def claims(item, premise):
    rows = [claim for first, claim in marked_claims(item, 4) if first == premise]
    return {Example(text, "", replaced=spans).marked() for text, spans in rows}


def test_what_is_contradicted_or_left_open_is_marked():
    assert claims(DOOR, "The door is shut.") == {
        "The door is not open.",
        "The door is shut.",
        "The door is not wide open.",
        "The door is [[open]].",
        "The door is not [[shut]].",
        "The [[window]] is not open.",
    }


def test_a_denied_degree_does_not_entail_its_opposite():
    gradable = replace(DOOR, construction="gradable")
    assert "The door is shut." not in claims(gradable, "The door is not open.")
    assert "The door is not open." in claims(gradable, "The door is shut.")


def test_only_the_training_part_is_trained_on(few_items):
    rows = list(build_written(0, 4, Counter()))
    trained = " ".join(row.text for row in rows if not row.held_out).lower()
    for part, is_trained in (("train", True), ("selection", False), ("test", False)):
        assert any(item.negated.lower() in trained for item in read_items(part)) == is_trained
