"""Edit a made-up clause: narrow it, widen it, or swap a word for another of its kind."""

from dataclasses import dataclass, replace
from random import Random

from data_prep.contrast.clauses import Clause, NounPhrase
from data_prep.contrast.vocabulary import (
    INTRANSITIVE,
    MASS,
    PHRASES,
    PLURAL,
    VERB_PAIRS,
    family_words,
    narrower_nouns,
    unrelated_nouns,
    wider_nouns,
)
from data_prep.files.console import T

# Each detail of an event has a wording, and the list of phrases.txt that fills it.
DETAILS = [
    ("on {}", "days"),
    ("in {}", "months"),
    ("in {}", "years"),
    ("in {}", "cities"),
    ("with {}", "companions"),
    ("at gate {}", "numbers"),
    ("in room {}", "numbers"),
    ("on the {} side", "sides"),
]


@dataclass(frozen=True)
class Edit:
    """The `narrow` version entails the `wide` one. A string is a natural sentence."""

    narrow: Clause | str
    wide: Clause | str
    # In a swap, as of "a poodle" for "a beagle", this is false: neither follows from the other.
    # Swaps keep a model from learning that under a negation any other word is entailed.
    is_ordered: bool = True


Edits = list[Edit]


def another(word: str, group: list[str], rng: Random) -> str:
    return rng.choice([other for other in group if other != word])


def in_any_order(first: T, second: T, rng: Random) -> list[T]:
    """One more item may come before the old one or after it."""
    return rng.sample([first, second], 2)


def subject_edits(clause: Clause, rng: Random) -> Edits:
    if isinstance(clause.subject, str):
        return []
    edits = []
    for narrow, wide, is_ordered in _phrase_pairs(clause.subject, rng):
        if MASS not in (PLURAL[narrow.noun], PLURAL[wide.noun]):  # Nobody says "several seafood".
            edit = Edit(replace(clause, subject=narrow), replace(clause, subject=wide), is_ordered)
            edits.append(edit)
    return edits


def predicate_edits(clause: Clause, rng: Random) -> Edits:
    edits = _adjunct_edits(clause, rng)
    for narrow_verb, wide_verb in VERB_PAIRS:  # "She sprinted" entails "She ran".
        fits_object = bool(clause.object) != (narrow_verb in INTRANSITIVE)  # Nobody just sips.
        # The table has no irregular participles, which the perfect would need: "has run".
        if clause.verb in (narrow_verb, wide_verb) and fits_object and clause.aux != "has":
            edits.append(Edit(replace(clause, verb=narrow_verb), replace(clause, verb=wide_verb)))
    if clause.object:
        edits += _coordinations(clause, clause.object, rng)
        for narrow, wide, is_ordered in _phrase_pairs(clause.object, rng):
            edit = Edit(replace(clause, object=narrow), replace(clause, object=wide), is_ordered)
            edits.append(edit)
    return edits


def _phrase_pairs(phrase: NounPhrase, rng: Random) -> list[tuple[NounPhrase, NounPhrase, bool]]:
    """Each has the fields of an `Edit`. A pair that is listed more often is drawn more often."""
    noun = phrase.noun
    pairs = []
    # "A poodle" is narrower than "a dog". Every noun has a wider or a narrower one.
    for _ in range(4):
        if wider_nouns(noun) and (not narrower_nouns(noun) or rng.random() < 0.5):
            pairs.append((phrase, replace(phrase, noun=rng.choice(wider_nouns(noun))), True))
        else:
            pairs.append((replace(phrase, noun=rng.choice(narrower_nouns(noun))), phrase, True))
    if unrelated_nouns(noun):
        pairs += 2 * [(phrase, replace(phrase, noun=rng.choice(unrelated_nouns(noun))), False)]

    # "A red car" and "a car from Italy" are narrower than "a car".
    adjectives = family_words(noun, "adjectives")
    if adjectives:
        pairs += 2 * [(replace(phrase, adjective=rng.choice(adjectives)), phrase, True)]
    modifiers = family_words(noun, "modifiers")
    if modifiers:
        pairs += 2 * [(replace(phrase, modifier=rng.choice(modifiers)), phrase, True)]
    return pairs


def _coordinations(clause: Clause, phrase: NounPhrase, rng: Random) -> list[Edit]:
    """Beside "a dog", "both a dog and a cat" is narrower, and "a dog or a cat" is wider."""
    others = unrelated_nouns(phrase.noun)
    if not others:
        return []
    first, second = in_any_order(phrase, replace(phrase, noun=rng.choice(others)), rng)
    either = replace(clause, object=first, conjunction="or", second_object=second)
    both = replace(either, conjunction="and")
    return [Edit(both, clause), *3 * [Edit(clause, either)]]


def _adjunct_edits(clause: Clause, rng: Random) -> list[Edit]:
    """Add a place, a time or a manner, as who sang in the park sang. Or change such a detail."""
    if clause.verb.base in ("have", "own", "wear"):
        return []
    kinds = ["times"] if clause.aux in ("did", "was") else []
    if clause.verb.gerund:
        kinds += ["places", "manners"]

    def with_phrase(phrase: str) -> Clause:
        return replace(clause, rest=f"{clause.rest} {phrase}".strip())

    edits = [Edit(with_phrase(rng.choice(PHRASES[kind])), clause) for kind in kinds]
    if clause.aux == "did":  # Who sang on Monday sang on Monday or Friday, and maybe not on Friday.
        wording, group = rng.choice(DETAILS)
        item = rng.choice(PHRASES[group])
        other = another(item, PHRASES[group], rng)
        detailed = with_phrase(wording.format(item))
        either = " or ".join(in_any_order(item, other, rng))
        edits += 2 * [Edit(detailed, with_phrase(wording.format(other)), is_ordered=False)]
        edits.append(Edit(detailed, with_phrase(wording.format(either))))
    return edits
