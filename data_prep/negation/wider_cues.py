"""Negation cues in CondaQA's wide sense, as the verdict and the measure of a shortcut count them.

Besides the cues of `cues.py`, these are other spellings of them ("wont", "w/o"), words with a
negative affix ("unusual"), and words that negate by their meaning ("lack", "ruled out"). The
paper's RTD data uses only the cues of `cues.py`.
"""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from data_prep.negation.cues import CUE
from data_prep.negation.lexicon import read_lists

AFFIX = "an affix"  # The words with a negative affix are too many to tell apart, and share a name.

_LISTS = read_lists("wider_cues.txt")


def _any_of(list_name: str) -> str:
    return f"(?:{'|'.join(_LISTS[list_name])})"


# The last two are a curly apostrophe that was decoded wrongly, and one that was escaped.
_APOSTROPHE = re.compile(r"[’‘´`ʼ′＇\x92�]|â€™|\\'")
# This matches "don't", "dont", "do n't", "don 't", "don t" and "do'nt", but not "won t-shirts".
_CONTRACTION = rf"{_any_of('contracted')}(?: ?n ?'+ ?t|'?nt|n[\"?;]t|n t(?!-| cell))"
_SPELLINGS = {name: _any_of(name) for name in ("no", "never", "nothing", "without")}
_SPELLINGS["not"] = f"{_CONTRACTION}|{_any_of('not')}|cannot"
# Each spelling is in a group that is named for its cue.
_SPELLING = re.compile(
    rf"\b(?:{'|'.join(f'(?P<{cue}>{pattern})' for cue, pattern in _SPELLINGS.items())})\b"
)
_FALSE_PHRASE = re.compile(rf"\b{_any_of('false_phrases')}\b")
_NEGATIVE_WORD = re.compile(rf"\b{_any_of('negative_words')}\b")
_NEGATIVE_TEST = re.compile(
    rf"\b{_any_of('tests')}[ :-]+(?:\w+ ){{0,3}}neg(?:ative)?\b(?! for\b)"
    rf"|\bnegative (?:\w+ )?{_any_of('tests')}\b"
)
# Nearly every word with un-, non- or -less is negative, so the exceptions are listed. Most words
# that start with in- or dis- are not negative, so there the negative stems are listed.
_REVERSED_VERB = rf"un{_any_of('reversed_verbs')}(?:e|s|es|ed|ing|ings)?\b"
_AFFIXED_WORD = re.compile(
    rf"\b(?!{_any_of('false_affixes')}|{_REVERSED_VERB}|unless\b)"
    r"(?:(?:un|non)-?[a-z]{3,}|[a-z]{3,}less(?:ly|ness)?"
    rf"|{_any_of('negated_stems')}[a-z]*)\b"
)
_NOT = re.compile(
    r"(?i)\b(can)(?:not|['’]t)\b|\b(won|shan|ain)['’]t\b| ?n['’]t\b|\s+not\b|\bnot\s+"
)
_UNCONTRACTED = {"won": "will", "shan": "shall", "ain": "is"}


def find_cues(text: str, own_cues: Sequence[str] = ()) -> Iterator[str]:
    """A name for each cue in the text, plainest first: "not" for "doesn't", "never" for "nvr".

    `own_cues` are a user's words or phrases. Capitals and spacing make no difference to any cue.
    """
    text = _plain(text)
    for cue in own_cues:
        if re.search(rf"(?<!\w){re.escape(_plain(cue))}(?!\w)", text):
            yield cue
    text = _FALSE_PHRASE.sub("", text)
    text = _SPELLING.sub(lambda spelling: str(spelling.lastgroup), text)
    for cue in CUE.findall(text):
        yield "not" if cue == "n't" else cue
    for cue in _NEGATIVE_WORD.findall(text):
        yield cue.strip()
    if "neg" in text and _NEGATIVE_TEST.search(text):
        yield "negative"
    for word in text.split():
        if _has_affix(word):
            yield AFFIX


def has_cue(text: str, own_cues: Sequence[str] = ()) -> bool:
    return any(find_cues(text, own_cues))


def _plain(text: str) -> str:
    """The text in lower case, with one kind of apostrophe and of space, and with no markup."""
    text = html.unescape(html.unescape(text))  # Scraped reviews are often escaped twice.
    text = _APOSTROPHE.sub("'", text).replace("_", " ")
    text = re.sub(r"[\u2010\u2011]", "-", text)  # A word processor has hyphens of its own.
    return " ".join(text.lower().split())


@lru_cache(2**17)  # The pattern is long, and most words come again and again.
def _has_affix(word: str) -> bool:
    return bool(_AFFIXED_WORD.search(word))


def without_not(text: str) -> str:
    """The text with every "not" and "n't" deleted, which usually makes it say the opposite."""
    return _NOT.sub(_remaining_verb, text)


def _remaining_verb(match: re.Match[str]) -> str:
    """What stays of a match: "can" of "cannot", "will" of "won't", and nothing of "not"."""
    can, contracted = match.groups(default="")
    return _UNCONTRACTED.get(contracted.lower(), can)
