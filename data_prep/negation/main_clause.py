"""The analyser: find the subject and the finite verb of a statement, or say that it is unsure.

There is no parser. A verb is guessed from the word and its neighbors, and a sentence is accepted
only if it has this shape:

    In 1920,   the king   , a poet,   quickly   built   the castle that we saw.
    opening    subject    aside       adverb    verb    the rest, with no second main verb
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from data_prep.negation.lexicon import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PAST,
    SELDOM_NOUNS,
    THIRD_PERSON,
    WORDS,
    Word,
    base_of,
    is_adverb,
    is_base,
    is_gerund,
    is_participle,
    may_be_plural,
    split_words,
    uncapitalize,
    word_after,
    word_before,
)

# A longer text has more room for a clause that is misread. The limit also bounds the work.
MAX_CHARACTERS = 300

_UNUSABLE = re.compile(
    r"""(?x)
    [;:?—<>{}\[\]|=_*`\n] | -- | "" | &\w+;            # markup, or punctuation that joins clauses
    | \(\s*[,)] | \s[,.)–'‘-] | \s\s | \.\. | ,, | [.!][ ][a-z] | \$\D    # stray punctuation
    | [,.!]["”'’] | [a-z]{3}[.!][ ] | ,$              # speech, or more or less than one sentence
    | ^["“][^"”]*["”][ ][A-Z]                         # speech, and then its speaker
    | \b(an?|the|of)([,.]|$|[ ](of|by|in|at|to|from|with|and|is|was|that)\b[ '])  # a word is lost
    | \b(at|to|from|is|was|about|and)([ ](and|of)[ ]|$)
    | \((and|but|although|though)[ ]                  # a second claim in brackets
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

    @property
    def is_progressive(self) -> bool:
        return self.verb in WORDS.copulas and is_gerund(word_after(self.negation or self.verb))


def analyse(sentence: str) -> MainClause | None:
    """It is None for a question, an order, a fragment, several clauses and whatever is in doubt."""
    if len(sentence) > MAX_CHARACTERS or _UNUSABLE.search(sentence):
        return None
    text = _simplify(sentence)
    if not re.fullmatch(r"\w[\w\s,.'’-]*!?", text):
        return None
    words = split_words(text)

    # The subject is all the words up to the first that is surely a finite verb.
    subject: list[Word] = []
    word = _skip_openings(words[0].after if words[0] in ("and", "but") else words[0])
    while not (subject and _is_finite_verb(word, subject)):
        if word == "." or (subject and word.before == "," and word != "also"):
            return None
        if word == ",":
            if word.after in WORDS.only_subjects:
                return None  # "Prices, he said, fell" makes a claim about what he said.
            word = _next_comma(word.after)  # Two commas may enclose an aside before the verb.
        elif not (subject and is_adverb(word) and _is_finite_verb(word.after, subject)):
            subject.append(word)
        word = word.after

    verb = word
    if not _is_subject(subject, verb) or _has_second_verb(subject, verb):
        return None
    is_auxiliary = _is_auxiliary(verb)
    negation = verb.after if is_auxiliary and verb.after in ("not", "never") else None
    return MainClause(sentence, words, subject, verb, is_auxiliary, negation)


def _simplify(sentence: str) -> str:
    """Hide what would mislead the search for the verb. Every character keeps its offset.

    An aside in brackets becomes spaces. A quotation becomes one word of underscores, so that a
    verb inside it is never found. "U.S." and "$1,000" become the single words "U_S_" and "_1_000".
    """
    text = re.sub(r'"[^"]*"|“[^”]*”', lambda quotation: "_" * len(quotation[0]), sentence)
    text = re.sub(r"\([^()]*\)", lambda aside: " " * len(aside[0]), text)
    text = re.sub(r"(?<=\w)([–/&]|\.(?=.)|,(?=\d{3})|%|(?<=s)['’](?!\w))|[$£€](?=\w)", "_", text)
    # From here on, a capital marks a name.
    return uncapitalize(text, WORDS.sentence_openers)


def _skip_openings(first: Word) -> Word:
    """The word after openings such as "However,", "In 1920" and "When the war ended,"."""
    word = first.after
    opens_clause = first in ("when", "after", "before")
    is_role = first == "as" and word in ("a", "an", "of")
    if first in WORDS.opening_prepositions or opens_clause or is_role:
        while word not in (",", ".") and (opens_clause or not _starts_second_phrase(word)):
            is_second_subject = word in WORDS.only_subjects and word.before is not first
            if is_second_subject or (word in AUXILIARIES and not opens_clause):
                return first  # The main clause has begun, and nothing shows where.
            word = word.after
        if word.after.isdigit() and word.after.after == ",":  # A date goes on: "On May 3, 1920,".
            word = word.after.after
    elif first.lower() not in WORDS.opening_adverbs:
        return first
    return _skip_openings(word.after if word == "," else word)


def _starts_second_phrase(word: Word) -> bool:
    """It is true of "the" in "in Spain the king", and of "Spain" in "in 1920 Spain"."""
    before = word.before
    if word.istitle() and re.fullmatch(r"\d{4}", before):
        return before.before not in DETERMINERS
    follows_noun = before not in FUNCTION_WORDS and not base_of(before) and not is_gerund(before)
    return word in WORDS.only_subjects or (follows_noun and word in {*DETERMINERS, "it", "there"})


def _next_comma(word: Word) -> Word:
    while word not in (",", "."):
        word = word.after
    return word


def _is_auxiliary(verb: Word) -> bool:
    """Whether "not" can follow: it can in "has left", but not in "has a lamp" or "the soda can"."""
    after = word_after(verb)
    if verb in WORDS.copulas or (verb in AUXILIARIES and after in ("not", "never")):
        return True
    if verb in WORDS.modals:
        is_noun = verb.before in WORDS.determiners_of_a_noun or verb.before.endswith("'s")
        return not is_noun and (is_base(after) or (verb.written == "'d" and is_participle(after)))
    return verb in WORDS.have and is_participle(after)


def _is_finite_verb(word: Word, subject: list[Word]) -> bool:
    """Whether the word is surely a finite verb, given the words that would be its subject."""
    before = subject[-1]
    after = word.after
    if _is_auxiliary(word) or word in WORDS.have or word in WORDS.do:
        return True
    if not base_of(word) or before in WORDS.before_no_verb or before.endswith(("'s", "s_")):
        return False
    if before in WORDS.pronoun_subjects:
        return word in PAST or _agrees(word, subject)
    if word in PAST:
        return not is_participle(word) or _is_active(word, subject)

    if word == "like" and before in THIRD_PERSON:
        return False  # In "time flies like an arrow", the verb is the word before.
    # A present form may be a noun, as in "the phone calls woke us" and "the baby wipes smell".
    if after in AUXILIARIES or is_gerund(before) or not _agrees(word, subject):
        return False
    if after in WORDS.object_openers and after != "that":
        return True
    if base_of(word) in SELDOM_NOUNS:
        return not is_base(after)
    follows_person = before in WORDS.persons or before in WORDS.plural_persons
    return follows_person and after != "of" and after not in PAST and not is_base(after)


def _is_active(verb: Word, subject: list[Word]) -> bool:
    """Whether a form such as "used" is a past tense, as it is not in "the method used in China"."""
    after = verb.after
    if after == "by" or verb in WORDS.mostly_passive:
        return False
    if PAST[verb] in WORDS.intransitive:
        return True
    if after == "." or WORDS.times.intersection(verb.next_three):
        return False  # An example is "Refund issued this morning".
    if after in WORDS.object_openers or after[0].isupper():
        return True
    # The capital of the sentence's first word marks no name: "Songs removed from the album".
    later_words = [word for word in subject if word.start > 0 and word not in FUNCTION_WORDS]
    is_name = bool(later_words) and all(word[0].isupper() for word in later_words)
    is_name = is_name and not (len(subject) > 1 and subject[1] in WORDS.prepositions)
    return is_name or (subject[0] in ("the", "this", "these") and after not in FUNCTION_WORDS)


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
    if first in WORDS.pronoun_subjects and len(subject) == 1:
        return first.after != ","
    if (
        first.partition("'")[0] in WORDS.never_starts_subject
        or subject[-1] in WORDS.never_ends_subject
    ):
        return False
    if is_participle(first.lower()) or is_adverb(first.lower()):
        return False
    if is_gerund(first.lower()) and len(subject) > 1 and verb.after == "the":
        return False  # The subject may come last: "Facing the sea is the fort".
    if first not in DETERMINERS and WORDS.need_article.intersection(subject[:2]):
        return False  # "Man bites dog" is a headline.
    # An order, or a note without its subject, starts with a verb: "Check valves are shut".
    if base_of(first.lower()) and first.after.islower() and first.after not in ("of", "and", verb):
        return False

    for before, word in pairwise(subject):
        if word in WORDS.never_in_subject and before != "such":
            return False
        if before in WORDS.before_no_verb or is_adverb(before):
            continue
        # A second noun phrase may start a hidden clause: "the horse the farmer sold".
        if word in DETERMINERS and not is_gerund(before):
            return False
        # So may a verb such as "show", and only an auxiliary outranks any other earlier verb.
        may_be_verb = is_participle(word) or word in THIRD_PERSON or word in WORDS.modals
        is_rival = may_be_verb and (not _is_auxiliary(verb) or "and" in subject)
        if word.after is not verb and (is_rival or base_of(word) in WORDS.reporting_verbs):
            return False
    return True


def _has_second_verb(subject: list[Word], verb: Word) -> bool:
    """Whether another verb follows that does not belong to a side clause.

    Negating only "went" in "He went to Paris and studied law" would leave half of it affirmed.
    And in "The car parked next door looks new", the later verb is the true main verb.
    """
    may_be_participle = is_participle(verb) and subject[-1] not in WORDS.pronoun_subjects
    in_side_clause = False
    after_conjunction = False
    word = verb.after
    while word.written:
        if word_before(word) in CONJUNCTIONS:
            in_side_clause = False
            after_conjunction = True
            if _may_start_predicate(word, verb):
                return True
        if word in WORDS.side_clause_openers:
            if after_conjunction:
                return True  # The side clause may hide the verb of a second main clause.
            in_side_clause = not (may_be_participle and word in WORDS.prepositions)
        elif not in_side_clause and _may_be_finite(word, after_conjunction or may_be_participle):
            return True
        word = word.after
    return False


def _may_start_predicate(word: Word, verb: Word) -> bool:
    """Whether the word after an "and" may be a verb that is joined to the main verb."""
    if word in WORDS.clause_starts or word in PAST or is_participle(word):
        return True
    if word in FUNCTION_WORDS:
        return False
    if word.after in WORDS.object_openers or base_of(word) in SELDOM_NOUNS:
        return True
    if not word.islower():
        return False
    if is_gerund(word):
        return verb in WORDS.copulas
    if verb in THIRD_PERSON or verb == "is":
        # After "is" or "has", two plurals are likely to be nouns: "cats and dogs".
        is_list = verb in AUXILIARIES and may_be_plural(word.before.before)
        return word in THIRD_PERSON or (may_be_plural(word) and not is_list)
    return is_base(word) and verb != "was"


def _may_be_finite(word: Word, is_expected: bool) -> bool:
    """Whether the word may be a finite verb. Where one `is_expected`, weaker signs are enough."""
    before = word_before(word)
    if word in WORDS.only_subjects:
        return True
    if before == "to" or before in WORDS.before_participle:
        return False
    if word in AUXILIARIES or (word in PAST and not is_participle(word)):
        return True
    if before in WORDS.before_no_verb or word in FUNCTION_WORDS or not word.islower():
        return False
    has_object = word.after in WORDS.object_openers and word.after != "that"
    if word in THIRD_PERSON or (is_base(word) and may_be_plural(before)):
        is_sure = base_of(word) in SELDOM_NOUNS or before in WORDS.pronoun_subjects
        is_likely_noun = word.after in ("of", ",") or before.endswith(("'s", "al", "ic"))
        return is_sure or has_object or (is_expected and not is_likely_noun)
    if is_participle(word):
        is_active = has_object or word.after.istitle() or PAST.get(word) in WORDS.intransitive
        is_sure = is_active and word not in WORDS.mostly_passive
        return is_sure or before in WORDS.pronoun_subjects or (is_expected and word.after != "by")
    return is_expected and word.after in WORDS.articles and not is_gerund(word)
