"""Find negation cues with a lexicon, where the paper uses NegBERT (section 3.1)."""

import re

_CUE = re.compile(
    r"(?=[ncw])"  # only for speed
    r"(?:n['’]t|\b(?:not|cannot|never|nobody|none|nothing|nowhere|neither|nor|without"
    r"|no(?!\.\s?\d)))\b",  # "No. 5" is a number
    re.IGNORECASE,
)


def count_cues(text: str) -> int:
    """The number of whole words that negate. Affixes ("unhappy") are not counted."""
    return len(_CUE.findall(text))
