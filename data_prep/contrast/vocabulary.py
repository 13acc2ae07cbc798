"""The words of the contrast sets, from the tables in `words/`: nouns, verbs and opposites."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from data_prep.negation.lexicon import inflect, read_lists

FOLDER = Path(__file__).with_name("words")
PHRASES = read_lists("phrases.txt", FOLDER)
_FAMILIES = read_lists("families.txt", FOLDER)
MASS = "-"  # A mass noun has this in the place of its plural.

KINDS: dict[str, list[str]] = {}  # "dog" maps to "poodle", "terrier" and so on.
WIDER: dict[str, str] = {}  # "poodle" maps to "dog".
PLURAL: dict[str, str] = {}  # It has every noun.
for _head, _entries in read_lists("nouns.txt", FOLDER).items():
    _nouns = []
    for _entry in (_head, *_entries):
        _noun, _, _plural = _entry.partition("/")
        PLURAL.setdefault(_noun, _plural or inflect(_noun, "s"))
        _nouns.append(_noun)
    KINDS[_nouns[0]] = _nouns[1:]
    WIDER.update(dict.fromkeys(_nouns[1:], _nouns[0]))


def wider_nouns(noun: str) -> list[str]:
    """For "poodle", these are "dog", "mammal" and "animal"."""
    if noun not in WIDER:
        return []
    return [WIDER[noun], *wider_nouns(WIDER[noun])]


@cache
def narrower_nouns(noun: str) -> list[str]:
    kinds = KINDS.get(noun, [])
    return [*kinds, *chain(*map(narrower_nouns, kinds))]


def unrelated_nouns(noun: str) -> list[str]:
    """The others of the noun's line that have no kinds. Neither they nor it include the other."""
    if noun in KINDS:
        return []
    return [other for other in KINDS[WIDER[noun]] if other != noun and other not in KINDS]


def family(noun: str) -> str:
    return [noun, *wider_nouns(noun)][-1]


def family_words(noun: str, role: str) -> list[str]:
    """The "verbs", "adjectives", "modifiers" or "states" that go with the noun."""
    return _FAMILIES.get(f"{family(noun)}_{role}", [])


def with_article(words: str) -> str:
    """As in "an apple", "a pear" and "a uniform"."""
    starts_with_vowel = re.match(r"(?i)(?!uni|ute|use|eu)[aeiou]", words)
    return f"an {words}" if starts_with_vowel else f"a {words}"


@dataclass(frozen=True)
class Verb:
    base: str
    past: str
    gerund: str  # It is empty for what nobody chooses to do, such as "own" and "lose".


_LISTS = read_lists("verbs.txt", FOLDER)
VERBS: dict[str, Verb] = {}  # The key is the verb's base.
for _entry in _LISTS["transitive"] + _LISTS["intransitive"] + _LISTS["involuntary"]:
    _verb = Verb(*_entry.split("/"))
    VERBS[_verb.base] = _verb
INTRANSITIVE = [Verb(*entry.split("/")) for entry in _LISTS["intransitive"]]
# In each of these pairs, the first verb is narrower than the second.
VERB_PAIRS = [[VERBS[base] for base in pair.split("/")] for pair in _LISTS["narrower"]]


# ("person", "happy") maps to {"affixed": "unhappy", "opposite": "sad"}. Those keys are slots.
OPPOSITES: dict[tuple[str, str], dict[str, str]] = {}
for _name, _entries in read_lists("opposites.txt", FOLDER).items():
    _slot, _family = _name.split()
    for _entry in _entries:
        _first, _second = _entry.split("/")
        OPPOSITES.setdefault((_family, _first), {})[_slot] = _second
        OPPOSITES.setdefault((_family, _second), {})[_slot] = _first
