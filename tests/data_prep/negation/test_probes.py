import re
from collections import Counter

from data_prep.negation.cues import count_cues
from data_prep.negation.probes import make_probes
from data_prep.negation.wider_cues import has_cue

PROBES = make_probes()


def test_every_kind_is_balanced_and_no_pair_comes_twice():
    assert set(Counter((probe.kind, probe.pair.label) for probe in PROBES).values()) == {20}
    assert (
        len({(probe.pair.premise, probe.pair.hypothesis) for probe in PROBES}) == len(PROBES) == 600
    )
    assert make_probes() == PROBES


def test_only_the_control_is_free_of_negation():
    for kind, _, pair in PROBES:
        text = f"{pair.premise} {pair.hypothesis}"
        assert has_cue(text) == (kind != "no_negation"), text
        assert not re.search(r"[{}]|\ba [aeiou]|\ban [^aeiou]", text, re.IGNORECASE), text


def test_no_rule_that_only_counts_cues_does_well():
    """Not even the best one, which gives each pair of counts its commonest label."""
    labels = {}
    for _, _, pair in PROBES:
        labels.setdefault((count_cues(pair.premise), count_cues(pair.hypothesis)), Counter())[
            pair.label
        ] += 1
    assert sum(max(counts.values()) for counts in labels.values()) / len(PROBES) < 0.5
