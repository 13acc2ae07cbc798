"""Read the negation cues of CD-SCO (Morante and Blanco 2012).

The paper's cue tagger, NegBERT, is trained on them. The corpus has one token on each line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from data_prep.examples import Span
from data_prep.files.console import InputError
from data_prep.files.reading import read_lines

NAME = "cd-sco"
TOKEN_COLUMN = 3
FIRST_CUE_COLUMN = 7  # From here on, each negation has three columns: cue, scope and event.

# These join the tokens as people write them, since that is the text that a tagger will be given.
QUOTATION_MARKS = {"``": '"', "''": '"', "`": "'"}
NO_SPACE_BEFORE = re.compile(r"[,.?!;:)\]]|''?|'(s|ll|ve|re|m|d)")
NO_SPACE_AFTER = ("``", "`", "(", "[")


@dataclass(frozen=True)
class Sentence:
    text: str
    words: list[Span]
    cues: list[Span]  # A span is a whole word, even where the cue is an affix or n't.


def read_cues(path: Path) -> list[Sentence]:
    sentences = []
    # The first two columns are the chapter and the number of the sentence.
    for _, rows in groupby(_rows(path), lambda row: row[:2]):
        text = ""
        previous = ""
        start = 0
        words = {}  # Each word's start is mapped to its end.
        cues: dict[int, int] = {}
        for row in rows:
            token = row[TOKEN_COLUMN]
            if text and token.lower() != "n't":  # The token n't continues the word before it.
                if previous not in NO_SPACE_AFTER and not NO_SPACE_BEFORE.fullmatch(token):
                    text += " "
                start = len(text)
            text += QUOTATION_MARKS.get(token, token)
            words[start] = len(text)
            cue_marks = set(row[FIRST_CUE_COLUMN::3]) - {"_", "***"}
            if cue_marks or start in cues:
                cues[start] = len(text)
            previous = token
        sentences.append(Sentence(text, list(words.items()), list(cues.items())))

    if not sentences:
        raise InputError(f"{path} has no sentences.")
    return sentences


def _rows(path: Path) -> Iterator[list[str]]:
    for number, line in enumerate(read_lines(path), 1):
        row = line.split()
        if not row:
            continue
        negations = row[FIRST_CUE_COLUMN:]
        if negations != ["***"] and (not negations or len(negations) % 3):
            raise InputError(
                f"{path}, line {number}: CD-SCO has 7 columns, then *** or three for each negation."
            )
        yield row
