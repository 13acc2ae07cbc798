"""The rows on which an embedder or a reranker is held to its old outputs (docs/method.md)."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

from data_prep.sources.queries import is_for_selection, query_of, wikiqa_pairs
from electra_min.tasks.matching import Comparison, comparison_of

SHORTEST_PARAGRAPH = 4  # A claim is taken from a paragraph of at least so many sentences.
DISTANCE = 10  # Rows that are this far apart mostly share their domain, but not their text.


def questions(wikiqa: Path) -> Iterator[Comparison]:
    """WikiQA's questions, each with one or two sentences, or with their whole paragraph."""
    for question, sentences in _paragraphs(wikiqa):
        yield _held(question, [" ".join(sentences)])
        for start in range(0, len(sentences), 2):
            yield _held(question, sentences[start : start + 2])


def claims(wikiqa: Path, rng: Random) -> list[Comparison]:
    """A query need not be a question. Here it is a sentence, with the rest of its paragraph."""
    rows = []
    for _, sentences in _paragraphs(wikiqa):
        if len(sentences) >= SHORTEST_PARAGRAPH:
            claim = sentences.pop(rng.randrange(len(sentences)))
            rows.append(_held(claim, [" ".join(sentences)]))
    return rows


def strangers(rows: Sequence[Comparison]) -> list[Comparison]:
    """Each row's query with another row's text.

    Every other text of a repair is on its query's topic. A reranker that sees only those forgets
    how low to score the rest.
    """
    return [_held(row.premise, [other.hypothesis]) for row, other in zip(rows, rows[DISTANCE:])]


def _paragraphs(wikiqa: Path) -> Iterator[tuple[str, list[str]]]:
    for question, pairs in groupby(wikiqa_pairs(wikiqa), lambda pair: pair.premise):
        sentences = [pair.hypothesis for pair in pairs]
        if not is_for_selection(query_of(question, sentences, ())):
            yield question, sentences


def _held(query: str, texts: list[str]) -> Comparison:
    """With no wrong text, a row orders nothing."""
    return comparison_of(query_of(query, texts, ()))
