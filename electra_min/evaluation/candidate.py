"""A fine-tuned model under evaluation, with its tokenizer and the record of how it was made."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data_prep.console import InputError, say
from data_prep.sources.items import Item, negated_sentences
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import length_for, read_record
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.evaluation.audit import Answers, Estimates, audit, audit_triplets, predicted_shares
from electra_min.evaluation.consistency import consistencies
from electra_min.evaluation.scoring import score_pairs
from electra_min.settings import Settings
from electra_min.tasks.items import SCORE_UNIT, ItemEncoder
from electra_min.tasks.objectives import objective_for
from electra_min.tasks.sets import ScoringSet
from electra_min.tasks.table import TASKS
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict


class Candidate:
    def __init__(self, name: str, max_length: int | None) -> None:
        self.name, self.record = name, read_record(Path(name))
        self.model, tokenizer = Checkpoint(name).classifier(), load_tokenizer(name)
        self.labels = self.model.config.labels
        if self.record and "result" not in self.record:
            say(f"{name} is not finished: this is its last checkpoint")
        max_length = length_for(self.record, max_length)
        check_fit(name, tokenizer, self.model.config, max_length)
        self.encoder = ItemEncoder(tokenizer, max_length)

    def score(
        self,
        sets: Mapping[str, ScoringSet],
        labels: Sequence[str],
        settings: Settings,
        hardware: Hardware,
    ) -> Iterator[tuple[str, Answers, dict[str, Any]]]:
        """Each set's name, answers and scores. `labels` are the sets', which the model has in any order."""
        speed_up(self.model, settings, hardware)
        reader, labelled = objective_for(self.model).model, len(self.labels) > 1
        order = [self.labels.index(label) for label in labels] if labelled else slice(None)
        for name, some in sets.items():
            rows = self.encoder.pairs(some.pairs, labels)
            logits = [row[order] for row in predict(reader, rows, hardware)]
            answers, scores = score_set(some, rows, logits, labels)
            yield name, answers, scores | {"truncated": self.encoder.report(name)}


def score_set(
    some: ScoringSet, rows: Rows, logits: list[torch.Tensor], labels: Sequence[str]
) -> tuple[Answers, dict[str, Any]]:
    gold, found = (
        rows.per_row["label"],
        (torch.stack(logits).double().numpy(), np.array(some.units)),
    )
    answers = Answers(gold, *found) if labels else Estimates(gold * SCORE_UNIT, *found)
    scores: dict[str, Any] = {"rows": len(rows)}
    if some.labelled:
        scores |= score_pairs(logits, rows) | audit(answers, labels) | _parts(some, answers)
    else:
        scores["predicted"] = predicted_shares(answers, labels)
    return answers, scores | {"unlabelled": some.unlabelled}


def common_labels(candidates: Sequence[Candidate], task: str | None) -> Sequence[str]:
    """The labels to score by. They are matched by name, and go in the first model's order."""
    first = candidates[0]
    for other in candidates[1:]:
        if sorted(other.labels) != sorted(first.labels):
            raise InputError(
                f"{other.name} and {first.name} have different labels, so they cannot be compared."
            )
    if task and sorted(first.labels) != sorted(wanted := TASKS[task].outputs):
        raise InputError(
            f"The model's labels are {', '.join(first.labels)}, but {task}'s are {', '.join(wanted)}. Fine-tune "
            f"it on {task}; or, if these are the same labels under other names, correct id2label in its config.json."
        )
    if not task and len(first.labels) == 1:
        raise InputError(
            f"{first.name} has one output, and no run.json to say how to read a file for it."
        )
    return TASKS[task].labels if task and TASKS[task].head else first.labels


def _parts(some: ScoringSet, answers: Answers) -> dict[str, Any]:
    """What the kind of set adds to the scores."""
    if some.places:
        return audit_triplets(answers, np.array(some.places))
    if some.kinds:
        return {
            "by_kind": {
                kind: answers.scores(np.array(some.kinds) == kind)
                for kind in dict.fromkeys(some.kinds)
            }
        }
    negated = np.array([bool(negated_sentences(pair)) for pair in some.pairs])
    subsets = {"with_negation": negated, "without_negation": ~negated}
    found: dict[str, Any] = {
        name: answers.scores(rows) if rows.any() else None for name, rows in subsets.items()
    }
    if edits := [pair.edit for pair in some.pairs if isinstance(pair, Item) and pair.edit]:
        commonest = np.bincount(answers.gold[answers.gold >= 0], minlength=1).argmax()
        found |= consistencies(edits, answers.gold == answers.predicted)
        found["majority_consistencies"] = consistencies(edits, answers.gold == commonest)
    return found
