"""Draw many contrast sets, either to train on or to hold out.

Each held-out pair comes from a sentence, and has a wording and a noun or adjective, that no set in
training has. The other side of the pair may have a wording that was trained on.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from data_prep.contrast.clauses import parse, whole_sentence_slots
from data_prep.contrast.constructions import CONSTRUCTIONS, FOR_TESTING, FOR_TRAINING
from data_prep.contrast.made_up import made_up_sentence
from data_prep.contrast.sets import contrast_set
from data_prep.contrast.vocabulary import KINDS, NOUN_OF, OPPOSITES
from data_prep.negation.negator import opposite
from data_prep.sampling import stable_hash
from data_prep.sources.pairs import Key, KindedPair

UNSEEN_SHARE = 0.12  # This share of the groups of nouns, and of the opposites, is held out.
SENTENCES_PER_SET = 4  # Few natural sentences can be taken apart, so we look at this many.
AUDIT_ROUNDS = 10  # An audit has at most this many sets of one sentence,
AUDIT_PAIRS = 2000  # and this many pairs in all.


class Pools(NamedTuple):
    made_up: list[str]
    clauses: list[str]  # These natural sentences can be taken apart, and so can be edited.
    whole: list[str]  # These can only be denied, negated or given an aside.


def sentence_pools(natural: Sequence[str], size: int, rng: Random) -> Pools:
    """Enough sentences for `size` sets."""
    made_up = [made_up_sentence(rng) for _ in range(size)]
    # `parse` is written for made-up sentences, so a natural one must also satisfy the negator.
    clauses = [sentence for sentence in natural if parse(sentence, rng) and opposite(sentence)]
    whole = [text for text in natural[:size] if whole_sentence_slots(text) and opposite(text)]
    return Pools(made_up, clauses, whole)


def draw_sets(
    pools: Pools, counts: Sequence[int], unseen: set[str], held_out: bool, rng: Random
) -> Iterator[tuple[KindedPair, str]]:
    """The pairs of at most `counts` sets from each pool. Each comes with its sentence."""
    for pool, count in zip(pools, counts, strict=True):
        # A sentence is for the test if it has an unseen word, and else for training.
        pool = [text for text in pool if bool(_table_words(text) & unseen) == held_out]
        for sentence in _draw(pool, count, rng):
            pairs = contrast_set(sentence, rng, FOR_TESTING if held_out else FOR_TRAINING)
            if all(_fits_split(pair, unseen, held_out) for pair in pairs):
                yield from ((pair, sentence) for pair in pairs)


def sets_of(sentences: Sequence[str]) -> list[tuple[KindedPair, int]]:
    """Sets in every wording, to audit a model with. Each pair comes with its sentence's number."""
    rng = Random(0)
    distinct = list(filter(opposite, dict.fromkeys(sentences)))
    rng.shuffle(distinct)
    drawn: dict[Key, tuple[KindedPair, int]] = {}
    for _ in range(AUDIT_ROUNDS):
        for number, sentence in enumerate(distinct):
            if len(drawn) >= AUDIT_PAIRS:
                break
            pairs = contrast_set(sentence, rng, CONSTRUCTIONS)
            if not any(pair.key in drawn for pair in pairs):
                drawn.update({pair.key: (pair, number) for pair in pairs})
    return list(drawn.values())


def _draw(pool: Sequence[str], count: int, rng: Random) -> list[str]:
    """Each sentence once before any is used again, and none more than five times."""
    return (5 * rng.sample(pool, len(pool)))[:count]


def unseen_words(seed: int) -> set[str]:
    """A noun is held out with all its kinds, as "conifer" with "pine". So are two opposites."""
    groups = []
    for noun, kinds in KINDS.items():
        if KINDS.keys().isdisjoint(kinds):  # Its kinds must have no kinds of their own.
            groups.append([noun, *kinds])
    for (_, adjective), opposites in OPPOSITES.items():
        groups += [[adjective, other] for other in opposites.values() if adjective < other]
    unseen = set()
    for words in groups:
        if stable_hash(seed, " ".join(words)) % 100 < 100 * UNSEEN_SHARE:
            unseen.update(words)
    return unseen


_TABLE_WORDS = {form.lower(): noun for form, noun in NOUN_OF.items()}
_TABLE_WORDS.update({adjective: adjective for _, adjective in OPPOSITES})


def _table_words(text: str) -> set[str]:
    """The text's nouns, in the singular, and its adjectives that have an opposite."""
    words = re.findall(r"[a-z]+", text.lower())
    return {_TABLE_WORDS[word] for word in words if word in _TABLE_WORDS}


def _fits_split(pair: KindedPair, unseen: set[str], held_out: bool) -> bool:
    premise = _table_words(pair.premise)
    hypothesis = _table_words(pair.hypothesis)
    if not held_out:
        return unseen.isdisjoint(premise | hypothesis)
    # A test pair needs an unseen word. If it swaps two words, one of those two must be unseen.
    is_swap = premise - hypothesis and hypothesis - premise
    return not unseen.isdisjoint(premise ^ hypothesis if is_swap else premise | hypothesis)
