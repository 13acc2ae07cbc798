"""Expanded NLI: negated NLI pairs as running text, with their false words labelled (section 3.2).

A triplet is three edits of one affirmative pair: with its premise, its hypothesis or both negated.
"""

import random
from collections.abc import Callable, Iterable, Sequence

from data_prep.examples import Example, Tally
from data_prep.negation.alignment import LOOKAHEAD, replaced_spans
from data_prep.negation.connectors import connect
from data_prep.sources.negated_nli import Triplet, split_triplets
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, Key, Pair, Texts, matching_key

# To the builder, an NLI model is a function from premises and hypotheses to their labels.
Labeller = Callable[[Sequence[Texts]], Sequence[str]]


def build_expanded_nli(
    task: str,
    triplets: list[Triplet],
    train: Iterable[Pair],
    seed: int,
    tally: Tally,
    k: int = LOOKAHEAD,
    labeller: Labeller | None = None,
) -> list[Example]:
    """The rows that one task gives, from the triplets that are not held out for testing."""
    rng = random.Random(f"{seed} {task}")
    # We train on 30% of the triplets: the first ones that have an entailed pair.
    for_training, held_out = split_triplets(triplets)
    tested: set[Key] = set()
    for triplet in held_out:
        tested.update(pair.key for pair in triplet)
    labels = _affirmative_labels(task, for_training, train, labeller, tally)

    aligned = []
    for number, triplet in enumerate(for_training):
        entailed = [pair for pair in triplet if pair.label == ENTAILMENT]
        label_if_known = labels.get(matching_key(*triplet.affirmative), "")
        affirmative = Pair(*triplet.affirmative, label_if_known)
        for pair in (*triplet, affirmative):
            source = f"affirmative-{task}" if pair is affirmative else f"negated-{task}"
            if not pair.label:
                tally.dropped[f"{source}: no gold label"] += 1
            elif pair.label == NEUTRAL:
                tally.dropped[f"{source}: neutral"] += 1
            elif pair.key in tested:
                tally.dropped[f"{source}: equals a held-out row"] += 1
            else:
                # An entailed pair reads as true text, so the words in which another pair differs
                # from it are what make that one false. Compared with itself, it has no such words.
                truth = pair if pair.label == ENTAILMENT else rng.choice(entailed)
                premise = pair.premise, replaced_spans(pair.premise, truth.premise, k)
                hypothesis = pair.hypothesis, replaced_spans(pair.hypothesis, truth.hypothesis, k)
                aligned.append((premise, hypothesis, source, f"{task}:{number}"))

    orders = [number % 2 == 0 for number in range(len(aligned))]  # Half put the premise first.
    rng.shuffle(orders)
    examples = []
    for (premise, hypothesis, source, group), first_is_premise in zip(aligned, orders):
        if first_is_premise:
            text, replaced = connect(premise, hypothesis, first_is_premise, rng)
        else:
            text, replaced = connect(hypothesis, premise, first_is_premise, rng)
        examples.append(Example(text, source, group, replaced))
    return examples


def _affirmative_labels(
    task: str,
    triplets: list[Triplet],
    train: Iterable[Pair],
    labeller: Labeller | None,
    tally: Tally,
) -> dict[Key, str]:
    """Each affirmative pair's gold label in the task's `train` set, or else the model's label."""
    missing = {matching_key(*triplet.affirmative): triplet.affirmative for triplet in triplets}
    labels = {}
    for pair in train:
        key = pair.key
        if key in missing:
            labels[key] = pair.label
    for key in labels:
        del missing[key]
    if labeller and missing:
        labels.update(zip(missing, labeller(list(missing.values())), strict=True))
        tally.model_labelled[task] = len(missing)
    return labels
