import numpy as np
import pytest
import torch

from electra_min.evaluation.detection import score_detection
from electra_min.evaluation.metrics import auc, binary_f1, classification_scores
from electra_min.inference.logits import predict
from electra_min.model.heads import Discriminator
from electra_min.rtd.rows import RtdRows
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Detection


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_against_scikit_learn():
    reference = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(0)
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


class LogitForEachId(torch.nn.Module):
    def __init__(self, logits):
        super().__init__()
        self.logits = torch.tensor(logits)

    def forward(self, ids, mask, segments):
        return self.logits[ids]


def test_detection_is_scored_by_source_without_special_tokens_or_padding():
    # In training, id 5 is always replaced, id 6 never, and id 7 half of the time.
    train = Rows.of([{"ids": [2, 5, 6, 7, 7, 3], "replaced": [0, 1, 0, 1, 0, 0]}])
    long_row = {"ids": [2, 5, 6, 3], "replaced": [0, 0, 1, 0], "source": 1}
    short_row = {"ids": [2, 7, 3], "replaced": [0, 0, 0], "source": 0}
    data = RtdRows(train, Rows.of([long_row, short_row]), {"b": 0, "a": 1, "c": 2}, truncated={})
    model = LogitForEachId([9.0, 9, 9, 9, 9, -1, 1, 2])  # Special tokens and padding get a 9.
    scores = score_detection(Detection(model), data, Hardware(torch.device("cpu"), "fp32", 20))
    # Both rows have a marked token, and only one is false.
    by_row = {name: row.pop("row_balanced_accuracy") for name, row in scores.items()}
    assert by_row == {"a": None, "b": None, "all": 0.5}
    assert scores == {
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


@pytest.mark.parametrize("threads", [1, 2])
def test_each_row_is_predicted_once_and_in_its_own_place(tiny_config, threads):
    model = Discriminator(tiny_config)
    lists = [torch.randint(5, 99, (length,)).tolist() for length in (3, 9, 4, 20, 3, 8, 7)]
    hardware = Hardware(torch.device("cpu"), "fp32", 20, threads=threads)
    logits = predict(Detection(model), Rows.of({"ids": ids} for ids in lists), hardware)
    for ids, row in zip(lists, logits, strict=True):
        torch.testing.assert_close(row[: len(ids)], model(torch.tensor([ids]))[0])
