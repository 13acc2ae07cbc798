"""Edit a made-up clause into a narrow one and a wide one, of which the first entails the second."""

from dataclasses import dataclass, replace
from random import Random
from typing import Generic, TypeVar

from data_prep.contrast.clauses import PAST, PERFECT, Clause, NounPhrase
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

T = TypeVar("T")


@dataclass(frozen=True)
class Edit(Generic[T]):
    narrow: T
    wide: T
    # With "a poodle" and "a beagle" this is false: neither follows from the other. Such pairs keep
    # a model from learning that a new word is fine whenever it is the commoner one.
    is_ordered: bool = True


def edit_subject(clause: Clause, rng: Random) -> Edit[Clause] | None:
    if isinstance(clause.subject, str):
        return None
    edit = rng.choice(_phrase_edits(clause.subject, rng))
    if MASS in (PLURAL[edit.narrow.noun], PLURAL[edit.wide.noun]):
        return None  # Nobody says "several seafood".
    narrow = replace(clause, subject=edit.narrow)
    wide = replace(clause, subject=edit.wide)
    return Edit(narrow, wide, edit.is_ordered)


def edit_predicate(clause: Clause, rng: Random) -> Edit[Clause] | None:
    edits = _adjunct_edits(clause, rng)
    for narrow_verb, wide_verb in VERB_PAIRS:  # "She sprinted" entails "She ran".
        fits_object = bool(clause.object) != (narrow_verb in INTRANSITIVE)  # Nobody just sips.
        # The table has no irregular participles, which the perfect would need: "has run".
        if clause.verb in (narrow_verb, wide_verb) and fits_object and clause.tense != PERFECT:
            narrow = replace(clause, verb=narrow_verb)
            wide = replace(clause, verb=wide_verb)
            edits.append(Edit(narrow, wide))
    if clause.object:
        edits += _coordinations(clause, clause.object, rng)
        for edit in _phrase_edits(clause.object, rng):
            narrow = replace(clause, object=edit.narrow)
            wide = replace(clause, object=edit.wide)
            edits.append(Edit(narrow, wide, edit.is_ordered))
    return rng.choice(edits) if edits else None


def _phrase_edits(phrase: NounPhrase, rng: Random) -> list[Edit[NounPhrase]]:
    """An edit that is listed more often is drawn more often."""
    noun = phrase.noun
    edits = []
    # "A poodle" is narrower than "a dog". Every noun has a wider or a narrower one.
    for _ in range(4):
        if wider_nouns(noun) and (not narrower_nouns(noun) or rng.random() < 0.5):
            wide = replace(phrase, noun=rng.choice(wider_nouns(noun)))
            edits.append(Edit(phrase, wide))
        else:
            narrow = replace(phrase, noun=rng.choice(narrower_nouns(noun)))
            edits.append(Edit(narrow, phrase))

    if unrelated_nouns(noun):
        other = replace(phrase, noun=rng.choice(unrelated_nouns(noun)))
        edits.append(Edit(phrase, other, is_ordered=False))

    # "A red car" and "a car from Italy" are narrower than "a car".
    adjectives = family_words(noun, "adjectives")
    if adjectives:
        edits += 2 * [Edit(replace(phrase, adjective=rng.choice(adjectives)), phrase)]
    modifiers = family_words(noun, "modifiers")
    if modifiers:
        edits += 2 * [Edit(replace(phrase, modifier=rng.choice(modifiers)), phrase)]
    return edits


def _coordinations(clause: Clause, phrase: NounPhrase, rng: Random) -> list[Edit[Clause]]:
    """Beside "a dog", "both a dog and a cat" is narrower, and "a dog or a cat" is wider."""
    others = unrelated_nouns(phrase.noun)
    if not others:
        return []
    other = replace(phrase, noun=rng.choice(others)).indefinite()
    both = replace(clause, conjunction="and", rest=other)
    either = replace(clause, conjunction="or", rest=other)
    return [Edit(both, clause), Edit(clause, either)]


def _adjunct_edits(clause: Clause, rng: Random) -> list[Edit[Clause]]:
    """Add a place, a time or a manner: who sang in the park sang."""
    if clause.verb.base in ("have", "own", "wear"):
        return []
    kinds = ["times"] if clause.tense == PAST else []
    if clause.verb.gerund:
        kinds += ["places", "manners"]
    edits = []
    for kind in kinds:
        rest = f"{clause.rest} {rng.choice(PHRASES[kind])}".strip()
        edits.append(Edit(replace(clause, rest=rest), clause))
    return edits
