"""The sets for an embedder or a reranker: the written corpus, a public set, or a user's file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from data_prep.contrast.written import Item, paraphrases, read_items, searches
from data_prep.files.console import InputError, say
from data_prep.files.reading import read_json
from data_prep.files.storage import fingerprint, write_json
from data_prep.sources.catalog import split_path
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import Query
from data_prep.sources.queries import as_query, by_query, is_for_selection, read_own_pairs
from electra_min.checkpoint.load import load_backbone
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.scoring_set import Case, ScoringSet
from electra_min.inference.matcher import Matcher, predictor_for
from electra_min.processes import on_rank_zero, rank_zero_first
from electra_min.tasks.data import sample_to_score
from electra_min.tasks.matching import PUBLIC_SETS
from electra_min.tasks.table import TASKS

# A reranker is too slow for all of SciFact. It orders what this embedder finds for each claim.
RETRIEVER = "sentence-transformers/all-MiniLM-L6-v2"
CANDIDATES = 20


def read_query_sets(config: EvaluateConfig, matcher: Matcher) -> dict[str, ScoringSet]:
    is_selection = config.split == "selection"
    sets = {}
    with rank_zero_first():
        if config.file:
            sets = own_sets(config.file, config.reader)
            if config.threshold is not None:  # With a threshold, even a search judges its pairs.
                sets[config.file.name] = replace(sets[config.file.name], is_judged=True)
        elif config.task == "stsb":
            split = "train" if is_selection else "dev"
            pairs = TASKS["stsb"].read_split(split, config.sources).pairs
            scored = [replace(as_query(pair, is_search=False), label=pair.label) for pair in pairs]
            sets[f"stsb-{split}"] = replace(ScoringSet.of(scored), measure="spearman")
        elif config.task:
            name = f"{config.task}-{'selection' if is_selection else 'test'}"
            sets[name] = public_set(config.task, is_selection, config.sources)
    if config.probes or not sets:
        sets.update(written_sets("selection" if is_selection else "test", matcher.is_embedder))
    if config.task == "scifact" and not matcher.is_embedder:
        sets[name] = sets[name].with_pairs(_retrieved(sets[name].queries, config, matcher))
    sets = {name: replace(sets[name], own_cues=config.own_cues) for name in sets}
    return {name: some_units(sets[name], config.dev_rows) for name in sets}


def written_sets(part: str, is_embedder: bool) -> dict[str, ScoringSet]:
    makers: dict[str, Callable[[Item], list[Query]]] = {"queries": searches}
    if is_embedder:
        makers["paraphrases"] = paraphrases
    sets = {}
    for name, make in makers.items():
        cases = []
        for unit, item in enumerate(read_items(part)):
            cases += [Case.of_item(query, unit, item) for query in make(item)]
        scoring_set = ScoringSet(cases, tries_negation=True, measure="accuracy", by=Case.OF_ITEM)
        sets[f"written-{name}"] = scoring_set
    return sets


def public_set(name: str, is_selection: bool, data_dir: Path) -> ScoringSet:
    """Only NevIR and WikiQA have training rows, and so a part to choose settings on."""
    if is_selection and name not in ("nevir", "wikiqa"):
        raise InputError(f"{name} is only for testing, and has no --split selection.")
    read, measure = PUBLIC_SETS[name]
    path = split_path(name, "train" if is_selection else "test", data_dir)
    queries = [query for query in read(path) if is_for_selection(query) or not is_selection]
    if not queries:
        raise InputError(f"{path} has no query to score.")
    tries_negation = name in ("nevir", "semantoneg")
    return replace(_of_queries(queries), measure=measure, tries_negation=tries_negation)


def own_sets(path: Path, reader: PairReader) -> dict[str, ScoringSet]:
    """All the pairs, as one threshold must judge them; and each query's texts, as a search does."""
    pairs, unlabelled = read_own_pairs(path, reader)
    scoring_set = replace(ScoringSet.of(pairs, unlabelled), measure="auc")
    records = reader.records(path, reader.columns(path, ["right"]), len(pairs))
    cases = scoring_set.with_records(records).cases
    of_pairs = replace(scoring_set, cases=cases)
    queries = by_query(pairs)
    firsts = {case.pair.premise: case.record or {} for case in reversed(cases)}
    left_out = len(firsts) - len(queries)
    if left_out > len(queries):
        return {path.name: of_pairs}
    of_queries = _of_queries(queries).with_records([firsts[query.premise] for query in queries])
    if not queries[0].is_search:
        return {path.name: of_pairs, f"{path.name}, by query": replace(of_queries, is_judged=False)}
    if left_out:
        caution = (
            f"{left_out:,} of the {len(firsts):,} queries lack a right text or a wrong one, and so "
            "are not among these."
        )
        of_queries = replace(of_queries, cautions=(caution,))
    # A search needs only each query's order, so there the headline leaves the pairs out.
    return {f"{path.name}, by query": of_queries, path.name: replace(of_pairs, is_judged=False)}


def _of_queries(queries: Iterable[Query]) -> ScoringSet:
    units: dict[str, int] = {}
    cases = [Case(query, units.setdefault(query.unit, len(units))) for query in queries]
    return ScoringSet(cases, measure="accuracy", counts_copies=True)


def some_units(scoring_set: ScoringSet, rows: int | None) -> ScoringSet:
    """About so many rows. The rows of a unit stay together."""
    units = list(dict.fromkeys(case.unit for case in scoring_set.cases))
    count = rows and max(1, rows * len(units) // len(scoring_set.cases))
    kept = set(sample_to_score(units, count))
    return replace(scoring_set, cases=[case for case in scoring_set.cases if case.unit in kept])


def _retrieved(queries: Sequence[Query], config: EvaluateConfig, reranker: Matcher) -> list[Query]:
    """Each query with only its best candidates. They are found once, and kept in the cache."""
    claims = [query.premise for query in queries]
    key = fingerprint([RETRIEVER, CANDIDATES, claims, queries[0].right + queries[0].wrong])
    path = config.cache / f"candidates-{key[:16]}.json"
    if not on_rank_zero(path.exists):
        say(f"{RETRIEVER} finds {CANDIDATES} candidates for each query, and {path} keeps them")
        hardware = replace(reranker.hardware, precision="fp32")
        retriever = predictor_for(load_backbone(RETRIEVER), hardware, None)
        assert isinstance(retriever, Matcher)
        best = [(-scores).argsort()[:CANDIDATES].tolist() for scores in retriever.scores(queries)]
        on_rank_zero(write_json, path, {"best": best})
    narrowed = []
    for query, places in zip(queries, read_json(path)["best"], strict=True):
        count = len(query.right)
        right = tuple(query.right[place] for place in places if place < count)
        wrong = tuple(query.wrong[place - count] for place in places if place >= count)
        narrowed.append(replace(query, right=right, wrong=wrong, missed=count - len(right)))
    return narrowed
