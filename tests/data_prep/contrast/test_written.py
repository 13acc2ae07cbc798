import csv
from collections import Counter, defaultdict

import pytest

from data_prep.contrast import written
from data_prep.contrast.written import inferences, paraphrases, read_items, searches
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.pairs import matching_key
from data_prep.sources.queries import read_semantoneg

PARTS = ("train", "selection", "test")


@pytest.fixture(scope="module")
def items():
    return [item for part in PARTS for item in read_items(part)]


def sentences(item):
    return [item.negated, item.paraphrase, item.opposite, item.opposite_paraphrase]


def test_the_corpus_has_its_size_and_its_parts(items):
    assert len(items) >= 6000
    assert all(path.stat().st_size < 300_000 for path in written.FOLDER.iterdir())
    assert len(read_items("test")) / len(items) == pytest.approx(0.1, abs=0.01)
    assert len(read_items("selection")) / len(items) == pytest.approx(0.05, abs=0.01)
    seen = {item.domain for item in read_items("train") + read_items("selection")}
    assert {item.domain for item in read_items("test")} - seen == set(written.TEST_DOMAINS)


def test_each_part_has_every_construction_and_genre(items):
    for part in PARTS:
        for column in ("construction", "genre"):
            of_part = {getattr(item, column) for item in read_items(part)}
            assert of_part == {getattr(item, column) for item in items}


def test_no_sentence_is_in_two_items(items):
    counts = Counter(matching_key(text) for item in items for text in sentences(item))
    assert counts.most_common(1)[0][1] == 1


def test_only_a_passage_has_sentences_around_it(items):
    assert all(bool(item.before or item.after) == (item.genre == "passage") for item in items)


def test_no_cue_tells_a_label_of_nli():
    labels = defaultdict(Counter)
    for item in read_items("test"):
        for pair in inferences(item):
            labels[has_cue(pair.premise), has_cue(pair.hypothesis)][pair.label] += 1
    best_guesses = sum(max(counts.values()) for counts in labels.values())
    assert len(labels) == 4
    assert best_guesses / sum(counts.total() for counts in labels.values()) < 0.42


@pytest.mark.parametrize("make", [searches, paraphrases])
def test_no_cue_tells_a_right_text_from_a_wrong_one(make):
    labels = defaultdict(Counter)
    for item in read_items("test"):
        for query in make(item):
            for text in query.right + query.wrong:
                labels[has_cue(query.premise) == has_cue(text)][text in query.right] += 1
    # A model that asks for the query's own cue gains nothing.
    agreeing, differing = (labels[side][True] / labels[side].total() for side in (True, False))
    assert agreeing < differing + 0.05


def test_a_gradable_opposite_is_never_entailed_by_the_negation(items):
    for item in items:
        if item.construction == "gradable":
            assert (item.negated, item.paraphrase) not in [pair.texts for pair in inferences(item)]


def test_it_has_no_sentence_of_the_sets_that_test_a_repair(items, shared_data):
    tested = set()
    for query in read_semantoneg(shared_data / "semantoneg/SemAntoNeg_v1.0.json.gz"):
        tested.update(matching_key(query.premise, *query.right, *query.wrong))
    with open(shared_data.parent / "cases/same-or-different.csv", encoding="utf-8") as file:
        requests = {matching_key(row["sentence1"])[0] for row in csv.DictReader(file)}
    for item in items:
        for key in matching_key(*sentences(item), item.query, item.opposite_query):
            assert key not in tested and not any(request in key for request in requests)
