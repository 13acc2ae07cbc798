"""The negator: write the opposite of a statement, which is true exactly when that is false.

    The king died.         The king did not die.
    The king did not die.  The king died.
    A dog is barking.      No dog is barking.            ("A dog is not barking" may be true too.)
    Two dogs are barking.  It is not true that two dogs are barking.

Each function gives None where the result might be ungrammatical, or might not be the opposite.
"""

import re
from itertools import takewhile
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
    first, second = [*re.findall(r"[\w-]+", sentence[:100]), "", ""][:2]
    if not first.istitle() or first == "I":
        return sentence
    if first.lower() in DETERMINERS or (first.lower() in WORDS.sentence_openers and second.islower()):
        return uncapitalize(sentence, WORDS.sentence_openers)
    return None


def is_definite(clause: MainClause) -> bool:
    """Whether the subject names something, so that the verb and its negation cannot both hold."""
    first = clause.subject[0]
    for word in clause.subject:
        if word.lower() in WORDS.indefinite_openers and word.before in (".", ",", "and", "or"):
            return False
    if first in WORDS.indefinite_openers or first == "there" or re.match(r"_?\d", first):
        return first == "there" and bool(clause.negation)
    if first in DETERMINERS or first in WORDS.pronoun_subjects:
        return True
    # "Owls hunt mice" is about owls as a kind, but "Owls are hunting" is about some owls.
    is_scene = is_gerund(word_after(clause.negation or clause.verb)) and clause.verb in ("are", "were")
    return not is_scene and WORDS.common_nouns.isdisjoint(clause.subject[:2])


def _makes_one_plain_claim(clause: MainClause) -> bool:
    """Whether nothing in the sentence would stand outside a negation, or clash with it."""
    first = clause.subject[0]
    verb = clause.verb
    has_cue = bool(clause.negation) or first == "nobody"
    if count_cues(clause.sentence) != int(has_cue) or _ODD_PHRASE.search(clause.sentence):
        return False
    # "He may go" and "He may not go" can both be true, and "must not" says more than "need not".
    if verb in ("may", "might", "must", "shall", "should"):
        return False
    if first in WORDS.odd_with_not and first not in _DENIED_QUANTIFIERS and first != "several":
        return False
    # The words of a side clause are out of the negation's reach.
    rest = [word for word in clause.words if word.start > verb.start]
    own_words = list(takewhile(lambda word: word not in ("that", "which", "who"), rest))
    for word in clause.words[clause.words.index(first) + 1 :]:
        is_near = word.start <= verb.start or any(word is own for own in own_words)
        is_only_one = word == "only" and word.before in DETERMINERS
        if word in WORDS.joins_claims or (word in WORDS.odd_with_not and is_near and not is_only_one):
            return False
    for word in (verb.before, (clause.negation or verb).after):
        is_in_the_way = word is verb.before or clause.is_auxiliary and word.after.isalnum()
        if is_in_the_way and is_adverb(word) and word not in WORDS.movable_adverbs | WORDS.places:
            return False
    commas = [word for word in clause.words if word == "," and word.start > verb.start]
    return all(_is_inside_phrase(comma) for comma in commas)


def _is_inside_phrase(comma: Word) -> bool:
    """It is in "Paris, Texas" and "oak, ash and elm". In "fell, killing a man" it adds a claim."""
    word = comma.after
    follows_name = not comma.before.islower()
    if follows_name and (not word.islower() or word in ("a", "an", "the", "who", "which", "where")):
        return True
    if word in CONJUNCTIONS:
        return "," in (comma.before.before, comma.before.before.before, comma.before.before.before.before)
    if word in FUNCTION_WORDS or is_gerund(word) or is_participle(word) or is_adverb(word):
        return False
    return not {",", "and", "or"}.isdisjoint([word.after, word.after.after, word.after.after.after])


def _replace(clause: MainClause, first: Word, last: Word, text: str) -> str:
    """The sentence with `text` in the place of the words from `first` to `last`."""
    sentence = clause.sentence
    if sentence[first.start].isupper():
        text = text[0].upper() + text[1:]
    if first.written.startswith("'") and not text.startswith(sentence[first.start]):
        text = " " + text  # "We've" becomes "We have".
    return sentence[: first.start] + text + sentence[last.end :]


def _negate_verb(clause: MainClause) -> str | None:
    verb = clause.verb
    after = word_after(verb)
    if not after.isalnum() and verb in AUXILIARIES and "_" not in after and "-" not in after and "'" not in after:
        return None
    if clause.is_auxiliary:
        if is_adverb(verb.before) or after in ("all", "most", "far", "best"):
            return None
        if verb in WORDS.have and after in WORDS.adjectival_participles:
            return None  # "Had limited success" has no auxiliary.
        if verb.written in ("'s", "'re", "'m"):
            return _replace(clause, verb, verb, clause.sentence[verb.start : verb.end] + " not")
        if verb.written == "'d" and is_participle(after):
            return None
        return _replace(clause, verb, verb, "cannot" if verb == "can" else f"{verb} not")

    if verb.written.startswith("'"):
        return None
    if verb in AUXILIARIES and not _is_object(verb.after):
        return None
    if verb in WORDS.unchanged_pasts or not base_of(verb):
        return None  # The tense of "they put" cannot be seen.
    auxiliary = "did" if verb in PAST else "does" if verb in THIRD_PERSON else "do"
    # "Quickly grew" becomes "did not quickly grow", and not "quickly did not grow".
    if is_adverb(verb.before):
        return _replace(clause, verb.before, verb, f"{auxiliary} not {verb.before} {base_of(verb)}")
    return _replace(clause, verb, verb, f"{auxiliary} not {base_of(verb)}")


def _is_object(word: Word) -> bool:
    """Whether the word shows that a "have" or "do" before it is the main verb."""
    if word in WORDS.articles or word in WORDS.adjectives or word in WORDS.numbers:
        return not is_participle(word.after) or word in WORDS.articles
    return word in ("to", "many", "his", "her", "its", "their") or word.isdigit() or may_be_plural(word)


def _negate_subject(clause: MainClause) -> str | None:
    first = clause.subject[0]
    verb = clause.verb
    if first == "there":
        article = verb.after
        if verb not in WORDS.copulas:
            return None
        if article in ("a", "an") and "of" not in (article.after.after, article.after.after.after):
            return _replace(clause, article, article, "no")
    elif first in _DENIED_QUANTIFIERS and {"of", "and", "or", "the"}.isdisjoint(clause.subject[:4]):
        is_amount = first.after in WORDS.quantities or first.after in ("little", "great", "good")
        if not is_amount and "and" not in clause.subject and not re.match(r"_?\d", first.after):
            return _replace(clause, first, first, _DENIED_QUANTIFIERS[first])
    inner = as_clause(clause.sentence)
    if inner is None or first is not clause.words[0] or first in WORDS.needs_negation - {"all"}:
        return None
    return f"{DENIALS[0]} {inner}"


def _affirm(clause: MainClause, negation: Word) -> str | None:
    verb = clause.verb
    after = negation.after
    rest = [word for word in clause.words if word.start > negation.start]
    if any(word in WORDS.needs_negation or base_of(word) in WORDS.needs_negation for word in rest):
        return None
    if negation is verb.before:
        # The opposite of "never smiled" is "smiled", but "smiles" says more than "sometimes smiles".
        return _replace(clause, negation, verb, verb) if verb in PAST else None
    if after in (".", ",", "that") or (negation == "never" and verb in ("is", "are", "am", "do", "does")):
        return None
    if verb in WORDS.do:
        inflected = _INFLECTED[verb].get(after)
        return _replace(clause, verb, after, inflected) if inflected else None
    is_contracted = verb.written.startswith("'")
    return _replace(clause, verb, negation, clause.sentence[verb.start : verb.end] if is_contracted else verb)
