"""The answers of an embedder or a reranker, and the measures of a ranking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import comb
from textwrap import shorten

import numpy as np

from data_prep.sources.pairs import Pair, Query
from data_prep.sources.queries import RIGHT
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.intervals import Estimate, mean_estimate
from electra_min.evaluation.metrics import mean, ranks
from electra_min.output import Measures
from electra_min.training.batching import Array

DISCOUNTS = 1 / np.log2(np.arange(2, 12))  # nDCG looks at the first ten ranks.


@dataclass(frozen=True, kw_only=True)
class PairScores(Answers):
    """Scores that have no scale of their own, so only their order is measured."""

    goes_by: str
    scored: Array  # (rows,) This is what the model gave: a score, or the text that it put first.
    threshold: float | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (self.goes_by, "auc") if self.goes_by == "balanced_accuracy" else (self.goes_by,)

    @property
    def main_measure(self) -> str:
        return self.goes_by

    def cut_at(self, threshold: float) -> "PairScores":
        """A pair's logit is its rank less the threshold's, since large scores would saturate."""
        leads = ranks(self.scored) - np.sum(self.scored < threshold)
        logits = np.stack([np.zeros_like(leads), leads / len(leads)], axis=1)
        decided = (self.scored >= threshold).astype(int)
        return replace(self, logits=logits, decided=decided, threshold=threshold)

    def with_threshold(self, threshold: float, labels: Sequence[str]) -> "PairScores":
        """At the user's threshold the decisions count, or refusing every pair would do no harm."""
        return replace(self.cut_at(threshold), goes_by="balanced_accuracy")

    def only(self, rows: Array) -> "PairScores":
        part = super().only(rows)
        assert isinstance(part, PairScores)
        return part if part is self else replace(part, scored=self.scored[rows])

    def scores(self) -> Measures:
        scores: dict[str, float | None] = {"rows": len(self.gold)}
        for name in self.names:
            value = float(self.measure(name, np.ones(len(self.gold))))
            scores[name] = None if np.isnan(value) else value
        return {**scores, "chance": self.chance}

    def scores_and_loss(self) -> Measures:
        return self.scores()

    def said(self, row: int, labels: Sequence[str]) -> str:
        return f"{'accepted' if self.predicted[row] else 'refused'} at {self.scored[row]:.3f}"

    def mistake(self, row: int, label: str, labels: Sequence[str]) -> str:
        due = "accepted" if self.gold[row] else "refused"
        return f"it should be {due}, and scored {self.scored[row]:.3f}"


@dataclass(frozen=True, kw_only=True)
class Rankings(PairScores):
    """A row is a query. Its two logits are its best wrong text's score and its worst right one's.

    So its gold label is 1, and a tie is wrong.
    """

    credits: Array  # (rows, 2) These are the query's measure, and that of a random order.
    weakest: Array  # (rows,) This is the right text that it scored lowest.

    @property
    def chance(self) -> float:
        return float(self.credits[:, 1].mean())

    def only(self, rows: Array) -> "Rankings":
        part = super().only(rows)
        assert isinstance(part, Rankings)
        if part is self:
            return part
        return replace(part, credits=self.credits[rows], weakest=self.weakest[rows])

    def as_failed(self, pair: Pair, row: int) -> Pair:
        return replace(pair, hypothesis=self.weakest[row])

    def measure(self, name: str, weights: Array) -> Array:
        return mean(self.credits[:, 0], weights)

    def bootstrap(self, name: str) -> Estimate:
        return mean_estimate(self.credits[:, 0], self.units)

    def said(self, row: int, labels: Sequence[str]) -> str:
        rival = shorten(self.scored[row], 150, placeholder=" ...")
        return "first" if self.predicted[row] else f'below "{rival}"'

    def mistake(self, row: int, label: str, labels: Sequence[str]) -> str:
        return f"it came {self.said(row, labels)}"


def of_pairs(labels: Sequence[str], scores: Array, units: Array, measure: str) -> PairScores:
    """For AUC, a pair counts as right or wrong by a threshold that lets as many pass as should."""
    if measure == "spearman":
        gold = np.array(labels, dtype=float)
        return PairScores(gold, scores[:, None], units, goes_by=measure, scored=scores)
    gold = (np.array(labels) == RIGHT).astype(int)
    answers = PairScores(gold, scores[:, None], units, goes_by=measure, scored=scores)
    return answers.cut_at(np.sort(scores)[-max(gold.sum(), 1)])


def of_queries(
    queries: Sequence[Query], scores: Sequence[Array], units: Array, measure: str
) -> Rankings:
    logits = []
    credits = []
    rivals = []
    weakest = []
    for query, by_text in zip(queries, scores, strict=True):
        right, wrong = np.split(by_text, [len(query.right)])
        logits.append([wrong.max(), right.min() if len(right) else wrong.max()])
        rivals.append(query.wrong[wrong.argmax()])
        weakest.append(query.right[right.argmin()] if len(right) else query.hypothesis)
        # A right text ranks below the wrong ones that it ties with. The first rank is 0.
        wrong_above = np.sort((wrong >= right[:, None]).sum(1))
        credits.append(CREDITS[measure](wrong_above + np.arange(len(right)), query))
    table = np.array(credits)
    if measure == "paired_accuracy":  # Two rows in a row are a pair, and both must be right.
        table = table.reshape(-1, 2, 2).prod(1).repeat(2, axis=0)
    return Rankings(
        gold=np.ones(len(queries), dtype=int),
        logits=np.array(logits),
        units=units,
        goes_by=measure,
        scored=np.array(rivals, dtype=object),
        credits=table,
        weakest=np.array(weakest, dtype=object),
    )


def _all_first(places: Array, query: Query) -> tuple[float, float]:
    count = len(places)
    return float(places[-1] == count - 1), 1 / comb(count + len(query.wrong), count)


def _reciprocal_rank(places: Array, query: Query) -> tuple[float, float]:
    texts = len(places) + len(query.wrong)
    by_chance = 0.0
    for rank in range(1, texts + 1):  # The other right texts must all come after this rank.
        by_chance += comb(texts - rank, len(places) - 1) / comb(texts, len(places)) / rank
    return 1 / (places[0] + 1), by_chance


def _ndcg(places: Array, query: Query) -> tuple[float, float]:
    texts = len(places) + len(query.wrong)
    best = DISCOUNTS[: len(places) + query.missed].sum()
    gain = DISCOUNTS[places[places < len(DISCOUNTS)]].sum()
    return gain / best, len(places) / texts * DISCOUNTS[:texts].sum() / best


# Each takes the places of a query's right texts. It gives their credit, and the credit by chance.
CREDITS: dict[str, Callable[[Array, Query], tuple[float, float]]] = {
    "accuracy": _all_first,
    "paired_accuracy": _all_first,
    "mrr": _reciprocal_rank,
    "ndcg": _ndcg,
}
