"""Behavioural probes: NLI pairs that each try one kind of negation. Templates, words and labels are model-written.

They are for scoring alone. No builder may take a template or a word from here.
"""

import random
import re
from pathlib import Path
from typing import NamedTuple

from data_prep.sources.pairs import Pair

TEMPLATES = Path(__file__).with_suffix(".tsv")
ROWS_PER_TEMPLATE = 10

# Each key names the slots that one entry fills.
_WORDS = {
    "a b": "Marta/Felix Omar/Helen Priya/Victor Hugo/Nadia Ingrid/Carlos Simon/Leila",
    "narrow wide other": """
        tulip/flower/ladder violin/instrument/candle sparrow/bird/barrel hammer/tool/pillow trout/fish/mirror
        canoe/boat/statue beetle/insect/curtain carrot/vegetable/clock rifle/weapon/carpet cobra/snake/bucket
    """,
    "do did": "photograph/photographed sketch/sketched notice/noticed examine/examined touch/touched weigh/weighed",
    "state opposite": "awake/asleep asleep/awake indoors/outdoors upstairs/downstairs sober/drunk standing/seated",
    "plain affixed": """
        accurate/inaccurate legal/illegal fair/unfair honest/dishonest relevant/irrelevant complete/incomplete
        useful/useless clear/unclear logical/illogical polite/impolite
    """,
    "paper": "proposal memo petition reply statement complaint",
    "place": "cellar attic barn warehouse garage shed",
    "carried": "lantern umbrella helmet wallet compass notebook",
    "job": "dentist plumber librarian architect sailor pharmacist",
    "day": "Monday Tuesday Wednesday Thursday Friday",
}


class Probe(NamedTuple):
    kind: str
    template: int
    pair: Pair


def make_probes() -> list[Probe]:
    """The same rows every time, and no two alike. Each kind has each of the three labels equally often."""
    rng, probes = random.Random(0), dict[Pair, Probe]()
    for number, line in enumerate(TEMPLATES.read_text(encoding="utf-8").splitlines()[1:]):
        kind, label, premise, hypothesis = line.split("\t")
        while len(probes) < (number + 1) * ROWS_PER_TEMPLATE:
            words = _draw_words(rng)
            pair = Pair(_filled(premise, words), _filled(hypothesis, words), label)
            probes.setdefault(pair, Probe(kind, number, pair))
    return list(probes.values())


def _draw_words(rng: random.Random) -> dict[str, str]:
    words: dict[str, str] = {}
    for slots, text in _WORDS.items():
        entries = text.split()
        entry = entries[
            int(rng.random() * len(entries))
        ]  # only `random()` is the same in every version of Python
        words.update(zip(slots.split(), entry.split("/"), strict=True))
    return words


def _filled(template: str, words: dict[str, str]) -> str:
    return re.sub(r"\b([Aa]) (?=[aeiou])", r"\1n ", template.format_map(words))
