"""The rows that `--negate` adds: negated forms of NLI pairs, labelled by logic and by the words that a pair shares."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from data_prep.console import tracked
from data_prep.negation import edits
from data_prep.negation import lexicon as lex
from data_prep.negation.verbs import Verb, find_verbs
from data_prep.sampling import rank
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, Pair, matching_key

LONGEST = 250  # characters. In a longer text the rules err more, and a form costs more to train on.
ASIDE_SHARE = 0.3
EDIT_SHARES = {"excluding": 20, "affix": 15, "double": 10, "plain": 35, "none": 20}


class Relation(NamedTuple):
    """How a premise P stands to a hypothesis H (MacCartney and Manning 2009): the labels as each of them is negated."""

    plain: str
    not_h: str
    not_p: str
    both: str


E, N, C = ENTAILMENT, NEUTRAL, CONTRADICTION
SAME, NARROWER, WIDER = Relation(E, C, C, E), Relation(E, C, N, N), Relation(N, N, C, E)
EXCLUSIVE, UNRELATED = Relation(C, E, N, N), Relation(N, N, N, N)


def negated_forms(pairs: Sequence[Pair], spared: set[str], seed: int) -> list[Pair]:
    """In a random order. No form has a `spared` sentence, or comes from a pair with one."""

    def is_free(pair: Pair) -> bool:
        return spared.isdisjoint(matching_key(pair.premise, pair.hypothesis))

    rng, forms = Random(rank(seed, "negate")), list[Pair]()
    sources = [
        _contracted(pair) for pair in pairs if is_free(pair) and len(pair.hypothesis) <= LONGEST
    ]
    for pair in tracked("negate", sources):
        if verb := edits.main_verb(pair.hypothesis):
            of_pair = _of_pair(pair, verb, rng.choice(sources).hypothesis, rng)
            forms += filter(is_free, chain(of_pair, _of_sentence(pair.hypothesis, verb, rng)))
    rng.shuffle(forms)
    return forms


def _contracted(pair: Pair) -> Pair:
    """Some corpora write "is n't" and "it 's"."""
    premise, hypothesis = (
        re.sub(r" (?=n't\b|'(?:s|re|m|ve|ll|d)\b)", "", t) for t in (pair.premise, pair.hypothesis)
    )
    return Pair(premise, hypothesis, pair.label)


def _of_pair(pair: Pair, verb: Verb, other: str, rng: Random) -> Iterator[Pair]:
    """`verb` is the hypothesis's, and `other` is another pair's hypothesis."""
    p, h, relation = (
        pair.premise,
        pair.hypothesis,
        {E: NARROWER, C: EXCLUSIVE}.get(pair.label, UNRELATED),
    )
    if len(p) > LONGEST:
        return
    not_h = edits.opposite(h, verb, rng)
    yield Pair(p, not_h, relation.not_h)

    if relation != EXCLUSIVE and _one_word_apart(p, h):
        if relation == NARROWER:  # contraposition needs no guess
            yield Pair(edits.plainly_negated(h, rng), edits.plainly_negated(p, rng), E)
    elif found := _negate_premise(p, h[verb.start :], relation, rng):
        not_p, after = found
        forms = [Pair(not_p, h, after.not_p), Pair(not_p, not_h, after.both)]
        yield from (
            [rng.choice(forms)] if after.both == N else forms
        )  # or most forms would be neutral

    unrelated = _stems(other).isdisjoint(_stems(f"{p} {h}"))
    if unrelated and rng.random() < ASIDE_SHARE and (longer := edits.with_aside(p, other, rng)):
        yield rng.choice((Pair(longer, h, relation.plain), Pair(longer, not_h, relation.not_h)))


def _one_word_apart(premise: str, hypothesis: str) -> bool:
    """Then it all turns on which of the two words is the wider, and a guess would teach the wrong labels."""
    first, second = (
        set(re.findall(r"\w+", text.lower())) - {"a", "an", "the"} for text in (premise, hypothesis)
    )
    return max(len(first - second), len(second - first)) <= 1


def _negate_premise(
    premise: str, claim: str, relation: Relation, rng: Random
) -> tuple[str, Relation] | None:
    """At one of the verbs whose bearing on the `claim`, which is the hypothesis from its verb on, can be told."""
    verbs = [verb for verb in find_verbs(premise) if edits.can_turn(premise, verb)]
    known = {
        verb: after for verb in verbs if (after := _relation_at(premise, verb, claim, relation))
    }
    if not known:
        return None
    verb = rng.choices(list(known), [2 if verb.main else 1 for verb in known])[0]
    whole = verb == edits.main_verb(premise) and known[verb] in (
        SAME,
        relation,
    )  # "No man" would touch other parts
    return edits.opposite(premise, verb, rng) if whole else edits.turned(premise, verb), known[verb]


def _relation_at(premise: str, verb: Verb, claim: str, relation: Relation) -> Relation | None:
    """The labels if the premise is negated at this verb. Shared words show what the claim is about."""
    clause, rest = (
        premise[verb.start : verb.scope_end],
        f"{premise[: verb.start]} {premise[verb.scope_end :]}",
    )
    inside = _stems(claim) & _stems(clause)
    outside = _stems(claim) & _stems(rest) - inside
    if outside and not inside:  # it is about another part, so this negation changes nothing
        clear = 2 * len(outside) >= len(_stems(claim)) + verb.main
        return relation._replace(not_p=relation.plain, both=relation.not_h) if clear else None
    if not inside:
        return relation if verb.main else None
    if outside and inside.isdisjoint(_stems(" ".join(clause.split()[:2]))):
        return None
    return (
        SAME if relation == NARROWER else relation
    )  # a guess: it restates the clause, so it falls with it


def _stems(text: str) -> set[str]:
    return {
        word[:4]
        for word in re.findall(r"\w{3,}", text.lower())
        if word not in lex.FUNCTION_WORDS | {"not"}
    }


def _of_sentence(text: str, verb: Verb, rng: Random) -> list[Pair]:
    """Pairs made of a sentence and an edit of it, where a word or two decide the label."""

    def form(p: str, h: str, relation: Relation, *places: str) -> Pair:
        place = rng.choice(places)
        negated = (
            edits.plainly_negated if place == "both" else edits.negated
        )  # "A man is not" is weaker than "No man"
        p = negated(p, rng) if place in ("not_p", "both") else p
        return Pair(
            p, negated(h, rng) if place in ("not_h", "both") else h, getattr(relation, place)
        )

    if two := edits.narrow_and_wide(text, verb, rng):
        ways = [(*two, NARROWER), (two[1], two[0], WIDER)]
        return [
            *(form(*way, "both") for way in ways),
            form(*rng.choice(ways), "plain", "not_h", "not_p"),
        ]
    edit = rng.choices(list(EDIT_SHARES), list(EDIT_SHARES.values()))[0]
    if edit == "excluding" and (strong := edits.excluding(text, verb, rng)):
        weak = edits.turned(text, verb)
        forms = [Pair(strong, text, C), Pair(text, strong, C)]
        forms += [] if " without " in strong else [Pair(strong, weak, E), Pair(weak, strong, N)] * 2
        return [rng.choice(forms)]
    if edit == "affix" and (two := edits.plain_and_affixed(text, verb, rng)):
        one, other = rng.sample(two, 2)
        return [form(one, other, EXCLUSIVE, "plain", "not_h")]
    if edit == "double":
        twice = edits.denied(edits.plainly_negated(text, rng), rng)
        return [
            rng.choice(
                (
                    form(twice, text, SAME, "plain", "not_h"),
                    form(text, twice, SAME, "plain", "not_p"),
                )
            )
        ]
    return [form(text, text, SAME, "not_h", "not_p", "both")] if edit == "plain" else []
