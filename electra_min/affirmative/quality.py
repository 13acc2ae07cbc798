"""Measures of interpretations: chrF against references, negation left, and meaning kept."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from data_prep.negation.cues import count_cues
from data_prep.negation.wider_cues import has_cue
from electra_min.affirmative.judge import Judge
from electra_min.output import Measures

LONGEST_NGRAM = 6
BETA = 2  # Recall counts this many times as much as precision.


def _character_ngrams(text: str, n: int) -> Counter[str]:
    text = "".join(text.split())
    return Counter(text[start : start + n] for start in range(len(text) - n + 1))


def chrf(outputs: Sequence[str], references: Sequence[str]) -> float:
    """The F-score of character n-grams over the whole set, from 0 to 1 (Popović 2015)."""
    precisions = []
    recalls = []
    for n in range(1, LONGEST_NGRAM + 1):
        matches = in_outputs = in_references = 0
        for output, reference in zip(outputs, references, strict=True):
            written = _character_ngrams(output, n)
            expected = _character_ngrams(reference, n)
            if expected:  # Like sacreBLEU, we pass over a reference that is shorter than n.
                matches += (written & expected).total()
                in_outputs += written.total()
                in_references += expected.total()
        if in_outputs:
            precisions.append(matches / in_outputs)
            recalls.append(matches / in_references)
    if not any(recalls):
        return 0.0
    precision = fmean(precisions)
    recall = fmean(recalls)
    return (1 + BETA**2) * precision * recall / (BETA**2 * precision + recall)


def _share(answers: Sequence[bool]) -> float | None:
    return fmean(answers) if answers else None


def describe(sentences: Sequence[str], outputs: Sequence[str], judge: Judge | None) -> Measures:
    """The shares of the outputs that have any cue, have one like "not", and keep the meaning."""
    return {
        "sentences": len(outputs),
        "with_cue": _share(list(map(has_cue, outputs))),
        "with_plain_cue": _share([count_cues(output) > 0 for output in outputs]),
        "meaning_kept": _share(judge.keeps_meaning(sentences, outputs)) if judge else None,
    }
