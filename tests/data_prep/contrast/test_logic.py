"""The labels, against a reader of the sentences that knows nothing of the table's columns."""

import re
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random

import pytest

from data_prep.contrast import sets
from data_prep.contrast.clauses import BE, Clause, NounPhrase
from data_prep.contrast.narrowing import Edit
from data_prep.contrast.sets import CONSTRUCTIONS, OPPOSITE_CLAIM
from data_prep.contrast.vocabulary import VERBS

# A world has three people. Each is a surgeon (2), another doctor (1) or neither, and fed a poodle
# (2), another dog (1) or neither. The first of them is "the doctor".
WORLDS = list(product(product(range(3), range(3)), repeat=3))
DENIAL = r"it is (not true|false|not correct|wrong to say|not the case) that "
ASSERTION = (
    r"(it is (true|a fact|correct to say|right to say|not false)|the truth is) that |in truth "
)
QUANTIFIERS = {
    r"not (every|all) ": lambda did, of: did < of,
    r"not many |at most |fewer than |no more than |few ": lambda did, of: did <= 1,
    r"no |none of |there is no |not one |(there is )?not a single ": lambda did, of: did == 0,
    r"every |all |each ": lambda did, of: did == of,
    r"most ": lambda did, of: did > of / 2,
    r"several |at least t|a few |more than |many ": lambda did, of: did >= 2,
    r"a |some |there is a |at least one ": lambda did, of: did >= 1,
}


@cache
def worlds_of(sentence):
    text = sentence.lower().replace("n't", " not")
    text = re.sub(f"^({ASSERTION})", "", text)
    if re.match(DENIAL, text):
        return set(WORLDS) - worlds_of(re.sub(DENIAL, "", text, count=1))
    noun = 2 if "surgeon" in text else 1
    pet = 2 if "poodle" in text else 1
    is_negated = len(re.findall(r"did not|fed no|never|fail", text)) % 2

    def did(person):
        return (person[1] >= pet) != is_negated

    if text.startswith("the doctor"):
        return {world for world in WORLDS if did(world[0])}
    holds = next(holds for start, holds in QUANTIFIERS.items() if re.match(start, text))
    true = set()
    for world in WORLDS:
        members = [person for person in world if person[0] >= noun]
        if holds(sum(map(did, members)), len(members)):
            true.add(world)
    return true


def label_by_worlds(premise, hypothesis):
    premise, hypothesis = worlds_of(premise), worlds_of(hypothesis)
    if premise <= hypothesis:
        return "entailment"
    return "neutral" if premise & hypothesis else "contradiction"


READABLE = [
    row
    for row in CONSTRUCTIONS
    if row.kind in ("plain", "scope", "double", "quantifier")
    and not row.slots & {"outcome", "acting"}
]


@pytest.mark.parametrize("row", READABLE, ids=lambda row: row.wording)
def test_labels_are_those_of_the_possible_worlds(row, monkeypatch):
    wide = Clause(NounPhrase("doctor"), VERBS["feed"], "did", object=NounPhrase("dog"))
    surgeon = Edit(replace(wide, subject=NounPhrase("surgeon")), wide)
    poodle = Edit(replace(wide, object=NounPhrase("poodle")), wide)
    monkeypatch.setattr(sets, "subject_edits", lambda *_: [surgeon])
    monkeypatch.setattr(sets, "predicate_edits", lambda *_: [poodle])
    rng = Random(0)
    labels = set()
    for _ in range(60):
        for pair in sets.contrast_set(wide, rng, [row]):
            premise = pair.premise.rpartition(", and ")[2]  # An aside changes nothing.
            assert pair.label == label_by_worlds(premise, pair.hypothesis), pair
            labels.add(pair.label)
    assert {"entailment", "neutral"} <= labels


def test_the_table_is_well_formed():
    assert len({row.wording for row in CONSTRUCTIONS}) == len(CONSTRUCTIONS)
    for row in CONSTRUCTIONS:
        assert row.is_held_out or int(row.weight) > 0, row
        assert row.claim in ("", "open", *OPPOSITE_CLAIM), row
        assert row.strength in (("=", ">", "~") if row.claim in OPPOSITE_CLAIM else ("",)), row
        assert {row.noun, row.predicate} <= {"", "keep", "reverse", "block"}, row
        # A row that says yes or no moves in the direction of the plain sentence or of its negation.
        allowed = {"yes": "keep", "no": "reverse"}.get(row.claim, row.predicate)
        assert row.predicate in ("", allowed), row
    held_out = {row.kind for row in CONSTRUCTIONS if row.is_held_out}
    assert held_out == {row.kind for row in CONSTRUCTIONS}


TOM_SANG = Clause("Tom", VERBS["sing"], "did")


def labels_of(sentence, wording):
    """Every pair that one wording gives, with its labels."""
    [row] = [row for row in CONSTRUCTIONS if row.wording == wording]
    rng = Random(0)
    labels = {}
    for _ in range(1500):
        for pair in sets.contrast_set(sentence, rng, [row]):
            labels.setdefault(f"{pair.premise} {pair.hypothesis}", set()).add(pair.label[0])
    return labels


@pytest.mark.parametrize(
    ("sentence", "wording", "expected"),
    [
        (
            Clause("Tom", BE, "is", rest="happy"),
            "{subject} {aux} {affixed}",
            {
                "Tom is unhappy. Tom is not happy.": "e",
                "Tom is not happy. Tom is unhappy.": "n",
                "Tom is happy. Tom is unhappy.": "c",
            },
        ),
        (
            Clause("Tom", BE, "is", rest="alive"),
            "{subject} {aux} {opposite_no_middle}",
            {"Tom is not alive. Tom is dead.": "e", "Tom is dead. Tom is alive.": "c"},
        ),
        (
            TOM_SANG,
            "{subject} refused to {act}",
            {
                "Tom refused to sing. Tom did not sing.": "e",
                "Tom did not sing. Tom refused to sing.": "n",
            },
        ),
        (
            TOM_SANG,
            "{subject} {never_does}",
            {"Tom never sang. Tom did not sing.": "e", "Tom did not sing. Tom never sang.": None},
        ),
        (
            TOM_SANG,
            "{subject} did not refuse to {act}",
            {"It was raining, and Tom did not refuse to sing. Tom sang.": "n"},
        ),
        (
            TOM_SANG,
            "{someone_else} does not know that {sentence}",
            {
                "Ann does not know that Tom sang. Tom sang.": "e",
                "Tom sang. Ann does not know that Tom sang.": None,
            },
        ),
        (
            TOM_SANG,
            "{sentence}, but {negated_aside}",
            {
                "Tom sang, but nobody noticed. Tom sang.": "e",
                "Tom sang. Tom sang, but nobody noticed.": "n",
            },
        ),
        (
            TOM_SANG,
            "neither {person} nor {someone_else} {does}",
            {"Neither Tom nor Ann sang. Tom did not sing.": "e"},
        ),
    ],
)
def test_worked_cases(sentence, wording, expected):
    """None stands for a pair whose label is unclear, and which must never be made."""
    labels = labels_of(sentence, wording)
    for pair, label in expected.items():
        assert labels.get(pair) == (label and {label}), pair
    assert all(len(given) == 1 for given in labels.values())
