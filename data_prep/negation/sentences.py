"""Split a paragraph of English prose into sentences."""

import re

from data_prep.negation.lexicon import ABBREVIATIONS

_BOUNDARY = re.compile(r"""[.!?]+["”’')\]]*\s+(?=["“‘'(\[]*(\w))""")
_INITIALS = re.compile(r"[^\W\d]|(?:[^\W\d]{1,2}\.)+[^\W\d]")  # "J", "U.S", "e.g", "Ph.D"


def split_sentences(paragraph: str) -> list[str]:
    """The sentences in order, stripped. A doubtful full stop, as after an initial, does not end one."""
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(paragraph):
        before = paragraph[start : boundary.start()]
        if boundary[1].islower() or (boundary[0].rstrip() == "." and _ends_in_abbreviation(before)):
            continue
        if not _inside_brackets(paragraph[start : boundary.end()], paragraph[boundary.end() :]):
            sentences.append(paragraph[start : boundary.end()].strip())
            start = boundary.end()
    last = paragraph[start:].strip()
    return [*sentences, last] if last else sentences


def _ends_in_abbreviation(text: str) -> bool:
    word = re.split(r"""[\s("“\[-]""", text)[-1]
    return word in ABBREVIATIONS or bool(_INITIALS.fullmatch(word))


def _inside_brackets(before: str, after: str) -> bool:
    # A bracket that never closes must not swallow the rest of the paragraph.
    return before.count("(") > before.count(")") and after.count(")") > after.count("(")
