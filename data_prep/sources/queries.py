"""Queries with right and wrong texts: the rows for an embedder or a reranker, and their readers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import read_json_rows
from data_prep.files.tables import Columns
from data_prep.sampling import stable_hash
from data_prep.sources.catalog import require_file
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import Pair, Query, filled_rows

RIGHT = "right"
WRONG = "wrong"
# A user's file may spell the two labels in any of these ways.
SPELLINGS = {
    **dict.fromkeys([RIGHT, "1", "true", "yes", "same", "relevant"], RIGHT),
    **dict.fromkeys([WRONG, "0", "false", "no", "different", "irrelevant"], WRONG),
}
WIKIQA: Columns = {
    "query": ["question", "query"],
    "text": ["sentence", "passage"],
    "label": ["label"],
}


def query_of(query: str, right: Iterable[str], wrong: Iterable[str], unit: str = "") -> Query:
    """It shows its first right text as its hypothesis."""
    right = tuple(right)
    shown = right[0] if right else ""
    return Query(query, shown, RIGHT, right=right, wrong=tuple(wrong), unit=unit or query)


def by_query(pairs: Iterable[Query]) -> list[Query]:
    """Gather labelled pairs. A query needs a right text and a wrong one, or it orders nothing."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.premise].append(pair)
    queries = []
    for query, group in groups.items():
        right = dict.fromkeys(pair.hypothesis for pair in group if pair.label == RIGHT)
        wrong = dict.fromkeys(pair.hypothesis for pair in group if pair.label == WRONG)
        if right and wrong:
            queries.append(replace(query_of(query, right, wrong), is_search=group[0].is_search))
    return queries


def as_query(pair: Pair, is_search: bool = True) -> Query:
    """One pair, to be scored by itself."""
    label = SPELLINGS.get(pair.label, pair.label)
    return Query(pair.premise, pair.hypothesis, label, (pair.hypothesis,), is_search=is_search)


def read_own_pairs(path: Path, reader: PairReader, optional: str = "") -> tuple[list[Query], int]:
    """A user's pairs, and the number that are labelled -. Their "label" may be `optional`."""
    columns = reader.columns(path, list(SPELLINGS))
    if "hypothesis" not in columns:
        raise InputError(
            f"{path} has single sentences, and an embedder or a reranker is scored on pairs. If "
            "its columns have other names, use --columns."
        )
    file = reader.read_for_model(path, list(SPELLINGS), optional)
    # Two questions, or two texts that are the "same", are of one kind whatever they are called.
    first = columns["premise"][0].lower()
    is_search = first in ("query", "question") and first not in columns["hypothesis"][0].lower()
    is_search = is_search and all(pair.label != "same" for pair in file.pairs)
    return [as_query(pair, is_search) for pair in file.pairs], file.unlabelled


def is_for_selection(query: Query) -> bool:
    """A fifth of a training file is kept out of training, to choose settings on."""
    return stable_hash(0, query.unit) % 5 == 0


def read_nevir(path: Path) -> list[Query]:
    """Weller et al. (2024). Two passages differ by a negation, and each answers one question."""
    queries = []
    columns = {name: [name] for name in ("q1", "q2", "doc1", "doc2")}
    for _, (first_query, second_query, first, second) in filled_rows(path, columns):
        # Several rows have the same first passage, and so are one unit.
        queries.append(query_of(first_query, [first], [second], unit=first))
        queries.append(query_of(second_query, [second], [first], unit=first))
    return queries


def read_semantoneg(path: Path) -> list[Query]:
    """Vahtola et al. (2022). A sentence's paraphrase has the antonym, and the other polarity."""
    queries = []
    for line, row in read_json_rows(path):
        try:
            wrong = list(row["sentences"])
            right = wrong.pop(row["label"])
            queries.append(replace(query_of(row["input"], [right], wrong), is_search=False))
        except (KeyError, IndexError, TypeError) as error:
            raise InputError(f"{path}, line {line} is not a row of SemAntoNeg.") from error
    return queries


def wikiqa_pairs(path: Path) -> Iterator[Query]:
    """Yang et al. (2015). Each question comes with the sentences of an article's summary."""
    for _, (question, sentence, label) in filled_rows(path, WIKIQA):
        yield as_query(Pair(question, sentence, label))


def read_wikiqa(path: Path) -> list[Query]:
    return by_query(wikiqa_pairs(path))


def read_scifact(path: Path) -> list[Query]:
    """Wadden et al. (2020), as BEIR has it. `path` is the file that says what is relevant."""
    folder = path.parents[1]
    abstracts = {}
    columns = {name: [name] for name in ("_id", "title", "text")}
    for _, (number, title, text) in filled_rows(require_file(folder, "corpus"), columns):
        abstracts[number] = f"{title} {text}"
    relevant = defaultdict(list)
    columns = {name: [name] for name in ("query-id", "corpus-id")}
    for _, (claim_number, number) in filled_rows(path, columns):
        relevant[claim_number].append(number)

    queries = []
    columns = {name: [name] for name in ("_id", "text")}
    for _, (claim_number, claim) in filled_rows(require_file(folder, "queries"), columns):
        numbers = relevant[claim_number]
        right = [abstracts[number] for number in abstracts if number in numbers]
        if right:
            wrong = [abstracts[number] for number in abstracts if number not in numbers]
            queries.append(query_of(claim, right, wrong))
    return queries
