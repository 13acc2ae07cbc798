import random

import pytest

from data_prep import align_labels
from data_prep.negation.alignment import replaced_spans


@pytest.mark.parametrize(
    ("words", "comparison", "labels"),
    [
        ("it is drizzling", "it is not drizzling", "001"),  # Table 9
        (
            "a young girl rides her bike in the grass",
            "a young girl does not ride her bike in the grass",
            "000100000",
        ),
        (
            "a swimmer doing the breaststroke in a pool",
            "a swimmer is not doing the breaststroke in a pool",
            "00100000",
        ),
        ("it is not raining", "it is raining", "0010"),
        ("she does not ride her bike", "she rides her bike", "011100"),
        ("a b c", "a b c d", "000"),
        ("a b c d", "a b c", "0001"),
        ("a b", "a 1 2 3 4 b", "01"),
        ("a b c", "a 1 2 3 4 5 b c", "011"),
        ("a x c", "A b C", "010"),
        ("b c", "a b c", "10"),
        ("", "a", ""),
        ("a", "", "1"),
    ],
)
def test_worked_examples(words, comparison, labels):
    assert align_labels(words.split(), comparison.split()) == list(map(int, labels))


def test_the_lookahead_is_a_setting():
    assert align_labels(list("abc"), list("a12345bc"), k=5) == [0, 1, 0]


def test_up_to_k_inserted_words_are_found_exactly():
    rng = random.Random(0)
    for _ in range(300):
        words = [f"w{n}" for n in range(rng.randint(1, 12))]
        at, extra = rng.randint(0, len(words)), rng.randint(1, 4)
        longer = words[:at] + ["not"] * extra + words[at:]
        assert align_labels(longer, words) == [int(word == "not") for word in longer]
        assert align_labels(words, longer) == [int(n == at) for n in range(len(words))]


def test_punctuation_at_a_words_edges_is_original():
    text = 'She saw  "Bush\'s," - today.'
    assert [text[a:b] for a, b in replaced_spans(text, "She saw him + today.")] == ["Bush's"]


def test_a_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(TypeError, match="split"):
        align_labels("it is", "it is not")
