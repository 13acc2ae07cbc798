"""Label the words that set a sentence apart from an entailed one (section 3.2, steps 1 to 3)."""

import re
from collections.abc import Sequence

from data_prep.negation.fact import Span

LOOKAHEAD = 4  # the paper's k


def align_labels(words: Sequence[str], comparison: Sequence[str], k: int = LOOKAHEAD) -> list[int]:
    """1 for each word that is "replaced" with respect to `comparison`, else 0. Case is ignored."""
    if isinstance(words, str) or isinstance(comparison, str):
        raise TypeError("align_labels takes lists of words: split the sentences first")
    ours, theirs = [word.lower() for word in words], [word.lower() for word in comparison]
    if len(ours) == len(theirs):
        return [int(a != b) for a, b in zip(ours, theirs, strict=True)]

    labels = [0] * len(ours)
    i = j = 0
    while i < len(ours) and j < len(theirs):
        if ours[i] == theirs[j]:
            pass
        elif len(ours) > len(theirs) and theirs[j] in ours[i + 1 : i + 1 + k]:
            match = ours.index(theirs[j], i + 1)
            labels[i:match] = [1] * (match - i)  # words that the comparison lacks
            i = match
        elif len(ours) < len(theirs) and ours[i] in theirs[j + 1 : j + 1 + k]:
            labels[i] = int(
                i == 0 or not labels[i - 1]
            )  # the word after a gap stands for it, unless one already does
            j = theirs.index(ours[i], j + 1)
        else:
            labels[i] = 1
        i, j = i + 1, j + 1
    labels[i:] = [1] * (len(ours) - i)
    return labels


def replaced_spans(text: str, comparison: str, k: int = LOOKAHEAD) -> tuple[Span, ...]:
    """The spans of the words labelled 1, without the punctuation at their edges."""
    words = list(re.finditer(r"\S+", text))
    labels = align_labels([word[0] for word in words], comparison.split(), k)
    spans = []
    for word, label in zip(words, labels, strict=True):
        if label and (core := re.search(r"[^\W_](.*[^\W_])?", word[0])):
            spans.append((word.start() + core.start(), word.start() + core.end()))
    return tuple(spans)
