"""The negated forms of a labelled pair. Each claims no more than logic gives (docs/method.md).

    The pair         Certain                                   Ruled out
    P entails H      P contradicts not-H, not-H entails not-P  not-P entails H or contradicts not-H
    P contradicts H  P entails not-H, H entails not-P          not-P contradicts H or entails not-H
    P leaves H open  P leaves not-H open

If a sentence is negated already, its "not-" form is the affirmative one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import WORDS
from data_prep.negation.main_clause import MAX_CHARACTERS, analyse
from data_prep.negation.negator import CONTRACTED, as_clause, contract, is_definite, opposite
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, THREE_WAY, KindedPair, Pair

# Most pairs have these two forms, and the others are rare. So only these shares of them are made.
ASIDE_SHARE = 0.15
HYPOTHESIS_SHARE = 0.6
CLAUSE_JOINS = ("but", "and", "while", "though", "whereas")  # Each affirms both of its clauses.
WITH_NOT_HYPOTHESIS = {ENTAILMENT: CONTRADICTION, CONTRADICTION: ENTAILMENT, NEUTRAL: NEUTRAL}
_POSSESSION = re.compile(r"\b(?:(?:has|have|had) (?:an?|some|\w+s)|own(?:s|ed)?)\b")
_INDEFINITE_PLURAL = re.compile(r"(?i)(two|three|four|five|people|men|women|children) (?!of )")


@dataclass(frozen=True, slots=True)
class NegationRow(KindedPair):
    """A row that --negate adds. It has a `label`, or one that is `ruled_out`, or it is held."""

    ruled_out: str = ""
    source: Pair | None = None  # This is the user's row that it was made from.


def negated_forms(pair: Pair, other_sentence: str, rng: Random) -> Iterator[NegationRow]:
    """`other_sentence` comes from another pair, and may become an aside."""
    premise = tidy(pair.premise)
    hypothesis = tidy(pair.hypothesis)
    label = pair.label
    if not label or max(len(premise), len(hypothesis)) > MAX_CHARACTERS:
        return

    if rng.random() < ASIDE_SHARE:
        longer_premise = _with_aside(premise, hypothesis, tidy(other_sentence), rng)
        if longer_premise:
            yield labelled_row(longer_premise, hypothesis, label, "aside")

    not_hypothesis = _varied_opposite(hypothesis, rng)
    if not_hypothesis is None:
        return
    # People label a contradiction as if both sentences were about one individual. So "A boy sings"
    # entails "The boy does not sleep", but not "No boy sleeps", and says nothing of a girl.
    # RTE's not_entailment does not say how the premise stands to not-H.
    denied: str | None = not_hypothesis
    if _subject_stems(hypothesis) <= _stems(premise):
        denied = _varied_opposite(_with_definite_subject(hypothesis), rng)
    elif label == CONTRADICTION:
        denied = None
    if denied and label in THREE_WAY and rng.random() < HYPOTHESIS_SHARE:
        yield NegationRow(premise, denied, WITH_NOT_HYPOTHESIS[label], "negated hypothesis")

    if label not in (ENTAILMENT, CONTRADICTION):
        return
    # People label loosely, so a negated premise is not turned into an affirmative conclusion:
    # "They told me" contradicts "They will not say", but does not entail "They will say".
    if _subject_stems(premise) <= _subject_stems(hypothesis) and not count_cues(premise):
        not_premise = _varied_opposite(_with_definite_subject(premise), rng)
        first = denied if label == ENTAILMENT else hypothesis
        if first and not_premise:
            yield NegationRow(first, not_premise, ENTAILMENT, "contraposition")

    yield from _with_negated_premise(Pair(premise, hypothesis, label), not_hypothesis)


def tidy(text: str) -> str:
    """Some corpora write "is n't", "it 's" and "dog ."."""
    return re.sub(r" (?=n't\b|'(s|re|m|ve|ll|d)\b|[.,]( |$))", "", text)


def labelled_row(premise: str, hypothesis: str, label: str, kind: str) -> NegationRow:
    """A label such as not_entailment only rules entailment out."""
    if label in THREE_WAY:
        return NegationRow(premise, hypothesis, label, kind)
    return NegationRow(premise, hypothesis, kind=kind, ruled_out=ENTAILMENT)


def _with_aside(premise: str, hypothesis: str, other_sentence: str, rng: Random) -> str | None:
    """As in "We sang, but it did not rain", which still says that we sang."""
    aside = _varied_opposite(other_sentence, rng)
    # A denial might be read as denying both clauses.
    if aside is None or aside.startswith("It is") or analyse(premise) is None:
        return None
    if not _stems(other_sentence).isdisjoint(_stems(f"{premise} {hypothesis}")):
        return None
    first, second = rng.sample([premise, aside], 2)
    clause = as_clause(second)
    return clause and f"{first.rstrip(' .!')}, {rng.choice(CLAUSE_JOINS)} {clause}"


def _varied_opposite(text: str, rng: Random) -> str | None:
    negated = opposite(text)
    return contract(negated) if negated and rng.random() < CONTRACTED else negated


def _with_definite_subject(text: str) -> str:
    """Where the other sentence has told of a dog, "A dog is barking" is about "The dog"."""
    if _INDEFINITE_PLURAL.match(text):
        return "The " + text[0].lower() + text[1:]
    return re.sub(r"(?i)^an? (?!lot|few|little|number|couple|great|good)", "The ", text)


def _with_negated_premise(pair: Pair, not_hypothesis: str) -> Iterator[NegationRow]:
    """Negate the premise. What follows depends on whether H is about its predicate."""
    premise = _with_definite_subject(pair.premise)
    clause = analyse(premise)
    not_premise = opposite(premise)
    if clause is None or not_premise is None:
        return
    before_verb = _stems(premise[: clause.verb.start])
    predicate = _stems(premise[clause.verb.start :])
    subject = _subject_stems(pair.hypothesis)
    claim = _stems(pair.hypothesis) - subject
    if subject & predicate:
        return  # "He cannot pay the rising rent" still says that the rent is rising.
    if _POSSESSION.search(pair.hypothesis) and not _POSSESSION.search(premise):
        return  # "She did not remove the tumor" still says that the patient had one.
    if re.search(r"['’]s |s['’] ", premise[: clause.verb.start]):
        return  # "Tom's wife is not a nurse" still says that Tom is married.

    # "Ann, the founder, will not speak" still says that Ann is the founder.
    is_elsewhere = _stems(pair.hypothesis) <= before_verb - predicate
    labels = {pair.hypothesis: pair.label, not_hypothesis: WITH_NOT_HYPOTHESIS[pair.label]}
    for hypothesis, label in labels.items():
        if claim.isdisjoint(before_verb):
            yield NegationRow(not_premise, hypothesis, kind="negated premise", ruled_out=label)
        elif is_elsewhere and is_definite(clause) and pair.label == ENTAILMENT:
            yield NegationRow(not_premise, hypothesis, label, "other clause")


def _subject_stems(text: str) -> frozenset[str]:
    clause = analyse(text)
    return _stems(text[: clause.verb.start] if clause else "")


@lru_cache  # The forms of one pair ask about the same few texts many times.
def _stems(text: str) -> frozenset[str]:
    """The first four letters of every content word, so that "slices" matches "slicing"."""
    words = re.findall(r"\w{3,}", text.lower())
    return frozenset(word[:4] for word in words if word not in WORDS.stop_words)
