"""Split a text into words that know their place and their neighbors."""

import re


class Word(str):
    """A word or a punctuation mark. It is a string, so `word.after == "not"` works."""

    __slots__ = ("after", "before", "end", "start", "written")
    written: str  # This is the word as the text spells it.
    start: int  # These are character offsets, and the end is excluded.
    end: int
    before: "Word"
    after: "Word"


def split_words(text: str, lowercase: bool = False) -> list[Word]:
    """The words in order. With `lowercase`, curly apostrophes are also made straight.

    An extra "." lies before the first word and after the last, so every word has two neighbors.
    """
    boundary = Word(".")
    boundary.start = len(text)
    words = []
    previous = boundary
    # A hyphen or an apostrophe inside a word does not split it.
    for match in re.finditer(r"\w+(?:[-'’]\w+)*|\S", text):
        spelling = match[0]
        if lowercase:
            spelling = spelling.lower().replace("’", "'")
        word = Word(spelling)
        word.written = match[0]
        word.start, word.end = match.span()
        word.before = previous
        word.after = boundary
        previous.after = word
        previous = word
        words.append(word)
    return words
