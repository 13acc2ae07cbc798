"""Expanded NLI: negated pairs as running text, labelled by how they differ from an entailed pair (section 3.2)."""

import random
from collections.abc import Callable, Iterable, Sequence

from data_prep.examples import Example, Tally
from data_prep.negation.alignment import LOOKAHEAD, replaced_spans
from data_prep.negation.connectors import connect
from data_prep.sources.negated_nli import Triplet, split_triplets
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, Pair, matching_key

Label = Callable[
    [Sequence[tuple[str, str]]], Sequence[str]
]  # a model, as the builder sees it: pairs in, labels out


def build_expanded_nli(
    task: str,
    triplets: list[Triplet],
    train: Iterable[Pair],
    seed: int,
    tally: Tally,
    k: int = LOOKAHEAD,
    label: Label | None = None,
) -> list[Example]:
    """One task's rows. An affirmative pair takes its gold label from the task's `train` set, else one from `label`."""
    rng = random.Random(f"{seed} {task}")
    selection, held_out = split_triplets(triplets)
    forbidden = {
        matching_key(row.premise, row.hypothesis) for triplet in held_out for row in triplet
    }
    needed = {matching_key(*triplet.affirmative): triplet.affirmative for triplet in selection}
    labels = {
        key: pair.label
        for pair in train
        if (key := matching_key(pair.premise, pair.hypothesis)) in needed
    }
    if label and (missing := [key for key in needed if key not in labels]):
        labels.update(zip(missing, label([needed[key] for key in missing]), strict=True))
        tally.model_labelled[task] = len(missing)

    rows = []
    for number, triplet in enumerate(selection):
        entailed = [row for row in triplet if row.label == ENTAILMENT]
        affirmative = Pair(*triplet.affirmative, labels.get(matching_key(*triplet.affirmative), ""))
        for row in (*triplet, affirmative):
            source = f"{'affirmative' if row is affirmative else 'negated'}-{task}"
            if not row.label:
                tally.dropped[f"{source}: no gold label"] += 1
            elif row.label == NEUTRAL:
                tally.dropped[f"{source}: neutral"] += 1
            elif matching_key(row.premise, row.hypothesis) in forbidden:
                tally.dropped[f"{source}: equals a held-out row"] += 1
            else:
                comparison = row if row.label == ENTAILMENT else rng.choice(entailed)
                premise = (row.premise, replaced_spans(row.premise, comparison.premise, k))
                hypothesis = (
                    row.hypothesis,
                    replaced_spans(row.hypothesis, comparison.hypothesis, k),
                )
                rows.append((premise, hypothesis, source, f"{task}:{number}"))

    orders = [number % 2 == 0 for number in range(len(rows))]  # half put the premise first
    rng.shuffle(orders)
    examples = []
    for (premise, hypothesis, source, group), premise_first in zip(rows, orders, strict=True):
        first, second = (premise, hypothesis) if premise_first else (hypothesis, premise)
        text, spans = connect(first, second, premise_first, rng)
        examples.append(Example(text, source, group, spans))
    return examples
