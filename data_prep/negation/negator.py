"""The negator: write the opposite of a statement, which is true exactly when that is false.

The king died.         The king did not die.
The king did not die.  The king died.
A dog is barking.      No dog is barking.       ("A dog is not barking" may be true as well.)
Two dogs are barking.  It is not true that two dogs are barking.
"""

import re

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import (
    PAST,
    THIRD_PERSON,
    WORDS,
    Word,
    as_mapping,
    base_of,
    is_adverb,
    is_gerund,
    is_participle,
    may_be_plural,
    uncapitalize,
    word_after,
)
from data_prep.negation.main_clause import MainClause, analyse

CONTRACTED = 0.3  # This share of the rows to train on has "n't" for "not".

_DENIED_QUANTIFIERS = as_mapping(WORDS.denied_quantifiers)
_WITHOUT_DO = {  # "Did" and "go" give "went".
    "did": {base: past for past, base in PAST.items()},
    "does": {base: present for present, base in THIRD_PERSON.items()},
    "do": {base: base for base in THIRD_PERSON.values()},
}
_ODD_PHRASE = re.compile(rf"(?i)\b({'|'.join(WORDS.odd_phrases)})\b")


def opposite(sentence: str) -> str | None:
    """The sentence with a negation added, or without the one that it has.

    It is None wherever the result might be ungrammatical, or might not be the opposite.
    """
    clause = analyse(sentence.strip())
    if clause and "also" in (clause.verb.before, clause.verb.after):
        # The opposite of "is also a port" is "is not a port".
        clause = analyse(clause.sentence.replace(" also", "", 1))
    if clause is None or _has_odd_verb(clause) or _has_odd_word(clause) or _has_odd_aside(clause):
        return None
    if not is_definite(clause):
        return None if clause.negation else _negate_subject(clause)
    if clause.negation:
        return _affirm(clause, clause.negation)
    return _negate_auxiliary(clause) if clause.is_auxiliary else _negate_with_do(clause)


def contract(text: str) -> str:
    return re.sub(r"\b(is|are|was|were|do|does|did|has|have) not\b", r"\1n't", text)


def as_clause(sentence: str) -> str | None:
    """The sentence as it is written after "that". It is None if its first word may be a name."""
    if not re.match(r"[A-Z][a-z]|A ", sentence):
        return sentence
    inner = uncapitalize(sentence, WORDS.sentence_openers)
    first, second, *_ = [*inner.split(), ""]
    if inner == sentence:
        return sentence if second.istitle() else None  # "Ada Roe" is a name, "Walnuts" is not.
    starts_name = second.istitle() and first not in WORDS.determiners  # "New York"
    # "Brown is" and "More later served" begin with a surname.
    is_surname = first in WORDS.adjectives and second in WORDS.auxiliaries
    is_surname = is_surname or (first == "more" and (is_adverb(second) or second in PAST))
    return None if starts_name or is_surname else inner


def is_definite(clause: MainClause) -> bool:
    """Whether the subject names something, so that the verb and its negation cannot both hold."""
    first = clause.subject[0]
    conjuncts = [first, *(word.after for word in clause.subject if word == "and")]
    if any(word.lower() in WORDS.indefinite_openers or word.is_number for word in conjuncts):
        return False
    if first == "there":
        return clause.verb.after in ("a", "an", "not")
    if first in WORDS.determiners or first in WORDS.pronoun_subjects:
        return True
    # "Goats eat grass" is about a kind, but "Goats are eating" and "Hikers rest" are about some.
    for word in clause.subject[:2]:
        if word in WORDS.plural_persons or word.endswith(("ers", "ors", "ists")):
            return False
    return not (clause.verb in ("are", "were") and clause.is_progressive)


def _has_odd_verb(clause: MainClause) -> bool:
    """Whether "not" would not read well at this verb, or would not reverse it."""
    verb = clause.verb
    # "He may go" and "He may not go" can both be true, and "must not" says more than "need not".
    if verb in ("may", "might", "must", "shall", "should"):
        return True
    if "or" in clause.subject or (clause.negation or verb).after.is_contracted:  # "Would've"
        return True
    if is_adverb(verb.before) and verb.before != "there":
        return clause.is_auxiliary or verb.before not in WORDS.movable_adverbs
    after = (clause.negation or verb).after
    return clause.is_auxiliary and is_adverb(after) and after not in WORDS.adverbs_after_not


def _has_odd_word(clause: MainClause) -> bool:
    """Whether any word would stand outside a negation, or would clash with it."""
    cues = 1 if clause.negation else 0
    if count_cues(clause.sentence) != cues or _ODD_PHRASE.search(clause.sentence):
        return True
    first = clause.subject[0]
    in_side_clause = False  # A side clause's words are out of the negation's reach.
    for word in clause.words:
        follows_verb = word.start > clause.verb.start
        # "In many towns it rains" and "In many towns it does not rain" can both be true.
        is_quantifier = word.lower() in WORDS.quantifiers and word.before not in WORDS.determiners
        if is_quantifier and not follows_verb and word is not first:
            return True
        if word.start < first.start or (word is first and word in _DENIED_QUANTIFIERS):
            continue
        in_side_clause = in_side_clause or (follows_verb and word in ("that", "which", "who"))
        is_odd = word.lower() in WORDS.odd_with_not and word.before != "the"
        if word in WORDS.joins_claims or (is_odd and not in_side_clause):
            return True
        if word == "while" and not is_gerund(word.after) and is_definite(clause):
            return True
        if word == "," and follows_verb and not _is_inside_phrase(word):
            return True
    return False


def _has_odd_aside(clause: MainClause) -> bool:
    """Whether a phrase before the verb would take on a new sense beside a negation.

    A time or a place would not. A manner, purpose or feeling would: "To his joy, he did not win".
    """
    opening = []
    for word in clause.words:
        is_filler = word in ("and", "but", ",") or word.lower() in WORDS.opening_adverbs
        if word.start < clause.subject[0].start and not is_filler:
            opening.append(word)
    if opening and not _is_time_or_place(opening):
        return True
    end = clause.subject[-1]
    is_aside = end.after == "," and clause.verb.before == ","
    return is_aside and end.after.after in ("in", "by", "to", "for", "with")


def _is_time_or_place(phrase: list[Word]) -> bool:
    first = phrase[0].lower()
    if first in ("when", "after", "before", "during", "following", "prior"):
        return True
    if first == "to" or WORDS.no_time_or_place.intersection(phrase):
        return False
    if any(word.is_number or word.lower() in WORDS.time_words for word in phrase):
        return True
    # These are such as "in Spain", "in the garden" and "among plants".
    is_named = (
        phrase[-1].istitle() or phrase[0].after in WORDS.determiners or may_be_plural(phrase[-1])
    )
    return (
        first in ("in", "at", "on", "near", "among", "within") and is_named and "of" not in phrase
    )


def _is_inside_phrase(comma: Word) -> bool:
    """It is in "Paris, Texas" and "oak, ash and elm". In "fell, killing a man" it adds a claim."""
    word = comma.after
    is_about_name = word in ("a", "an", "the", "who", "where") or not word.islower()
    is_description = word == "which" and word.after in WORDS.copulas
    if comma.before.is_number and word in ("a", "an"):
        return False  # "In 1941, an act that" speaks of the whole event.
    if not comma.before.islower() and (is_about_name or is_description):
        return True
    if word.istitle() and comma.before not in WORDS.function_words:  # "His cousin, Mary"
        return True
    if word in WORDS.conjunctions:  # It must end a list, which has an earlier comma.
        item = comma.before
        return "," in (item.before, item.before.before, item.before.before.before)
    if word in WORDS.function_words or is_gerund(word) or is_participle(word) or is_adverb(word):
        return False
    return not {",", "and", "or"}.isdisjoint(word.next_three)


def _replace(clause: MainClause, first: Word, last: Word, text: str) -> str:
    """The sentence with `text` in the place of the words from `first` to `last`."""
    if clause.sentence[first.start].isupper():
        text = text.capitalize()
    if first.is_contracted and text[0].isalpha():
        text = " " + text  # "We've" becomes "We have".
    return clause.sentence[: first.start] + text + clause.sentence[last.end :]


def _auxiliary(clause: MainClause) -> str:
    """The verb in full. "'s" and "'d" stay short, since each stands for two verbs."""
    verb = clause.verb
    return clause.sentence[verb.start : verb.end] if verb.written in ("'s", "'d") else verb


def _negate_auxiliary(clause: MainClause) -> str | None:
    verb = clause.verb
    if verb.after in WORDS.odd_after_auxiliary:
        return None
    participle = word_after(verb)
    has_bare_noun = participle.after.islower() and participle.after not in WORDS.function_words
    if verb.written in WORDS.have and has_bare_noun and participle not in ("been", "become", "had"):
        return None  # "Had limited success" and "has swollen ankles" have no auxiliary.
    return _replace(clause, verb, verb, "cannot" if verb == "can" else f"{_auxiliary(clause)} not")


def _negate_with_do(clause: MainClause) -> str | None:
    verb = clause.verb
    after = verb.after
    if verb in WORDS.unclear_tense or verb.is_contracted:
        return None
    # Without an object, "have" and "do" may be auxiliaries after all: "had first met", "did say".
    has_object = after in WORDS.after_main_have or after.is_number or may_be_plural(after)
    hides_participle = after not in WORDS.determiners and is_participle(after.after)
    if verb in WORDS.auxiliaries and (hides_participle or not has_object):
        return None
    do = "do"
    if verb in PAST:
        do = "did"
    elif verb in THIRD_PERSON:
        do = "does"
    if is_adverb(verb.before):  # "Quickly grew" becomes "did not quickly grow".
        return _replace(clause, verb.before, verb, f"{do} not {verb.before} {base_of(verb)}")
    return _replace(clause, verb, verb, f"{do} not {base_of(verb)}")


def _negate_subject(clause: MainClause) -> str | None:
    """Turn "a" or "some" into "no", or "all" into "not all". Failing that, deny the sentence."""
    first = clause.subject[0]
    # "A word has a root" is about words as a kind, and "No word has" would say too much.
    is_one_event = clause.is_progressive or not WORDS.persons.isdisjoint(clause.subject)
    is_kind = first in ("a", "an") and not is_one_event
    # "No" does not fit an amount: "a lot of", "a few", "all the", "many a", "some 500".
    is_amount = first.after in WORDS.in_amount or first.after.is_number or "of" in first.next_three
    is_complex = "and" in clause.subject or clause.verb.before == ","
    # In "some left" and "some in town", the word is a pronoun, which "no" cannot be.
    after = first.after
    is_pronoun = first == "some" and (
        after is clause.verb or is_adverb(after) or after in WORDS.function_words
    )
    if first in _DENIED_QUANTIFIERS and not (is_kind or is_amount or is_complex or is_pronoun):
        return _replace(clause, first, first, _DENIED_QUANTIFIERS[first])
    inner = as_clause(clause.sentence) if first is clause.words[0] else None
    return inner and f"It is not true that {inner}"


def _affirm(clause: MainClause, negation: Word) -> str | None:
    verb = clause.verb
    after = negation.after
    rest = [word for word in clause.words if word.start > negation.start]
    if after in (".", ",", "that") or WORDS.needs_negation & {*rest, *map(base_of, rest)}:
        return None
    # "Has flown" is the opposite of "has never flown", but "is late" is not of "is never late".
    if negation == "never" and not (is_participle(after) and verb in WORDS.before_dropped_never):
        return None
    if verb in WORDS.modals and not base_of(after):
        return None  # A rare verb may be an idiom's: "can't abide", "can't fathom".
    if verb in WORDS.do:
        inflected = _WITHOUT_DO[verb].get(after)
        return inflected and _replace(clause, verb, after, inflected)
    return _replace(clause, verb, negation, _auxiliary(clause))
