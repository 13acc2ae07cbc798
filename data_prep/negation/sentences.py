"""Split a paragraph of English prose into sentences."""

import re

from data_prep.negation.lexicon import WORDS

# This matches the end of a sentence, and captures the first letter of the next one.
_BOUNDARY = re.compile(r"""[.!?]+["”’')\]]*\s+(?=["“‘'(\[]*(\w))""")
# Examples are "J", "U.S", "e.g" and "Ph.D".
_INITIALS = re.compile(r"[^\W\d]|(?:[^\W\d]{1,2}\.)+[^\W\d]")


def split_sentences(paragraph: str) -> list[str]:
    """The sentences in order, stripped. A full stop after an initial does not end a sentence."""
    sentences = []
    start = 0
    for boundary in _BOUNDARY.finditer(paragraph):
        end = boundary.end()
        sentence = paragraph[start:end].strip()
        next_letter = boundary[1]
        if next_letter.islower() or _ends_in_abbreviation(sentence):
            continue
        # A bracket that never closes must not swallow the rest of the paragraph.
        if _open_brackets(sentence) > 0 and _open_brackets(paragraph[end:]) < 0:
            continue
        sentences.append(sentence)
        start = end
    last_sentence = paragraph[start:].strip()
    if last_sentence:
        sentences.append(last_sentence)
    return sentences


def _ends_in_abbreviation(text: str) -> bool:
    last_word = re.split(r"""[\s("“\[-]""", text)[-1]
    letters = last_word.removesuffix(".")
    return letters in WORDS.abbreviations or bool(_INITIALS.fullmatch(letters))


def _open_brackets(text: str) -> int:
    """How many more brackets the text opens than it closes."""
    return text.count("(") - text.count(")")
