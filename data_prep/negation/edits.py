"""Negate a sentence of any kind at one of its verbs, or affirm it if it is negated."""

import re
from random import Random

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import WORDS, uncapitalize
from data_prep.negation.rule import negate
from data_prep.negation.verbs import Verb, find_verbs
from data_prep.negation.word_lists import as_mapping, read_lists

PHRASES = read_lists("phrases.txt")

# These cues negate a clause from outside its verb. "Never" maps to "sometimes", and so on.
_AFFIRMED = as_mapping(PHRASES["outside_cues"])
_OUTSIDE_CUE = re.compile(rf"\b(?ai:{'|'.join(_AFFIRMED)})\b(?![,.-] ?\w| but\b)")

_CONTRACTIBLE = re.compile(r"\b(is|are|was|were|do|does|did|has|have) not\b")
_BREAK = re.compile(r"[,;:.!()] |--| - ")
_SCOPE_WORD = re.compile(rf"(?i)\b({'|'.join(PHRASES['scope_words'])})\b")
_NUMBER_OR_PLURAL = re.compile(rf"(?i)({'|'.join(PHRASES['indefinite_plurals'])}) (?!of )")

# These are the chances of each way to write an opposite, in the order that they are tried.
DENIED = 0.12
WITH_NO = 0.4
CONTRACTED = 0.3


def negate_any(sentence: str) -> str:
    """Negate any text, always in the same way.

    Where the rule of `rule.py` is unsure, this falls back on a phrase that is always right:
    "A dog, maybe." becomes "It is not true that a dog, maybe."
    """
    sentence = sentence.strip()
    # The rule accepts only a sentence with a capital and a full stop.
    tidied = sentence[:1].upper() + sentence[1:]
    if sentence[-1:].isalnum():
        tidied += "."
    fact = negate(tidied)
    if fact:
        return fact.negated.text
    return "It is not true that " + uncapitalize(sentence, WORDS.common_openers)


def flip(text: str, verb: Verb) -> str:
    """Negate that verb, or affirm it if it is negated."""
    subject, _, rest = _split_at(text, verb)
    return subject + verb.flipped + rest


def _split_at(text: str, verb: Verb) -> tuple[str, str, str]:
    """The text before the verb, the verb itself, and the text after it."""
    return text[: verb.start], text[verb.start : verb.end], text[verb.end :]


def main_verb(text: str) -> Verb | None:
    """The verb to flip in order to reverse the text, or None if that would be unsafe.

    In "Nobody is at home", the cue "Nobody" takes the verb's role, and flips to "Somebody".
    """
    main_verbs = [verb for verb in find_verbs(text) if verb.is_main]
    if not main_verbs:
        return None
    verb = main_verbs[0]
    cue = _OUTSIDE_CUE.search(text, 0, verb.scope_end)
    if cue:
        affirmed = _AFFIRMED[cue[0].lower()]
        if cue[0][0].isupper():
            affirmed = affirmed.capitalize()
        verb = Verb(*cue.span(), verb.scope_end, affirmed, is_main=True)
    # This is stricter than `can_flip`: a cue in an earlier clause could interact with the verb too.
    if "?" in text or count_cues(text[: verb.scope_end]) != int(verb.is_negated):
        return None
    return verb


def can_flip(text: str, verb: Verb) -> bool:
    """A verb is not flipped in a question, nor if its clause has a cue besides the verb's."""
    subject = re.split(r"[,;:.]", text[: verb.start])[-1]
    clause = subject + text[verb.start : verb.scope_end]
    if re.search(r"(not|n['’]t) (only|just|merely)\b", clause):  # This denies nothing.
        return False
    return "?" not in text and count_cues(clause) == int(verb.is_negated)


def with_definite_subject(text: str) -> str:
    """Both "A dog is barking" and "A dog is not barking" can be true, but not with "The dog"."""
    if _NUMBER_OR_PLURAL.match(text):
        return "The " + text[0].lower() + text[1:]
    return re.sub(r"(?i)^(an?|one(?! of)) ", "The ", text)


def opposite(text: str, rng: Random) -> str | None:
    """A sentence that is true exactly when `text` is false, or None if we know of none.

    If the text is negated, its opposite is affirmative. The cue is usually "not", and sometimes
    "n't", "no" or a denial.
    """
    text = with_definite_subject(text)
    # The text must make one claim, and nothing in it may have a scope that could meet the cue's.
    if _BREAK.search(text) or has_scope_word(text):
        return None
    verb = main_verb(text)
    if verb is None or count_cues(text[: verb.start] + text[verb.end :]):
        return None
    if verb.is_finite and rng.random() < DENIED:
        return rng.choice(PHRASES["denials"]) + " " + as_clause(text)

    subject, written, rest = _split_at(text, verb)
    has_indefinite_object = re.match(r" an? (?!lot|few|little|bit|couple)", rest)
    can_take_no = has_indefinite_object and verb.is_finite and not verb.is_negated
    if can_take_no and rng.random() < WITH_NO:
        return subject + written + re.sub("an?", "no", rest, count=1)  # "She has no dog."
    if rng.random() < CONTRACTED:
        return subject + contract(verb.flipped) + rest
    return subject + verb.flipped + rest


def as_clause(text: str) -> str:
    """The text without its capital, unless that may be a name's."""
    return uncapitalize(text, WORDS.not_names - {"i"})


def has_scope_word(text: str) -> bool:
    return bool(_SCOPE_WORD.search(text))


def contract(text: str) -> str:
    return _CONTRACTIBLE.sub(r"\1n't", text)
