"""English words: split a text into them, and guess each one's part of speech.

A guess rests on the lists in `words/classes.txt`, and on the word's ending.
"""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(__file__).with_name("words")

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


def read_lists(file_name: str, folder: Path = FOLDER) -> dict[str, list[str]]:
    """The file's lists of words by name, in the order of the file.

    A list starts with its name and " = ", and may go on over more lines. An entry "+name" stands
    for all the words of an earlier list, and "_" for a space. A comment starts with "#".
    """
    lists: dict[str, list[str]] = {}
    text = (folder / file_name).read_text(encoding="utf-8")
    for line in text.splitlines():
        if line.startswith("#"):
            continue
        if " = " in line:
            name, line = line.split(" = ")
            lists[name] = []
        for entry in line.split():
            if entry.startswith("+"):
                lists[name] += lists[entry[1:]]
            else:
                lists[name].append(entry.replace("_", " "))
    return lists


def as_mapping(entries: Iterable[str]) -> dict[str, str]:
    """A list whose entries look like "went/go", as a dictionary."""
    return dict(entry.split("/") for entry in entries)


WORDS = SimpleNamespace()  # It has each list as a set, under the list's name.
for _name, _words in read_lists("classes.txt").items():
    setattr(WORDS, _name, frozenset(_words))

AUXILIARIES = WORDS.auxiliaries
CONJUNCTIONS = WORDS.conjunctions
DETERMINERS = WORDS.determiners
FUNCTION_WORDS = WORDS.function_words


def inflect(base: str, ending: str) -> str:
    """Add "s" or "ed" to a regular verb: "tries", "goes", "hoped"."""
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", base)
    if ending == "ed":
        return stem.removesuffix("e") + "ed"
    return re.sub(r"(s|sh|ch|x|o)$", r"\1e", stem) + "s"


# PAST and THIRD_PERSON map an inflected verb to its base: "went" and "goes" to "go".
PAST: dict[str, str] = {inflect(base, "ed"): base for base in WORDS.regular_verbs}
PAST.update(as_mapping(sorted(WORDS.irregular_pasts)))
# "Lied" is not in PAST, because "did not lie" would be read as the other verb "lie".
BASES = {*PAST.values(), *WORDS.unchanged_pasts, "lie"}
THIRD_PERSON = {inflect(base, "s"): base for base in BASES}
# These two verbs are recognized only when they are inflected like this.
PAST.update(had="have", did="do")
THIRD_PERSON.update(has="have", does="do")

SELDOM_NOUNS = BASES - WORDS.noun_verbs - WORDS.unchanged_pasts


def base_of(word: str) -> str:
    """The base, such as "go" for "went" and "goes". It is empty if the lists lack the verb."""
    if word in PAST:
        return PAST[word]
    return word if is_base(word) else THIRD_PERSON.get(word, "")


def is_base(word: str) -> bool:
    return word in BASES or word in ("be", "have", "do")


def is_adverb(word: str) -> bool:
    if word.islower() and word.endswith("ly"):
        return word not in WORDS.not_adverbs
    return word in WORDS.adverbs


def is_participle(word: str) -> bool:
    """Whether the word may be a past participle, such as "walked", "built" or "rebuilt"."""
    if {word, word.removeprefix("re")} & WORDS.irregular_participles:
        return True
    if word.endswith("eed"):  # "Agreed" is one, and "speed" is not.
        return word in PAST
    return word.endswith("ed") and word.islower() and word not in WORDS.not_inflected


def is_gerund(word: str) -> bool:
    """Whether the word is a verb's form in -ing."""
    return word.endswith("ing") and word.islower() and word not in WORDS.not_inflected


def may_be_plural(word: str) -> bool:
    return word in WORDS.irregular_plurals or bool(re.search(r"[^sui']s$", word))


def word_before(word: Word) -> Word:
    """The nearest earlier word that is not an adverb. "There" counts, as it can be a subject."""
    word = word.before
    while is_adverb(word) and word != "there":
        word = word.before
    return word


def word_after(word: Word) -> Word:
    """The nearest later word that is not an adverb: from "has" in "has often left", "left"."""
    word = word.after
    while is_adverb(word):
        word = word.after
    return word


def uncapitalize(text: str, common_words: Container[str]) -> str:
    """Lowercase the first word if it is among the `common_words`. Any other may be a name."""
    first_word = re.split(r"\W", text, maxsplit=1)[0]
    if first_word.istitle() and first_word != "I" and first_word.lower() in common_words:
        return first_word.lower() + text.removeprefix(first_word)
    return text
