"""Does an output keep a sentence's meaning? A prompted T5 must find that each entails the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import torch
from torch import Tensor

from data_prep.negation.wider_cues import without_not
from data_prep.sources.pairs import Texts
from electra_min.affirmative.runner import FrozenT5
from electra_min.affirmative.t5 import PAD, T5
from electra_min.flags import MachineConfig

PROMPT = (
    "Premise: {}\n\nHypothesis: {}\n\nDoes the premise entail the hypothesis? Answer yes or no."
)
MAX_LENGTH = 512
MOST_FOOLED = 0.1  # A judge that passes more than this share of the control is not trusted.


@dataclass(frozen=True)
class Control:
    """A test of the judge. With its "not" deleted, hardly any sentence keeps its meaning."""

    model: str
    sentences_with_not: int
    passed: int
    trusted: bool | None  # This is None if no sentence had a "not".


class Judge:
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
