import gzip
from itertools import islice
from pathlib import Path

import pytest

from data_prep.examples import Statement
from data_prep.negation.cues import count_cues
from data_prep.negation.rule import negate
from data_prep.negation.sentences import split_sentences

WIKIPEDIA = Path(__file__).resolve().parents[3] / "../shared/data/wikipedia"

# The affirmative and the negation, with the answer in square brackets.
NEGATED = [
    ("Berlin is the [capital] of Germany.", "Berlin is not the [capital] of Germany."),
    (
        "The lake is shared by [Peru], Chile, and Bolivia.",
        "The lake is not shared by [Peru], Chile, and Bolivia.",
    ),
    ("The ferry can carry forty [cars].", "The ferry cannot carry forty [cars]."),
    ("The town has built a new [school].", "The town has not built a new [school]."),
    ("The town has a [harbour].", "The town does not have a [harbour]."),
    ("She wrote a [novel] in 1950.", "She did not write a [novel] in 1950."),
    ("The king died in [1901].", "The king did not die in [1901]."),
    ("In 1920 he studied [law].", "In 1920 he did not study [law]."),
    ("The council stopped the [project].", "The council did not stop the [project]."),
    ("The canal carries [coal].", "The canal does not carry [coal]."),
    ("Goats eat [grass].", "Goats do not eat [grass]."),
    ("The firm quickly opened a [shop].", "The firm did not quickly open a [shop]."),
    ("They began to build a [wall].", "They did not begin to build a [wall]."),
    ("Ash is one of the hardest [woods].", "Ash is not one of the hardest [woods]."),
    ("The town hosts a number of [fairs].", "The town does not host a number of [fairs]."),
    ("Goats often eat [grass].", "Goats do not often eat [grass]."),
    ("He kicked the [ball].", "He did not kick the [ball]."),
    ("Bones consist of [cells].", "Bones do not consist of [cells]."),
    ("The town is also a [port].", "The town is not a [port]."),
    ("Some towns are [ports].", "No towns are [ports]."),
    ("The old [hall] is named in honor of him.", "The old [hall] is not named in honor of him."),
    ("Two old [mills] were sold.", "It is not true that two old [mills] were sold."),
    ("Snow covered the [hill].", "Snow did not cover the [hill]."),
    ("It is a [source] of food and drink.", "It is not a [source] of food and drink."),
    ("The soup is [cold].", "The soup is not [cold]."),
    ("The old [bridge] was demolished.", "The old [bridge] was not demolished."),
    ("After the [storm], it was rebuilt.", "After the [storm], it was not rebuilt."),
    (
        "When the mine was shut, he moved to [Leeds].",
        "When the mine was shut, he did not move to [Leeds].",
    ),
    ("Ada Roe (who was Irish) is a [poet].", "Ada Roe (who was Irish) is not a [poet]."),
    ("Ada Roe, a poet, was born in [Cork].", "Ada Roe, a poet, was not born in [Cork]."),
    ('"Rain Is Coming" is a [song].', '"Rain Is Coming" is not a [song].'),
]

SKIPPED = [
    "",
    "   ",
    "...",
    "Early life.",
    "The history of the town.",
    "Is the town a port?",
    "The town is not a port.",
    "The town never had a port.",
    "The town ( ; ) is a port.",
    "The town is formula_3 wide.",
    "The man who built the mill was a baker.",
    "He went to Paris and studied law.",
    "The town is a port and it has a school.",
    "The horse sold the farmer was a mare.",
    "In the north is a lake.",
    "The town has long been a port.",
    "The plan had limited success.",
    "It is a large and busy port.",
    "It was rebuilt.",
    "Thus began a long war.",
    "Old mills, by contrast, use oak wheels and mill ponds become shallow.",
    "He began pilot training in Kent.",
    "They took the fort and, after a day, burned Leeds.",
    "The hall is a school and in summer hosts fairs.",
    "The town is near the of Wales.",
    "It is a stone and timber bridge.",
    "Songs removed from the album.",
    "Widely used in mills.",
    '"We are ready," says Roe.',
    "It is a hearty helping of stew.",
    "The town is a port, and the seat of a bishop.",
    "The town is a port " + "near a hill " * 30 + "in Wales.",
]


def unmark(marked: str) -> Statement:
    return Statement(
        marked.replace("[", "").replace("]", ""), (marked.index("["), marked.index("]") - 1)
    )


@pytest.mark.parametrize(("affirmative", "negated"), NEGATED)
def test_negates(affirmative: str, negated: str) -> None:
    fact = negate(unmark(affirmative).text)
    assert fact is not None
    assert (fact.affirmative, fact.negated) == (unmark(affirmative), unmark(negated))


@pytest.mark.parametrize("sentence", SKIPPED)
def test_skips(sentence: str) -> None:
    assert negate(sentence) is None


def test_invariants_on_wikipedia() -> None:
    files = sorted(WIKIPEDIA.glob("*/wiki_*.gz"))
    if not files:
        pytest.skip("no Wikipedia extract in ../shared/data/wikipedia")
    with gzip.open(files[0], "rt", encoding="utf-8") as lines:
        sentences = [
            sentence
            for line in islice(lines, 1500)
            if not line.startswith("<")
            for sentence in split_sentences(line)
        ]
    facts = [(sentence, fact) for sentence in sentences if (fact := negate(sentence))]
    assert len(facts) >= 0.12 * len(sentences)
    for sentence, fact in facts:
        assert fact.affirmative.text in (sentence, f"{sentence}.")
        assert fact.affirmative.word == fact.negated.word
        assert fact.affirmative.word.isalnum()
        assert (count_cues(sentence), count_cues(fact.negated.text)) == (0, 1)


def test_a_missing_full_stop_is_added():
    assert negate("The town is a port") == negate("The town is a port.") is not None
