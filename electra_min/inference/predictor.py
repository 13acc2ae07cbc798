"""A trained model, ready to answer. The scripts, the commands and a user's program all use this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict

import torch
from torch import Tensor, nn

from data_prep.files.console import InputError
from data_prep.sources.pairs import Pair, three_way_names
from electra_min.checkpoint.backbone import Backbone, NoLabelsError
from electra_min.inference.logits import predict
from electra_min.tasks.items import item_tokens
from electra_min.tasks.own_files import check_form
from electra_min.tokenizers.base import Encoding
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.encoding import RowEncoder
from electra_min.training.gpu import compile_blocks
from electra_min.training.objectives import Classification, Detection
from electra_min.training.record import read_record

Row = str | Sequence[str] | Mapping[str, object]
# A dictionary has its texts under the first of these that it has in full.
KEYS = [
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("text", "text_pair"),
    ("text", "hypothesis"),
    ("text",),
    ("sentence",),
]


class Prediction(TypedDict):
    label: str  # It is spelled as in the model's config.json.
    score: float  # This is that label's probability.
    probabilities: dict[str, float]
    truncated: bool  # It is true if the model did not read all of the row.


class Predictor:
    def __init__(
        self,
        backbone: Backbone,
        hardware: Hardware,
        max_length: int | None,
        model: nn.Module | None = None,
    ) -> None:
        """Without a `max_length`, a run reads as many tokens as it was trained to.

        A caller that has built the backbone's `model` already, to train it, gives that.
        """
        self.backbone = backbone
        self.name = backbone.name
        self.labels = backbone.labels
        self.written_labels = backbone.written_labels
        self.is_multi_label = backbone.is_multi_label
        self.record = read_record(backbone.name)

        # A model with an RTD head and no classifier's is used as it is.
        self.is_discriminator = backbone.has_rtd_head and not backbone.labels
        build = backbone.discriminator if self.is_discriminator else backbone.classifier
        self.model = model or build()
        self.hardware = hardware.suited_to(self.model)
        if hardware.compile:
            compile_blocks(self.model)
        self.model.to(hardware.device)

        max_length = max_length or (self.record.max_length if self.record else backbone.longest)
        backbone.check_length(max_length)
        self.encoder = RowEncoder(backbone.tokenizer, max_length)
        # For a run of --affirm, this is replaced by what adds the interpretations to the pairs.
        self.interpret: Callable[[Sequence[Pair]], list[Pair]] = list

    @property
    def reads_single(self) -> bool | None:
        """Whether it reads single sentences, and no pairs. It is None if nothing says."""
        if self.record:
            return bool(self.record.single_sentences)
        return False if three_way_names(self.labels) else None

    def require_labels(self) -> None:
        if not self.labels:
            raise NoLabelsError(self.name)
        if len(self.labels) == 1:
            raise InputError(
                f"{self.name} gives a score, and no label. For its answers, use evaluate.py --file "
                "--predictions."
            )

    def predict(self, rows: Iterable[Row]) -> list[Prediction]:
        """A row is a sentence, a premise and a hypothesis, or a dictionary that has them."""
        if isinstance(rows, str | Mapping):
            rows = [rows]
        pairs = list(map(_as_pair, rows))
        advice = "Give a list of rows, even for one pair."
        for pair in pairs:
            check_form("`rows`", [pair], self.reads_single, advice)
        return self.classify(pairs) if pairs else []

    def logits(self, pairs: Sequence[Pair], encoder: RowEncoder) -> Tensor:
        rows = Rows.of(item_tokens(pair, encoder) for pair in pairs)
        return torch.stack(predict(Classification(self.model), rows, self.hardware))

    def classify(self, pairs: Sequence[Pair]) -> list[Prediction]:
        # Each call counts its own cut rows, since a server's threads may call this at once.
        encoder = RowEncoder(self.encoder.tokenizer, self.encoder.max_length)
        logits = self.logits(self.interpret(pairs), encoder)
        were_cut = encoder.were_cut
        encoder.report("predict")
        by_row = logits.sigmoid() if self.is_multi_label else logits.softmax(-1)
        labels = self.written_labels
        predictions = []
        for best, chances, was_cut in zip(logits.argmax(-1).tolist(), by_row.tolist(), were_cut):
            prediction = Prediction(
                label=labels[best],
                score=chances[best],
                probabilities=dict(zip(labels, chances)),
                truncated=was_cut,
            )
            predictions.append(prediction)
        return predictions

    def detect(self, encodings: Iterable[Encoding]) -> list[Tensor]:
        """A discriminator's logit for each token of each text. Above 0, it seems replaced."""
        rows = Rows.of({"ids": encoding.ids} for encoding in encodings)
        padded = predict(Detection(self.model), rows, self.hardware)
        return [logits[:length] for logits, length in zip(padded, rows.lengths.tolist())]


def _as_pair(row: Row) -> Pair:
    texts: object = [row] if isinstance(row, str) else row
    if isinstance(row, Mapping):
        keys = next((keys for keys in KEYS if row.keys() >= set(keys)), ())
        texts = [row[key] for key in keys]
    match texts:
        case [str(text)]:
            return Pair(text, "")
        case [str(premise), str(hypothesis)] if hypothesis:
            return Pair(premise, hypothesis)
    raise InputError(
        "A row is a sentence, a (premise, hypothesis) pair, or a dictionary with the keys "
        f"{'; '.join(map(' and '.join, KEYS))}. This is not: {row!r:.100}"
    )
