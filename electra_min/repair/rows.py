"""The plain pairs that --negate trains on, and the rows that it adds to them (docs/method.md)."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from random import Random

from data_prep.contrast.held_rows import negated_sentences, sentences_of
from data_prep.contrast.natural import natural_slots
from data_prep.contrast.negated_pairs import NegationRow
from data_prep.contrast.negation_rows import negation_rows
from data_prep.files.console import InputError, say
from data_prep.files.reading import Json
from data_prep.files.storage import fingerprint
from data_prep.negation.cues import count_cues
from data_prep.negation.main_clause import analyse
from data_prep.sources.catalog import find_source
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NLI_TASKS,
    NO_GOLD_LABEL,
    Labels,
    Pair,
    is_single,
    three_way_names,
)
from electra_min.processes import rank_zero_first
from electra_min.tasks.config import FinetuneConfig, PairsConfig
from electra_min.tasks.data import TaskData, read_task_data, sample

ROWS_HASH = "set of rows that --negate adds"  # A run's record has their hash under this name.
SPARED_HASH = "set of sentences that are kept for testing"
ORDINARY_TEXT = "ordinary text"  # Only an embedder's or a reranker's repair has this file.
DEFAULT_TEXT = "mnli"  # With no file and no task, a repair holds the model on this task's pairs.
HELD_PAIRS = 3200  # Without --max-rows, the model is held on at most this many of the pairs.


def read_for_repair(config: FinetuneConfig, head: Labels) -> TaskData:
    """The user's pairs, or else MNLI's. Of those, only the dev set keeps its labels."""
    if not (config.task or config.train):
        data = read_task_data(replace(config, task=DEFAULT_TEXT), head)
        return replace(data, train=[replace(pair, label="") for pair in data.train])
    data = read_task_data(config, head)
    if not config.max_rows or all(pair.label for pair in data.train):
        return data
    pairs = read_task_data(replace(config, max_rows=None), head).train
    return replace(data, train=sample_labelled_first(pairs, config))


def sample_labelled_first(pairs: list[Pair], config: PairsConfig) -> list[Pair]:
    """At most --max-rows pairs. A few labels among many rows are corrections, and must stay."""
    if not config.max_rows:
        return pairs
    labelled = sample([pair for pair in pairs if pair.label], config.max_rows, config.seed)
    unlabelled = [pair for pair in pairs if not pair.label]
    return labelled + sample(unlabelled, config.max_rows - len(labelled), config.seed)


def choose_plain(pairs: list[Pair], config: PairsConfig) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on, and the others. Every pair that has a label is trained on."""
    labelled = [pair for pair in pairs if pair.label]
    unlabelled = [pair for pair in pairs if not pair.label]
    if labelled and unlabelled:
        # An unlabelled copy of a labelled row would hold the model to the answer that it corrects.
        keys = {pair.key for pair in labelled}
        unlabelled = [pair for pair in unlabelled if pair.key not in keys]
    if config.max_rows or len(unlabelled) <= HELD_PAIRS:
        return labelled + unlabelled, []

    # A repair changes most where there is a negation, so half of the held pairs have one.
    Random(config.seed).shuffle(unlabelled)
    drawn = unlabelled[: 3 * HELD_PAIRS]
    drawn.sort(key=lambda pair: not any(map(count_cues, pair.texts)))  # Those with a cue lead.
    half = HELD_PAIRS // 2
    held = drawn[:half] + drawn[-half:]
    others = drawn[half:-half] + unlabelled[len(drawn) :]
    return labelled + held, others


def repair_rows(
    pairs: list[Pair], labels: Labels, config: PairsConfig
) -> tuple[list[Pair], list[NegationRow], dict[str, str]]:
    """For a model with these labels: the plain pairs, the added rows, and the hashes of those."""
    name = config.train or config.task or DEFAULT_TEXT
    pairs, others = choose_plain(pairs, config)
    if is_single(pairs[0]) or not three_way_names(labels):
        raise InputError(
            "--negate needs pairs with the labels entailment, neutral and contradiction, or "
            f"entailment and one other. {name} has {', '.join(labels)}. If those are numbers, name "
            "them with --labels."
        )
    with rank_zero_first():
        tested = tested_sentences(config.sources, fetch=not config.train)
    made = negation_rows(pairs, tested, config.seed, others)
    hashes = {ROWS_HASH: fingerprint(list(map(as_record, made)))}
    if tested:
        hashes[SPARED_HASH] = fingerprint(sorted(tested))
    rows = in_labels(made, labels, config.neutral)
    if not (rows and any(analyse(pair.hypothesis) for pair in pairs)):
        raise InputError(
            f"--negate adds nothing to {name}. It needs more hypotheses that are English sentences."
        )
    say(f"{name}: --negate adds {len(rows):,} rows to {len(pairs):,}")
    if config.train:
        say(f"{name}: {_usable_shares(pairs)}")
    return pairs, rows, hashes


def _usable_shares(pairs: list[Pair]) -> str:
    looked_at = sample(pairs, HELD_PAIRS, seed=0)
    sentences = set()
    for pair in looked_at:
        sentences.update(sentences_of(pair))
    in_sets = sum(bool(natural_slots(sentence)) for sentence in sentences)
    in_edits = len(negated_sentences(looked_at))
    return (
        f"contrast sets can be built on {in_sets / len(sentences):.0%} of its sentences, and small "
        f"edits under a negation on {in_edits / len(sentences):.0%}"
    )


def in_labels(
    rows: Iterable[NegationRow], labels: Labels, neutral: str | None
) -> list[NegationRow]:
    """The rows in a model's own labels. A row that those cannot express is left out."""
    names = three_way_names(labels)
    # A neutral pair is left out if the run has none, or if it would pass for a contradiction.
    lacks_neutral = names[NEUTRAL] == CONTRADICTION or (neutral and names[NEUTRAL] == NEUTRAL)
    kept = []
    for row in rows:
        if len(labels) == 2 and row.ruled_out:
            if row.ruled_out != ENTAILMENT:  # Either of the two labels may still be right.
                continue
            row = replace(row, label=NEUTRAL, ruled_out="")
        if not (lacks_neutral and row.label == NEUTRAL):
            kept.append(replace(row, label=names.get(row.label, "")))
    return kept


def as_record(row: NegationRow) -> Json:
    """A line of a pair file. Its readers skip a row that has no label."""
    return {
        "premise": row.premise,
        "hypothesis": row.hypothesis,
        "label": row.label or NO_GOLD_LABEL,
        "ruled_out": row.ruled_out or None,
        "kind": row.kind,
        "source_premise": row.source and row.source.premise,
        "source_hypothesis": row.source and row.source.hypothesis,
        "source_label": row.source and row.source.label,
    }


def tested_sentences(data_dir: Path, fetch: bool) -> set[str]:
    """Every sentence of the three negated sets, as `matching_key` spells it.

    There are none if those sets are neither at hand nor to be fetched.
    """
    sentences: set[str] = set()
    if not (fetch or find_source("negated-nli", data_dir)):
        return sentences
    for task in NLI_TASKS:
        for pair in chain(*read_triplets(task, data_dir)):
            sentences.update(pair.key)
    return sentences
