"""Flags that make no sense together are refused here, before any long step."""

from collections import Counter
from dataclasses import fields
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import first_line
from data_prep.own_text import CORPUS
from data_prep.sources import cd_sco
from data_prep.sources.lama import read_facts
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS
from electra_min.flags import AffirmFlags
from electra_min.rtd.build import FACTS, RECIPES
from electra_min.rtd.config import DataConfig
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.table import T5_TASKS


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
    config.check_pair_flags(has_own_pairs=not config.task)
    config.check_affirm_flags(was_trained_with=False)
    for path in filter(None, (config.train, config.dev)):
        if not config.task:
            check_header(path, PairReader(config.columns, config.labels))


def check_header(path: Path, reader: PairReader) -> None:
    """A file's wrong header is found before a model is downloaded."""
    next(reader.rows(path), None)


def _affirm_values(flags: AffirmFlags) -> list[object]:
    return [getattr(flags, entry.name) for entry in fields(AffirmFlags)]
