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

from data_prep.negation import edits
from data_prep.negation.lexicon import WORDS
from data_prep.negation.verbs import Verb, find_verbs
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, THREE_WAY, KindedPair, Pair

MAX_CHARACTERS = 250  # In a longer premise the edits err more often, and training costs more.
# Most pairs have these two forms, and the others are rare. So only these shares of them are made.
ASIDE_SHARE = 0.15
HYPOTHESIS_SHARE = 0.6
ELSEWHERE_SHARE = 0.6  # A claim is about another clause if that has this share of its words.
WITH_NOT_HYPOTHESIS = {ENTAILMENT: CONTRADICTION, CONTRADICTION: ENTAILMENT, NEUTRAL: NEUTRAL}


@dataclass(frozen=True, slots=True)
class NegationRow(KindedPair):
    """A row that --negate adds. It has either a `label`, or a label that is `ruled_out`."""

    ruled_out: str = ""
    source: Pair | None = None  # This is the user's row that it was made from.


def negated_forms(pair: Pair, other_sentence: str, rng: Random) -> Iterator[NegationRow]:
    """`other_sentence` comes from another pair, and may become an aside."""
    premise = tidy(pair.premise)
    hypothesis = tidy(pair.hypothesis)
    label = pair.label
    if not label or len(premise) > MAX_CHARACTERS:
        return

    aside = edits.opposite(tidy(other_sentence), rng)
    is_unrelated = _stems(other_sentence).isdisjoint(_stems(f"{premise} {hypothesis}"))
    if aside and is_unrelated and "?" not in premise and rng.random() < ASIDE_SHARE:
        yield _same_label(_with_aside(premise, aside, rng), hypothesis, label, "aside")

    not_hypothesis = edits.opposite(hypothesis, rng)
    if not_hypothesis is None:
        return
    # "A boy sings" does not entail "The girl does not sing", since there may be no girl. And RTE's
    # not_entailment does not say how the premise stands to not-H.
    is_about_another = label == CONTRADICTION and not _mentions_subject(premise, hypothesis)
    if label in THREE_WAY and not is_about_another and rng.random() < HYPOTHESIS_SHARE:
        yield NegationRow(premise, not_hypothesis, WITH_NOT_HYPOTHESIS[label], "negated hypothesis")

    not_premise = edits.opposite(premise, rng)
    if not_premise and _mentions_subject(hypothesis, premise):
        if label == ENTAILMENT:
            yield NegationRow(not_hypothesis, not_premise, ENTAILMENT, "contraposition")
        elif label == CONTRADICTION:
            yield NegationRow(hypothesis, not_premise, ENTAILMENT, "contraposition")

    yield from _with_negated_premise(Pair(premise, hypothesis, label), not_hypothesis, rng)


def tidy(text: str) -> str:
    """Some corpora write "is n't", "it 's" and "dog ."."""
    return re.sub(r" (?=n't\b|'(s|re|m|ve|ll|d)\b|[.,]( |$))", "", text)


def _same_label(premise: str, hypothesis: str, label: str, kind: str) -> NegationRow:
    if label in THREE_WAY:
        return NegationRow(premise, hypothesis, label, kind)
    return NegationRow(premise, hypothesis, kind=kind, ruled_out=ENTAILMENT)


def _with_aside(premise: str, aside: str, rng: Random) -> str:
    """As in "We sang, but it did not rain", which still says that we sang."""
    first, second = rng.sample([premise, aside], 2)
    conjunction = rng.choice(edits.PHRASES["clause_joins"])
    return f"{first.rstrip(' .!')}, {conjunction} {edits.as_clause(second)}"


def _with_negated_premise(pair: Pair, not_hypothesis: str, rng: Random) -> Iterator[NegationRow]:
    """Negate one clause of the premise. What follows depends on whether H is about that clause."""
    premise = edits.with_definite_subject(pair.premise)
    not_premise_for: dict[str | None, str] = {}  # Each place keeps the first verb that has it.
    for verb in find_verbs(premise):
        if edits.can_flip(premise, verb):
            place = _place_of_claim(premise, verb, pair.hypothesis)
            not_premise_for.setdefault(place, edits.flip(premise, verb))

    inside = not_premise_for.get("inside")
    elsewhere = not_premise_for.get("elsewhere")
    if pair.label in (ENTAILMENT, CONTRADICTION):
        labels = {pair.hypothesis: pair.label, not_hypothesis: WITH_NOT_HYPOTHESIS[pair.label]}
        for hypothesis, label in labels.items():
            if inside:
                yield NegationRow(inside, hypothesis, kind="negated premise", ruled_out=label)
            if elsewhere and pair.label == ENTAILMENT:
                yield NegationRow(elsewhere, hypothesis, label, "other clause")


def _place_of_claim(premise: str, verb: Verb, hypothesis: str) -> str | None:
    """Whether the hypothesis is about something "inside" this verb's clause, or "elsewhere".

    The words that they share show it. Where they leave a doubt, this is None.
    """
    clause = premise[verb.start : verb.scope_end]
    remainder = f"{premise[: verb.start]} {premise[verb.scope_end :]}"
    claim = _stems(hypothesis) - _subject_stems(hypothesis)
    outside = claim & _stems(remainder)
    # "He cannot pay the rising rent" still says that the rent is rising.
    is_about_object = _subject_stems(hypothesis) & _stems(clause)
    if is_about_object or edits.has_scope_word(premise[: verb.scope_end]):
        return None
    if not outside and (verb.is_main or claim & _stems(clause)):
        return "inside"
    if _stems(hypothesis).isdisjoint(_stems(clause)) and outside:
        return "elsewhere" if len(outside) >= ELSEWHERE_SHARE * len(claim) else None
    return None


def _mentions_subject(text: str, other: str) -> bool:
    """Whether `text` has every content word of the other sentence's subject."""
    return _subject_stems(other) <= _stems(text)


def _subject_stems(text: str) -> frozenset[str]:
    verb = edits.main_verb(text)
    return _stems(text[: verb.start] if verb else "")


@lru_cache  # The forms of one pair ask about the same few texts many times.
def _stems(text: str) -> frozenset[str]:
    """The first four letters of every content word, so that "slices" matches "slicing"."""
    words = re.findall(r"\w{3,}", text.lower())
    return frozenset(word[:4] for word in words if word not in WORDS.stop_words)
