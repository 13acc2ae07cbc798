"""Edit a made-up clause into a narrow one and a wide one, of which the first entails the second."""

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


@dataclass(frozen=True)
class Edit:
    narrow: Clause
    wide: Clause
    # With "a poodle" and "a beagle" this is false: neither follows from the other. Such pairs keep
    # a model from learning that a new word is fine whenever it is the commoner one.
    is_ordered: bool = True


def edit_subject(clause: Clause, rng: Random) -> Edit | None:
    if isinstance(clause.subject, str):
        return None
    narrow, wide, is_ordered = rng.choice(_phrase_pairs(clause.subject, rng))
    if MASS in (PLURAL[narrow.noun], PLURAL[wide.noun]):
        return None  # Nobody says "several seafood".
    return Edit(replace(clause, subject=narrow), replace(clause, subject=wide), is_ordered)


def edit_predicate(clause: Clause, rng: Random) -> Edit | None:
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
    return rng.choice(edits) if edits else None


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
        pairs.append((phrase, replace(phrase, noun=rng.choice(unrelated_nouns(noun))), False))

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
    other = replace(phrase, noun=rng.choice(others)).indefinite()
    both = replace(clause, conjunction="and", rest=other)
    either = replace(clause, conjunction="or", rest=other)
    return [Edit(both, clause), Edit(clause, either)]


def _adjunct_edits(clause: Clause, rng: Random) -> list[Edit]:
    """Add a place, a time or a manner: who sang in the park sang."""
    if clause.verb.base in ("have", "own", "wear"):
        return []
    kinds = ["times"] if clause.aux in ("did", "was") else []
    if clause.verb.gerund:
        kinds += ["places", "manners"]
    edits = []
    for kind in kinds:
        rest = f"{clause.rest} {rng.choice(PHRASES[kind])}".strip()
        edits.append(Edit(replace(clause, rest=rest), clause))
    return edits
