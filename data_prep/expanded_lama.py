"""Expanded LAMA: seven variants of each fact, four "negated" and three "standard" (section 3.3)."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any

from data_prep.examples import Corrupt, Dropped, Example, Fact, Statement
from data_prep.files.console import InputError
from data_prep.files.storage import fingerprint
from data_prep.negation.connectors import Labelled, connect
from data_prep.negation.cues import count_cues
from data_prep.sampling import Reservoir

PER_VARIANT = 20_000
GENERATOR_VARIANT = "standard-3"  # It is the affirmative sentence, corrupted by the generator.

GroupedFact = tuple[Fact, str]  # The string is the `Example.group` of all the fact's rows.


@dataclass(frozen=True)
class Forms:
    """What a fact's variants are made of. The spans that count as replaced are in [[brackets]]."""

    truth: Labelled  # Owls hunt mice.
    negation: Labelled  # Owls do not hunt [[mice]].
    wrong: Labelled  # Owls hunt [[tea]].
    rng: random.Random

    def join(self, first: Labelled, second: Labelled, shuffle: bool = False) -> Labelled:
        """As in "Owls hunt mice. Hence, Owls hunt mice."."""
        if shuffle and self.rng.random() >= 0.5:
            first, second = second, first
        return connect(first, second, first_is_premise=self.rng.random() < 0.5, rng=self.rng)


# These variants need no generator (Tables 2 to 5). To add one, add a line. The paper calls a
# variant "negated" if it states a falsehood.
RULES: dict[str, Callable[[Forms], Labelled]] = {
    "negated-1": lambda forms: forms.join(forms.truth, forms.negation, shuffle=True),
    "negated-2": lambda forms: forms.wrong,
    "negated-3": lambda forms: forms.negation,
    "negated-4": lambda forms: forms.join(forms.negation, forms.negation),
    "standard-1": lambda forms: forms.truth,
    "standard-2": lambda forms: forms.join(forms.truth, forms.truth),
}
VARIANTS = (*RULES, GENERATOR_VARIANT)


def variants(fact: Fact, other_word: str, rng: random.Random) -> dict[str, Labelled]:
    """Each variant in `RULES`: its text, and the spans in it that count as replaced."""
    truth = (fact.affirmative.text, ())
    negation = (fact.negated.text, (fact.negated.answer,))
    wrong = fact.affirmative.with_answer(other_word)
    forms = Forms(truth, negation, (wrong.text, (wrong.answer,)), rng)
    return {name: rule(forms) for name, rule in RULES.items()}


def chosen_variants(flag: str | None) -> list[str]:
    """The variants that --variants names, in the paper's order."""
    if flag is None:
        return list(VARIANTS)
    names = flag.lower().replace(" ", "").split(",")
    for name in names:
        if name not in VARIANTS:
            raise InputError(f"--variants has {name!r}. Choose from {','.join(VARIANTS)}.")
    return [name for name in VARIANTS if name in names]


def group_by_fact(facts: Iterable[Fact]) -> Iterator[GroupedFact]:
    return ((fact, group_of(fact)) for fact in facts)


def group_of(fact: Fact) -> str:
    return f"fact:{fingerprint(fact.affirmative.text)[:12]}"


def choose_facts(
    facts: Iterable[GroupedFact], size: int, seed: int, dropped: Dropped
) -> list[GroupedFact]:
    """`size` different facts at random, or all that there are."""
    reservoir = Reservoir[Any](size, seed)  # It stores JSON, so each fact goes in as plain tuples.
    for fact, group in facts:
        reservoir.offer(fact.affirmative.text, (*astuple(fact), group))
    chosen = []
    for (text, answer), (negated_text, negated_answer), group in reservoir:
        affirmative = Statement(text, tuple(answer))
        negated = Statement(negated_text, tuple(negated_answer))
        chosen.append((Fact(affirmative, negated), group))
    if size and len(set(map(str.lower, _words_of(chosen)))) < 2:
        raise InputError(f"Found no usable facts. Dropped: {dict(dropped) or 'none'}.")
    return chosen


def _words_of(facts: list[GroupedFact]) -> list[str]:
    words = set()
    for fact, _ in facts:
        words.update(fact.affirmative.text.rstrip(".").split())
    return sorted(word for word in words if word.isalpha() and not count_cues(word))


def build_expanded_lama(facts: list[GroupedFact], corrupt: Corrupt, seed: int) -> Iterator[Example]:
    """One row of each variant for each fact."""
    rng = random.Random(seed)
    # The wrong word of negated-2 is any word of the chosen facts, other than a negation cue.
    words = _words_of(facts)
    all_samples = corrupt([fact.affirmative.text for fact, _ in facts], len(facts))
    for (fact, group), samples in zip(facts, all_samples, strict=True):
        other_word = rng.choice(words)
        while other_word.lower() == fact.affirmative.word.lower():
            other_word = rng.choice(words)
        for name, (text, replaced) in variants(fact, other_word, rng).items():
            yield Example(text, name, group, replaced)
        yield Example(fact.affirmative.text, GENERATOR_VARIANT, group, samples=tuple(samples))
