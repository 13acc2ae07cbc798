"""The answers that a report reads back from a file of predictions."""

from electra_min.experiments.results import _answers_from


def test_a_tie_goes_to_the_label_that_the_model_gave():
    for given, other in (("no", "yes"), ("yes", "no")):
        row = {"label": given, "probabilities": {given: 0.5, other: 0.5}, "unit": 0}
        assert _answers_from([row]).scores()["accuracy"] == 1
