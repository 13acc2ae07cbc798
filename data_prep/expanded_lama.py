"""Expanded LAMA: four variants of each fact with a falsehood in them, and three without (section 3.3)."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from data_prep.console import InputError
from data_prep.examples import Corrupt, Example, Tally
from data_prep.negation.connectors import Labelled, connect
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Span, Statement
from data_prep.negation.rule import negate
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir
from data_prep.sources.corpora import Document
from data_prep.sources.files import fingerprint

PER_VARIANT = 20_000
VARIANTS = (
    "negated-1",
    "negated-2",
    "negated-3",
    "negated-4",
    "standard-1",
    "standard-2",
    "standard-3",
)

Grouped = tuple[Fact, str]  # a fact, and the group with which it is held out


def chosen_variants(names: str | None) -> list[str]:
    """The variants that `--variants` names, in the paper's order."""
    named = VARIANTS if names is None else [name.strip().lower() for name in names.split(",")]
    if unknown := [name for name in named if name not in VARIANTS]:
        raise InputError(f"--variants has {unknown[0]!r}. Choose from {','.join(VARIANTS)}.")
    return [name for name in VARIANTS if name in named]


def each_alone(facts: Iterable[Fact]) -> Iterator[Grouped]:
    return ((fact, f"fact:{fingerprint(fact.affirmative.text)[:12]}") for fact in facts)


def wikipedia_facts(articles: Iterable[Document], dropped: Counter[str]) -> Iterator[Grouped]:
    """Sentences negated by rule. Each is held out with its article, since a background block may contain it."""
    for article in articles:
        for paragraph in article.paragraphs:
            for sentence in split_sentences(paragraph):
                if fact := negate(sentence):
                    yield fact, f"wikipedia:{article.name}"
                else:
                    dropped["sentence that the rule is unsure of"] += 1


def variants(fact: Fact, other_word: str, rng: random.Random) -> dict[str, Labelled]:
    """The six variants that need no generator."""

    def join(first: Labelled, second: Labelled) -> Labelled:
        return connect(first, second, rng.random() < 0.5, rng)

    text, (start, end) = fact.affirmative.text, fact.affirmative.answer
    true: Labelled = (text, ())
    false: Labelled = (fact.negated.text, (fact.negated.answer,))
    return {
        "negated-1": join(true, false) if rng.random() < 0.5 else join(false, true),
        "negated-2": (text[:start] + other_word + text[end:], ((start, start + len(other_word)),)),
        "negated-3": false,
        "negated-4": join(false, false),
        "standard-1": true,
        "standard-2": join(true, true),
    }


def build_expanded_lama(
    facts: Iterable[Grouped],
    corrupt: Corrupt,
    size: int,
    seed: int,
    tally: Tally,
    kept: Sequence[str] = VARIANTS,
) -> Iterator[Example]:
    """A row of each variant for `size` facts, or all that there are. The facts are read now, the rows made later."""
    tally.wanted.update(dict.fromkeys(kept, size))
    reservoir = Reservoir[tuple[str, Span, str, Span, str]](size, seed)
    for fact, group in facts:
        true, false = fact.affirmative, fact.negated
        reservoir.offer(true.text, (true.text, true.answer, false.text, false.answer, group))

    def chosen() -> Iterator[Grouped]:
        for text, (start, end), negated, (first, last), group in reservoir:
            yield Fact(Statement(text, (start, end)), Statement(negated, (first, last))), group

    # Variant 2's random words are those of the facts themselves, so that no word gives itself away.
    words = {word for fact, _ in chosen() for word in fact.affirmative.text.rstrip(".").split()}
    pool = sorted(word for word in words if word.isalpha() and not count_cues(word))
    if size and len({word.lower() for word in pool}) < 2:
        raise InputError(f"Found no usable facts. Dropped: {dict(tally.dropped) or 'none'}.")

    def rows() -> Iterator[Example]:
        rng = random.Random(seed)
        samples = corrupt((fact.affirmative.text for fact, _ in chosen()), len(reservoir))
        for (fact, group), drawn in zip(chosen(), samples, strict=True):
            while (other_word := rng.choice(pool)).lower() == fact.affirmative.word.lower():
                pass
            for name, (text, spans) in variants(fact, other_word, rng).items():
                yield Example(text, name, group, spans)
            yield Example(fact.affirmative.text, "standard-3", group, samples=tuple(drawn))

    return (
        row for row in rows() if row.source in kept
    )  # filtered last, so that an ablation has the very same rows
