"""Count the rows of a scored set that a run, or a run before it, has met in its training data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from data_prep.files.console import say
from data_prep.files.storage import sha256
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import THREE_WAY, Key, Pair, matching_key
from data_prep.sources.rtd_files import read_examples
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.output import Measures
from electra_min.repair.rows import ROWS_HASH, read_for_repair, repair_rows
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.training.record import STORED_ROWS, RunRecord

Overlaps = dict[str, dict[str, Measures | None]]  # The counts are by set, and then by stage.

SHORTEST_PREMISE = 5  # A premise of fewer words, such as "Of course", is in any novel.


@dataclass
class Met:
    """The pairs and premises that some training data holds, as `matching_key` spells them."""

    pairs: set[Key] = field(default_factory=set)
    premises: set[str] = field(default_factory=set)

    def add(self, premise: str, hypothesis: str) -> None:
        self.pairs.add(matching_key(premise, hypothesis))
        self.premises.update(matching_key(premise))

    def count(self, scoring_set: ScoringSet) -> Measures:
        keys = [pair.key for pair in scoring_set.pairs]
        originals = [matching_key(*case.original) for case in scoring_set.cases if case.original]
        return {
            "same_pair": sum(key in self.pairs for key in keys),
            "same_premise": sum(premise in self.premises for premise, _ in keys),
            "edit_of_a_pair": sum(key in self.pairs for key in originals) if originals else None,
        }


def count_overlaps(
    folder: str, record: RunRecord | None, sets: Mapping[str, ScoringSet]
) -> Overlaps:
    """For each set, the counts in each stage of training. They are None where its data is gone."""
    stages: list[tuple[str, RunRecord]] = []
    while record:
        stages.insert(0, (folder, record))
        folder = record.parent.name
        record = record.parent.run
    counts: Overlaps = {name: {} for name in sets}
    for number, (folder, stage) in enumerate(stages, 1):
        title = f"{number}-pretraining" if "data" in stage.inputs else f"{number}-fine-tuning"
        met = _met_in(Path(folder).expanduser(), stage, title, sets.values())
        for name in sets:
            counts[name][title] = met.count(sets[name]) if met else None
    return counts


def _met_in(folder: Path, stage: RunRecord, title: str, sets: Iterable[ScoringSet]) -> Met | None:
    file = "data" if "data" in stage.inputs else "training file"
    path = Path(stage.files[file])
    if not (path.is_file() and sha256(path) == stage.inputs[file]):
        say(f"{title}: its data has moved or changed, so no overlap is counted")
        return None
    if file == "data":
        return in_texts((example.text for example in read_examples(path)), sets)
    # The dev file may be gone, and is not needed, so the training file stands in for it.
    config = stage.config(FinetuneConfig)
    is_tenth = config.train and not config.dev
    if config.task or config.train:
        config = replace(config, train=path, dev=None if is_tenth else path)
    if not config.negate:
        return in_pairs(read_task_data(config).train)
    data = read_for_repair(config, THREE_WAY)
    if (folder / STORED_ROWS).is_file():
        return in_pairs([*data.train, *PairReader().texts(folder / STORED_ROWS)])
    # A run holds none of its user's text, so the added rows are made again.
    plain, added, hashes = repair_rows(data.train, THREE_WAY, config)
    if hashes[ROWS_HASH] != stage.inputs.get(ROWS_HASH):
        say(f"{title}: the rows that --negate added cannot be made again, so no overlap is counted")
        return None
    return in_pairs([*plain, *added])


def in_pairs(pairs: Iterable[Pair]) -> Met:
    met = Met()
    for pair in pairs:
        met.add(pair.premise, pair.hypothesis)
    return met


def in_texts(texts: Iterable[str], sets: Iterable[ScoringSet]) -> Met:
    """A text holds a premise if it has its words in a row, and a pair if it has both sentences."""
    hypotheses = defaultdict(set)
    for case in chain(*(scoring_set.cases for scoring_set in sets)):
        hypotheses[case.pair.premise].add(case.pair.hypothesis)
        if case.original:
            hypotheses[case.original[0]].add(case.original[1])
    # With this index, a text is searched only for the premises whose first three words it has.
    by_opening = defaultdict(list)
    for premise in hypotheses:
        spaced = _spaced(premise)
        opening = tuple(spaced.split()[:3])
        by_opening[opening].append((premise, spaced))
    sizes = set(map(len, by_opening))

    met = Met()
    for text in map(_spaced, texts):
        words = text.split()
        runs_of_words = [zip(*(words[n:] for n in range(size))) for size in sizes]
        for opening in by_opening.keys() & chain(*runs_of_words):
            for premise, spaced in by_opening[opening]:
                if spaced not in text:
                    continue
                if len(premise.split()) >= SHORTEST_PREMISE:
                    met.premises.update(matching_key(premise))
                rest = text.replace(spaced, " | ", 1)  # A hypothesis can be part of its premise.
                for hypothesis in hypotheses[premise]:
                    if _spaced(hypothesis) in rest:
                        met.add(premise, hypothesis)
    return met


def _spaced(text: str) -> str:
    """The text's words in lower case, each with a space on either side."""
    words = re.findall(r"\w+", text.lower())
    return f" {' '.join(words)} "
