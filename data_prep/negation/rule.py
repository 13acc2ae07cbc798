"""Negate a natural sentence by rule, to make a fact for Expanded LAMA (section 3.3).

Wikipedia has far more sentences than are needed, so the rule skips any that it is unsure of.
"""

from os.path import commonprefix

from data_prep.negation.answer import find_answer
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Statement
from data_prep.negation.main_clause import analyse
from data_prep.negation.negator import opposite


def negate(sentence: str) -> Fact | None:
    """The sentence and its negation, with one answer word marked in both, or None if unsure.

    "The king died in 1901." gives "The king did not die in 1901.", with the answer "1901".
    """
    is_whole = sentence.lstrip('"“')[:1].isupper() and sentence.endswith(".")
    clause = analyse(sentence) if is_whole and not count_cues(sentence) else None
    negated = opposite(sentence) if clause else None
    if clause is None or negated is None:
        return None
    answer = find_answer(clause.words, clause.subject, clause.verb)
    if answer is None:
        return None

    shift = 0
    if answer.end > len(commonprefix([sentence, negated])):  # The answer lies after the edit.
        shift = len(negated) - len(sentence)
    fact = Fact(
        Statement(sentence, (answer.start, answer.end)),
        Statement(negated, (answer.start + shift, answer.end + shift)),
    )
    return fact if fact.affirmative.word == fact.negated.word else None
