"""A model of NLI as a classifier of any labels (Yin et al. 2019), as `pipeline` makes it one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from data_prep.files.console import InputError
from data_prep.sources.pairs import ENTAILMENT, Item, Pair, label_name
from electra_min.checkpoint.backbone import Backbone
from electra_min.inference.predictor import Predictor
from electra_min.training.devices import Hardware
from electra_min.training.encoding import RowEncoder


class ZeroShot(Predictor):
    """A text is the premise of a pair for each candidate. The most entailed one is the answer."""

    def __init__(
        self,
        backbone: Backbone,
        hardware: Hardware,
        max_length: int | None,
        candidates: Sequence[str],
        template: str,
    ) -> None:
        labels = tuple(map(label_name, candidates))
        if len(set(labels) - {""}) < max(len(labels), 2):
            raise InputError("Give two or more different candidates, as in refund,complaint.")
        if template.count("{}") != 1:
            raise InputError("The template needs {} once, in the place of the candidate.")
        if ENTAILMENT not in backbone.labels:
            raise InputError(
                f"Candidates need a model of NLI, and {backbone.name} has no output called "
                "entailment. If it only lacks the name, give --model-labels."
            )
        super().__init__(backbone, hardware, max_length)
        self.hypotheses = [template.replace("{}", candidate) for candidate in candidates]
        self.labels = labels
        self.written_labels = tuple(candidates)
        self.is_multi_label = False

    @property
    def reads_single(self) -> bool:
        return True

    def logits(self, pairs: Sequence[Pair], encoder: RowEncoder) -> Tensor:
        # Of an `Item` that is too long, only the premise is cut.
        items = []
        for pair in pairs:
            item = pair if isinstance(pair, Item) else Item(pair.premise, "")
            items += [replace(item, hypothesis=hypothesis) for hypothesis in self.hypotheses]
        entailment = super().logits(items, encoder)[:, self.backbone.labels.index(ENTAILMENT)]
        were_cut = np.reshape(encoder.were_cut, (len(pairs), -1))
        encoder.were_cut = list(map(any, were_cut))
        return entailment.view(len(pairs), -1)
