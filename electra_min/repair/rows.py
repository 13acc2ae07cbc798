"""What `finetune.py --negate` trains on, and its loss (docs/method.md)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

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
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData
from electra_min.training.batching import Array, Batch, Rows
from electra_min.training.encoding import NO_LABEL
from electra_min.training.objectives import Classification, Losses

ROWS_HASH = "set of rows that --negate adds"  # A run's record has their hash under this name.
SPARED_HASH = "set of sentences that are kept for testing"


class Negation(Classification):
    """A row has one of three targets: its label, a label that is ruled out, or an old answer."""

    def forward(self, batch: Batch) -> Losses:
        log_p = self.logits(batch).log_softmax(-1)  # (B, labels)
        label = F.nll_loss(log_p, batch["label"], ignore_index=NO_LABEL, reduction="sum")

        # Unlikelihood is -log(1 - p) of the label that is ruled out (Welleck et al. 2020). 1 - p is
        # the sum of the other labels' probabilities, so a row that rules nothing out adds 0.
        log_p_of_others = log_p.masked_fill(batch["ruled_out"], -torch.inf).logsumexp(-1)
        unlikelihood = -log_p_of_others.sum()

        # Distillation is the KL divergence from the old answer. A row without one has all zeros.
        distillation = F.kl_div(log_p, batch["old_answer"], reduction="sum")
        return {"label": label, "unlikelihood": unlikelihood, "distillation": distillation}


def with_targets(rows: Rows, pairs: Sequence[Pair], labels: Labels, old_answers: Array) -> Rows:
    """`rows` are the `pairs` as ids. `old_answers` is all zeros but where a row is to be held."""
    ruled_out = np.zeros((len(rows), len(labels)), dtype=bool)
    for number, pair in enumerate(pairs):
        if isinstance(pair, NegationRow) and pair.ruled_out:
            ruled_out[number, labels.index(pair.ruled_out)] = True
        elif pair.label and rows.per_row["label"][number] == NO_LABEL:
            # It is labelled not entailed, and the model has two outputs for that.
            ruled_out[number, labels.index(ENTAILMENT)] = True
    targets = {"label": rows.per_row["label"], "ruled_out": ruled_out, "old_answer": old_answers}
    return replace(rows, per_row=targets)


def without_held_copies(pairs: list[Pair]) -> list[Pair]:
    """An unlabelled copy of a labelled row would hold the model to the answer that it corrects."""
    labelled = {pair.key for pair in pairs if pair.label}
    return [pair for pair in pairs if pair.label or pair.key not in labelled]


def rows_to_add(
    data: TaskData, labels: Labels, config: FinetuneConfig
) -> tuple[list[NegationRow], dict[str, str]]:
    """The rows for a model that has these labels, and the hashes that a run keeps of them."""
    path = data.files["training file"]
    if is_single(data.train[0]) or not three_way_names(labels):
        raise InputError(
            "--negate needs pairs with the labels entailment, neutral and contradiction, or "
            f"entailment and one other. {path} has {', '.join(labels)}. If those are numbers, name "
            "them with --labels."
        )
    with rank_zero_first():
        tested = tested_sentences(config.sources, fetch=bool(config.task))
    made = negation_rows(data.train, tested, config.seed)
    hashes = {ROWS_HASH: fingerprint(list(map(as_record, made)))}
    if tested:
        hashes[SPARED_HASH] = fingerprint(sorted(tested))
    rows = in_labels(made, labels, config.neutral)
    if not (rows and any(analyse(pair.hypothesis) for pair in data.train)):
        raise InputError(
            f"--negate adds nothing to {path}. It needs more hypotheses that are English sentences."
        )
    say(f"{path}: --negate adds {len(rows):,} rows to {len(data.train):,}")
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
