"""Flags that make no sense together are refused here, before any long step."""

import re
from collections.abc import Mapping
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import read_json
from data_prep.files.storage import check_replaceable
from data_prep.sources.benchmarks import BENCHMARKS, TRUE_FALSE
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import NoLabelsError
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import ScoringSet
from electra_min.flags import AffirmFlags
from electra_min.processes import rank_zero_first
from electra_min.tasks.table import T5_TASKS
from electra_min.training.record import read_record


def check_evaluate_flags(config: EvaluateConfig) -> None:
    is_nli = config.task in (None, *NLI_TASKS, TRUE_FALSE, BENCHMARKS)
    if config.predictions:
        if config.predictions.suffix not in (".jsonl", ".json", ".csv"):
            raise InputError(
                "--predictions writes JSON Lines or CSV: name a file that ends in .jsonl or .csv."
            )
        check_replaceable(config.predictions, config.file, config.affirm_file)
    if config.probes and not is_nli:
        raise InputError(f"--probes are pairs of NLI, and this model's task is {config.task}.")
    if config.file and config.test:
        raise InputError("Give either --file or --test.")
    has_own_pairs = config.file is not None and (is_nli or config.task == "sst2")
    config.check_pair_flags(has_own_pairs)
    if config.contrast and not (config.file or config.task in NLI_TASKS):
        raise InputError("--contrast builds on the sentences of --file, or of a task of NLI.")
    if config.fail_if_worse and len(config.models) < 2:
        raise InputError("--fail-if-worse compares models. Give --model twice, the old one first.")
    if config.html:
        if config.html.suffix.lower() not in (".html", ".htm"):
            raise InputError("--html writes a page: name a file that ends in .html.")
        check_replaceable(config.html, config.file, config.affirm_file)
    if config.file and has_own_pairs:
        check_header(config.file, config.reader)
    for name in config.models:
        check_has_head(name)
    if config.task not in T5_TASKS:
        records = filter(None, map(read_record, config.models))
        config.check_affirm_flags(any(run.config(AffirmFlags).is_affirmed for run in records))


def check_scoring_sets(config: EvaluateConfig, sets: Mapping[str, ScoringSet]) -> None:
    has_labels = any(scoring_set.is_labelled for scoring_set in sets.values())
    if (config.fail_if_worse or config.html) and not has_labels:
        raise InputError("--fail-if-worse and --html need a file with labels, or --contrast.")
    has_split = any(scoring_set.cases[0].place for scoring_set in sets.values())
    if config.split != EvaluateConfig.split and not has_split and config.neutral != "copy":
        say("--split chooses rows of a task's negated set, and none is scored here")
    if config.judge != EvaluateConfig.judge:
        say("--judge is for the interpretations of a T5, and none is scored here")


def check_header(path: Path, reader: PairReader) -> None:
    """A file's wrong header is found before a model is downloaded."""
    next(reader.rows(path), None)


def check_has_head(name: str) -> None:
    """A language model on the hub is known by its config, before its weights are downloaded."""
    if "/" in name and not Path(name).expanduser().exists():
        with rank_zero_first():
            stated = read_json(hub.resolve(name, hub.CONFIG))
        if re.search("ForMaskedLM|ForCausalLM|LMHead", str(stated.get("architectures"))):
            raise NoLabelsError(name)


def refuse_verdict_flags(config: EvaluateConfig) -> None:
    if config.contrast or config.html or config.fail_if_worse:
        raise InputError("--contrast, --html and --fail-if-worse are not for a T5 or a cue tagger.")
