"""Expanded NLI: negated pairs as running text, labelled by how they differ from an entailed pair (section 3.2)."""

import random
from collections.abc import Iterable

from data_prep.examples import Example, Tally
from data_prep.negation.alignment import LOOKAHEAD, replaced_spans
from data_prep.negation.connectors import connect
from data_prep.sources.negated_nli import Triplet, split_triplets
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, Pair, matching_key


def build_expanded_nli(
    task: str, triplets: list[Triplet], train: Iterable[Pair], seed: int, tally: Tally, k: int = LOOKAHEAD
) -> list[Example]:
    """One task's rows. `train` is its training set, in which the affirmative pairs' gold labels are looked up."""
    rng = random.Random(f"{seed} {task}")
    selection, held_out = split_triplets(triplets)
    forbidden = {matching_key(row.premise, row.hypothesis) for triplet in held_out for row in triplet}
    needed = {matching_key(*triplet.affirmative) for triplet in selection}
    gold = {key: pair.label for pair in train if (key := matching_key(pair.premise, pair.hypothesis)) in needed}

    rows = []
    for number, triplet in enumerate(selection):
        entailed = [row for row in triplet if row.label == ENTAILMENT]
        affirmative = Pair(*triplet.affirmative, gold.get(matching_key(*triplet.affirmative), ""))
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
                hypothesis = (row.hypothesis, replaced_spans(row.hypothesis, comparison.hypothesis, k))
                rows.append((premise, hypothesis, source, f"{task}:{number}"))

    orders = [number % 2 == 0 for number in range(len(rows))]  # half put the premise first
    rng.shuffle(orders)
    examples = []
    for (premise, hypothesis, source, group), premise_first in zip(rows, orders, strict=True):
        first, second = (premise, hypothesis) if premise_first else (hypothesis, premise)
        text, spans = connect(first, second, premise_first, rng)
        examples.append(Example(text, source, group, spans))
    return examples
