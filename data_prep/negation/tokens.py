"""Split a text into words that know their place and their neighbors."""

import re

# A hyphen or an apostrophe inside a word does not split it, but a contracted verb or "not" is a
# word of its own. "'s" is a verb only after a pronoun: "the dog's" may be a possessive.
_WORD = re.compile(
    r"""(?x)
    \w+(?=n't\b) | \b[Cc]an(?=not\b) | \w+(?='(?:ve|d|ll|re|m)\b)
    | \b(?i:he|she|it|that|there)(?='s\b) | (?<=\w)'(?:s|ve|d|ll|re|m)\b
    | \w+(?:[-']\w+)* | \S
    """
)
# "'s" may also be "has", and "'d" may be "had" or "would".
_IN_FULL = {
    "n't": "not",
    "'s": "is",
    "'re": "are",
    "'m": "am",
    "'ve": "have",
    "'ll": "will",
    "'d": "would",
}
_BEFORE_NT = {"ca": "can", "wo": "will"}


class Word(str):
    """A word or a punctuation mark. It is a string, so `word.after == "not"` works."""

    __slots__ = ("after", "before", "end", "start", "written")
    written: str  # This is the word before it was spelled in full: "n't" for "not".
    start: int  # These are character offsets, and the end is excluded.
    end: int
    before: "Word"
    after: "Word"

    @property
    def is_contracted(self) -> bool:
        return self.written.startswith("'")

    @property
    def is_number(self) -> bool:
        return self.lstrip("_")[:1].isdigit()

    @property
    def next_three(self) -> tuple["Word", ...]:
        return self.after, self.after.after, self.after.after.after


def split_words(text: str) -> list[Word]:
    """The words in order, spelled in full: "can't" gives "can" and "not".

    An extra "." lies before the first word and after the last, so every word has two neighbors.
    """
    text = text.replace("’", "'")
    boundary = Word(".")
    boundary.written = ""
    boundary.start = len(text)
    boundary.before = boundary.after = boundary
    words: list[Word] = []
    previous = boundary
    for match in _WORD.finditer(text):
        spellings = _BEFORE_NT if text.startswith("n't", match.end()) else _IN_FULL
        word = Word(spellings.get(match[0], match[0]))
        word.written = match[0]
        word.start, word.end = match.span()
        word.before = previous
        word.after = boundary
        if words:
            previous.after = word
        previous = word
        words.append(word)
    return words
