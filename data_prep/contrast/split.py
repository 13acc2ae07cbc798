"""Draw many contrast sets, either to train on or to hold out.

Each held-out pair comes from a sentence, and has a wording and a noun or adjective, that no set in
training has. The other side of the pair may have a wording that was trained on.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from random import Random

from data_prep.contrast.clauses import Clause, made_up_clause
from data_prep.contrast.natural import natural_edits, natural_slots
from data_prep.contrast.sets import FOR_TESTING, FOR_TRAINING, contrast_set
from data_prep.contrast.vocabulary import KINDS, OPPOSITES, PLURAL
from data_prep.sampling import stable_hash
from data_prep.sources.pairs import THREE_WAY, KindedPair

UNSEEN_SHARE = 0.12  # This share of the groups of nouns, and of the opposites, is held out.
MOST_USES = 2  # A natural sentence that can be edited gives at most this many sets.


def draw_sets(
    natural: Sequence[str], size: int, natural_share: float, seed: int, held_out: bool
) -> Iterator[tuple[KindedPair, str]]:
    """The pairs of at most `size` sets, each with its sentence.

    At most `natural_share` of the sets are of `natural` sentences. Made-up ones give the others.
    """
    rng = Random(f"{seed} contrast sets {held_out}")
    unseen = unseen_words(seed)

    def belongs(sentence: Clause | str) -> bool:
        """A sentence is for the test if it has an unseen word, and else for training."""
        return bool(_table_words(str(sentence)) & unseen) == held_out

    wanted = round(natural_share * size)
    usable = list(filter(natural_slots, filter(belongs, rng.sample(natural, len(natural)))))
    editable = [sentence for sentence in usable if natural_edits(sentence, rng)]
    own = [*MOST_USES * editable, *usable][:wanted]
    made_up = filter(belongs, (made_up_clause(rng) for _ in count()))
    sentences: Iterable[Clause | str] = chain(own, made_up)
    for sentence in islice(sentences, size):
        pairs = contrast_set(sentence, rng, FOR_TESTING if held_out else FOR_TRAINING)
        if held_out and not _can_be_scored(pairs):
            continue
        if all(_fits_split(pair, unseen, held_out) for pair in pairs):
            text = str(sentence)
            yield from ((pair, text) for pair in pairs)


def _can_be_scored(pairs: list[KindedPair]) -> bool:
    """A swap that is only known not to be entailed has none of a model's three labels."""
    return all(pair.label in THREE_WAY for pair in pairs)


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


# Both "geese" and "goose" map to "goose".
_TABLE_WORDS = {plural.lower(): noun for noun, plural in PLURAL.items()}
_TABLE_WORDS.update({noun.lower(): noun for noun in PLURAL})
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
