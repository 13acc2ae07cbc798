"""Guess a word's part of speech, from the lists in `words/classes.txt` and from its ending."""

import re
from collections.abc import Container
from types import SimpleNamespace

from data_prep.negation.tokens import Word
from data_prep.negation.word_lists import as_mapping, read_lists

WORDS = SimpleNamespace()  # It has each list as a set, under the list's name.
for _name, _words in read_lists("classes.txt").items():
    setattr(WORDS, _name, frozenset(_words))

AUXILIARIES = WORDS.auxiliaries
CONJUNCTIONS = WORDS.conjunctions
DETERMINERS = WORDS.determiners
FUNCTION_WORDS = WORDS.function_words


def inflect(base: str, ending: str) -> str:
    """Add "s" or "ed" to a regular verb: "tries", "goes", "hoped"."""
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", base)
    if ending == "ed":
        return stem.removesuffix("e") + "ed"
    return re.sub(r"(s|sh|ch|x|o)$", r"\1e", stem) + "s"


# PAST and THIRD_PERSON map an inflected verb to its base: "went" and "goes" to "go".
PAST: dict[str, str] = {inflect(base, "ed"): base for base in WORDS.regular_verbs}
PAST.update(as_mapping(sorted(WORDS.irregular_pasts)))
# "Lied" is not in PAST, because "did not lie" would be read as the other verb "lie".
BASES = {*PAST.values(), *WORDS.unchanged_pasts, "lie"}
THIRD_PERSON = {inflect(base, "s"): base for base in BASES}
# These two verbs are recognized only when they are inflected like this.
PAST.update(had="have", did="do")
THIRD_PERSON.update(has="have", does="do")

SELDOM_NOUNS = BASES - WORDS.noun_verbs - WORDS.unchanged_pasts


def base_of(word: str) -> str:
    """The base, such as "go" for "went" and "goes". It is empty if the lists lack the verb."""
    if word in PAST:
        return PAST[word]
    return word if is_base(word) else THIRD_PERSON.get(word, "")


def is_base(word: str) -> bool:
    return word in BASES or word in ("be", "have", "do")


def is_adverb(word: str) -> bool:
    if word.islower() and word.endswith("ly"):
        return word not in WORDS.not_adverbs
    return word in WORDS.adverbs


def is_participle(word: str) -> bool:
    """Whether the word may be a past participle, such as "walked", "built" or "rebuilt"."""
    if {word, word.removeprefix("re")} & WORDS.irregular_participles:
        return True
    if word.endswith("eed"):  # "Agreed" is one, and "speed" is not.
        return word in PAST
    return word.endswith("ed") and word.islower() and word not in WORDS.not_inflected


def is_gerund(word: str) -> bool:
    """Whether the word is a verb's form in -ing."""
    return word.endswith("ing") and word.islower() and word not in WORDS.not_inflected


def may_be_plural(word: str) -> bool:
    return word in WORDS.irregular_plurals or bool(re.search(r"[^sui']s$", word))


def word_before(word: Word) -> Word:
    """The nearest earlier word that is not an adverb. "There" counts, as it can be a subject."""
    word = word.before
    while is_adverb(word) and word != "there":
        word = word.before
    return word


def word_after(word: Word) -> Word:
    """The nearest later word that is not an adverb: from "has" in "has often left", "left"."""
    word = word.after
    while is_adverb(word):
        word = word.after
    return word


def uncapitalize(text: str, common_words: Container[str]) -> str:
    """Lowercase the first word if it is among the `common_words`. Any other may be a name."""
    first_word = re.split(r"\W", text, maxsplit=1)[0]
    if first_word.istitle() and first_word != "I" and first_word.lower() in common_words:
        return first_word.lower() + text.removeprefix(first_word)
    return text
