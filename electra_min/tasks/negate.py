"""The stages of `finetune.py --negate`: the plain pairs, then also contrast pairs (docs/negate.md).

A contrast pair is a negated edit of a training pair, whose label follows from that pair's.
"""

from dataclasses import astuple, replace
from itertools import chain
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.negation.contrast_pairs import negated_forms
from data_prep.sources.catalog import find_source
from data_prep.sources.files import fingerprint
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NLI_TASKS,
    Pair,
    three_way_names,
)
from electra_min.checkpoint.backbone import Loader
from electra_min.processes import rank_zero_first
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.training.run import FIRST_STAGE, Run

TEXT_SHARE = (
    0.5  # The contrast pairs have at most this share of the pairs' text, to bound the time.
)
CONTRAST_HASH = "set of negated forms"  # A run's record has their hash under this name.


def negate_stages(
    config: FinetuneConfig, load: Loader
) -> list[tuple[FinetuneConfig, Run, TaskData]]:
    """Both stages are checked here, so that no fault shows only after the first has trained."""
    last_run = Run(config)
    data = read_task_data(config)
    with rank_zero_first():
        tested = tested_sentences(config.sources, fetch=bool(config.task))
    with_contrast = add_contrast_pairs(data, config, tested)
    if ENTAILMENT in load(config.model).labels:
        return [(config, last_run, with_contrast)]
    # A model that does not know NLI yet learns little from contrast pairs.
    first = replace(config, negate=False, out=config.out / FIRST_STAGE)
    last = replace(config, model=str(first.out.absolute()))
    return [(first, Run(first), data), (last, Run(last), with_contrast)]


def add_contrast_pairs(data: TaskData, config: FinetuneConfig, tested: set[str]) -> TaskData:
    """No contrast pair has one of the `tested` sentences, or comes from a pair that has."""
    path = data.files["training file"]
    names = three_way_names(data.task.labels)  # These are the file's names for NLI's three labels.
    if not names:
        raise InputError(
            "--negate needs the labels entailment, neutral and contradiction, or entailment and "
            f"one other. {path} has {', '.join(data.task.labels)}. If those are numbers, name them "
            "with --labels."
        )
    # A neutral pair is left out if the run has none, or if it would pass for a contradiction.
    if names[NEUTRAL] == CONTRADICTION or (config.neutral and names[NEUTRAL] == NEUTRAL):
        del names[NEUTRAL]
    pairs = []
    for pair in negated_forms(data.train, tested, config.seed):
        if pair.label in names:
            pairs.append(replace(pair, label=names[pair.label]))
    if names.get(NEUTRAL) == names.get(CONTRADICTION):
        pairs = _balanced(pairs)

    kept = []
    budget = TEXT_SHARE * sum(map(_characters, data.train))
    for pair in pairs:
        budget -= _characters(pair)
        if budget < 0:
            break
        kept.append(pair)
    if not kept:
        raise InputError(
            f"--negate adds nothing to {path}. It needs more hypotheses that are English sentences."
        )
    say(f"{path}: --negate adds {len(kept):,} rows to {len(data.train):,}")
    hashes = {CONTRAST_HASH: fingerprint(list(map(astuple, kept)))}
    return replace(data, train=data.train + kept, hashes=hashes)


def _balanced(pairs: list[Pair]) -> list[Pair]:
    """With two labels most pairs are not entailed, and any negation would become a sign of that."""
    entailed = [pair for pair in pairs if pair.label == ENTAILMENT]
    others = [pair for pair in pairs if pair.label != ENTAILMENT]
    return list(chain(*zip(entailed, others)))


def _characters(pair: Pair) -> int:
    return len(pair.premise) + len(pair.hypothesis)


def tested_sentences(data_dir: Path, fetch: bool) -> set[str]:
    """Every sentence of the three negated sets, as `matching_key` spells it."""
    sentences: set[str] = set()
    if not (fetch or find_source("negated-nli", data_dir)):
        say(
            "--negate may rebuild rows of the negated sets, which are not here. If you will score "
            "on them, first run: electra-min fetch negated-nli"
        )
        return sentences
    for task in NLI_TASKS:
        for pair in chain(*read_triplets(task, data_dir)):
            sentences.update(pair.key)
    return sentences
