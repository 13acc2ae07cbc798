"""Behavioral probes: NLI pairs that each test one kind of negation.

The templates, their words and their labels are model-written. They are only for scoring, so no
builder of training data may take a template or a word from them.
"""

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

from data_prep.negation.lexicon import read_lists
from data_prep.sources.pairs import Pair

TEMPLATES = Path(__file__).with_suffix(".tsv")
SLOT_WORDS = read_lists("probe_slots.txt")
ROWS_PER_TEMPLATE = 10


class Probe(NamedTuple):
    kind: str  # This is the kind of negation, such as "never".
    template: int
    pair: Pair


def make_probes() -> list[Probe]:
    """The same distinct rows every time. Every kind has the three labels equally often."""
    rng = Random(0)
    probes: dict[Pair, Probe] = {}
    _header, *lines = TEMPLATES.read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines):
        kind, label, premise, hypothesis = line.split("\t")
        wanted = len(probes) + ROWS_PER_TEMPLATE
        while len(probes) < wanted:
            words = _draw_words(rng)
            pair = Pair(_fill(premise, words), _fill(hypothesis, words), label)
            probes.setdefault(pair, Probe(kind, number, pair))
    return list(probes.values())


def _draw_words(rng: Random) -> dict[str, str]:
    """A word for every slot that a template can have."""
    words: dict[str, str] = {}
    for slots, entries in SLOT_WORDS.items():
        # Unlike `choice`, `random` gives the same numbers in every version of Python.
        index = int(rng.random() * len(entries))
        entry = entries[index]
        words.update(zip(slots.split("/"), entry.split("/"), strict=True))
    return words


def _fill(template: str, words: dict[str, str]) -> str:
    """Fill the slots, and turn "a" into "an" before a vowel."""
    return re.sub(r"\b([Aa]) (?=[aeiou])", r"\1n ", template.format_map(words))
