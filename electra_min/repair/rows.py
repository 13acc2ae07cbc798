"""The rows that --negate adds to the plain pairs (docs/method.md)."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from data_prep.contrast.negated_pairs import NegationRow
from data_prep.contrast.negation_rows import negation_rows
from data_prep.files.console import InputError, say
from data_prep.files.reading import Json
from data_prep.files.storage import fingerprint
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
from electra_min.tasks.config import PairsConfig

ROWS_HASH = "set of rows that --negate adds"  # A run's record has their hash under this name.
SPARED_HASH = "set of sentences that are kept for testing"


def rows_to_add(
    pairs: list[Pair], labels: Labels, config: PairsConfig
) -> tuple[list[NegationRow], dict[str, str]]:
    """The rows for a model that has these labels, and the hashes that a run keeps of them."""
    name = config.train or config.task
    if is_single(pairs[0]) or not three_way_names(labels):
        raise InputError(
            "--negate needs pairs with the labels entailment, neutral and contradiction, or "
            f"entailment and one other. {name} has {', '.join(labels)}. If those are numbers, name "
            "them with --labels."
        )
    with rank_zero_first():
        tested = tested_sentences(config.sources, fetch=bool(config.task))
    made = negation_rows(pairs, tested, config.seed)
    hashes = {ROWS_HASH: fingerprint(list(map(as_record, made)))}
    if tested:
        hashes[SPARED_HASH] = fingerprint(sorted(tested))
    rows = in_labels(made, labels, config.neutral)
    if not (rows and any(analyse(pair.hypothesis) for pair in pairs)):
        raise InputError(
            f"--negate adds nothing to {name}. It needs more hypotheses that are English sentences."
        )
    say(f"{name}: --negate adds {len(rows):,} rows to {len(pairs):,}")
    return rows, hashes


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
    """A line of a pair file. Its readers skip a row that only rules a label out."""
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
