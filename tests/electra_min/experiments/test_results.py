"""The answers that a report reads back from a file of predictions."""

from electra_min.experiments.results import _answers_from


def test_a_tie_goes_to_the_label_that_the_model_gave():
    row = {"label": "no", "predicted": "no", "probabilities": {"no": 0.5, "yes": 0.5}, "unit": 0}
    assert _answers_from([row], labels=("yes", "no")).scores()["accuracy"] == 1
