"""The analyser: find the subject and the finite verb of a statement, or say that it is unsure.

There is no parser. A verb is guessed from the word and its neighbors, and a sentence is accepted
only if it has this shape:

    In 1920,   the king   , a poet,   quickly   built   the castle that we saw.
    opening    subject    aside       adverb    verb    the rest, with no second main verb
"""

import re
from dataclasses import dataclass

from data_prep.negation.lexicon import (
    AUXILIARIES,
    BASES,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PAST,
    SELDOM_NOUNS,
    THIRD_PERSON,
    WORDS,
    base_of,
    is_adverb,
    is_gerund,
    is_participle,
    may_be_plural,
    uncapitalize,
    word_after,
    word_before,
)
from data_prep.negation.tokens import Word, split_words

# A longer text has more room for a clause that is misread. The limit also bounds the work.
MAX_CHARACTERS = 300

_UNUSABLE = re.compile(
    r"""(?x)
    [;:?—<>{}\[\]|=_*&`\n] | --                       # markup, or punctuation that joins clauses
    | \(\s*[,)] | \s[,.)–'‘-] | \s\s | \.\. | ,, | [.!][ ][a-z] | \$\D    # stray punctuation
    | [,.!]["”'’] | [a-z]{3}[.!][ ] | ,$              # speech, or more or less than one sentence
    | \b(an?|the|of)([,.]|$|[ ](of|by|in|at|to|from|with|and|is|was)[ ])  # a word is lost
    | \b(at|to|from|is|was|about|and)[ ](and|of)[ ]
    """
)


@dataclass(frozen=True)
class MainClause:
    sentence: str
    words: list[Word]  # These are all the sentence's words, except those in brackets.
    subject: list[Word]
    verb: Word  # In "has left", the finite verb is "has".
    is_auxiliary: bool  # "Not" can follow an auxiliary. Any other verb needs "do".
    negation: Word | None  # This is the verb's "not", "n't" or "never".


def analyse(sentence: str) -> MainClause | None:
    """It is None for a question, an order, a fragment, several clauses and whatever is in doubt."""
    if len(sentence) > MAX_CHARACTERS or _UNUSABLE.search(sentence):
        return None
    text = _simplify(sentence)
    if not re.fullmatch(r"\w[\w\s,.'’-]*!?", text):
        return None
    words = split_words(text)

    subject: list[Word] = []
    word = _skip_opening(words[0])
    while not _is_finite_verb(word, subject):
        if word == "," and subject and word.before is subject[-1]:
            word = _after_next_comma(word.after)
            if not _is_finite_verb(word, subject):
                return None  # The comma does not open an aside between the subject and its verb.
        elif word in (".", ","):
            return None
        else:
            is_verbs_adverb = subject and (is_adverb(word) or word == "never")
            if not is_verbs_adverb:
                subject.append(word)
            word = word.after

    verb = word
    if not _is_subject(subject, verb) or _has_second_verb(verb):
        return None
    negations = [word for word in (verb.after, verb.before) if word in ("not", "never")]
    return MainClause(sentence, words, subject, verb, _is_auxiliary(verb), next(iter(negations), None))


def _simplify(sentence: str) -> str:
    """Hide what would mislead the search for the verb. Every character keeps its offset.

    An aside in brackets becomes spaces. A quotation becomes one word of underscores, so that a
    verb inside it is never found. "U.S." and "$1,000" become the single words "U_S_" and "_1_000".
    """
    text = re.sub(r'"[^"]*"|“[^”]*”', lambda quotation: "_" * len(quotation[0]), sentence)
    text = re.sub(r"\([^()]*\)", lambda aside: " " * len(aside[0]), text)
    text = re.sub(r"(?<=\w)([–/]|\.(?=.)|,(?=\d{3})|%|(?<=s)['’](?!\w))|[$£€](?=\w)", "_", text)
    # From here on, a capital marks a name.
    return uncapitalize(text, WORDS.sentence_openers)


def _skip_opening(word: Word) -> Word:
    """The word after openings such as "However,", "In 1920" and "When the war ended,"."""
    if word.lower() in WORDS.opening_adverbs:
        word = word.after
    elif word in ("when", "after", "before") or (word == "as" and word.after in ("a", "an", "of")):
        word = _after_next_comma(word)
    elif word in WORDS.opening_prepositions:
        word = word.after
        while word not in (",", ".") and not _starts_second_phrase(word):
            word = word.after
        if word.after.isdigit() and word.after.after == ",":  # The date goes on: "On May 3, 1920,".
            word = word.after.after
    else:
        return word
    return _skip_opening(word.after if word == "," else word)


def _starts_second_phrase(word: Word) -> bool:
    """It is true of "the" in "in Spain the king", and of "Spain" in "in 1920 Spain"."""
    before = word.before
    if re.fullmatch(r"\d{4}", before) and before.before not in DETERMINERS and word.istitle():
        return True
    is_opener = word in DETERMINERS or word in WORDS.pronouns or word == "there"
    return is_opener and (before.isdigit() or before.istitle() or word in WORDS.only_subjects)


def _after_next_comma(word: Word) -> Word:
    while word not in (",", "."):
        word = word.after
    return word.after


def _is_auxiliary(verb: Word) -> bool:
    """Whether "not" can follow: it can in "has left", but not in "has a lamp" or "the soda can"."""
    after = word_after(verb)
    if verb in WORDS.copulas or (verb in AUXILIARIES and after in ("not", "never")):
        return True
    if verb in WORDS.modals:
        is_noun = verb.before in DETERMINERS - {"this", "these"} or verb.before.endswith("'s")
        return not is_noun and (after == "be" or base_of(after) == after)
    return verb in WORDS.have and is_participle(after)


def _is_finite_verb(word: Word, subject: list[Word]) -> bool:
    """Whether the word is surely a finite verb, given the words that would be its subject."""
    if not subject:
        return False
    before = subject[-1]
    if _is_auxiliary(word) or word in WORDS.have or word in WORDS.do:
        return True
    if not base_of(word) or before in WORDS.before_no_verb or before.endswith(("'s", "s_")):
        return False
    if before in WORDS.pronoun_subjects:
        return True
    after = word.after
    has_object = after in WORDS.object_openers
    if word in PAST:
        # It may be a participle, as in "the method used in China".
        if not is_participle(word):
            return True
        if after == "by" or word in WORDS.mostly_passive:
            return False
        if has_object or after[0].isupper() or PAST[word] in WORDS.intransitive:
            return True
        if before.istitle() and before.start > 0:
            return True
        return subject[0] in ("the", "this", "these") and after not in FUNCTION_WORDS and after != "."

    # It may be a noun, as in "the phone calls woke us" and "the sales report is late".
    if after in AUXILIARIES or is_gerund(before):
        return False
    if base_of(word) in SELDOM_NOUNS or has_object and after != "that":
        return _agrees(word, subject)
    is_after_person = before in WORDS.persons or before in WORDS.common_nouns
    return is_after_person and after != "of" and after not in PAST and _agrees(word, subject)


def _agrees(verb: Word, subject: list[Word]) -> bool:
    """Whether the verb has the subject's number: "the dogs of the town bark", and not "barks"."""
    head = subject[0]
    for word in subject[1:]:
        is_partitive = word == "of" and head in WORDS.quantities
        if (word in WORDS.prepositions and not is_partitive) or is_gerund(word):
            break
        if word == "and":
            return verb not in THIRD_PERSON
        head = word
    return may_be_plural(head) != (verb in THIRD_PERSON)


def _is_subject(subject: list[Word], verb: Word) -> bool:
    """Whether the words are one noun phrase, in which the true main verb cannot be hiding."""
    first = subject[0]
    if verb.before is not subject[-1] and subject[-1].after is not verb.before:
        is_aside = subject[-1].after == "," and first not in WORDS.pronoun_subjects
        if not is_aside:
            return False
    if first in WORDS.pronoun_subjects and len(subject) == 1:
        return True
    if first in WORDS.never_starts_subject or subject[-1] in WORDS.never_ends_subject:
        return False
    # An order, or a note without its subject, starts with a verb: "Check valves are shut".
    opening = first.lower()
    if is_participle(opening) or is_adverb(opening):
        return False
    if base_of(opening) and first.after.islower() and first.after not in ("of", "and", "for", verb):
        return False
    if not WORDS.never_in_subject.isdisjoint(subject):
        return False

    for before, word in zip(subject, subject[1:]):
        if before in WORDS.before_no_verb or before == "most":
            continue
        if before is not word.before:
            return False
        # A second noun phrase may start a hidden clause: "the horse the farmer sold".
        if word in DETERMINERS and not is_gerund(before):
            return False
        if base_of(word) in WORDS.reporting_verbs and word.after is not verb:
            return False
        may_be_verb = is_participle(word) or word in THIRD_PERSON or word in WORDS.modals
        if may_be_verb and verb not in AUXILIARIES and word.after is not verb:
            return False
    return True


def _has_second_verb(verb: Word) -> bool:
    """Whether another verb follows that does not belong to a side clause.

    Negating only "went" in "He went to Paris and studied law" would leave half of it affirmed.
    And without an "and", the later verb may be the true main verb.
    """
    in_side_clause = False
    after_conjunction = False
    word = verb.after
    while word.written:
        before = word_before(word)
        if before in CONJUNCTIONS:
            in_side_clause = False
            after_conjunction = True
            if _may_start_predicate(word, verb):
                return True
        if word in WORDS.side_clause_openers:
            in_side_clause = True
        elif not in_side_clause:
            if word in WORDS.only_subjects:
                return True
            if before != "to" and before not in WORDS.before_participle:
                if _may_be_finite(word, verb, after_conjunction):
                    return True
        word = word.after
    return False


def _may_start_predicate(word: Word, verb: Word) -> bool:
    """The word follows "and". It is taken for a noun only if it is surely not the verb's like."""
    if word in WORDS.clause_starts or word in PAST or is_participle(word):
        return True
    if word in FUNCTION_WORDS or not word.islower():
        return False
    if word.after in WORDS.object_openers or base_of(word) in SELDOM_NOUNS:
        return True
    if is_gerund(word):
        return is_gerund(word_after(verb))
    if may_be_plural(word):
        is_like_a_verb = word in THIRD_PERSON or not may_be_plural(word.before.before)
        return is_like_a_verb and (verb in THIRD_PERSON or verb == "is")
    return word in BASES and verb not in THIRD_PERSON and verb not in ("is", "was")


def _may_be_finite(word: Word, verb: Word, after_conjunction: bool) -> bool:
    before = word_before(word)
    if word in AUXILIARIES or (word in PAST and not is_participle(word)):
        return True
    if before in WORDS.before_no_verb:
        return False
    is_inflected = word in THIRD_PERSON or is_participle(word)
    is_present = word in THIRD_PERSON or (word in BASES and may_be_plural(before))
    is_past_tense = verb in PAST or verb in ("was", "were")
    if is_present and (base_of(word) in SELDOM_NOUNS or (after_conjunction and not is_past_tense)):
        return True
    if not is_inflected:
        return False
    if after_conjunction and is_participle(word) and word.after != "by":
        return True
    has_object = word.after in WORDS.object_openers and word.after != "that"
    is_active = has_object or PAST.get(word) in WORDS.intransitive
    return (is_active and word not in WORDS.mostly_passive) or before in WORDS.pronoun_subjects
