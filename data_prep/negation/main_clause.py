"""Decide whether to trust a verb that `verbs.py` guessed as the one main verb of a sentence."""

import re
from collections.abc import Container
from itertools import pairwise

from data_prep.negation.lexicon import (
    AUXILIARIES,
    BASES,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PAST,
    PRONOUNS,
    THIRD_PERSON,
    WORDS,
    is_adverb,
    is_participle,
    is_present_verb,
    is_regular_past,
    may_be_plural,
    word_after,
)
from data_prep.negation.tokens import Word

# In an encyclopedia, an everyday verb after "and" or a comma is usually a noun: "food and drink".
_PROSE_VERBS = BASES - WORDS.everyday_verbs


def find_main_clause(
    words: list[Word], verb_starts: Container[int]
) -> tuple[list[Word], Word] | None:
    """The subject and the main verb, or None if either is in doubt.

    `verb_starts` has the offsets of the guessed verbs. The first guess that is not in a side
    clause, and is not likely to be a noun, is the only candidate.
    """
    phrases: list[list[Word]] = [[]]  # The words so far are split at every comma.
    for word in words:
        if word == ",":
            phrases.append([])
            continue
        phrase = phrases[-1]
        phrase.append(word)
        if phrase[0] in WORDS.clause_openers:
            continue  # A comma will show where this side clause ends.
        if word in WORDS.subordinators:
            return None  # Nothing shows where this one ends: "The man who built it was rich".
        if word.before == "," and word in _PROSE_VERBS:
            return None  # The main verb may have been passed: "Old mills, by contrast, use oak".
        if _is_ruled_out(word):
            continue
        if word.start in verb_starts:
            subject = phrase[:-1]
            if not subject and len(phrases) == 3:
                subject = phrases[0]  # An aside follows the subject: "Paris, the capital, is".
            subject = _trim_subject(subject)
            if subject and _is_trusted(subject, word):
                return subject, word
            return None
        if is_regular_past(word):
            return None  # This may be a main verb that the lists lack.
    return None


def _is_ruled_out(word: Word) -> bool:
    """Whether the neighbors suggest a noun or a participle: "the plans", "the mill built by"."""
    if word in AUXILIARIES or word.before in PRONOUNS:
        return False
    # `rule.py` has turned a possessive such as "kings'" into "kings_".
    if word.before in WORDS.before_noun or word.before.endswith(("'s", "’s", "s_")):
        return True
    if word in PAST or is_regular_past(word):
        return word.after == "by"
    return not is_present_verb(word) and word.after not in WORDS.after_present_verb


def _trim_subject(words: list[Word]) -> list[Word]:
    """The noun phrase in the words before the verb. It is empty unless there is exactly one."""
    while words and is_adverb(words[-1]) and words[-1] != "there":
        words = words[:-1]
    if not words:
        return []
    first = words[0]
    last = words[-1]
    if last in PRONOUNS or last == "there":
        stands_alone = first is last or first in WORDS.phrase_openers
        return [last] if stands_alone else []
    if first in WORDS.prepositions and first.after.isdigit():
        return _trim_subject(words[2:])  # This drops "in 1901".
    if first in WORDS.never_starts_subject or last in WORDS.never_ends_subject:
        return []
    for word in words[1:]:
        # A second noun phrase may start a hidden clause: "the horse the farmer sold".
        if word in DETERMINERS and word.before not in FUNCTION_WORDS:
            return []
    return words if WORDS.never_in_subject.isdisjoint(words) else []


def _is_trusted(subject: list[Word], verb: Word) -> bool:
    """Whether this is surely the subject's verb, and "not" reads well at it."""
    before = verb.before
    after = verb.after
    if verb in WORDS.never_trusted or before in WORDS.odd_after_not:
        return False
    if subject == ["there"]:
        return verb in WORDS.copulas and after in ("a", "an", "many")
    if verb in WORDS.have and WORDS.doubtful_after_have & {after, word_after(verb)}:
        return False
    if verb in AUXILIARIES:
        return not is_adverb(before) and after not in WORDS.doubtful_after_auxiliary
    if subject[-1] in PRONOUNS:
        return True
    if verb in WORDS.mostly_passive or before == ",":
        return False
    if verb not in PAST or not is_participle(verb) or PAST[verb] in WORDS.intransitive:
        return True

    # The verb may be a participle, as in "the method used in China". It is taken as active if it
    # has an object or follows a name. The capital of "Songs removed from it" marks no name.
    if before.start == 0 and is_adverb(before.lower()):
        return False  # An example is "Recently released French films".
    has_object = after in WORDS.object_openers or after[0].isupper()
    is_capitalized = all(word[0].isupper() for word in subject)
    is_opening_plural = before.start == 0 and may_be_plural(before)
    return has_object or (is_capitalized and not is_opening_plural)


def has_second_verb(words: list[Word], verb: Word) -> bool:
    """Whether another verb follows that does not belong to a side clause.

    Negating only "went" in "He went to Paris and studied law" would leave half of it affirmed.
    And without an "and", the later verb may be the true main verb.
    """
    rest = [word for word in words if word.start > verb.start and not is_adverb(word)]
    # A list has a comma before its ", and". If the first comma has the "and", a clause follows.
    if re.match(r"[^,]*, (and|or) ", " ".join(rest)):
        return True
    in_side_clause = False
    for before, word in pairwise(rest):
        if before in WORDS.later_clause_openers:
            in_side_clause = True
        is_finite = word in AUXILIARIES or (word in PAST and not is_participle(word))
        is_inflected = is_finite or THIRD_PERSON.get(word) in _PROSE_VERBS or is_participle(word)
        may_start_clause = is_inflected or word in _PROSE_VERBS or word in WORDS.clause_starts
        if before in CONJUNCTIONS and may_start_clause:
            return True
        if in_side_clause or before == "to":
            continue
        if is_finite or word in WORDS.only_subjects or is_present_verb(word):
            return True
        has_object = word_after(word) in DETERMINERS
        if is_inflected and has_object and before not in WORDS.before_participle:
            return True
    return False
