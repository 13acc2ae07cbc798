"""Read negated sentences with affirmative interpretations: AFIN, Large-AFIN or a user's own."""

import re
from pathlib import Path

from data_prep.files.tables import COLUMNS
from data_prep.sources.items import file_of, filled_rows
from data_prep.sources.pairs import Pair, PairFile

# Each token is listed with the space that goes when it becomes a punctuation mark.
TREEBANK_TOKENS = {
    "-LRB- ": "(",
    " -RRB-": ")",
    "-LSB- ": "[",
    " -RSB-": "]",
    "-LCB- ": "{",
    " -RCB-": "}",
    "`` ": '"',
    " ''": '"',
}
# This matches the space before a punctuation mark or a clitic such as n't.
EXTRA_SPACE = re.compile(r" (?=(?:[,;:.!?%]|n't|'(?:s|ve|re|d|m|ll))(?:[\s)\]\",;:.!?]|$))")


def read_afin(path: Path) -> PairFile:
    """Each sentence becomes a premise, and its interpretation becomes the hypothesis."""
    rows = []
    for _, (sentence, interpretation) in filled_rows(path, COLUMNS["afin"]):
        rows.append(Pair(untokenized(sentence), untokenized(interpretation)))
    return file_of(path, rows)


def untokenized(text: str) -> str:
    """Turn the Penn Treebank's "do n't -LRB- yet -RRB- ." into "don't (yet).", as in the tasks."""
    for token, mark in TREEBANK_TOKENS.items():
        text = text.replace(token, mark).replace(token.strip(), mark)
    return EXTRA_SPACE.sub("", text)
