"""Expanded LAMA: seven variants of each fact, four "negated" and three "standard" (section 3.3)."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from data_prep.examples import Corrupt, Dropped, Example, Fact, Statement
from data_prep.files.console import InputError, counted
from data_prep.files.storage import fingerprint
from data_prep.negation.connectors import Labelled, connect
from data_prep.negation.cues import count_cues
from data_prep.sampling import Reservoir

PER_VARIANT = 20_000

GroupedFact = tuple[Fact, str]  # The string is the `Example.group` of all the fact's rows.


@dataclass(frozen=True)
class Forms:
    """What a variant is made of. The spans that count as replaced are in [[brackets]]."""

    fact: Fact
    truth: Labelled  # Owls hunt mice.
    negation: Labelled  # Owls do not hunt [[mice]].
    wrong: Labelled  # Owls hunt [[tea]].
    rng: random.Random  # Each variant has its own, so that adding one changes no other's rows.

    def join(self, first: Labelled, second: Labelled, shuffle: bool = False) -> Labelled:
        """As in "Owls hunt mice. Hence, Owls hunt mice."."""
        if shuffle and self.rng.random() >= 0.5:
            first, second = second, first
        return connect(first, second, first_is_premise=self.rng.random() < 0.5, rng=self.rng)


# These variants need no generator (Tables 2 to 5). The paper calls one "negated" if it states a
# falsehood. To add your own, add a line (docs/method.md). It gives None for a fact that it does not
# fit, and is used only where --variants names it.
RULES: dict[str, Callable[[Forms], Labelled | None]] = {
    "negated-1": lambda forms: forms.join(forms.truth, forms.negation, shuffle=True),
    "negated-2": lambda forms: forms.wrong,
    "negated-3": lambda forms: forms.negation,
    "negated-4": lambda forms: forms.join(forms.negation, forms.negation),
    "standard-1": lambda forms: forms.truth,
    "standard-2": lambda forms: forms.join(forms.truth, forms.truth),
}
CORRUPTED = "standard-3"  # This variant is the affirmative sentence, corrupted by the generator.
PAPER = ("negated-1", "negated-2", "negated-3", "negated-4", "standard-1", "standard-2", CORRUPTED)


def variants(
    fact: Fact, other_word: str, rng: random.Random, names: Sequence[str] = PAPER
) -> dict[str, Labelled]:
    """Each named rule's text, and the spans in it that count as replaced, if it fits the fact."""
    truth = (fact.affirmative.text, ())
    negation = (fact.negated.text, (fact.negated.answer,))
    wrong = fact.affirmative.with_answer(other_word)
    seed = rng.random()
    rows = {}
    for name in filter(RULES.get, names):
        own_rng = random.Random(f"{seed} {name}")
        row = RULES[name](Forms(fact, truth, negation, (wrong.text, (wrong.answer,)), own_rng))
        if row:
            rows[name] = row
    return rows


def chosen_variants(flag: str | None) -> list[str]:
    """The variants that --variants names, in the table's order. "paper" names the paper's seven."""
    known = [*RULES, CORRUPTED]
    names = ["paper"] if flag is None else flag.lower().replace(" ", "").split(",")
    for name in names:
        if name not in ("paper", *map(str.lower, known)):
            raise InputError(f"--variants has {name!r}. Choose from paper,{','.join(known)}.")
    if "paper" in names:
        names += PAPER
    return [name for name in known if name.lower() in names]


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
    if size and not chosen:
        raise InputError(f"Found no usable facts. Dropped: {dict(dropped) or 'none'}.")
    return chosen


def build_expanded_lama(
    facts: list[GroupedFact],
    names: Sequence[str],
    vocabulary: Iterable[str],
    corrupt: Corrupt,
    seed: int,
) -> Iterator[Example]:
    """A row of each named variant for each fact that it fits. `vocabulary` is the generator's."""
    words = sorted({piece.lower() for piece in vocabulary if _is_plain_word(piece)})
    unused = set(names) & set(RULES)
    for fact, group in facts:
        rng = random.Random(f"{seed} {fact.affirmative.text}")
        other_word = _random_word(words, fact.affirmative.word, rng)
        for name, (text, replaced) in variants(fact, other_word, rng, names).items():
            unused.discard(name)
            yield Example(text, name, group, replaced)
    if facts and unused:
        raise InputError(
            f"The variant {min(unused)} fits none of the {counted(len(facts), 'fact')} that were "
            "drawn. Draw more with --per-variant, or others with --facts."
        )
    if CORRUPTED in names:
        texts = [fact.affirmative.text for fact, _ in facts]
        for (fact, group), samples in zip(facts, corrupt(texts, len(texts)), strict=True):
            yield Example(fact.affirmative.text, CORRUPTED, group, samples=tuple(samples))


def _is_plain_word(piece: str) -> bool:
    """A cue is left out, since it would make negated-2 a negated sentence."""
    return piece.isascii() and piece.isalpha() and not count_cues(piece)


def _random_word(words: list[str], answer: str, rng: random.Random) -> str:
    """The "random token" of negated-2. It takes the answer's case, so that case tells nothing."""
    word, spare = rng.sample(words, 2)
    if word == answer.lower():
        word = spare
    return word.capitalize() if answer[0].isupper() else word
