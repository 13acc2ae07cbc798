"""The sets that a model is scored on: a task's, a file, the public benchmarks, or the probes.

A discriminator is scored as it is. Each of its sets has two labels, with the true one first.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from data_prep.contrast.negated_pairs import tidy
from data_prep.contrast.split import sets_of
from data_prep.examples import Example
from data_prep.files.console import InputError, say
from data_prep.files.reading import Json
from data_prep.files.storage import sha256
from data_prep.files.tables import first_json_keys
from data_prep.negation.probes import make_probes
from data_prep.negation.wider_cues import find_cues, has_cue
from data_prep.sources.benchmarks import (
    BENCHMARKS,
    TRUE_FALSE,
    TRUTH,
    TRUTH_OF,
    read_benchmarks,
    read_statements,
    read_true_false,
)
from data_prep.sources.catalog import locate
from data_prep.sources.negated_nli import Triplet, negated_path, read_triplets, split_places
from data_prep.sources.nlu import COLUMNS, SENTIMENTS
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import (
    NLI_TASKS,
    THREE_WAY,
    TWO_WAY,
    Item,
    Key,
    KindedPair,
    Labels,
    Pair,
    PairFile,
    Texts,
    fields_of,
    in_two_labels,
    is_single,
    nli_labels_of,
    three_way_names,
)
from data_prep.sources.rtd_files import read_examples
from electra_min.evaluation.config import EvaluateConfig
from electra_min.processes import rank_zero_first
from electra_min.tasks.data import sample_to_score
from electra_min.tasks.neutral import not_neutral
from electra_min.tasks.own_files import held_out_tenth, split_off_tenth
from electra_min.tasks.task import Task
from electra_min.training.batching import Array
from electra_min.training.record import read_record

CONTRAST = "contrast"  # This is the name of the set that --contrast adds.
# A row's kind, by whether its statement, or its premise and its hypothesis, have a cue.
CUE_PLACES = {
    (False,): "affirmative",
    (True,): "negated",
    (False, False): "no cue",
    (True, False): "cue in the premise",
    (False, True): "cue in the hypothesis",
    (True, True): "cue in both",
}


@dataclass(frozen=True)
class Case:
    """A pair to score, and what the audit knows about it."""

    pair: Pair
    unit: int  # Cases of one triplet, passage or template share this number, and so do copies.
    place: str | None = None  # In a negated set, this says which of the two sentences is negated.
    original: Texts | None = None  # In a negated set, the pair is an edit of this one.
    kind: str | None = None  # This is the kind of negation that is tried, if the set says.
    record: Json | None = None  # These are all the columns of its row in a user's file.
    was_cut: bool = False  # It is true if the model did not read all of the pair.


@dataclass(frozen=True)
class ScoringSet:
    cases: list[Case]
    unlabelled: int = 0  # This many rows of its file were skipped for want of a gold label.
    labels: Labels = ()  # If it has none of its own, it has the task's.
    tries_negation: bool = False  # All its rows were made to, whether or not each has a cue.
    own_cues: tuple[str, ...] = ()  # The user's words that count as negation, besides ours.
    counts_copies: bool = False  # The paper's rule for neutral rows makes copies on purpose.

    @property
    def pairs(self) -> list[Pair]:
        return [case.pair for case in self.cases]

    @property
    def is_labelled(self) -> bool:
        return bool(self.cases[0].pair.label)

    @cached_property
    def cues(self) -> list[list[str]]:
        """For each row, the names of its negation cues."""
        by_row = []
        for pair in self.pairs:
            names: list[str] = []
            for text in fields_of(pair):
                names += find_cues(text, self.own_cues)
            by_row.append(names)
        return by_row

    @cached_property
    def is_negated(self) -> Array:
        return np.array([bool(names) for names in self.cues])

    @cached_property
    def is_copy(self) -> Array:
        """Whether a row repeats an earlier one, label and all, and so is no new evidence."""
        seen = set()
        is_copy = []
        for pair in self.pairs:
            key = (copy_key(pair), pair.label)
            is_copy.append(key in seen and not self.counts_copies)
            seen.add(key)
        return np.array(is_copy)

    @staticmethod
    def of(pairs: Sequence[Pair], unlabelled: int = 0) -> "ScoringSet":
        """A row's unit is the place of the first row that has its passage, or else its text."""
        cases = []
        first_places: dict[str | Key, int] = {}
        for place, pair in enumerate(pairs):
            passage = pair.edit[0] if isinstance(pair, Item) and pair.edit else None
            number = first_places.setdefault(passage or copy_key(pair), place)
            kind = pair.kind if isinstance(pair, KindedPair) else None
            cases.append(Case(pair, unit=number, kind=kind))
        return ScoringSet(cases, unlabelled)

    def with_pairs(self, pairs: Sequence[Pair]) -> "ScoringSet":
        cases = [replace(case, pair=pair) for case, pair in zip(self.cases, pairs, strict=True)]
        return replace(self, cases=cases)

    def with_records(self, records: Sequence[Json]) -> "ScoringSet":
        cases = [replace(case, record=row) for case, row in zip(self.cases, records, strict=True)]
        return replace(self, cases=cases)

    def with_cuts(self, were_cut: Sequence[bool]) -> "ScoringSet":
        if not any(were_cut):
            return self
        cases = [replace(case, was_cut=cut) for case, cut in zip(self.cases, were_cut, strict=True)]
        return replace(self, cases=cases)

    def at_most(self, rows: int | None) -> "ScoringSet":
        return replace(self, cases=sample_to_score(self.cases, rows))

    def without_neutral(self, rule: str | None) -> "ScoringSet":
        """A copy keeps its unit: it is no new evidence, and must not narrow an interval."""
        cases = [self.cases[number] for number in not_neutral(self.pairs, rule)]
        if rule == "copy":  # The triplets are no longer whole.
            cases = [replace(case, place=None) for case in cases]
        return replace(self, cases=cases, counts_copies=rule == "copy")

    def two_way(self, labels: Labels = TWO_WAY) -> "ScoringSet":
        """Neutral and contradiction both become the one of `labels` that is not entailment."""
        return replace(self.with_pairs(in_two_labels(self.pairs, labels)), labels=labels)

    def for_model(self, outputs: Labels) -> "ScoringSet":
        """The set in labels that a model can be scored in: two, if either of them has only two."""
        written = {pair.label for pair in self.pairs} - {""}
        labels = self.labels or nli_labels_of(written, outputs)
        if not three_way_names(outputs) or sorted(labels) == sorted(outputs):
            return replace(self, labels=outputs)
        return self.two_way(outputs if len(outputs) == 2 else labels)


def copy_key(pair: Pair) -> Key:
    """Rows whose texts differ only in capitals or spacing have the same key."""
    choices = pair.choices if isinstance(pair, Item) else ()
    key = []
    for text in (*pair.texts, *choices):
        text = unicodedata.normalize("NFKC", text).casefold()
        key.append(" ".join(re.findall(r"\w+|\S", text)))
    return tuple(key)


def read_scoring_sets(
    config: EvaluateConfig, task: Task, is_discriminator: bool = False
) -> dict[str, ScoringSet]:
    """What --file or --task names, and what other flags add. `task` has the model's labels."""
    if is_discriminator:
        _check_discriminator_flags(config)
    with rank_zero_first():
        if config.file and is_discriminator:
            own = _discriminator_file(config.file, config.reader)
            sets = {config.file.name: own.at_most(config.dev_rows)}
        elif config.file:
            sets = {config.file.name: _own_file(config.file, config, task)}
        elif config.task in (None, TRUE_FALSE, BENCHMARKS):
            sets = _benchmark_sets(config)
        else:
            name, file = read_scored_file(config, task)
            sets = {name: ScoringSet.of(file.pairs, file.unlabelled)}
            if task.name in NLI_TASKS:
                sets[f"negated-{task.name}"] = negated_set(task.name, config.split, config.sources)

    labels = TWO_WAY if is_discriminator else task.labels
    rule = None if config.neutral == "keep" else config.neutral
    if not is_discriminator:
        sets = {name: sets[name].without_neutral(rule).for_model(labels) for name in sets}
    # The neutral rows of these two are always dropped, as copies would spoil their balance.
    if config.contrast:
        pairs = next(iter(sets.values())).pairs
        if is_single(pairs[0]) and not is_discriminator:
            sets.clear()  # A model of NLI cannot be scored on the sentences themselves.
        sets[CONTRAST] = contrast_set_of(pairs, labels).without_neutral(rule and "drop")
    if config.probes:
        sets["negation-probes"] = probe_set(labels).without_neutral(rule and "drop")

    for name in sets:
        sets[name] = replace(sets[name], own_cues=config.own_cues)
        if is_discriminator:
            sets[name] = _for_discriminator(sets[name])
    return sets


def _own_file(path: Path, config: EvaluateConfig, task: Task) -> ScoringSet:
    reader = config.reader
    if config.task == "sst2":
        reader = reader.with_flags(config.columns, config.labels or ",".join(SENTIMENTS))
    if config.task not in (None, "sst2", *NLI_TASKS):
        file = task.read(path)
        columns = COLUMNS.get(task.name, {})
    else:
        columns = reader.columns(path, task.labels)
        if config.contrast and "hypothesis" not in columns:
            file = PairFile(path, reader.texts(path, task.labels))
        else:
            file = reader.read_for_model(path, task.labels, "label" if config.of_repair else "")
    scoring_set = ScoringSet.of(file.pairs, file.unlabelled)
    cases = scoring_set.with_records(reader.records(path, columns, len(file.pairs))).cases
    if config.only_tenth:
        cases = [cases[place] for place in sorted(held_out_tenth(file))]
    cases = sample_to_score(cases, config.dev_rows)
    labelled = [case for case in cases if case.pair.label]
    return replace(scoring_set, cases=labelled or cases)


def read_scored_file(config: EvaluateConfig, task: Task) -> tuple[str, PairFile]:
    """The name and the pairs of --file, in the task's format, or else of its dev or test set."""
    if config.file:
        name = config.file.name
        file = task.read(config.file)
        if config.only_tenth:
            _, file = split_off_tenth(file)
    else:
        split = "test" if config.test else "dev"
        name = f"{task.name}-{split}"
        file = task.read_split(split, config.sources)
    return name, replace(file, pairs=sample_to_score(file.pairs, config.dev_rows))


def _benchmark_sets(config: EvaluateConfig) -> dict[str, ScoringSet]:
    """With no --task, a discriminator is scored on all of them, and on its run's held-out rows."""
    sets = {} if config.task else _held_out_sets(config.models[0])
    if config.task != BENCHMARKS:
        statements = read_true_false(locate(TRUE_FALSE, config.sources))
        sets[TRUE_FALSE] = replace(ScoringSet.of(statements.pairs), labels=TRUTH)
    if config.task != TRUE_FALSE:
        for name, file in read_benchmarks(locate(BENCHMARKS, config.sources)).items():
            scoring_set = replace(ScoringSet.of(file.pairs), tries_negation=name != "med-upward")
            # MED writes "neutral" for whatever is not entailed.
            sets[name] = scoring_set.two_way() if name.startswith("med-") else scoring_set
    return {name: sets[name].at_most(config.dev_rows) for name in sets}


def negated_set(task: str, split: str, data_dir: Path) -> ScoringSet:
    triplets = read_triplets(task, data_dir)
    cases = []
    for number, place in split_places(triplets, split):
        triplet = triplets[number]
        cases.append(Case(triplet[place], number, Triplet._fields[place], triplet.affirmative))
    if not cases:
        raise InputError(f"{negated_path(task, data_dir)} has no rows in the split {split}.")
    return ScoringSet(cases, tries_negation=True)


def probe_set(labels: Labels) -> ScoringSet:
    cases = [Case(probe.pair, unit=probe.template, kind=probe.kind) for probe in make_probes()]
    return _in_labels(cases, labels, "--probes")


def contrast_set_of(pairs: Sequence[Pair], labels: Labels) -> ScoringSet:
    """The contrast sets of these pairs' sentences. Those of one sentence are resampled together."""
    sentences: list[str] = []
    for pair in pairs:
        sentences += map(tidy, pair.texts)
    cases = [Case(pair, number, kind=pair.kind) for pair, number in sets_of(sentences)]
    if not cases:
        raise InputError(
            "--contrast found no sentence to build on. It needs plain English statements of one "
            "clause and at most 14 words, without negation, such as: The agency approved the drug."
        )
    return _in_labels(cases, labels, "--contrast")


def _in_labels(cases: list[Case], labels: Labels, flag: str) -> ScoringSet:
    """For a model with two labels, whatever is not entailed gets the other one."""
    if not three_way_names(labels):
        raise InputError(
            f"{flag} needs the labels entailment, neutral and contradiction, or entailment and one "
            f"other, since logic decides no others. The model has {', '.join(labels)}."
        )
    return ScoringSet(cases, labels=THREE_WAY).for_model(labels)


def _check_discriminator_flags(config: EvaluateConfig) -> None:
    if config.task not in (None, TRUE_FALSE, BENCHMARKS, *NLI_TASKS):
        raise InputError(
            f"{config.models[0]} has no classification head. Fine-tune it on {config.task} first, "
            "with finetune.py."
        )
    if config.overlaps or config.test or config.is_affirmed or config.neutral != "keep":
        raise InputError("--overlaps, --test, --affirm and --neutral are for a fine-tuned model.")


def _discriminator_file(path: Path, reader: PairReader) -> ScoringSet:
    """A file of RTD data, of pairs, or of statements. Its columns say which."""
    lines = reader.lines(path)
    if first_json_keys(path, lines) & {"replaced", "samples"}:
        return _of_examples(read_examples(path, lines))
    columns = reader.columns(path, list(TRUTH_OF))
    if "hypothesis" in columns:
        file = reader.read_for_model(path, (*THREE_WAY, TWO_WAY[1]))
        scoring_set = ScoringSet.of(file.pairs, file.unlabelled)
    else:
        file = read_statements(path, reader)
        scoring_set = replace(ScoringSet.of(file.pairs, file.unlabelled), labels=TRUTH)
    return scoring_set.with_records(reader.records(path, columns, len(file.pairs)))


def _for_discriminator(scoring_set: ScoringSet) -> ScoringSet:
    """The set in two labels. A row that has no kind gets the place of its cue as one."""
    cases = []
    for case in scoring_set.cases:
        cues = tuple(has_cue(text, scoring_set.own_cues) for text in case.pair.texts)
        cases.append(replace(case, kind=case.kind or CUE_PLACES[cues]))
    scoring_set = replace(scoring_set, cases=cases)
    return scoring_set if scoring_set.labels == TRUTH else scoring_set.two_way()


def _held_out_sets(model: str) -> dict[str, ScoringSet]:
    """The rows that the run's data marks as held out, with a set for each kind of group."""
    record = read_record(model)
    if not record or "data" not in record.files:  # The toy world's runs have no file.
        return {}
    path = Path(record.files["data"])
    if not path.is_file() or sha256(path) != record.inputs["data"]:
        say(f"{path} is gone or has changed, so any held-out rows of it are not scored")
        return {}
    by_name = defaultdict(list)
    for example in read_examples(path):
        if example.held_out:
            kind, colon, _ = example.group.partition(":")
            by_name[f"held-out-{kind if colon else 'row'}s"].append(example)
    return {name: _of_examples(examples) for name, examples in by_name.items()}


def _of_examples(examples: Iterable[Example]) -> ScoringSet:
    """A row's source is its kind, and the rows of a group are resampled together."""
    cases = []
    units: dict[str | Key, int] = {}
    for example in examples:
        text, _ = example.spliced()
        statement = Pair(text, "", TRUTH[example.is_false])
        unit = units.setdefault(example.group or copy_key(statement), len(units))
        cases.append(Case(statement, unit, kind=example.source))
    return ScoringSet(cases, labels=TRUTH)
