import numpy as np
import pytest
import torch

from electra_min.evaluation.metrics import auc, binary_f1, classification_scores
from electra_min.evaluation.scoring import score_detection
from electra_min.model.heads import Discriminator
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.inference import predict


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_against_scikit_learn():
    reference, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0)
    for _ in range(60):
        size = rng.integers(2, 40)
        gold, predicted = (rng.integers(rng.integers(1, 4), size=size) for _ in range(2))
        assert classification_scores(gold, predicted) == pytest.approx(
            {
                "rows": size,
                "accuracy": reference.accuracy_score(gold, predicted),
                "majority": max(np.mean(gold == label) for label in range(3)),
                "balanced_accuracy": reference.balanced_accuracy_score(gold, predicted),
                "macro_f1": reference.f1_score(gold, predicted, average="macro"),
                "mcc": reference.matthews_corrcoef(gold, predicted),
            }
        )
        if 0 < (gold == 1).sum() < size:
            assert auc(gold == 1, predicted) == pytest.approx(
                reference.roc_auc_score(gold == 1, predicted)
            )
            assert binary_f1(gold == 1, predicted == 1) == pytest.approx(
                reference.f1_score(gold == 1, predicted == 1)
            )


def test_always_saying_not_entailed_is_seen_through():
    scores = classification_scores(np.array([0] * 154 + [1] * 896), np.ones(1050, dtype=int))
    assert scores["accuracy"] == scores["majority"] == pytest.approx(0.853, abs=1e-3)
    assert (scores["balanced_accuracy"], scores["mcc"]) == (0.5, 0)


def test_detection_is_scored_by_source_without_special_tokens_or_padding():
    held = Rows.of(
        [{"ids": [2, 5, 6, 3], "replaced": [0, 0, 1, 0]}, {"ids": [2, 7, 3], "replaced": [0, 0, 0]}]
    )
    logits = [torch.tensor([9.0, -1, 1, 9]), torch.tensor([9.0, 2, 9, 9])]
    assert score_detection(logits, held, ["a", "b"], np.array([0] * 5 + [0.9, 0.1, 0.5])) == {
        "a": {"rows": 1, "tokens": 2, "replaced": 1, "f1": 1, "auc": 1, "baseline_auc": 0},
        "b": {"rows": 1, "tokens": 1, "replaced": 0, "f1": None, "auc": None, "baseline_auc": None},
        "all": {
            "rows": 2,
            "tokens": 3,
            "replaced": 1,
            "f1": pytest.approx(2 / 3),
            "auc": 0.5,
            "baseline_auc": 0,
        },
    }


@pytest.mark.parametrize("lanes", [1, 2])
def test_each_row_is_predicted_once_and_in_its_own_place(tiny_config, lanes):
    model, lists = (
        Discriminator(tiny_config),
        [torch.randint(5, 99, (n,)).tolist() for n in (3, 9, 4, 20, 3, 8, 7)],
    )
    logits = predict(
        model,
        Rows.of({"ids": ids} for ids in lists),
        Hardware(torch.device("cpu"), "fp32", 20, lanes=lanes),
    )
    for ids, row in zip(lists, logits, strict=True):
        torch.testing.assert_close(row[: len(ids)], model(torch.tensor([ids]))[0])
