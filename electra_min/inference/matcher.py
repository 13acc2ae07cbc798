"""An embedder or a reranker, ready to score how well texts match a query."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from data_prep.files.console import InputError, tracked
from data_prep.sources.pairs import Query, Texts
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.matchers import MatcherFiles, as_matcher
from electra_min.inference.logits import predict
from electra_min.inference.predictor import Predictor
from electra_min.tasks.matching import encode_input, inputs_of
from electra_min.training.batching import Array, Row, Rows
from electra_min.training.devices import Hardware
from electra_min.training.encoding import RowEncoder
from electra_min.training.objectives import Classification
from electra_min.training.truncation import Truncation


class Matcher(Predictor):
    backbone: MatcherFiles

    @property
    def is_embedder(self) -> bool:
        return self.backbone.is_embedder

    @property
    def reads_single(self) -> bool:
        return False

    @cached_property
    def outputs(self) -> dict[Texts, Array]:
        """Each input is run once, and its vector or its score is kept here."""
        return {}

    @cached_property
    def cut(self) -> dict[Texts, bool]:
        """The inputs that the model did not read to their end, and whether each lost a cue."""
        return {}

    def run(self, inputs: Iterable[Texts]) -> None:
        new = [texts for texts in dict.fromkeys(inputs) if texts not in self.outputs]
        if new:
            rows = Rows.of(map(self._encode, tracked("tokenize", new)))
            outputs = predict(Classification(self.model), rows, self.hardware)
            self.outputs.update(zip(new, map(np.asarray, outputs)))

    def _encode(self, texts: Texts) -> Row:
        encoder = RowEncoder(self.encoder.tokenizer, self.encoder.max_length)
        row = encode_input(texts, self.backbone, encoder)
        if encoder.truncated["rows"]:
            self.cut[texts] = bool(encoder.truncated["lost_a_cue"])
        return row

    def embed(self, texts: Sequence[str]) -> Array:
        """(texts, H) vectors, as `SentenceTransformer.encode` gives them."""
        if not self.is_embedder:
            raise InputError(f"{self.name} is a reranker, and gives no vectors.")
        inputs = [(self.backbone.prompt, text) for text in texts]
        self.run(inputs)
        return np.stack([self.outputs[prompted] for prompted in inputs])

    def scores(self, queries: Sequence[Query], index: "Matcher | None" = None) -> list[Array]:
        """For each query, the scores of its right texts and then of its wrong ones.

        An `index` is another embedder. The texts' vectors are then its, and only the query's ours.
        """
        index = index or self
        self.run(chain.from_iterable(inputs_of(query, self.backbone) for query in queries))
        index.run(chain.from_iterable(inputs_of(query, index.backbone) for query in queries))
        by_query = []
        for query in queries:
            outputs = [index.outputs[texts] for texts in inputs_of(query, index.backbone)]
            if self.is_embedder:
                outputs[0] = self.outputs[next(inputs_of(query, self.backbone))]
            by_query.append(self._compare(np.array(outputs, dtype=float)))
        return by_query

    def _compare(self, outputs: Array) -> Array:
        """An embedder's first output is the query's vector."""
        if not self.is_embedder:
            logits = outputs[:, 0]
            return np.asarray(1 / (1 + np.exp(-logits))) if self.backbone.has_sigmoid else logits
        if self.backbone.uses_cosine:
            outputs /= np.linalg.norm(outputs, axis=1, keepdims=True)
        return np.asarray(outputs[1:] @ outputs[0])

    def was_cut(self, query: Query) -> bool:
        return any(texts in self.cut for texts in inputs_of(query, self.backbone))

    def count_cuts(self, queries: Sequence[Query]) -> None:
        """The encoder's next report is of these queries, however many inputs each has."""
        self.encoder.were_cut = list(map(self.was_cut, queries))
        lost = sum(any(map(self.cut.get, inputs_of(query, self.backbone))) for query in queries)
        self.encoder.truncated = Truncation(rows=sum(self.encoder.were_cut), lost_a_cue=lost)


def predictor_for(backbone: Backbone, hardware: Hardware, max_length: int | None) -> Predictor:
    backbone = as_matcher(backbone)
    if isinstance(backbone, MatcherFiles):
        return Matcher(backbone, hardware, max_length)
    return Predictor(backbone, hardware, max_length)
