"""Negate a natural sentence by rule, to make a fact for Expanded LAMA (section 3.3).

Wikipedia has far more sentences than are needed, so the rule skips any that it is unsure of.
"""

import re

from data_prep.negation.answer import find_answer
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Statement
from data_prep.negation.lexicon import WORDS, is_adverb, uncapitalize
from data_prep.negation.main_clause import find_main_clause, has_second_verb
from data_prep.negation.tokens import Word, split_words
from data_prep.negation.verbs import find_verbs

MIN_WORDS = 3
MAX_WORDS = 30  # A longer sentence has more room for a clause that the rule misreads.

# A sentence is skipped if it has debris from the extraction, or a phrase that is odd with "not".
_UNUSABLE = re.compile(
    r"""(?x)
    [;:?!—<>{}\[\]|=_*&]                              # markup, or punctuation that joins clauses
    | \(\s*[,)] | \s[,.)–-] | \s\s | \.\. | ,, | \.[ ][a-z] | \$\D    # stray punctuation
    | \b(an?|the|of)([,.]|[ ](of|by|in|at|to|from|with|and|is|was)[ ])  # a link or template is lost
    | \bto[ ][a-z]+[^e]ed\b                           # "to used", which is not an infinitive
    | \bin[ ]\d\d?[ ][A-Z]                            # "in 3 May", a slip for "on 3 May"
    | (?i: \b(as[ ]well[,.] | at[ ]last\b | at[ ]least\b | more[ ]and[ ]more | less[ ]and[ ]less) )
    """
)


def negate(sentence: str) -> Fact | None:
    """The sentence and its negation, with one answer word marked in both, or None if unsure.

    "The king died in 1901." gives "The king did not die in 1901.", with the answer "1901".
    """
    text = _simplify(sentence)
    words = split_words(text)
    if not _is_plain_statement(sentence, words):
        return None
    negations = {verb.start: verb.flipped for verb in find_verbs(text, eager=True)}
    clause = find_main_clause(words, negations)
    if clause is None:
        return None
    subject, verb = clause
    negation = negations[verb.start]
    if has_second_verb(words, verb) or re.search(r',["”] $', sentence[: verb.start]):
        return None
    answer = find_answer(words, subject, verb)
    if answer is None:
        return None

    start = verb.start
    adverb = verb.before
    if adverb == "often" or (is_adverb(adverb) and adverb.endswith("ly")):
        # "Quickly grew" becomes "did not quickly grow", and not "quickly did not grow".
        start = adverb.start
        negation = negation.replace("not", f"not {adverb}", 1)
    negated = sentence[:start] + negation + sentence[verb.end :]

    shift = 0
    if answer.start > verb.start:
        shift = len(negated) - len(sentence)
    return Fact(
        Statement(sentence, (answer.start, answer.end)),
        Statement(negated, (answer.start + shift, answer.end + shift)),
    )


def _is_plain_statement(sentence: str, words: list[Word]) -> bool:
    """Whether this is a whole, clean, affirmative sentence that is not too long."""
    if not MIN_WORDS <= len(sentence.split()) <= MAX_WORDS:
        return False
    if not sentence.lstrip('"“')[0].isupper():
        return False
    subordinators = [word for word in words[1:] if word in WORDS.subordinators]
    if words[-1] != "." or len(subordinators) > 1:
        return False
    if any(word.lower() in WORDS.odd_words for word in words):
        return False
    return not count_cues(sentence) and not _UNUSABLE.search(sentence)


def _simplify(sentence: str) -> str:
    """Hide what would mislead the finder of verbs. Every character keeps its offset.

    An aside in brackets becomes spaces. A quotation becomes one word of underscores, so that a
    verb inside it is never found. "U.S" and "$1,000" become the single words "U_S" and "_1_000".
    """
    text = re.sub(r'"[^"]*"|“[^”]*”', lambda quotation: "_" * len(quotation[0]), sentence)
    text = re.sub(r"\([^()]*\)", lambda aside: " " * len(aside[0]), text)
    text = re.sub(r"(?<=\w)([–/.](?=\w)|,(?=\d{3})|%|(?<=s)['’](?!\w))|[$£€](?=\w)", "_", text)
    # From here on, a capital marks a name.
    return uncapitalize(text, WORDS.sentence_openers)
