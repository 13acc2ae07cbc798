"""How good are interpretations: their chrF against references, the share with a cue, and the meaning kept."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from data_prep.negation.cues import count_cues
from data_prep.negation.wider_cues import has_cue, without_not
from data_prep.sources.pairs import Pair
from electra_min.affirmative.interpretations import Interpreter
from electra_min.affirmative.judge import Judge

ORDERS, BETA = 6, 2
SHOWN = 10


def chrf(outputs: Sequence[str], references: Sequence[str]) -> float:
    """Popović's (2015) F-score over the whole set's runs of 1 to 6 characters, spaces aside, from 0 to 1."""

    def runs(text: str, order: int) -> Counter[str]:
        text = "".join(text.split())
        return Counter(text[start : start + order] for start in range(len(text) - order + 1))

    shares = []
    for order in range(1, ORDERS + 1):
        pairs = [(runs(a, order), runs(b, order)) for a, b in zip(outputs, references, strict=True)]
        said, wanted = sum(a.total() for a, b in pairs if b), sum(b.total() for _, b in pairs)
        if said and wanted:
            right = sum((a & b).total() for a, b in pairs)
            shares.append((right / said, right / wanted))
    precision, recall = (
        sum(share[side] for share in shares) / max(len(shares), 1) for side in (0, 1)
    )
    return (1 + BETA**2) * precision * recall / (BETA**2 * precision + recall) if recall else 0.0


def describe(
    sentences: Sequence[str], outputs: Sequence[str], judge: Judge | None
) -> dict[str, Any]:
    """The shares of the outputs that have a cue of any kind, that have one like "not", and that keep the meaning."""
    counts = {
        "with_cue": sum(map(has_cue, outputs)),
        "with_plain_cue": sum(count_cues(output) > 0 for output in outputs),
        "meaning_kept": sum(judge.keeps_meaning(sentences, outputs)) if judge else None,
    }
    shares = {
        name: None if count is None or not outputs else count / len(outputs)
        for name, count in counts.items()
    }
    return {"sentences": len(outputs), **shares}


def score_interpreters(
    interpreters: Sequence[Interpreter], pairs: Sequence[Pair], judge: Judge | None
) -> dict[str, Any]:
    """On sentences with references, beside two baselines that need no model, and beside the references themselves."""
    sentences, references = [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs]
    outputs = {interpreter.name: interpreter(sentences) for interpreter in interpreters}
    baselines = {
        "copying the input": sentences,
        'deleting "not"': list(map(without_not, sentences)),
    }
    scores = {
        name: {"chrf": chrf(texts, references)} | describe(sentences, texts, judge)
        for name, texts in (outputs | baselines | {"the references": references}).items()
    }
    examples = [
        {
            "sentence": sentences[n],
            "reference": references[n],
            "outputs": [texts[n] for texts in outputs.values()],
        }
        for n in random.Random(0).sample(range(len(pairs)), min(SHOWN, len(pairs)))
    ]
    return {
        "interpreters": scores,
        "judge": judge.control(sentences) if judge else None,
        "examples": examples,
    }
