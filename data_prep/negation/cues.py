"""Find negation cues with a list of words, where the paper uses NegBERT (section 3.1)."""

import re

CUE = re.compile(
    r"(?=[ncw])"  # Every cue starts with one of these letters. Saying so makes the search faster.
    r"(?:n['’]t|\b(?:not|cannot|never|nobody|none|nothing|nowhere|neither|nor|without"
    r"|no(?!\.\s?\d)))\b",  # The "No" of "No. 5" is not a cue.
    re.IGNORECASE,
)


def count_cues(text: str) -> int:
    """The number of whole words that negate. Affixes, as in "unhappy", are not counted."""
    return len(CUE.findall(text))
