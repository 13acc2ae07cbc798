"""Read negated sentences with their affirmative interpretations: AFIN, Large-AFIN, or a user's own pairs."""

import re
from pathlib import Path

from data_prep.sources.items import file_of, filled_rows
from data_prep.sources.pairs import Pair, PairFile

COLUMNS = {
    "sentence": ("sentence", "negated", "source", "input", "premise", "sentence1", "text1", "text"),
    "interpretation": ("pi", "affirmative_interpretation", "interpretation", "affirmative", "target", "output",
                       "hypothesis", "sentence2", "text2"),
}  # fmt: skip
BRACKETS = {
    "-LRB- ": "(",
    " -RRB-": ")",
    "-LSB- ": "[",
    " -RSB-": "]",
    "-LCB- ": "{",
    " -RCB-": "}",
}
QUOTES = {"`` ": '"', " ''": '"'}


def read_afin(path: Path) -> PairFile:
    """Each sentence as a premise, and its interpretation as the hypothesis."""
    return file_of(
        path, [Pair(untokenized(a), untokenized(b), "") for _, (a, b) in filled_rows(path, COLUMNS)]
    )


def untokenized(text: str) -> str:
    """AFIN is in the Penn Treebank's spelling, "do n't -LRB- yet -RRB- .", which the tasks' text is not."""
    for token, mark in (BRACKETS | QUOTES).items():
        text = text.replace(token, mark).replace(token.strip(), mark)
    return re.sub(r" (?=(?:[,;:.!?%]|n't|'(?:s|ve|re|d|m|ll))(?:[\s)\]\",;:.!?]|$))", "", text)
