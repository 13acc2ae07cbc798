"""Make up simple sentences from the tables, since a corpus has few of their thousand nouns."""

from random import Random

from data_prep.contrast.clauses import NounPhrase
from data_prep.contrast.vocabulary import (
    INTRANSITIVE,
    MASS,
    OPPOSITES,
    PHRASES,
    PLURAL,
    VERB_OF,
    family_words,
    narrower_nouns,
)

NOUNS = list(PLURAL)
COUNT_NOUNS = [noun for noun in NOUNS if PLURAL[noun] != MASS]
PERSONS = narrower_nouns("person")
ADJECTIVES = list(OPPOSITES)
SHAPES = {"object": 66, "adjective": 14, "intransitive": 8, "passive": 8, "person": 4}  # weights


def made_up_sentence(rng: Random) -> str:
    name = rng.choice(PHRASES["names"])
    person = name.capitalize() if rng.random() < 0.35 else f"The {rng.choice(PERSONS)}"
    [shape] = rng.choices(list(SHAPES), list(SHAPES.values()))

    if shape == "object":  # The pilot bought tulips.
        phrase = NounPhrase(rng.choice(NOUNS), is_plural=rng.random() < 0.3)
        verb = VERB_OF[rng.choice(family_words(phrase.noun, "verbs"))]
        return f"{person} {verb.past} {phrase.indefinite()}."
    if shape == "adjective":  # The chair was comfortable.
        family, adjective = rng.choice(ADJECTIVES)
        nouns = [noun for noun in narrower_nouns(family) if PLURAL[noun] != MASS]
        subject = person if family == "person" else f"The {rng.choice(nouns)}"
        return f"{subject} was {adjective}."
    if shape == "intransitive":  # Mary danced.
        return f"{person} {rng.choice(INTRANSITIVE).past}."
    if shape == "passive":  # The violin was stolen.
        noun = rng.choice(COUNT_NOUNS)
        return f"The {noun} was {rng.choice(family_words(noun, 'states'))}."
    return f"{name.capitalize()} was {NounPhrase(rng.choice(PERSONS)).indefinite()}."
