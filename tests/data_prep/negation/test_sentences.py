import pytest

from data_prep.negation import sentences
from data_prep.negation.sentences import split_sentences

CASES = [
    [],
    ["A heading"],
    ["The tide rose.", "Did the wall hold?", "It did!", "Nobody left"],
    ["J. R. Miller met Dr. Okafor in St. Louis.", "They talked."],
    ["The U.S. Navy bought No. 5 on Jan. 3.", "It sank."],
    ["Some metals, e.g. Sodium, burn.", "Others rust."],
    ["She holds a Ph.D. From Oslo she went north."],
    ["It weighs 3.5 kg.", "20 were made."],
    ["They sell nails, rope, etc. and mend boats."],
    ['He said "Stop."', '"Why?" she asked.'],
    ["The mill (It burned. It was rebuilt.) stands here.", "It is red."],
    ["A bracket ( never closes.", "The text goes on."],
    ["The war ended.", "Émile went home."],
]


@pytest.mark.parametrize("sentences", CASES)
def test_splits_joined_sentences(sentences: list[str]) -> None:
    assert split_sentences(" ".join(sentences)) == sentences


def test_strips_whitespace() -> None:
    assert split_sentences("  It rains.\n  It pours. ") == ["It rains.", "It pours."]
    assert split_sentences(" \n") == []


@pytest.mark.parametrize("unit", ["Dr. A. ", "A (b. ", "It is. so. ", "."])
def test_splitting_reads_each_character_a_few_times(monkeypatch, unit):
    read = []
    count_brackets = sentences._open_brackets
    monkeypatch.setattr(
        sentences, "_open_brackets", lambda text: read.append(len(text)) or count_brackets(text)
    )
    text = (unit * 30_000).strip()
    assert " ".join(sentences.split_sentences(text)) == text
    assert sum(read) <= 3 * len(text)
