"""Negate a natural sentence by rule, to make a fact for Expanded LAMA (section 3.3).

A fact also needs an answer word, which is labelled as replaced where the fact is made false.
Wikipedia has far more sentences than are needed, so the rule skips any that it is unsure of.
"""

import re
from collections.abc import Iterable, Iterator

from data_prep.examples import Dropped, Fact, Statement
from data_prep.expanded_lama import GroupedFact
from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import (
    BASES,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    SELDOM_NOUNS,
    WORDS,
    Word,
    is_adverb,
    is_gerund,
    is_participle,
    may_be_plural,
    word_before,
)
from data_prep.negation.main_clause import analyse
from data_prep.negation.negator import opposite
from data_prep.negation.sentences import split_sentences
from data_prep.sources.corpora import Document

UNSURE = "sentence that the rule is unsure of"  # It is a reason to drop one.

# A hyphen suggests an adjective too: "well-known".
_ADJECTIVE_ENDING = re.compile(
    r"-|..([^t]al|ental|ic|ous|ive|ful|less|able|ible|ish|ese|ian|can|ary|ern|lar|[^r]est)$"
)
# A Roman numeral is not a plain word.
_PLAIN_WORD_OR_YEAR = re.compile(r"(?![IVX]+$)[^\W\d_]{2,}|\d{4}s?")


def wikipedia_facts(articles: Iterable[Document], dropped: Dropped) -> Iterator[GroupedFact]:
    """Sentences negated by rule. Each is grouped with its article, as the background is."""
    for article in articles:
        for paragraph in article.paragraphs:
            for sentence in split_sentences(paragraph):
                fact = negate(sentence) if sentence.endswith(".") else None  # It may be cut off.
                if fact:
                    yield fact, f"wikipedia:{article.name}"
                else:
                    dropped[UNSURE] += 1


def negate(sentence: str) -> Fact | None:
    """The sentence and its negation, with one answer word marked in both, or None if unsure.

    "The king died in 1901." gives "The king did not die in 1901.", with the answer "1901".
    """
    if sentence[-1:].isalnum():  # People often leave the full stop out of a note or a caption.
        sentence += "."
    is_whole = sentence.lstrip('"“')[:1].isupper() and sentence.endswith(".")
    clause = analyse(sentence) if is_whole and not count_cues(sentence) else None
    negated = opposite(sentence) if clause else None
    if clause is None or negated is None:
        return None
    answer = find_answer(clause.words, clause.subject, clause.verb)
    if answer is None:
        return None

    # The answer is as far from the start as it was, or else as far from the end.
    affirmative = Statement(sentence, (answer.start, answer.end))
    is_before_edit = negated.startswith(sentence[: answer.end])
    shift = 0 if is_before_edit else len(negated) - len(sentence)
    negative = Statement(negated, (answer.start + shift, answer.end + shift))
    return Fact(affirmative, negative) if negative.word == affirmative.word else None


def find_answer(words: list[Word], subject: list[Word], verb: Word) -> Word | None:
    """The head of the first phrase after the verb, as "bridge" is of "the old stone bridge".

    If there is no such phrase, or its head is in doubt, the answer is the head of the subject. If
    that is a pronoun or in doubt too, it is the head of a phrase with an article.
    """
    answer = _head_after(verb)
    if answer:
        return answer
    starts = [word for word in words if word in WORDS.articles]
    if len(subject) > 1 or subject[0] not in WORDS.empty_subjects:
        starts.insert(0, subject[0])
    for start in starts:
        answer = _head(start, verb)
        if answer:
            return answer
    return None


def _head_after(verb: Word) -> Word | None:
    word = verb.after
    while word not in WORDS.complement_ends:
        if word in DETERMINERS:
            return _head(word, verb)
        # Prepositions and the rest of the verb phrase are stepped over: "began to build a wall".
        if word not in FUNCTION_WORDS and not _is_modifier(word):
            may_be_infinitive = word.islower() and word_before(word) in WORDS.before_infinitive
            if not may_be_infinitive and word not in SELDOM_NOUNS:
                return _head(word, verb)
            if not may_be_infinitive or word not in BASES:
                return None  # The word is as likely a verb as a noun.
        word = word.after
    return None


def _is_modifier(word: str) -> bool:
    return is_participle(word) or is_gerund(word) or is_adverb(word)


def _is_adjective(word: str) -> bool:
    return word.lower() in WORDS.adjectives_and_numbers or bool(_ADJECTIVE_ENDING.search(word))


def _head(start: Word, verb: Word) -> Word | None:
    """The last word of the noun or adjective phrase at `start`, if it makes a good answer."""
    word = start
    while word in WORDS.noun_phrase_fillers or is_adverb(word):
        word = word.after
    head = None
    while word not in WORDS.noun_phrase_ends and word is not verb:
        if head and _is_modifier(word) and not _is_adjective(head):
            # A modifier after a noun ends the phrase, unless the phrase may go on through it:
            # "a body governing trade" and "a world governing body" look alike.
            if is_gerund(word) and word.after not in DETERMINERS:
                return None
            if word.after not in FUNCTION_WORDS and not is_adverb(word):
                return None
            break
        head = word
        word = word.after
    if head is None:
        return None
    if word == "of" and head.lower() in WORDS.quantities:
        return _head(word.after, verb)  # The answer in "one of the rivers" is "rivers".
    if not _PLAIN_WORD_OR_YEAR.fullmatch(head) or head in WORDS.poor_answers:
        return None
    if _is_modifier(head) or is_participle(head.lower()) or _is_doubtful_head(head, start):
        return None
    return head


def _is_doubtful_head(word: Word, start: Word) -> bool:
    """Whether the word may only modify a noun, or be part of an idiom."""
    before = word.before
    after = word.after
    has_determiner = start in DETERMINERS
    if _is_adjective(word) and (has_determiner or after in WORDS.after_doubtful_adjective):
        return True  # An example is "large" in "a large and busy port".
    if after in CONJUNCTIONS or (after == "," and has_determiner):
        conjunct = after.after
        if _is_content_word(conjunct) and _is_content_word(conjunct.after):
            return True  # An example is "stone" in "a stone and timber bridge".
    if word.endswith("ing") and after in DETERMINERS:
        return True
    if not word.islower():
        return False
    if before in ("in", "by", "on"):
        return after == "of"  # An example is "in honor of".
    if word is start or before in FUNCTION_WORDS:
        return False
    # The word may trail the true head, as in "5 miles long", or be a unit, as in "5 psi".
    return may_be_plural(before) or (before.isdigit() and not may_be_plural(word))


def _is_content_word(word: str) -> bool:
    return word[0].isalnum() and word not in FUNCTION_WORDS
