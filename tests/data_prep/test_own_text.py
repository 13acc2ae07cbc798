"""`--facts corpus`: a fact is held out together with the passage that holds it."""

import random
from collections import Counter
from itertools import islice

from data_prep.background import BLOCK_TOKENS, FEWEST_PASSAGES, PASSAGE_BLOCKS
from data_prep.examples import Tally
from data_prep.own_text import build_corpus, corpus_facts
from data_prep.sources.corpora import Document

PASSAGE_WORDS = PASSAGE_BLOCKS * BLOCK_TOKENS


def no_samples(texts, total):
    return [[] for _ in texts]


def background(documents, count_tokens):
    return list(build_corpus(documents, count_tokens, no_samples, 1.0, 0, Tally()))


def test_each_fact_has_the_group_of_the_passage_that_holds_it():
    rng = random.Random(0)
    documents = []
    for name, size in (("short", 3), ("long", 400), ("last", 3)):
        paragraphs = []
        for number in range(size):
            # Neither a question nor a word too long for any block may put the count out of step.
            question = f"Is it {'very ' * rng.randrange(5)}{'x' * rng.choice([3, 200])}?"
            paragraphs.append(f"{question} The {name}{number} canal carries coal.")
        documents.append(Document(name, paragraphs))
    rows = background(documents, count_tokens=len)
    dropped = Counter()
    facts = list(corpus_facts(documents, len, dropped))
    straddling = dropped.pop("sentence that runs into the next passage")
    assert len(facts) + straddling == dropped.total() == 406

    passages = {row.group for row in rows}
    assert {group for _, group in facts} == passages and len(passages) > 4
    whole = 0
    for canal, group in facts:
        holders = [row.group for row in rows if canal.affirmative.text in row.text]
        assert holders in ([group], [])  # No block holds a sentence that is cut in two.
        whole += len(holders)
    assert whole > 300


def test_the_facts_on_either_side_of_a_passages_end():
    def groups(words_before):
        filler = "word " * words_before
        document = Document("a", [filler, "The canal carries coal. The river carries wood."])
        rest = Document("b", ["word? " * PASSAGE_WORDS * FEWEST_PASSAGES])
        facts = corpus_facts([document, rest], lambda word: 1, Counter())
        return [group for _, group in islice(facts, 2)]

    assert groups(PASSAGE_WORDS - 8) == ["corpus:a/0", "corpus:a/0"]
    assert groups(PASSAGE_WORDS - 5) == ["corpus:a/0"]  # The second sentence is in two passages.
    assert groups(PASSAGE_WORDS - 4) == ["corpus:a/0", "corpus:a/1"]
    assert groups(PASSAGE_WORDS) == ["corpus:a/1", "corpus:a/1"]
