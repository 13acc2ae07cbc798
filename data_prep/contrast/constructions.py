"""The table of constructions. constructions.txt explains its columns."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HELD_OUT = "held out"
EXACT = "="
STRONGER = ">"
OPEN = "open"
KEEP = "keep"
REVERSE = "reverse"

_OPPOSITES = {
    "yes": "no",
    "some": "none",
    "all": "not all",
    "many": "not many",
    "somebody": "nobody",
}
OPPOSITE_CLAIM = {**_OPPOSITES, **{second: first for first, second in _OPPOSITES.items()}}


@dataclass(frozen=True)
class Construction:
    kind: str
    weight: str
    claim: str
    strength: str
    noun: str
    predicate: str
    wording: str

    @property
    def is_held_out(self) -> bool:
        return self.weight == HELD_OUT

    @cached_property
    def slots(self) -> set[str]:
        return set(re.findall(r"\{(\w+)\}", self.wording))


def _read_table() -> list[Construction]:
    text = Path(__file__).with_name("constructions.txt").read_text(encoding="utf-8")
    _header, *lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [Construction(*map(str.strip, line.split("|"))) for line in lines]


CONSTRUCTIONS = _read_table()
FOR_TRAINING = [row for row in CONSTRUCTIONS if not row.is_held_out]
FOR_TESTING = [row for row in CONSTRUCTIONS if row.is_held_out]
