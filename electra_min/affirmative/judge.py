"""Is the meaning kept? A prompted T5 must find that each of the two texts entails the other."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from data_prep.negation.wider_cues import without_not
from electra_min.affirmative.runner import FrozenT5
from electra_min.model.t5 import PAD
from electra_min.settings import Settings

JUDGE = "google/flan-t5-base"
PROMPT = (
    "Premise: {}\n\nHypothesis: {}\n\nDoes the premise entail the hypothesis? Answer yes or no."
)
LENGTH = 512
MOST_FOOLED = 0.1  # the share of reversed sentences that a judge may pass, and still be trusted


class Judge:
    def __init__(self, name: str, settings: Settings) -> None:
        self.t5 = FrozenT5(name, settings)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether its answer is likelier to start with "yes" than with "no"."""
        yes, no = (self.t5.tokenizer.encode(word).ids[-2] for word in ("yes", "no"))

        @torch.no_grad()
        def work(ids: Tensor, mask: Tensor) -> list[bool]:
            logits = self.t5.model(ids, mask, ids.new_full((len(ids), 1), PAD))[:, 0]
            return list((logits[:, yes] > logits[:, no]).tolist())

        return self.t5.answers(
            "judge", [PROMPT.format(*pair) for pair in pairs], LENGTH, work, [yes, no]
        )

    def keeps_meaning(self, sentences: Sequence[str], outputs: Sequence[str]) -> list[bool]:
        pairs = list(zip(sentences, outputs, strict=True))
        forward = [
            pair
            for pair, entailed in zip(pairs, self.entails(pairs), strict=True)
            if entailed and pair[1]
        ]
        kept = dict(
            zip(
                forward,
                self.entails([(output, sentence) for sentence, output in forward]),
                strict=True,
            )
        )
        return [kept.get(pair, False) for pair in pairs]

    def control(self, sentences: Sequence[str]) -> dict[str, Any]:
        """How many of the sentences it passes with their "not" deleted. Nearly none of those keep their meaning."""
        negated = [sentence for sentence in sentences if without_not(sentence) != sentence]
        passed = sum(self.keeps_meaning(negated, list(map(without_not, negated))))
        trusted = passed <= MOST_FOOLED * len(negated) if negated else None
        return {
            "model": self.t5.name,
            "sentences_with_not": len(negated),
            "passed": passed,
            "trusted": trusted,
        }


def verdict(control: dict[str, Any]) -> str:
    judged = (
        f"Meaning kept is an automatic measure: two-way entailment, judged by {control['model']}."
    )
    if control["trusted"] is None:
        return f'{judged} No sentence here has a "not" to delete, so the judge is untested.'
    passes = f'With "not" deleted, it passes {control["passed"]} of {control["sentences_with_not"]} sentences'
    return (
        f"{judged} {passes}{'.' if control['trusted'] else ', so the measure cannot be trusted.'}"
    )
