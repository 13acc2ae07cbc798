"""Label the words that set a sentence apart from an entailed one (section 3.2, Appendix A)."""

import re
from collections.abc import Sequence

from data_prep.examples import Span

LOOKAHEAD = 4  # The paper calls it k.
_WITHOUT_OUTER_PUNCTUATION = re.compile(r"[^\W_](.*[^\W_])?")


def align_labels(words: Sequence[str], comparison: Sequence[str], k: int = LOOKAHEAD) -> list[int]:
    """1 for each word that is "replaced" with respect to `comparison`, else 0. Case is ignored."""
    if isinstance(words, str) or isinstance(comparison, str):
        raise TypeError("align_labels takes lists of words: split the sentences first")
    words = list(map(str.lower, words))
    comparison = list(map(str.lower, comparison))
    if len(words) == len(comparison):
        return [int(word != other) for word, other in zip(words, comparison)]

    # Walk through both. Where they differ, look up to k words ahead in the longer one.
    is_longer = len(words) > len(comparison)
    labels = [1] * len(words)  # A word is replaced unless it finds its match.
    i = j = 0
    while i < len(words) and j < len(comparison):
        if words[i] == comparison[j]:
            labels[i] = 0
        elif is_longer and comparison[j] in words[i + 1 : i + 1 + k]:
            # Skip words that the comparison lacks: the "not" of "is not raining" keeps its 1.
            i = words.index(comparison[j], i + 1)
            labels[i] = 0
        elif not is_longer and words[i] in comparison[j + 1 : j + 1 + k]:
            # Skip words that only the comparison has. The next word is blamed for their absence: in
            # "is raining" against "is not raining", "raining" keeps its 1. But if the word before
            # the gap has a 1, that one takes the blame.
            j = comparison.index(words[i], j + 1)
            if i > 0 and labels[i - 1]:
                labels[i] = 0
        i += 1
        j += 1
    return labels


def replaced_spans(text: str, comparison: str, k: int = LOOKAHEAD) -> tuple[Span, ...]:
    """The spans of the words that are labelled 1, without the punctuation at their edges.

    Words are compared with their punctuation, so "asleep." differs from "asleep".
    """
    labels = align_labels(text.split(), comparison.split(), k)
    spans = []
    for word, label in zip(re.finditer(r"\S+", text), labels):
        letters = _WITHOUT_OUTER_PUNCTUATION.search(text, word.start(), word.end())
        if label and letters:
            spans.append(letters.span())
    return tuple(spans)
