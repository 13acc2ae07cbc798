import re
from collections import Counter

import pytest

from data_prep.examples import Tally
from data_prep.expanded_nli import build_expanded_nli
from data_prep.negation.connectors import HYPOTHESIS_FIRST, PREMISE_FIRST
from data_prep.sources.catalog import split_path
from data_prep.sources.negated_nli import Triplet, read_triplets, split_places
from data_prep.sources.pairs import Pair, matching_key, read_pairs

LABELS = {"e": "entailment", "n": "neutral", "c": "contradiction"}


def split_rows(triplets, split):
    return [triplets[number][place] for number, place in split_places(triplets, split)]


def triplet(premise, not_premise, hypothesis, not_hypothesis, labels):
    pairs = ((not_premise, hypothesis), (premise, not_hypothesis), (not_premise, not_hypothesis))
    return Triplet(*(Pair(*pair, LABELS[label]) for pair, label in zip(pairs, labels, strict=True)))


FILLER = triplet("P.", "Not p.", "H.", "Not h.", "ncn")
RAIN = ("It is raining.", "It is not raining.", "It is drizzling.", "It is not drizzling.")


def build(first, train=(), rest=(FILLER, FILLER), seed=0):
    tally = Tally()
    return build_expanded_nli("snli", [first, *rest], train, seed, tally), tally


def marked(rows):
    return [sorted(re.findall(r"\[\[(.*?)\]\]", row.marked())) for row in rows]


@pytest.mark.parametrize(
    ("sentences", "labels", "replaced"),
    [
        (RAIN, "cne", [["drizzling"], []]),  # Tables 8 and 9
        (  # Tables 10 and 11
            (
                "This little girl is riding her bike.",
                "This little girl is not riding her bike.",
                "A young girl rides her bike in the grass.",
                "A young girl does not ride her bike in the grass.",
            ),
            "cne",
            [["rides"], []],
        ),
        (  # Tables 12 and 13
            (
                "A swimmer doing the breaststroke in a pool.",
                "A swimmer is not doing the breaststroke in a pool.",
                "A swimmer uses the pool.",
                "A swimmer does not use the pool.",
            ),
            "nce",
            [["doing"], []],
        ),
        (  # Table 14
            (
                "A little girl sitting in a seat.",
                "A little girl is not sitting in a seat.",
                "She is standing on the seat.",
                "She is not standing on the seat.",
            ),
            "nen",
            [[]],
        ),
        (  # the last of Appendix A has no entailed row
            (
                "A child is looking out of a door.",
                "A child is not looking out of a door.",
                "The door is open.",
                "The door is not open.",
            ),
            "ncn",
            [],
        ),
        (  # section 3.2
            (
                "Subia was nominated by President Bush.",
                "Subia was not nominated by President Bush.",
                "Subia was Bush's first nominee.",
                "Subia was not Bush's first nominee.",
            ),
            "cne",
            [["Bush's"], []],
        ),
    ],
)
def test_the_papers_triplets(sentences, labels, replaced):
    assert marked(build(triplet(*sentences, labels))[0]) == replaced


@pytest.mark.parametrize(
    ("label", "replaced", "dropped"),
    [
        ("e", [[]], None),
        ("c", [["drizzling", "raining"]], None),
        ("n", [], "neutral"),
        (None, [], "no gold label"),
    ],
)
def test_an_affirmative_pair_takes_its_gold_label(label, replaced, dropped):
    train = [Pair("it is raining .", "It is drizzling", LABELS[label])] if label else []
    rows, tally = build(triplet(*RAIN, "nne"), train)
    assert marked(row for row in rows if row.source == "affirmative-snli") == replaced
    reasons = {f"affirmative-snli: {dropped}"} if dropped else set()
    assert set(tally.dropped) - {"negated-snli: neutral"} == reasons


def test_the_comparison_is_a_seeded_choice_among_the_entailed_rows():
    choices = [marked(build(triplet(*RAIN, "eec"), seed=seed)[0]) for seed in range(12)]
    assert {str(choice) for choice in choices} == {"[[], [], ['not']]"}
    texts = {build(triplet(*RAIN, "eec"), seed=seed)[0][2].marked() for seed in range(12)}
    assert {re.search(r"\]\] (\w+)", text)[1] for text in texts} == {"raining", "drizzling"}


def test_a_row_that_is_also_held_out_is_dropped():
    rows, tally = build(triplet(*RAIN, "cce"), rest=(triplet(*RAIN, "cce"), FILLER))
    assert not rows and tally.dropped["negated-snli: equals a held-out row"] == 3


@pytest.mark.parametrize(
    ("task", "count", "unused", "held_out_labels"),
    [
        ("rte", 450, 1050, {"entailment": 154, "not_entailment": 896}),
        ("mnli", 384, 1116, {"entailment": 201, "neutral": 523, "contradiction": 326}),
        ("snli", 348, 1152, {"entailment": 86, "neutral": 745, "contradiction": 219}),
    ],
)
def test_the_real_split(shared_data, task, count, unused, held_out_labels):
    triplets = read_triplets(task, shared_data)
    train = read_pairs(split_path(task, "train", shared_data)).pairs
    rows = build_expanded_nli(task, triplets, train, 0, Tally())
    held_out = split_rows(triplets, "held-out")
    assert sum(row.source == f"negated-{task}" for row in rows) == count
    assert Counter(row.label for row in held_out) == held_out_labels
    sizes = [len(split_rows(triplets, split)) for split in ("selection", "unused", "all")]
    assert sizes == [450, unused, 1500]

    connectors = "|".join(connector.capitalize() for connector in PREMISE_FIRST)
    first_is_premise = sum(bool(re.search(rf"[.!?]\W* ({connectors})\b", row.text)) for row in rows)
    assert first_is_premise == pytest.approx(len(rows) / 2, abs=3)

    texts = {matching_key(row.text)[0] for row in rows}
    links = matching_key(*PREMISE_FIRST, *HYPOTHESIS_FIRST)

    def in_pretraining(row):
        premise, hypothesis = matching_key(row.premise, row.hypothesis)
        return any(
            {premise + link + hypothesis, hypothesis + link + premise} & texts for link in links
        )

    assert sum(map(in_pretraining, split_rows(triplets, "selection"))) == count
    assert not any(map(in_pretraining, held_out))


def test_the_premise_grouped_split_shares_no_premise_with_pretraining(shared_data):
    triplets = read_triplets("snli", shared_data)
    grouped = split_rows(triplets, "premise-grouped")
    assert 1 - len(grouped) / 1050 == pytest.approx(0.37, abs=0.015)
    pretrained = {row.premise for row in split_rows(triplets, "selection")}
    assert pretrained.isdisjoint(row.premise for row in grouped)
