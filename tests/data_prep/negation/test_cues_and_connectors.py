import random

import pytest

from data_prep.negation.connectors import connect
from data_prep.negation.cues import count_cues


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("the Oslo–Bergen line isn’t open", 1),
        ("the line isn't open", 1),
        ("it does n't work", 1),
        ("Nobody can NOT go, never without me", 4),
        ("Owls cannot swim.", 1),
        ("Notable knots, nothingness and a nose", 0),
        ("It reached No. 1 in May.", 0),
    ],
)
def test_cues_are_whole_words(text, cues):
    assert count_cues(text) == cues


def connectors(first_is_premise):
    rng = random.Random(0)
    return {connect(("X.", ()), ("Y.", ()), first_is_premise, rng)[0][3:-3] for _ in range(300)}


def test_table_1_with_its_commas():
    assert connectors(True) == {
        *(
            "Therefore,",
            "As a result,",
            "Thus,",
            "We can thus conclude that",
            "Based on this, we can assume that",
        ),
        *("From this, we can deduce that", "This means that", "Hence,", "Accordingly,", "Ergo,"),
    }
    assert connectors(False) == {
        *(
            "This is because",
            "Rather,",
            "We know this because",
            "In reality,",
            "In fact, we know this since",
        )
    }


def test_spans_follow_their_words_and_names_keep_their_capital():
    text, spans = connect(
        ("Owls fly", ((5, 8),)), ("The sun sets.", ((4, 7),)), True, random.Random(0)
    )
    assert text.startswith("Owls fly. ") and text.endswith(" the sun sets.")
    assert [text[a:b] for a, b in spans] == ["fly", "sun"]
    assert (
        connect(('"Go."', ()), ("Anna left.", ()), True, random.Random(0))[0]
        == '"Go." This means that Anna left.'
    )


def test_cues_as_people_type_them():
    for text in ("They dont like it.", "She cant go.", "It isn´t open.", "He DOESNT know."):
        assert count_cues(text) == 1
    assert count_cues("A scant and vacant front.") == 0
