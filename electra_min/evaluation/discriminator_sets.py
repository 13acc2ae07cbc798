"""The sets that a discriminator is scored on as it is. Each has two labels, the true one first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from data_prep.examples import Example
from data_prep.files.console import InputError, say
from data_prep.files.storage import sha256
from data_prep.files.tables import first_json_row
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.benchmarks import (
    BENCHMARKS,
    TRUE_FALSE,
    TRUTH,
    read_statements,
    read_true_false,
)
from data_prep.sources.catalog import locate
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS, THREE_WAY, TWO_WAY, Key, KindedPair, Pair
from data_prep.sources.rtd_files import read_examples
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import (
    CONTRAST,
    Case,
    ScoringSet,
    benchmark_sets,
    contrast_set_of,
    copy_key,
    probe_set,
    read_scoring_sets,
    with_own_cues,
)
from electra_min.processes import rank_zero_first
from electra_min.tasks.task import Task
from electra_min.training.record import RunRecord

Sets = dict[str, ScoringSet]
# A pair's kind, by whether its premise and its hypothesis have a cue.
CUE_PLACES = {
    (False, False): "no cue",
    (True, False): "cue in the premise",
    (False, True): "cue in the hypothesis",
    (True, True): "cue in both",
}


def read_discriminator_sets(config: EvaluateConfig, task: Task, record: RunRecord | None) -> Sets:
    """What --file or --task names. By default: the run's held-out rows, and the public sets."""
    if config.task not in (None, TRUE_FALSE, BENCHMARKS, *NLI_TASKS):
        raise InputError(
            f"{config.models[0]} has no classification head. Fine-tune it on {config.task} first, "
            "with finetune.py."
        )
    if config.overlaps or config.test or config.is_affirmed or config.neutral != "keep":
        raise InputError("--overlaps, --test, --affirm and --neutral are for a fine-tuned model.")
    sets: Sets = {}
    with rank_zero_first():
        if config.file:
            own = _own_file(config.file, config).at_most(config.dev_rows)
            sets[config.file.name] = own
            if config.contrast:
                sets[CONTRAST] = contrast_set_of(own.pairs, TWO_WAY)
        elif config.task in NLI_TASKS:
            for name, scoring_set in read_scoring_sets(config, task).items():
                sets[name] = _two_way(scoring_set, config)
        else:
            if record and not config.task:
                sets.update(_held_out_sets(record))
            if config.task != BENCHMARKS:
                statements = read_true_false(locate(TRUE_FALSE, config.sources))
                sets[TRUE_FALSE] = replace(ScoringSet.of(statements.pairs), labels=TRUTH)
            if config.task != TRUE_FALSE:
                for name, scoring_set in benchmark_sets(config).items():
                    sets[name] = _two_way(scoring_set, config)
            sets = {name: sets[name].at_most(config.dev_rows) for name in sets}
    if config.probes:
        sets["negation-probes"] = _two_way(probe_set(TWO_WAY), config)
    return with_own_cues(sets, config.own_cues)


def _own_file(path: Path, config: EvaluateConfig) -> ScoringSet:
    """A file of RTD data, of pairs, or of statements. Its columns say which."""
    if first_json_row(path).keys() & {"replaced", "samples"}:
        return _of_examples(read_examples(path))
    reader = PairReader(config.columns, config.labels)
    columns = reader.columns(path, (*TRUTH, "0", "1"))
    if "hypothesis" in columns:
        file = reader.read_for_model(path, (*THREE_WAY, TWO_WAY[1]))
        scoring_set = _two_way(ScoringSet.of(file.pairs, file.unlabelled), config)
    else:
        file = read_statements(path, columns, reader.name_of)
        scoring_set = replace(ScoringSet.of(file.pairs), labels=TRUTH)
    return scoring_set.with_records(reader.records(path, columns, len(file.pairs)))


def _two_way(scoring_set: ScoringSet, config: EvaluateConfig) -> ScoringSet:
    """A row that has no kind gets the place of its cue as one."""
    cases = []
    for case in scoring_set.cases:
        cases.append(replace(case, kind=case.kind or _cue_place(case.pair, config.own_cues)))
    return replace(scoring_set, cases=cases).two_way()


def _cue_place(pair: Pair, own_cues: tuple[str, ...]) -> str:
    return CUE_PLACES[has_cue(pair.premise, own_cues), has_cue(pair.hypothesis, own_cues)]


def _held_out_sets(record: RunRecord) -> Sets:
    """The rows that the run's data marks as held out, with a set for each kind of group."""
    if "data" not in record.files:  # The toy world's runs have no file.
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
        statement = KindedPair(text, "", TRUTH[example.is_false], example.source)
        unit = units.setdefault(example.group or copy_key(statement), len(units))
        cases.append(Case(statement, unit, kind=example.source))
    return ScoringSet(cases, labels=TRUTH)
