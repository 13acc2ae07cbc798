"""Flags that make no sense together are refused here, before any long step."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import first_line, read_json
from data_prep.files.storage import check_replaceable
from data_prep.files.tables import COLUMNS, read_table
from data_prep.own_text import CORPUS
from data_prep.sources import cd_sco
from data_prep.sources.benchmarks import BENCHMARKS, TRUE_FALSE
from data_prep.sources.lama import read_facts
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import NoLabelsError
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import ScoringSet
from electra_min.flags import AffirmFlags, PairFlags
from electra_min.processes import rank_zero_first
from electra_min.rtd.build import FACTS, RECIPES
from electra_min.rtd.config import DataConfig
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.table import T5_TASKS
from electra_min.training.record import read_record


def check_data_flags(config: DataConfig) -> None:
    is_built = config.data in RECIPES
    if config.variants is not None and config.data != "expanded-lama":
        raise InputError("--variants names some of Expanded LAMA's. Give --data expanded-lama.")
    if config.data == "balanced" and config.facts != "lama":
        raise InputError(
            "--data balanced draws false answers from a fact's own relation, and only --facts lama "
            "has relations."
        )
    if not is_built and not Path(config.data).is_file():
        raise InputError(f"--data {config.data} is neither a file nor one of {', '.join(RECIPES)}.")
    if is_built and config.facts not in FACTS and not Path(config.facts).is_file():
        raise InputError(f"--facts {config.facts} is neither a file nor one of {', '.join(FACTS)}.")
    if config.data == "expanded-lama" and config.facts not in FACTS:
        next(read_facts(Path(config.facts), Counter()), None)  # Its header, before any download.
    if config.facts == CORPUS and not config.corpus and not Path(CORPUS).is_file():
        raise InputError("--facts corpus negates the sentences of --corpus. Give that too.")
    if config.corpus and not config.corpus.exists():
        raise InputError(f"--corpus {config.corpus} is neither a file nor a folder.")
    if config.corpus and (not is_built or config.data == cd_sco.NAME):
        raise InputError(
            "--corpus is the background of expanded-lama, expanded-nli, balanced or background, "
            "and --data is none of those."
        )
    if config.corpus and config.cue_tagger:
        raise InputError("--corpus is not sorted by cues, and takes no --cue-tagger.")
    if not is_built and first_line(Path(config.data))[:1] not in "{[":
        raise InputError(
            f"{config.data}, line 1: not valid JSON. For plain text, use --data background "
            "--corpus FILE."
        )


def check_finetune_flags(config: FinetuneConfig) -> None:
    is_task_alone = config.task and not (config.train or config.dev)
    if not (is_task_alone or (config.train and config.task not in NLI_TASKS)):
        raise InputError(
            "Give either --task, or --train with or without --dev. A task beyond NLI may have all "
            "three."
        )
    if config.curves and config.task not in NLI_TASKS:
        raise InputError("--curves needs a --task of NLI, for its negated set.")
    if config.task in T5_TASKS and any(_affirm_values(config)):
        raise InputError(
            f"--task {config.task} trains the T5 that --affirm hb uses, and takes no --affirm flag "
            "itself."
        )
    is_afin_itself = config.task == "afin" and not config.train
    if config.blend and (config.task not in T5_TASKS or is_afin_itself):
        raise InputError("--blend adds AFIN's pairs to --task large-afin, or to a T5's --train.")
    if config.negate and config.task not in (None, *NLI_TASKS):
        raise InputError(f"--negate works out labels of NLI, and --task {config.task} has others.")
    check_pair_flags(config, has_own_pairs=not config.task)
    _check_affirm_flags(config, was_trained_with=False)
    for path in filter(None, (config.train, config.dev)):
        if not config.task:
            check_header(path, PairReader(config.columns, config.labels))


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
    check_pair_flags(config, has_own_pairs)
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
        _check_affirm_flags(config, any(run.config(AffirmFlags).is_affirmed for run in records))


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


def check_pair_flags(flags: PairFlags, has_own_pairs: bool) -> None:
    if (flags.columns or flags.labels) and not has_own_pairs:
        raise InputError(
            "--columns and --labels describe your own file of pairs or sentences, and there "
            "is none."
        )


def _affirm_values(flags: AffirmFlags) -> list[object]:
    return [getattr(flags, entry.name) for entry in fields(AffirmFlags)]


def _check_affirm_flags(flags: AffirmFlags, was_trained_with: bool) -> None:
    is_affirmed = flags.is_affirmed or (was_trained_with and flags.affirm != "none")
    of_a_t5 = flags.affirm_model or flags.affirm_prompt
    if of_a_t5 and not is_affirmed:
        raise InputError("--affirm-model and --affirm-prompt need --affirm.")
    if (flags.affirm_layout or flags.affirm_decoding) and not (is_affirmed or flags.affirm):
        raise InputError("--affirm-layout and --affirm-decoding need --affirm or --affirm-file.")
    if flags.affirm_file and (of_a_t5 or flags.affirm_decoding or not is_affirmed):
        raise InputError("--affirm-file goes with neither a T5's flags nor --affirm none.")
    if flags.affirm_file:  # Its header is checked before any download.
        next(read_table(flags.affirm_file, COLUMNS["interpretations"]), None)
