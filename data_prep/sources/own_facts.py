"""Read a user's own facts, which take the place of LAMA's (docs/formats.md)."""

import re
from collections.abc import Iterator
from pathlib import Path

from data_prep.examples import Dropped, Fact
from data_prep.files.console import InputError
from data_prep.files.tables import COLUMNS, first_json_row
from data_prep.negation.cues import count_cues
from data_prep.sources.items import filled_rows
from data_prep.sources.lama import MASK, masked_fact, read_fact_rows


def read_facts(path: Path, dropped: Dropped) -> Iterator[Fact]:
    """Read rows in LAMA's form, or a table of sentences, their negations and their answers."""
    if "masked_sentences" in first_json_row(path):
        yield from read_fact_rows(path, dropped)
        return
    seen = set()
    for line, (affirmative, negated, answer) in filled_rows(path, COLUMNS["facts"]):
        where = f"{path}, line {line}"
        affirmative = _mask(affirmative, answer, where)
        negated = _mask(negated, answer, where)
        if (affirmative, answer) in seen:
            dropped["fact that an earlier row has too"] += 1
            continue
        for fact in masked_fact(affirmative, negated, answer, dropped, _is_not_swapped):
            seen.add((affirmative, answer))
            yield fact


def _mask(sentence: str, answer: str, where: str) -> str:
    if MASK not in sentence:
        sentence = re.sub(rf"(?<!\w){re.escape(answer)}(?!\w)", MASK, sentence)
    if sentence.count(MASK) != 1:
        raise InputError(
            f"{where}: each sentence must hold the answer {answer!r} once, or {MASK} in its place."
        )
    return sentence


def _is_not_swapped(affirmative: str, negated: str) -> bool:
    """A user's negation need not add a cue ("fails to"), but it may not have fewer of them."""
    return count_cues(negated) >= count_cues(affirmative)
