"""Read the sets that the flags ask for: a task's, a file, the public benchmarks, or the probes.

A discriminator is scored as it is. Each of its sets has two labels, with the true one first.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from data_prep.contrast.negated_pairs import tidy
from data_prep.contrast.own_sets import own_sets
from data_prep.contrast.written import inferences, read_items
from data_prep.examples import Example
from data_prep.files.console import InputError, say
from data_prep.files.storage import sha256
from data_prep.files.tables import first_json_keys
from data_prep.negation.sentences import split_sentences
from data_prep.negation.wider_cues import has_cue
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
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import (
    NLI_TASKS,
    THREE_WAY,
    TWO_WAY,
    Key,
    Labels,
    Pair,
    PairFile,
    is_single,
    three_way_names,
)
from data_prep.sources.rtd_files import read_examples
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.query_sets import read_query_sets
from electra_min.evaluation.scoring_set import Case, ScoringSet, copy_key, is_in_half
from electra_min.inference.matcher import Matcher
from electra_min.inference.predictor import Predictor
from electra_min.processes import rank_zero_first
from electra_min.tasks.data import sample_to_score
from electra_min.tasks.own_files import held_out_tenth, split_off_tenth
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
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


def read_scoring_sets(
    config: EvaluateConfig, task: Task, predictor: Predictor
) -> dict[str, ScoringSet]:
    """What --file or --task names, and what other flags add. `task` has the model's labels."""
    if isinstance(predictor, Matcher):
        return read_query_sets(config, predictor)
    is_discriminator = predictor.is_discriminator
    if is_discriminator:
        _check_discriminator_flags(config)
    with rank_zero_first():
        if config.file and is_discriminator:
            own = _discriminator_file(config.file, config.reader)
            sets = {config.file.name: own.part(config.half, config.dev_rows)}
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
        probes = probe_set(labels).part(config.half, rows=None)
        sets["negation-probes"] = probes.without_neutral(rule and "drop")

    for name in sets:
        sets[name] = replace(sets[name], own_cues=config.own_cues)
        if is_discriminator:
            sets[name] = _for_discriminator(sets[name])
    return sets


def _own_file(path: Path, config: EvaluateConfig, task: Task) -> ScoringSet:
    reader = config.reader
    if task.numbers_labels:
        in_order = TASKS[task.name].labels  # `task` has them in the order of the model's outputs.
        reader = reader.with_flags(config.columns, config.labels or ",".join(in_order))
    if task.columns is not None:
        file = task.read(path, reader.lines(path))
        columns = task.columns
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
    cases = replace(scoring_set, cases=cases).part(config.half, config.dev_rows).cases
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
    pairs = [pair for pair in file.pairs if is_in_half(pair, config.half)]
    return name, replace(file, pairs=sample_to_score(pairs, config.dev_rows))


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
    return {name: sets[name].part(config.half, config.dev_rows) for name in sets}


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
    """The written corpus's test part, as pairs of NLI."""
    cases = []
    for unit, item in enumerate(read_items("test")):
        cases += [Case.of_item(pair, unit, item) for pair in inferences(item)]
    return replace(_in_labels(cases, labels, "--probes"), by=Case.OF_ITEM)


def contrast_set_of(pairs: Sequence[Pair], labels: Labels) -> ScoringSet:
    """The contrast sets of these pairs' sentences. Those of one sentence are resampled together."""
    sentences: list[str] = []
    for pair in pairs:
        for text in pair.texts:
            sentences += split_sentences(tidy(text))
    drawn, share = own_sets(sentences)
    cases = [Case(pair, number, kind=pair.kind) for pair, number in drawn]
    if not cases:
        raise InputError(
            "--contrast found no sentence to build on. It needs plain English statements of one "
            "clause, such as: The agency approved the drug."
        )
    return replace(_in_labels(cases, labels, "--contrast"), cautions=(share,))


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
