import re
from collections import Counter

import pytest

from data_prep.contrast.own_sets import NARROWER, TIMES, own_sets
from data_prep.negation.wider_cues import has_cue

OPPOSITES = {
    "No evidence of pneumonia.": "Some evidence of pneumonia.",
    "The scan showed no fracture of the left wrist.": (
        "The scan showed some fracture of the left wrist."
    ),
    "Patient denies chest pain.": "Patient reports chest pain.",
    "Blood cultures were negative for MRSA.": "Blood cultures were positive for MRSA.",
    "The tenant shall not keep a dog.": "The tenant shall keep a dog.",
    "The agency approved the drug in March.": "The agency did not approve the drug in March.",
}


def pairs_of(*sentences):
    drawn, _ = own_sets(sentences)
    return {(pair.premise, pair.hypothesis): pair.label for pair, _ in drawn}


@pytest.mark.parametrize(("sentence", "contrary"), OPPOSITES.items())
def test_a_note_or_a_clause_meets_its_opposite(sentence, contrary):
    pairs = pairs_of(sentence)
    assert pairs[sentence, contrary] == pairs[contrary, sentence] == "contradiction"


def test_no_reverses_the_direction_and_says_nothing_of_the_other_side():
    left = "The scan showed no fracture of the left wrist."
    pairs = pairs_of(left)
    [narrower] = {text for text, _ in pairs if re.search("|".join(NARROWER), text)}
    assert (pairs[left, narrower], pairs[narrower, left]) == ("entailment", "neutral")
    assert pairs[left, left.replace("left", "right")] == "neutral"


@pytest.mark.parametrize(
    "sentence",
    [
        "Patients with no insurance pay more.",
        "A patient who has no fever may leave.",
        "If there is no fever, stop the drug.",
        "He said there was no pain.",
        "I doubt there is no risk.",
        "The nurse thinks the scan showed no bleed.",
        "It is possible there is no bleed.",
        "Some nodes are not enlarged.",
        "The chef is no doubt tired.",
        "The drug is not only cheap.",
        "The overdose was not deliberate but an error.",
        "Is there no fracture?",
        "Thank you for the help.",
    ],
)
def test_a_sentence_that_has_no_sure_opposite_is_left_out(sentence):
    assert pairs_of(sentence) == {}


def test_the_pairs_have_only_her_words_and_say_what_share_they_use():
    sentences = [*OPPOSITES, "Thank you.", "Is there no fracture?"]
    drawn, share = own_sets(sentences)
    assert "6 of the 8 sentences" in share and "5 of the 6 that have a negation" in share
    hers = " ".join([*sentences, *OPPOSITES.values(), *NARROWER, *TIMES, "It true that or right"])
    words = re.findall(r"\w+", " ".join(" ".join(pair.texts) for pair, _ in drawn).lower())
    assert set(words) <= {*re.findall(r"\w+", hers.lower()), "is"}
    polarity = [pair for pair, _ in drawn if pair.kind == "polarity"]
    assert all(pair.premise != pair.hypothesis for pair in polarity)
    by_cue = Counter((has_cue(pair.hypothesis), pair.label) for pair in polarity)
    assert by_cue[True, "entailment"] == by_cue[True, "contradiction"]


@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("No it is still broken", "Some it"),
        ("The tumor is no bigger than a pea.", "some bigger"),
        ("No Time to Die was released in 2021.", "Some Time"),
        ("The insurer denies coverage.", "reports"),
        ("She denies the allegations.", "reports"),
        ("Sometimes the screen is not responsive.", "screen is responsive"),
        ("Portions of the liver are not visualized.", "Portions of the liver are visualized"),
        ("Sections of the road were closed.", "were not closed"),
        ("The patient is a poor historian.", "a historian"),
        ("The board lost confidence in Smith.", "confidence."),
    ],
)
def test_no_pair_is_made_where_its_label_would_be_wrong(sentence, wrong):
    assert not [texts for texts in pairs_of(sentence) if wrong in " ".join(texts)]
