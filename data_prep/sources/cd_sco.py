"""Read the negation cues of CD-SCO (Morante and Blanco 2012), on which the paper's cue tagger, NegBERT, is trained."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from data_prep.console import InputError
from data_prep.negation.fact import Span
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.reading import read_lines

NAME = "cd-sco"
WORD, FIRST_CUE = 3, 7  # columns; each negation has three: cue, scope and event
# The corpus is tokenized. These put it back as people write, which is what a tagger will be given.
WRITTEN = {"``": '"', "''": '"', "`": "'"}
NO_SPACE_BEFORE = re.compile(r"[,.?!;:)\]]|''?|'(s|ll|ve|re|m|d)")
NO_SPACE_AFTER = ("``", "`", "(", "[")


@dataclass(frozen=True)
class Sentence:
    text: str
    words: list[Span]
    cues: list[Span]  # whole words, also where the cue is an affix or n't


def cd_sco_path(split: str, data_dir: Path) -> Path:
    """`split` is "training" or "dev"."""
    return require_file(
        locate(NAME, data_dir), f"SEM-2012-SharedTask-CD-SCO-{split}-09032012", split
    )


def read_cues(path: Path) -> list[Sentence]:
    sentences = [
        _sentence([*rows]) for _, rows in groupby(_rows(path), key=lambda row: row[:2])
    ]  # chapter, number
    if not sentences:
        raise InputError(f"{path} has no sentences.")
    return sentences


def _rows(path: Path) -> Iterator[list[str]]:
    for number, line in enumerate(read_lines(path), 1):
        if row := line.split():
            if row[FIRST_CUE:] != ["***"] and (len(row) <= FIRST_CUE or (len(row) - FIRST_CUE) % 3):
                raise InputError(
                    f"{path}, line {number}: CD-SCO has 7 columns, then *** or three for each negation."
                )
            yield row


def _sentence(rows: list[list[str]]) -> Sentence:
    text, previous = "", NO_SPACE_AFTER[0]
    words: list[Span] = []
    cues: list[bool] = []
    for row in rows:
        word, is_cue = row[WORD], any(cell not in ("_", "***") for cell in row[FIRST_CUE::3])
        joins = word.lower() == "n't" and bool(words)
        text += (
            "" if joins or previous in NO_SPACE_AFTER or NO_SPACE_BEFORE.fullmatch(word) else " "
        )
        start = words.pop()[0] if joins else len(text)
        is_cue |= joins and cues.pop()
        text, previous = text + WRITTEN.get(word, word), word
        words.append((start, len(text)))
        cues.append(is_cue)
    return Sentence(text, words, [span for span, is_cue in zip(words, cues, strict=True) if is_cue])
