"""Negate a natural sentence by rule, to make a fact for Expanded LAMA (section 3.3).

Wikipedia has far more sentences than are needed, so the rule skips any that it is unsure of.
"""

from data_prep.negation.answer import find_answer
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Statement
from data_prep.negation.main_clause import analyse
from data_prep.negation.negator import opposite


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
