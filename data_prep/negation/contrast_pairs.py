"""The contrast pairs that `--negate` adds: NLI pairs with a sentence negated, and a new label.

The labels come from logic, and from the words that the premise and the hypothesis share.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from data_prep.console import tracked
from data_prep.negation import edits
from data_prep.negation.lexicon import WORDS
from data_prep.negation.verbs import Verb, find_verbs
from data_prep.sampling import stable_hash
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, Pair

MAX_CHARACTERS = 250  # In a longer text the edits err more often, and training costs more.
ASIDE_SHARE = 0.3
EDIT_WEIGHTS = {"contrary": 20, "affix": 15, "double": 10, "plain": 35, "none": 20}

# Some corpora write "is n't" and "it 's".
_SPACE_IN_CONTRACTION = re.compile(r" (?=n't\b|'(s|re|m|ve|ll|d)\b)")

E = ENTAILMENT
N = NEUTRAL
C = CONTRADICTION


class Relation(NamedTuple):
    """How a premise stands to a hypothesis (MacCartney and Manning 2009).

    The fields are the labels of the pair as it is, and with one or both sentences negated.
    """

    plain: str
    not_hypothesis: str
    not_premise: str
    not_both: str


SAME = Relation(E, C, C, E)  # "It is a sofa." and "It is a couch."
NARROWER = Relation(E, C, N, N)  # "It is a poodle." and "It is a dog."
WIDER = Relation(N, N, C, E)  # "It is a dog." and "It is a poodle."
EXCLUSIVE = Relation(C, E, N, N)  # "It is a dog." and "It is a cat."
UNRELATED = Relation(N, N, N, N)  # "It is a dog." and "It is hungry."
_RELATION_OF_LABEL = {E: NARROWER, C: EXCLUSIVE}


def negated_forms(pairs: Sequence[Pair], spared: set[str], seed: int) -> list[Pair]:
    """The contrast pairs of these pairs, in a random order.

    `spared` holds the `matching_key` of every sentence that must stay out of training. No contrast
    pair has such a sentence, or comes from a pair that has one.
    """

    def is_allowed(pair: Pair) -> bool:
        return spared.isdisjoint(pair.key)

    sources = []
    for pair in pairs:
        if is_allowed(pair) and len(pair.hypothesis) <= MAX_CHARACTERS:
            premise = _SPACE_IN_CONTRACTION.sub("", pair.premise)
            hypothesis = _SPACE_IN_CONTRACTION.sub("", pair.hypothesis)
            sources.append(Pair(premise, hypothesis, pair.label))

    rng = Random(stable_hash(seed, "negate"))
    contrast_pairs: list[Pair] = []
    for pair in tracked("negate", sources):
        verb = edits.main_verb(pair.hypothesis)
        if verb is None:
            continue
        other_sentence = rng.choice(sources).hypothesis
        from_hypothesis = _from_sentence(pair.hypothesis, verb, rng)
        if len(pair.premise) <= MAX_CHARACTERS:
            contrast_pairs += _from_pair(pair, verb, other_sentence, rng)
        contrast_pairs += from_hypothesis

    allowed = list(filter(is_allowed, contrast_pairs))
    rng.shuffle(allowed)
    return allowed


def _from_pair(pair: Pair, verb: Verb, other_sentence: str, rng: Random) -> Iterator[Pair]:
    """Negate the hypothesis, the premise, both, and an aside. `verb` is the hypothesis's verb."""
    premise = pair.premise
    hypothesis = pair.hypothesis
    relation = _RELATION_OF_LABEL.get(pair.label, UNRELATED)
    not_hypothesis = edits.opposite(hypothesis, rng)
    yield Pair(premise, not_hypothesis, relation.not_hypothesis)

    # If one word tells the sentences apart, the labels for a negated premise depend on which of
    # the two words is wider. That is not known, and a guess would teach wrong labels.
    if relation == EXCLUSIVE or not _one_word_apart(premise, hypothesis):
        claim = hypothesis[verb.start :]
        negation = _negate_premise(premise, claim, relation, rng)
        if negation:
            not_premise, labels = negation
            rows = [
                Pair(not_premise, hypothesis, labels.not_premise),
                Pair(not_premise, not_hypothesis, labels.not_both),
            ]
            if labels.not_both == N:
                yield rng.choice(rows)  # With both rows, most contrast pairs would be neutral.
            else:
                yield from rows
    elif relation == NARROWER:
        # Contraposition needs no guess: if P entails H, then not H entails not P.
        yield Pair(edits.plain_opposite(hypothesis, rng), edits.plain_opposite(premise, rng), E)

    # A negation in an unrelated aside leaves the label as it was.
    shared_stems = _stems(other_sentence) & _stems(f"{premise} {hypothesis}")
    if not shared_stems and rng.random() < ASIDE_SHARE:
        longer_premise = edits.with_aside(premise, other_sentence, rng)
        if longer_premise:
            rows = [
                Pair(longer_premise, hypothesis, relation.plain),
                Pair(longer_premise, not_hypothesis, relation.not_hypothesis),
            ]
            yield rng.choice(rows)


def _one_word_apart(premise: str, hypothesis: str) -> bool:
    """Whether each sentence has at most one word that the other lacks, apart from articles."""
    first = set(re.findall(r"\w+", premise.lower())) - WORDS.articles
    second = set(re.findall(r"\w+", hypothesis.lower())) - WORDS.articles
    return len(first - second) <= 1 and len(second - first) <= 1


def _negate_premise(
    premise: str, claim: str, relation: Relation, rng: Random
) -> tuple[str, Relation] | None:
    """Negate the premise at a verb for which the labels are known, and return them with it.

    The `claim` is the hypothesis from its verb on, which is what it says about its subject.
    """
    labels_at = {}
    for verb in find_verbs(premise):
        labels = _labels_at(premise, verb, claim, relation)
        if labels and edits.can_flip(premise, verb):
            labels_at[verb] = labels
    if not labels_at:
        return None
    weights = [2 if verb.is_main else 1 for verb in labels_at]
    [verb] = rng.choices(list(labels_at), weights)
    labels = labels_at[verb]
    # An opposite such as "No man is ..." negates the whole premise. It would be wrong where the
    # labels assume that another part of the premise still holds.
    if verb == edits.main_verb(premise) and labels in (SAME, relation):
        return edits.opposite(premise, rng), labels
    return edits.flip(premise, verb), labels


def _labels_at(premise: str, verb: Verb, claim: str, relation: Relation) -> Relation | None:
    """The labels if the premise is negated at this verb, or None if they are not known.

    The words that the claim shares with the premise show which part of the premise it is about.
    """
    clause = premise[verb.start : verb.scope_end]
    remainder = premise[: verb.start] + " " + premise[verb.scope_end :]
    claim_stems = _stems(claim)
    inside = claim_stems & _stems(clause)
    outside = (claim_stems & _stems(remainder)) - inside

    if inside:
        # A claim that also draws on other parts must share this verb or the word after it.
        clause_start = " ".join(clause.split()[:2])
        if outside and not inside & _stems(clause_start):
            return None
        # An entailed hypothesis probably repeats this clause, so negating it is a contradiction.
        return SAME if relation == NARROWER else relation
    if not outside:
        return relation if verb.is_main else None

    # If half of the claim is about another part of the premise, this negation changes no label.
    # Negating the main verb reaches further, so there it must be more than half.
    share = len(outside) / len(claim_stems)
    if share < 0.5 or (share == 0.5 and verb.is_main):
        return None
    return relation._replace(not_premise=relation.plain, not_both=relation.not_hypothesis)


def _stems(text: str) -> set[str]:
    """The first four letters of every content word, so that "slices" matches "slicing"."""
    words = re.findall(r"\w{3,}", text.lower())
    return {word[:4] for word in words if word not in WORDS.stop_words}


def _from_sentence(text: str, verb: Verb, rng: Random) -> list[Pair]:
    """Pair a sentence with an edit of it, so that a word or two decide the label."""

    def contrast(premise: str, hypothesis: str, relation: Relation, *fields: str) -> Pair:
        """Draw one of these fields of `Relation`, and negate the sentences that it names."""
        field = rng.choice(fields)
        if field == "not_premise":
            premise = edits.opposite(premise, rng)
        elif field == "not_hypothesis":
            hypothesis = edits.opposite(hypothesis, rng)
        elif field == "not_both":
            # Both sentences need the same cue, because "No man is" says more than "A man is not".
            premise = edits.plain_opposite(premise, rng)
            hypothesis = edits.plain_opposite(hypothesis, rng)
        return Pair(premise, hypothesis, getattr(relation, field))

    sentences = edits.narrow_and_wide(text, verb, rng)
    if sentences:
        narrow, wide = sentences
        forward = narrow, wide, NARROWER
        backward = wide, narrow, WIDER
        return [
            contrast(*forward, "not_both"),
            contrast(*backward, "not_both"),
            contrast(*rng.choice([forward, backward]), "plain", "not_hypothesis", "not_premise"),
        ]

    [edit] = rng.choices(list(EDIT_WEIGHTS), list(EDIT_WEIGHTS.values()))
    if edit == "plain":
        return [contrast(text, text, SAME, "not_hypothesis", "not_premise", "not_both")]

    if edit == "double":
        negated_twice = edits.deny(edits.plain_opposite(text, rng), rng)
        rows = [
            contrast(negated_twice, text, SAME, "plain", "not_hypothesis"),
            contrast(text, negated_twice, SAME, "plain", "not_premise"),
        ]
        return [rng.choice(rows)]

    if edit == "affix":
        sentences = edits.plain_and_affixed(text, verb, rng)
        if sentences:
            first, second = rng.sample(sentences, 2)
            return [contrast(first, second, EXCLUSIVE, "plain", "not_hypothesis")]

    if edit == "contrary":
        contrary = edits.contrary(text, verb, rng)
        if contrary:
            rows = [Pair(contrary, text, C), Pair(text, contrary, C)]
            if " without " not in contrary:
                # "Nobody sings" entails "She does not sing", but not the other way round.
                flipped = edits.flip(text, verb)
                rows += [Pair(contrary, flipped, E), Pair(flipped, contrary, N)] * 2
            return [rng.choice(rows)]
    return []
