"""The sentences, and what is expected of them, are model-written."""

import pytest

from data_prep.negation.main_clause import MAX_CHARACTERS, analyse


@pytest.mark.parametrize(
    ("sentence", "subject", "verb", "negation"),
    [
        ("The king died in 1901.", "the king", "died", None),
        ("In 1920 he studied law.", "he", "studied", None),
        ("On May 3, 1920, Ada Roe, a poet, wrote a novel.", "Ada Roe", "wrote", None),
        ("When the mine was shut, they didn’t move.", "they", "did", "not"),
        ("We can't swim.", "we", "can", "not"),
        ("Warfarin was never started.", "Warfarin", "was", "never"),
        ("The tax cuts helped the town.", "the tax cuts", "helped", None),
        ("The method used in mills is a secret.", "the method used in mills", "is", None),
        ("The watering can is green.", "the watering can", "is", None),
        ("He may know the man who built it.", "he", "may", None),
    ],
)
def test_the_subject_the_verb_and_its_negation(sentence, subject, verb, negation):
    clause = analyse(sentence)
    assert (" ".join(clause.subject), clause.verb, clause.negation) == (subject, verb, negation)


UNSURE = {
    "no statement": [
        "",
        "...",
        "雨です。",
        "Is it cold?",
        "Is it cold",
        "What a day it was!",
        "Close the door.",
        "Check valves are shut.",
        "Don't go.",
        "THE DOG IS HUNGRY.",
        '"We are ready," says Roe.',
        "It rained. We left.",
    ],
    "no subject or no verb": [
        "Thank you for the help.",
        "Works as described.",
        "Refund issued this morning.",
        "Patient discharged home.",
        "A dog running on grass",
        "Songs removed from the album.",
        "Man bites dog.",
        "The dog's barking.",
        "John's sold the boat.",
        "In the north is a lake.",
    ],
    "a verb that may be a noun or a participle": [
        "The baby wipes smell nice.",
        "The train stops annoy me.",
        "The trash can smells bad.",
        "The car parked next door looks new.",
        "The food Tom cooked tastes great.",
        "The horse raced past the barn fell.",
        "Items returned after May incur a fee.",
    ],
    "several clauses": [
        "He went to Paris and studied law.",
        "He is rich and owns a yacht.",
        "The dog barks and growls.",
        "I bought a car and Ann a bike.",
        "The food was good and the staff were kind.",
        "The report states prices are high.",
        "Prices, he said, fell.",
        "The man who built the mill was a baker.",
    ],
}


@pytest.mark.parametrize("kind", UNSURE)
def test_it_says_when_it_is_unsure(kind):
    assert [sentence for sentence in UNSURE[kind] if analyse(sentence)] == []


def test_a_long_text_is_not_split_into_words(monkeypatch):
    """That is what keeps every rule linear in the length of a user's text."""
    monkeypatch.delattr("data_prep.negation.main_clause.split_words")
    assert analyse("It " + "has been " * MAX_CHARACTERS + "cold.") is None
