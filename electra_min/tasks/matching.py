"""The task of an embedder or a reranker: to score right texts above wrong ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.files.console import tracked
from data_prep.sources import queries
from data_prep.sources.pairs import Labels, Pair, PairFile, Query, Texts, read_pairs
from electra_min.checkpoint.matchers import MatcherFiles
from electra_min.tasks.task import Task
from electra_min.training.batching import Row, Rows
from electra_min.training.encoding import RowEncoder

MOST_INPUTS = 5  # A row of training runs the model on at most so many texts, or pairs of them.

# These are only scored. Each has its reader, and the measure that its authors use.
PUBLIC_SETS = {
    "nevir": (queries.read_nevir, "paired_accuracy"),
    "semantoneg": (queries.read_semantoneg, "accuracy"),
    "wikiqa": (queries.read_wikiqa, "mrr"),
    "scifact": (queries.read_scifact, "ndcg"),
}


@dataclass(frozen=True, slots=True)
class Comparison(Pair):
    """A row of training. Every right text of its queries should outscore every wrong one."""

    queries: tuple[Query, ...] = ()


def comparison_of(*compared: Query) -> Comparison:
    return Comparison(compared[0].premise, compared[0].hypothesis, queries=compared)


def inputs_of(query: Query, matcher: MatcherFiles) -> Iterator[Texts]:
    """A reranker reads the query with each text. An embedder reads all singly, after a prompt."""
    if matcher.is_embedder:
        yield matcher.query_prompt if query.is_search else matcher.prompt, query.premise
        first = matcher.text_prompt if query.is_search else matcher.prompt
    else:
        first = matcher.prompt + query.premise
    for text in query.right + query.wrong:
        yield first, text


def encode_input(texts: Texts, matcher: MatcherFiles, encoder: RowEncoder) -> Row:
    first, second = map(str.lower, texts) if matcher.lowercases else texts
    if matcher.is_embedder:
        return {"ids": encoder.encode(first + second).ids}
    encoding = encoder.encode(first, second)
    return {"ids": encoding.ids, "segments": encoding.segments}


@dataclass(frozen=True, kw_only=True)
class Matching(Task):
    matcher: MatcherFiles
    name: str = ""
    read: Callable[..., PairFile] = read_pairs
    labels: Labels = ()

    def encode(self, pairs: Sequence[Pair], encoder: RowEncoder) -> Rows:
        """A row has its inputs end to end, as a row of multiple choice has its choices."""
        rows = []
        tables = []
        for comparison in tracked("tokenize", pairs):
            assert isinstance(comparison, Comparison)
            inputs, relevance = self._relevance(comparison)
            row: dict[str, list[int]] = defaultdict(list)
            for number, texts in enumerate(inputs):
                columns = encode_input(texts, self.matcher, encoder)
                for name, values in columns.items():
                    row[name] += values
                row["choice"] += [number] * len(columns["ids"])
            rows.append(row)
            tables.append(relevance)
        encoded = Rows.of(rows)
        encoded.per_row["relevance"] = np.array(tables)
        return encoded

    def _relevance(self, comparison: Comparison) -> tuple[list[Texts], list[list[int]]]:
        """The distinct inputs, and a table that has 1 for a right pair and -1 for a wrong one.

        An embedder's pair is at [query][text]. A reranker's pair is one input, at [0][input].
        """
        places: dict[Texts, int] = {}
        relevance = [[0] * MOST_INPUTS for _ in range(MOST_INPUTS)]
        for query in comparison.queries:
            numbers = [places.setdefault(t, len(places)) for t in inputs_of(query, self.matcher)]
            line = numbers.pop(0) if self.matcher.is_embedder else 0
            for place, number in enumerate(numbers):
                relevance[line][number] = 1 if place < len(query.right) else -1
        return list(places), relevance
