from dataclasses import replace

import numpy as np
import pytest

from electra_min.training.batching import Rows


@pytest.fixture
def config(tiny_config):
    return replace(
        tiny_config, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, labels=("a", "b")
    )


@pytest.fixture
def rows():
    """Labels that can be learned: an odd id is replaced, and a row's label is its first id's."""
    rng = np.random.default_rng(0)
    lists = [rng.integers(10, 20, rng.integers(3, 30)).tolist() for _ in range(20)]
    columns = (
        {"replaced": [n % 2 for n in ids], "segments": [0] * len(ids), "label": ids[0] % 2}
        for ids in lists
    )
    return Rows.of(
        {"ids": ids, "maskable": [1] * len(ids)} | more
        for ids, more in zip(lists, columns, strict=True)
    )
