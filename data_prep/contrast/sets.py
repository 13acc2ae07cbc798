"""From a sentence, a contrast set: two pairs of one construction, of which just one is entailed.

The labels follow from the table of constructions, by natural logic (MacCartney and Manning 2009).

    Tom did not feed a dog.     Tom did not feed a poodle.    entailment
    Tom did not feed a poodle.  Tom did not feed a dog.       neutral
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from data_prep.contrast.clauses import Clause, Slots
from data_prep.contrast.narrowing import Edit, predicate_edits, subject_edits
from data_prep.contrast.natural import natural_edits, natural_slots
from data_prep.contrast.vocabulary import PHRASES
from data_prep.negation.lexicon import WORDS
from data_prep.negation.negator import CONTRACTED, contract
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, TWO_WAY, KindedPair, Pair

# A construction is set against itself this often, if it can be. Otherwise it is set against plain
# wordings of its claim and of the opposite claim, and only sometimes with an edit too.
AGAINST_ITSELF = 0.55
EDITED_AGAINST_OTHERS = 0.35
SWAPPED = 0.3  # This often, the pair that is not entailed is a swap, if the sentence has one.
BARE_NEGATION = 0.3  # This often a natural sentence is simply negated, as people mostly write it.
MAX_WORDS = 14  # A longer natural sentence is hard to read, but in a wording of these kinds:
KINDS_FOR_LONG = ("plain", "scope", "double")
PLAIN_KINDS = ("plain", "scope", "quantifier", "negative word")
ADJECTIVE_KINDS = ("affix", "opposite")
PHRASE_SLOTS = ("someone_else", "aside", "negated_aside", "negated_remark", "lacking", "outcome")

HELD_OUT = "held out"
EXACT = "="
STRONGER = ">"
OPEN = "open"
KEEP = "keep"
REVERSE = "reverse"
# People call "Tom came on Monday" and "Tom came on Friday" a contradiction, and logic does not. So
# such a swap gets this label, on which both agree.
NOT_ENTAILED = TWO_WAY[1]

_OPPOSITES = {
    "yes": "no",
    "some": "none",
    "all": "not all",
    "many": "not many",
    "somebody": "nobody",
}
OPPOSITE_CLAIM = {**_OPPOSITES, **{second: first for first, second in _OPPOSITES.items()}}


@dataclass(frozen=True)
class Construction:
    """A row of constructions.txt, which explains the columns."""

    kind: str
    weight: str
    claim: str
    strength: str
    noun: str
    predicate: str
    wording: str

    @property
    def is_held_out(self) -> bool:
        return self.weight == HELD_OUT

    @cached_property
    def slots(self) -> set[str]:
        return set(re.findall(r"\{(\w+)\}", self.wording))


def _read_table() -> list[Construction]:
    text = Path(__file__).with_name("constructions.txt").read_text(encoding="utf-8")
    _header, *lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [Construction(*map(str.strip, line.split("|"))) for line in lines]


CONSTRUCTIONS = _read_table()
FOR_TRAINING = [row for row in CONSTRUCTIONS if not row.is_held_out]
FOR_TESTING = [row for row in CONSTRUCTIONS if row.is_held_out]
PLAIN_WORDINGS = [row for row in FOR_TRAINING if row.kind in PLAIN_KINDS and row.strength == EXACT]


@dataclass(frozen=True)
class Change:
    """Two versions of a sentence, either of which can fill a construction's wording."""

    first: Slots
    second: Slots
    forwards: bool  # The wording filled with the first entails the wording filled with the second.
    backwards: bool  # The converse holds.


def contrast_set(
    sentence: Clause | str, rng: Random, constructions: Sequence[Construction] = FOR_TRAINING
) -> list[KindedPair]:
    """An entailed pair and one that is not. There are none if the sentence fits no construction."""
    own_slots = _slots_of(sentence)
    if not own_slots:
        return []
    phrases = _unrelated_phrases(own_slots["sentence"], rng)
    slots = {**phrases, **own_slots}
    fitting = [row for row in constructions if row.slots <= slots.keys()]
    if isinstance(sentence, str) and (len(sentence.split()) > MAX_WORDS or "," in sentence):
        fitting = [row for row in fitting if row.kind in KINDS_FOR_LONG]
    # Few sentences have an adjective with an opposite, so those that do are all used for that.
    fitting = [row for row in fitting if row.kind in ADJECTIVE_KINDS] or fitting
    if not fitting:
        return []
    if isinstance(sentence, str) and rng.random() < BARE_NEGATION:
        fitting = [row for row in fitting if row.wording == "{negated}"] or fitting
    row = _draw(fitting, rng)

    edits, direction = _edits(sentence, row, rng)
    ordered = [edit for edit in edits if edit.is_ordered and direction]
    changes = _changes(rng.choice(ordered), direction, row, phrases) if ordered else []
    if changes and (not row.claim or rng.random() < AGAINST_ITSELF):
        pairs = [_against_itself(row, change) for change in changes]
    else:
        if not changes or rng.random() >= EDITED_AGAINST_OTHERS:
            changes = [Change(slots, slots, forwards=True, backwards=True)]
        pairs = [pair for change in changes for pair in _against_others(row, change, rng)]
    if not pairs:
        return []

    swaps = [edit for edit in edits if not edit.is_ordered]
    if swaps and rng.random() < SWAPPED:
        label = NEUTRAL if direction == REVERSE else NOT_ENTAILED
        changes = _changes(rng.choice(swaps), direction, row, phrases)
        if changes:
            pairs = [pair for pair in pairs if pair.label == ENTAILMENT]
            pairs += [replace(_against_itself(row, change), label=label) for change in changes]

    if all(pair.label != ENTAILMENT for pair in pairs):
        # A wording such as "doubts that" would tell the label, so we add "X, therefore X". Every
        # premise gets an unrelated clause: then that pair is no copy, and the clause tells nothing.
        text = pairs[0].premise
        pairs.append(Pair(text, text, ENTAILMENT))
        aside = _unrelated_phrases(text, rng)[rng.choice(["aside", "negated_aside"])]
        pairs = [replace(pair, premise=f"{aside}, and {pair.premise}") for pair in pairs]

    entailed = [pair for pair in pairs if pair.label == ENTAILMENT]
    others = [pair for pair in pairs if pair.label != ENTAILMENT]
    contracts = rng.random() < CONTRACTED
    chosen = []
    for pair in (rng.choice(entailed), rng.choice(others)):
        premise = _as_sentence(pair.premise, contracts)
        hypothesis = _as_sentence(pair.hypothesis, contracts)
        chosen.append(KindedPair(premise, hypothesis, pair.label, row.kind))
    return chosen


def _unrelated_phrases(sentence: str, rng: Random) -> Slots:
    """None shares a content word with the sentence, or we might say "It rained, but it did not"."""
    content = set(re.findall(r"\w+", sentence.lower())) - WORDS.stop_words
    phrases = {}
    for name in PHRASE_SLOTS:
        unrelated = [text for text in PHRASES[name] if content.isdisjoint(text.lower().split())]
        phrases[name] = rng.choice(unrelated or PHRASES[name])
    return phrases


def _draw(rows: list[Construction], rng: Random) -> Construction:
    weights = [1 if row.is_held_out else int(row.weight) for row in rows]
    return rng.choices(rows, weights)[0]


def _slots_of(sentence: Clause | str) -> Slots:
    return sentence.slots() if isinstance(sentence, Clause) else natural_slots(sentence)


def _edits(sentence: Clause | str, row: Construction, rng: Random) -> tuple[list[Edit], str]:
    """The edits of one part of the sentence, and the direction that the row gives that part."""
    if isinstance(sentence, str):
        return natural_edits(sentence, rng), row.predicate
    if row.noun and (not row.predicate or rng.random() < 0.5):
        return subject_edits(sentence, rng), row.noun
    return predicate_edits(sentence, rng), row.predicate


def _changes(edit: Edit, direction: str, row: Construction, phrases: Slots) -> list[Change]:
    """The edit in both orders. There are none unless both versions fit the row's wording."""
    narrow = {**phrases, **_slots_of(edit.narrow)}
    wide = {**phrases, **_slots_of(edit.wide)}
    if not row.slots <= narrow.keys() & wide.keys():
        return []
    upwards = edit.is_ordered and direction == KEEP
    downwards = edit.is_ordered and direction == REVERSE
    return [Change(narrow, wide, upwards, downwards), Change(wide, narrow, downwards, upwards)]


def _against_itself(row: Construction, change: Change) -> Pair:
    premise = row.wording.format_map(change.first)
    hypothesis = row.wording.format_map(change.second)
    return Pair(premise, hypothesis, ENTAILMENT if change.forwards else NEUTRAL)


def _against_others(row: Construction, change: Change, rng: Random) -> Iterator[Pair]:
    """The construction on the first version, against plain wordings on the second."""
    if not row.claim:
        return
    text = row.wording.format_map(change.first)

    def plainly(claim: str) -> str:
        rows = [other for other in PLAIN_WORDINGS if other.claim == claim]
        rows = [other for other in rows if other.slots <= change.second.keys()]
        rows = [other for other in rows if other != row] or rows  # A mere copy teaches little.
        return _draw(rows, rng).wording.format_map(change.second)

    if row.claim == OPEN:
        yield Pair(text, plainly(rng.choice(["yes", "no"])), NEUTRAL)
        return

    # The construction implies its claim. If that carries over the change, it entails the same
    # claim about the second version, and contradicts the opposite one.
    same = plainly(row.claim)
    opposite = plainly(OPPOSITE_CLAIM[row.claim])
    yield Pair(text, same, ENTAILMENT if change.forwards else NEUTRAL)
    yield Pair(text, opposite, CONTRADICTION if change.forwards else NEUTRAL)

    # In the other order, it follows only if it says no more than its claim. A contradiction holds
    # in both orders.
    if row.strength in (EXACT, STRONGER):
        follows = change.backwards and row.strength == EXACT
        yield Pair(same, text, ENTAILMENT if follows else NEUTRAL)
        yield Pair(opposite, text, CONTRADICTION if change.forwards else NEUTRAL)


def _as_sentence(text: str, contracts: bool) -> str:
    if contracts:
        text = contract(text)
    return f"{text[0].upper()}{text[1:]}."
