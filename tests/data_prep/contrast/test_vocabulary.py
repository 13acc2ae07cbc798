import gzip
import re
from collections import Counter
from functools import cache
from itertools import chain, permutations

import pytest

from data_prep.contrast.vocabulary import (
    KINDS,
    OPPOSITES,
    PLURAL,
    VERBS,
    WIDER,
    family_words,
    with_article,
)


def test_the_table_is_a_tree_of_a_thousand_nouns():
    assert len(PLURAL) >= 1000
    assert max(Counter(chain(*KINDS.values())).values()) == 1
    for noun in PLURAL:
        assert family_words(noun, "states"), noun
        assert set() < set(family_words(noun, "verbs")) <= VERBS.keys(), noun
    assert {family for family, _ in OPPOSITES} <= KINDS.keys() - WIDER.keys()


def test_plurals_and_articles():
    nouns = ("goose", "person", "church", "pony", "piano", "tomato", "rice")
    plurals = ["geese", "people", "churches", "ponies", "pianos", "tomatoes", "-"]
    assert [PLURAL[noun] for noun in nouns] == plurals
    phrases = ["an owl", "a uniform", "a European", "an uncle", "an Italian"]
    assert [with_article(phrase.split()[1]) for phrase in phrases] == phrases


@pytest.fixture(scope="module")
def wordnet(shared_data):
    """Each noun's senses, and a function from a sense to all those above it."""

    def lines(name):
        with gzip.open(shared_data / "wordnet" / f"{name}.noun.gz", "rt") as file:
            return [line for line in file if not line.startswith(" ")]

    senses = {row[0]: row[-int(row[2]) :] for row in map(str.split, lines("index"))}
    parents = {line[:8]: re.findall(r" @ (\d{8}) n", line.split("|")[0]) for line in lines("data")}

    @cache
    def above(sense):
        return frozenset(chain(parents[sense], *map(above, parents[sense])))

    return senses, above


def senses_under_wider_noun(noun, wordnet):
    senses, above = wordnet
    wider = set(senses[WIDER[noun].lower()])
    return [sense for sense in senses.get(noun.lower(), ()) if wider & above(sense)]


def test_wordnet_has_every_link_but_one(wordnet):
    # What WordNet has under "food" is "edible fruit".
    assert [noun for noun in WIDER if not senses_under_wider_noun(noun, wordnet)] == ["fruit"]


def test_in_wordnet_no_two_unrelated_nouns_include_each_other(wordnet):
    _, above = wordnet
    for kinds in KINDS.values():
        leaves = [noun for noun in kinds if noun not in KINDS]
        sense = {noun: senses_under_wider_noun(noun, wordnet)[0] for noun in leaves}
        for first, second in permutations(leaves, 2):
            assert sense[second] not in {sense[first], *above(sense[first])}, (first, second)
