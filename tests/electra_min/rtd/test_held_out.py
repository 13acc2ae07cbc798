"""About 2% of the rows are held out, however the text is divided into files."""

import numpy as np
import pytest

from data_prep.background import BLOCK_TOKENS, build_background
from data_prep.examples import Tally
from data_prep.own_text import build_corpus
from data_prep.sampling import stable_hash
from data_prep.sources.corpora import Document
from electra_min.rtd.rows import hold_out


def documents_of(sizes):
    """Each document has so many blocks, of one word each."""
    for name, size in enumerate(sizes):
        yield Document(str(name), [f"{name}-{number}" for number in range(size)])


def fills_a_block(word):
    return BLOCK_TOKENS


def no_samples(texts, total):
    return [[] for _ in texts]


def count_held_out(groups):
    hashes = np.array([stable_hash(0, group) for group in groups])
    return hold_out(np.zeros(len(hashes)), hashes).sum()


@pytest.mark.parametrize("source", ["corpus", "books"])
@pytest.mark.parametrize("sizes", [[46], [26], [23, 23], [130], [400, 3], [10] * 30, [3000]])
def test_of_a_corpus_of_any_size(source, sizes):
    how = (fills_a_block, no_samples, 1.0, 0, Tally())
    if source == "corpus":
        rows = build_corpus(documents_of(sizes), *how)
    else:
        rows = build_background(documents_of(sizes), [], *how)
    groups = [row.group for row in rows]
    assert len(groups) == sum(sizes)
    assert 0.01 <= count_held_out(groups) / len(groups) <= 0.04


def test_a_group_that_is_much_of_the_data_is_trained_on():
    groups = [f"group {number}" for number in range(10)]
    for large in groups:
        assert count_held_out(groups + [large] * 40) == 1
