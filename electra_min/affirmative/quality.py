"""Measures of interpretations: chrF against references, negation left, and meaning kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import fmean

import torch
from torch import Tensor

from data_prep.negation.cues import count_cues
from data_prep.negation.wider_cues import has_cue, without_not
from data_prep.sources.pairs import Texts
from electra_min.affirmative.runner import FrozenT5
from electra_min.affirmative.t5 import PAD, T5
from electra_min.flags import MachineConfig
from electra_min.output import Measures

PROMPT = (
    "Premise: {}\n\nHypothesis: {}\n\nDoes the premise entail the hypothesis? Answer yes or no."
)
MAX_LENGTH = 512
MOST_FOOLED = 0.1  # A judge that passes more than this share of the control is not trusted.
LONGEST_NGRAM = 6
BETA = 2  # In chrF, recall counts this many times as much as precision.


@dataclass(frozen=True)
class Control:
    """A test of the judge. With its "not" deleted, hardly any sentence keeps its meaning."""

    model: str
    sentences_with_not: int
    passed: int
    trusted: bool | None  # This is None if no sentence had a "not".


class Judge:
    """An output keeps a sentence's meaning if a prompted T5 finds that each entails the other."""

    def __init__(self, name: str, config: MachineConfig) -> None:
        self.t5 = FrozenT5(name, config)

    def entails(self, pairs: Sequence[Texts]) -> list[bool]:
        """For each pair, whether the answer is likelier to start with "yes" than with "no"."""
        yes = self.t5.tokenizer.encode("yes").ids[-2]  # The last id is END.
        no = self.t5.tokenizer.encode("no").ids[-2]

        @torch.no_grad()
        def says_yes(model: T5, ids: Tensor, mask: Tensor) -> list[bool]:
            opening = ids.new_full((len(ids), 1), PAD)
            logits: Tensor = model(ids, mask, opening)[:, 0]
            return (logits[:, yes] > logits[:, no]).tolist()

        prompts = [PROMPT.format(*pair) for pair in pairs]
        return self.t5.answers("judge", prompts, MAX_LENGTH, says_yes, [yes, no])

    def keeps_meaning(self, sentences: Sequence[str], outputs: Sequence[str]) -> list[bool]:
        pairs = list(zip(sentences, outputs, strict=True))
        # Only an output that is entailed, and is not empty, is asked about the other way round.
        entailed = compress(pairs, self.entails(pairs))
        reversed_pairs = [(output, sentence) for sentence, output in entailed if output]
        both_ways = set(compress(reversed_pairs, self.entails(reversed_pairs)))
        return [(output, sentence) in both_ways for sentence, output in pairs]

    def control(self, sentences: Sequence[str]) -> Control:
        negated = [sentence for sentence in sentences if without_not(sentence) != sentence]
        passed = sum(self.keeps_meaning(negated, list(map(without_not, negated))))
        trusted = passed <= MOST_FOOLED * len(negated) if negated else None
        return Control(self.t5.name, len(negated), passed, trusted)


def load_judge(name: str, config: MachineConfig) -> Judge | None:
    """The judge that --judge names, if any."""
    return None if name == "none" else Judge(name, config)


def verdict(control: Control) -> str:
    """What a reader should know about the judge, in two sentences."""
    text = f"Meaning kept is an automatic measure: two-way entailment, judged by {control.model}. "
    if control.trusted is None:
        return text + 'No sentence here has a "not" to delete, so the judge is untested.'
    text += f'With "not" deleted, it passes {control.passed} of {control.sentences_with_not} '
    if control.trusted:
        return text + "sentences."
    return text + "sentences, so the measure cannot be trusted."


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
