"""The negator: write the opposite of a statement, which is true exactly when that is false.

    The king died.         The king did not die.
    The king did not die.  The king died.
    A dog is barking.      No dog is barking.            ("A dog is not barking" may be true too.)
    Two dogs are barking.  It is not true that two dogs are barking.

Each function gives None where the result might be ungrammatical, or might not be the opposite.
"""

import re
from random import Random

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PAST,
    THIRD_PERSON,
    WORDS,
    base_of,
    is_adverb,
    is_base,
    is_gerund,
    is_participle,
    may_be_plural,
    uncapitalize,
    word_after,
)
from data_prep.negation.main_clause import MainClause, analyse
from data_prep.negation.tokens import Word
from data_prep.negation.word_lists import as_mapping

# None of these is a held-out wording of the contrast sets.
DENIALS = ("It is not true that", "It is false that", "It is wrong to say that", "It isn't so that")
# These are the chances of each way to reword an opposite, in the order that they are tried.
DENIED = 0.12
WITH_NO = 0.4
CONTRACTED = 0.3

_DENIED_QUANTIFIERS = as_mapping(WORDS.denied_quantifiers)
_INFLECTED = {
    "did": {base: past for past, base in PAST.items()},
    "does": {base: present for present, base in THIRD_PERSON.items()},
    "do": {base: base for base in THIRD_PERSON.values()},
}
_ODD_PHRASE = re.compile(rf"(?i)\b({'|'.join(WORDS.odd_phrases)})\b")
_CONTRACTIBLE = re.compile(r"\b(is|are|was|were|do|does|did|has|have) not\b")


def opposite(sentence: str) -> str | None:
    """The sentence with a negation added, or without the one that it has."""
    clause = analyse(sentence.strip())
    if clause and "also" in (clause.verb.before, clause.verb.after):
        # The opposite of "is also a port" is "is not a port".
        clause = analyse(clause.sentence.replace(" also", "", 1))
    if clause is None or not _makes_one_plain_claim(clause):
        return None
    if clause.negation:
        return _affirm(clause, clause.negation) if is_definite(clause) else None
    if is_definite(clause):
        return _negate_verb(clause)
    return _negate_subject(clause)


def varied_opposite(sentence: str, rng: Random) -> str | None:
    """An opposite to train on. Its cue is usually "not", and sometimes "n't", "no" or a denial."""
    plain = opposite(sentence)
    if plain is None or plain.startswith(DENIALS):
        return plain
    inner = as_clause(sentence.strip())
    if inner and rng.random() < DENIED:
        return f"{rng.choice(DENIALS)} {inner}"
    if rng.random() < WITH_NO:
        plain = re.sub(r"\b(do|does|did) not have an? (?!lot|little|bit|couple)", _has_no, plain)
    return contract(plain) if rng.random() < CONTRACTED else plain


def _has_no(match: re.Match[str]) -> str:
    return _INFLECTED[match[1]]["have"] + " no "


def contract(text: str) -> str:
    return _CONTRACTIBLE.sub(r"\1n't", text)


def as_clause(sentence: str) -> str | None:
    """The sentence as it is written after "that". It is None if its first word may be a name."""
    first, _, rest = sentence.partition(" ")
    if not first[:1].isupper() or (first.isupper() and first != "A"):
        return sentence
    inner = uncapitalize(sentence, WORDS.sentence_openers)
    may_start_name = rest[:1].isupper() and first.lower() not in DETERMINERS  # "New York"
    return None if inner == sentence or may_start_name else inner


def is_definite(clause: MainClause) -> bool:
    """Whether the subject names something, so that the verb and its negation cannot both hold."""
    first = clause.subject[0]
    conjuncts = [first, *(word.after for word in clause.subject if word == "and")]
    if any(word.lower() in WORDS.indefinite_openers or _is_number(word) for word in conjuncts):
        return False
    if first == "there":
        return clause.negation is not None
    if first in DETERMINERS or first in WORDS.pronoun_subjects:
        return True
    # "Owls hunt mice" is about owls as a kind, but "Owls are hunting" is about some owls.
    is_scene = clause.verb in ("are", "were") and _is_progressive(clause)
    return not is_scene and not any(map(_is_plural_person, clause.subject[:2]))


def _is_plural_person(word: str) -> bool:
    return word in WORDS.plural_persons or word.endswith(("ers", "ors", "ists"))


def _is_number(word: str) -> bool:
    return word.lstrip("_")[:1].isdigit()


def _is_progressive(clause: MainClause) -> bool:
    return clause.verb in WORDS.copulas and is_gerund(word_after(clause.negation or clause.verb))


def _makes_one_plain_claim(clause: MainClause) -> bool:
    """Whether nothing in the sentence would stand outside a negation, or clash with it."""
    first = clause.subject[0]
    verb = clause.verb
    cues = 1 if clause.negation or first == "nobody" else 0
    if count_cues(clause.sentence) != cues or _ODD_PHRASE.search(clause.sentence):
        return False
    # "He may go" and "He may not go" can both be true, and "must not" says more than "need not".
    if verb in ("may", "might", "must", "shall", "should") or "or" in clause.subject:
        return False
    if first not in DETERMINERS and WORDS.persons.intersection(clause.subject[:2]) - WORDS.pronouns:
        return first == "patient" and _is_plain_predicate(clause)  # "Man bites dog" is a headline.

    # "In many towns it rains" and "In many towns it does not rain" can both be true.
    for word in clause.words:
        is_quantifier = word.lower() in WORDS.quantifiers and word.before not in DETERMINERS
        if word.start < verb.start and is_quantifier and word is not first:
            return False
    return _is_plain_predicate(clause)


def _is_plain_predicate(clause: MainClause) -> bool:
    verb = clause.verb
    if is_adverb(verb.before) and verb.before not in WORDS.movable_adverbs | {"there"}:
        return False
    after = (clause.negation or verb).after
    if clause.is_auxiliary and is_adverb(after) and after not in WORDS.adverbs_after_not:
        return False

    in_side_clause = False  # A side clause's words are out of the negation's reach.
    for word in clause.words:
        if word.start < clause.subject[0].start or (
            word is clause.subject[0] and word in _DENIED_QUANTIFIERS
        ):
            continue
        in_side_clause |= word.start > verb.start and word in ("that", "which", "who")
        is_odd = word.lower() in WORDS.odd_with_not and (word.before, word) != ("the", "only")
        if word in WORDS.joins_claims or (is_odd and not in_side_clause):
            return False
        if word == "while" and not is_gerund(word.after) and is_definite(clause):
            return False
        if word == "," and word.start > verb.start and not _is_inside_phrase(word):
            return False
    return True


def _is_inside_phrase(comma: Word) -> bool:
    """It is in "Paris, Texas" and "oak, ash and elm". In "fell, killing a man" it adds a claim."""
    word = comma.after
    before = comma.before
    is_about_name = word in ("a", "an", "the", "who", "where") or not word.islower()
    if not before.islower() and (
        is_about_name or (word == "which" and word.after in WORDS.copulas)
    ):
        return True
    if word in CONJUNCTIONS:
        return "," in (before.before, before.before.before, before.before.before.before)
    if word in FUNCTION_WORDS or is_gerund(word) or is_participle(word) or is_adverb(word):
        return False
    return bool({word.after, word.after.after, word.after.after.after} & {",", "and", "or"})


def _replace(clause: MainClause, first: Word, last: Word, text: str) -> str:
    """The sentence with `text` in the place of the words from `first` to `last`."""
    sentence = clause.sentence
    if sentence[first.start].isupper():
        text = text[0].upper() + text[1:]
    if first.written.startswith("'") and text[0].isalpha():
        text = " " + text  # "We've" becomes "We have".
    return sentence[: first.start] + text + sentence[last.end :]


def _negate_verb(clause: MainClause) -> str | None:
    verb = clause.verb
    after = word_after(verb)
    if not clause.is_auxiliary:
        return _negate_with_do(clause)
    if verb.after in WORDS.odd_after_auxiliary or is_adverb(verb.before):
        return None
    has_bare_noun = after.after.islower() and after.after not in FUNCTION_WORDS
    if verb.written in WORDS.have and after not in ("been", "become", "had") and has_bare_noun:
        return None  # "Had limited success" and "has swollen ankles" have no auxiliary.
    if verb.written == "'d":
        if is_participle(after) == is_base(after):
            return None  # "He'd come" may be "had come" or "would come".
        return _replace(clause, verb, verb, "had not" if is_participle(after) else "would not")
    if verb.written == "'s":  # It stays short, since it may be "is" or "has".
        return _replace(clause, verb, verb, clause.sentence[verb.start : verb.end] + " not")
    return _replace(clause, verb, verb, "cannot" if verb == "can" else f"{verb} not")


def _negate_with_do(clause: MainClause) -> str | None:
    verb = clause.verb
    after = verb.after
    if verb in WORDS.unclear_tense or verb.written.startswith("'"):
        return None
    # Without an object, "have" and "do" may be auxiliaries after all: "has long been", "did say".
    has_object = after in WORDS.after_main_have or _is_number(after) or may_be_plural(after)
    if verb in AUXILIARIES and (not has_object or after.after == "been"):
        return None
    auxiliary = "do"
    if verb in PAST:
        auxiliary = "did"
    elif verb in THIRD_PERSON:
        auxiliary = "does"
    # "Quickly grew" becomes "did not quickly grow", and not "quickly did not grow".
    if is_adverb(verb.before):
        return _replace(clause, verb.before, verb, f"{auxiliary} not {verb.before} {base_of(verb)}")
    return _replace(clause, verb, verb, f"{auxiliary} not {base_of(verb)}")


def _negate_subject(clause: MainClause) -> str | None:
    """Turn "a" or "some" into "no", or "all" into "not all". Failing that, deny the sentence."""
    first = clause.subject[0]
    article = clause.verb.after
    if first == "nobody" and _has_word_that_needs_negation(clause):
        return None
    if first == "there":
        if clause.verb not in WORDS.copulas or not article.islower() or article in WORDS.definite:
            return None
        if article in ("a", "an") and not _is_amount(article):
            return _replace(clause, article, article, "no")
    elif first in _DENIED_QUANTIFIERS and not _is_amount(first):
        # "A word has a root" is about words as a kind, and "No word has" would say too much.
        is_one_event = _is_progressive(clause) or not WORDS.persons.isdisjoint(clause.subject)
        is_simple = "and" not in clause.subject and clause.verb.before != ","
        if is_simple and (is_one_event or first not in ("a", "an")):
            return _replace(clause, first, first, _DENIED_QUANTIFIERS[first])
    inner = as_clause(clause.sentence)
    if inner is None or first is not clause.words[0] or first == "nobody":
        return None
    return f"{DENIALS[0]} {inner}"


def _is_amount(first: Word) -> bool:
    """It is true of "a lot of", "a few", "all the", "many a" and "some 500"."""
    word = first.after
    if word in DETERMINERS or word in WORDS.quantities or word in WORDS.quantifiers:
        return True
    return _is_number(word) or "of" in (word, word.after, word.after.after)


def _affirm(clause: MainClause, negation: Word) -> str | None:
    verb = clause.verb
    after = negation.after
    if _has_word_that_needs_negation(clause) or after in (".", ",", "that"):
        return None
    # The opposite of "has never flown" is "has flown", but that of "is never late" is not "is late".
    if negation == "never" and not (is_participle(after) and verb in WORDS.before_dropped_never):
        return None
    if verb in WORDS.do:
        inflected = _INFLECTED[verb].get(after)
        return _replace(clause, verb, after, inflected) if inflected else None
    is_short = verb.written.startswith("'")
    written = clause.sentence[verb.start : verb.end] if is_short else verb
    return _replace(clause, verb, negation, written)


def _has_word_that_needs_negation(clause: MainClause) -> bool:
    rest = [word for word in clause.words if word.start > clause.verb.start]
    return any({word, base_of(word)} & WORDS.needs_negation for word in rest)
