from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from data_prep import InputError
from data_prep.examples import Example
from data_prep.sources.rtd_files import write_examples
from electra_min.checkpoint.vocabulary import vocabulary_hash
from electra_min.evaluation.detection import replacement_rates
from electra_min.rtd import cache
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.joint import row_for_joint_training
from electra_min.rtd.rows import load_rtd_rows
from electra_min.tokenizers.wordpiece import WordPiece
from electra_min.training.encoding import RowEncoder


def token_column(rows, name):
    batch = rows.batch(rows.indices)
    return batch[name][batch["mask"]].numpy()


@pytest.fixture
def load(tmp_path, tokenizer, monkeypatch):
    monkeypatch.setattr("electra_min.rtd.rows.ROWS_IN_MEMORY", 7)

    def load(examples, tokenizer=tokenizer, joint=False, **flags):
        write_examples(tmp_path / "data.jsonl", examples)
        backbone = SimpleNamespace(tokenizer=tokenizer, vocabulary_hash=vocabulary_hash(tokenizer))
        config = PretrainConfig(cache_dir=tmp_path, out=tmp_path / "run", **flags)
        return load_rtd_rows(tmp_path / "data.jsonl", backbone, config, joint)

    return load


def listed(rows):
    """Each row's ids, as a tuple."""
    return [tuple(token_column(rows.select([n]), "ids").tolist()) for n in range(len(rows))]


def held_out_sources(data):
    names = {number: name for name, number in data.sources.items()}
    return [names[number] for number in data.held_out.per_row["source"]]


EXAMPLES = [
    Example(f"the {n} is not in", f"s{n % 3}", replaced=((0, 3),) * (n % 2)) for n in range(100)
]


@pytest.mark.parametrize("joint", [False, True])
def test_the_mapped_rows_are_the_encoded_ones(load, tokenizer, joint):
    examples = [*EXAMPLES, Example("the owl", "s0", samples=((0, 3, "a"),))]
    encoder = RowEncoder(tokenizer, 7)
    encoded = {}
    sources = {}
    for example in examples:
        row = row_for_joint_training(example, encoder) if joint else encoder.example(example, False)
        encoded[tuple(row["ids"])] = row
        sources[tuple(row["ids"])] = example.source
    truncated = encoder.report("")
    assert truncated["rows"] == 90

    for _ in ("written", "read from the cache"):
        data = load(examples, joint=joint, max_length=7)
        assert sorted(listed(data.train) + listed(data.held_out)) == sorted(encoded)
        for rows in (data.train, data.held_out):
            assert isinstance(rows.per_token["ids"].base, np.memmap)
            for number, ids in enumerate(listed(rows)):
                batch = rows.batch(np.array([number]))
                assert {name: batch[name][0].tolist() for name in rows.per_token} == encoded[ids]
        assert held_out_sources(data) == [sources[ids] for ids in listed(data.held_out)]
        assert data.truncated == truncated


def test_the_baseline_knows_the_training_rows_alone(load, tokenizer):
    data = load(EXAMPLES)
    ids = token_column(data.train, "ids")
    replaced = token_column(data.train, "replaced")
    rates = replacement_rates(data.train).numpy()
    for number in (tokenizer.ids["the"], tokenizer.ids["not"], tokenizer.mask_id):
        seen = replaced[ids == number]
        assert rates[number] == pytest.approx((seen.sum() + replaced.mean()) / (len(seen) + 1))


def test_text_is_tokenized_once_for_each_file_vocabulary_and_length(load, tokenizer, monkeypatch):
    write_rows = mock.Mock(wraps=cache._write_rows)
    monkeypatch.setattr(cache, "_write_rows", write_rows)
    assert listed(load(EXAMPLES).train) == listed(load(EXAMPLES, lr=1, seed=1).train)
    assert write_rows.call_count == 1
    load(EXAMPLES[1:])
    load(EXAMPLES, max_length=6)
    load(EXAMPLES, WordPiece(tokenizer.pieces[::-1]))
    assert write_rows.call_count == 4


@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"cut")]
)
def test_a_damaged_cache_is_made_again(load, tmp_path, damage):
    expected = listed(load(EXAMPLES).train)
    damage(next(tmp_path.glob("tokens/*/ids.bin")))
    assert listed(load(EXAMPLES).train) == expected


def test_a_bad_row_leaves_nothing_in_the_cache(load, tmp_path):
    with pytest.raises(InputError, match="line 101"):
        load([*EXAMPLES, Example(" ", "x")])
    assert not list(tmp_path.glob("tokens/*/*"))


def test_joint_training_needs_clean_text_even_if_the_rows_are_cached(load):
    for _ in range(2):
        with pytest.raises(InputError, match="needs clean text"):
            load(EXAMPLES, joint=True)


def test_two_percent_of_each_kind_is_held_out_in_whole_groups(load):
    sizes = {"fact": 400, "wikipedia": 100, "lonely": 1}
    groups = [f"{kind}:{n}" for _ in range(3) for kind in sizes for n in range(sizes[kind])]
    examples = [Example("a", source=group, group=group) for group in groups]
    data = load(examples)
    held_out = held_out_sources(data)
    assert sorted(group.split(":")[0] for group in held_out) == ["fact"] * 24 + ["wikipedia"] * 6
    assert len(set(held_out)) == 10 and len(data.train) == len(examples) - 30
    assert set(held_out_sources(load(examples[::-1]))) == set(held_out)


def test_rows_without_a_group_are_held_out_by_their_text(load):
    data = load([Example(f"row: {n % 100}", "x") for n in range(200)])
    assert len(data.held_out) == 4
    assert set(listed(data.train)).isdisjoint(listed(data.held_out))
