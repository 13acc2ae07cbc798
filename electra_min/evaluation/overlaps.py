"""Count the rows of an evaluation set that a run, or a run before it, has met in its training data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from data_prep.console import say
from data_prep.examples import read_examples
from data_prep.sources.files import sha256
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import Pair, matching_key
from electra_min.settings import Settings
from electra_min.tasks.negate import FORMS, forms_for, identity, tested_sentences
from electra_min.tasks.sets import ScoringSet, capped, learnable, without_neutral
from electra_min.tasks.table import TASKS

Counts = dict[str, int | None]

SHORTEST_PREMISE = 5  # words; "Of course" is in any novel


def count_overlaps(
    record: Mapping[str, Any], sets: Mapping[str, ScoringSet]
) -> dict[str, dict[str, Counts | None]]:
    """For each set, the counts for each stage of training, the earliest first. None where its data is gone."""
    found: dict[str, dict[str, Counts | None]] = {name: {} for name in sets}
    for number, run in enumerate(_lineage(record), 1):
        pretrains = "data" in run["inputs"]
        stage, key = (
            (f"{number}-pretraining", "data")
            if pretrains
            else (f"{number}-fine-tuning", "training file")
        )
        path, counts = Path(run.get("files", {}).get(key, "")), {}
        if not (path.is_file() and sha256(path) == run["inputs"][key]):
            say(f"{stage}: its data has moved or changed, so no overlap is counted")
        elif pretrains:
            counts = in_texts((example.text for example in read_examples(path)), sets)
        elif pairs := _trained_pairs(run, path):
            counts = in_pairs(pairs, sets)
        else:
            say(f"{stage}: its negated forms cannot be made again, so no overlap is counted")
        for name in sets:
            found[name][stage] = counts.get(name)
    return found


def _trained_pairs(run: Mapping[str, Any], path: Path) -> list[Pair]:
    given = run["settings"]
    task, reader = TASKS.get(given["task"]), PairReader(given.get("columns"), given.get("labels"))
    file = learnable(task.read(path), task.labels) if task else reader.read(path)
    trained = without_neutral(capped(file, given["max_rows"], given["seed"]), given.get("neutral"))
    if not given.get("negate"):
        return trained.pairs
    data_dir, cache_dir = (given[name] and Path(given[name]) for name in ("data_dir", "cache_dir"))
    folders = Settings(data_dir=data_dir, cache_dir=cache_dir)
    labels, spared = (
        sorted({pair.label for pair in file.pairs}),
        tested_sentences(folders.sources, fetch=False),
    )
    forms = forms_for(
        trained, task.labels if task else labels, given["neutral"], spared, given["seed"]
    )
    return trained.pairs + forms if identity(forms) == run["inputs"][FORMS] else []


def _lineage(record: Mapping[str, Any] | None) -> Iterator[Mapping[str, Any]]:
    if record:
        yield from _lineage(record["parent"]["run"])
        yield record


def in_pairs(trained: list[Pair], sets: Mapping[str, ScoringSet]) -> dict[str, Counts]:
    pairs = {matching_key(pair.premise, pair.hypothesis) for pair in trained}
    return {
        name: _count(some, pairs, {premise for premise, _ in pairs}) for name, some in sets.items()
    }


def in_texts(texts: Iterable[str], sets: Mapping[str, ScoringSet]) -> dict[str, Counts]:
    """A premise is met where its words stand in a text, in a row; a pair, where both its sentences stand in one."""
    partners: dict[str, set[str]] = defaultdict(set)
    for some in sets.values():
        for premise, hypothesis in [
            *((pair.premise, pair.hypothesis) for pair in some.pairs),
            *some.originals,
        ]:
            partners[premise].add(hypothesis)
    by_opening = defaultdict(
        list
    )  # so that a text is searched only for the premises that could be in it
    for premise in partners:
        by_opening[tuple(_spaced(premise).split()[:3])].append((premise, _spaced(premise)))
    sizes, pairs, premises = (
        {len(opening) for opening in by_opening} - {0},
        set[tuple[str, ...]](),
        set[str](),
    )
    for text in map(_spaced, texts):
        words = text.split()
        for size in sizes:
            for opening in by_opening.keys() & zip(*(words[n:] for n in range(size)), strict=False):
                for premise in (
                    premise for premise, spaced in by_opening[opening] if spaced in text
                ):
                    if len(premise.split()) >= SHORTEST_PREMISE:
                        premises.update(matching_key(premise))
                    rest = text.replace(
                        _spaced(premise), " | ", 1
                    )  # a hypothesis can be part of its premise
                    pairs.update(
                        matching_key(premise, other)
                        for other in partners[premise]
                        if _spaced(other) in rest
                    )
    return {
        name: _count(some, pairs, premises | {premise for premise, _ in pairs})
        for name, some in sets.items()
    }


def _spaced(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def _count(some: ScoringSet, pairs: set[tuple[str, ...]], premises: set[str]) -> Counts:
    keys = [matching_key(pair.premise, pair.hypothesis) for pair in some.pairs]
    return {
        "same_pair": sum(key in pairs for key in keys),
        "same_premise": sum(premise in premises for premise, _ in keys),
        "edit_of_a_pair": sum(matching_key(*pair) in pairs for pair in some.originals)
        if some.originals
        else None,
    }
