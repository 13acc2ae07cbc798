import numpy as np
import pytest

from data_prep import InputError
from data_prep.examples import Example, write_examples
from electra_min.rtd import token_cache
from electra_min.rtd.token_cache import token_file
from electra_min.settings import Settings
from electra_min.tokenizers.wordpiece import WordPiece
from electra_min.training.encoding import RowEncoder


@pytest.fixture
def load(tmp_path, tokenizer, monkeypatch):
    monkeypatch.setattr(token_cache, "CHUNK", 7)

    def load(examples, tokenizer=tokenizer, joint=False, **options):
        write_examples(tmp_path / "data.jsonl", examples)
        return token_file(
            tmp_path / "data.jsonl", tokenizer, Settings(cache_dir=tmp_path, **options), joint
        )

    return load


def listed(rows):
    return [rows.select([number]).column("ids").tolist() for number in range(len(rows))]


EXAMPLES = [
    Example(f"the {n} is not in", f"s{n % 3}", replaced=((0, 3),) * (n % 2)) for n in range(100)
]


@pytest.mark.parametrize("joint", [False, True])
def test_the_mapped_rows_are_the_encoded_ones(load, tokenizer, joint):
    examples = [*EXAMPLES, Example("the owl", "s0", samples=((0, 3, "a"),))]
    data, encoder = load(examples, joint=joint, max_length=7), RowEncoder(tokenizer, 7)
    expected = {
        tuple((row := encoder.example(e, False, joint))["ids"]): (row, e.source) for e in examples
    }
    assert sorted(map(tuple, listed(data.train) + listed(data.held_out))) == sorted(expected)
    for rows in (data.train, data.held_out):
        assert isinstance(rows.per_token["ids"].base, np.memmap)
        for number, ids in enumerate(listed(rows)):
            batch = rows.batch(np.array([number]))
            assert {name: batch[name][0].tolist() for name in rows.per_token} == expected[
                tuple(ids)
            ][0]
    assert data.sources == [expected[tuple(ids)][1] for ids in listed(data.held_out)]
    assert data.truncated == encoder.truncated and data.truncated["rows"] == 90


def test_the_baseline_knows_the_training_rows_alone(load, tokenizer):
    data = load(EXAMPLES)
    ids, replaced = data.train.column("ids"), data.train.column("replaced")
    for number in (tokenizer.ids["the"], tokenizer.ids["not"], tokenizer.mask_id):
        seen = replaced[ids == number]
        assert data.rates[number] == pytest.approx((seen.sum() + replaced.mean()) / (len(seen) + 1))


def test_text_is_tokenized_once_for_each_file_vocabulary_and_length(
    load, tokenizer, tmp_path, monkeypatch
):
    write, calls = token_cache._write_rows, []
    monkeypatch.setattr(token_cache, "_write_rows", lambda *args: calls.append(1) or write(*args))
    assert (
        listed(load(EXAMPLES).train) == listed(load(EXAMPLES, lr=1, seed=1).train)
        and len(calls) == 1
    )
    (
        load(EXAMPLES[1:]),
        load(EXAMPLES, max_length=6),
        load(EXAMPLES, WordPiece(tokenizer.pieces[::-1])),
    )
    assert len(calls) == 4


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
    with pytest.raises(InputError, match="needs clean text"):
        load(EXAMPLES, joint=True)
    assert not list(tmp_path.glob("tokens/*/*"))


def test_two_percent_of_each_kind_is_held_out_in_whole_groups(load):
    sizes = {"fact": 400, "wikipedia": 100, "lonely": 1}
    groups = [f"{kind}:{n}" for _ in range(3) for kind in sizes for n in range(sizes[kind])]
    examples = [Example("a", source=group, group=group) for group in groups]
    data = load(examples)
    assert (
        sorted(group.split(":")[0] for group in data.sources) == ["fact"] * 24 + ["wikipedia"] * 6
    )
    assert len(set(data.sources)) == 10 and len(data.train) == len(examples) - 30
    assert set(load(examples[::-1]).sources) == set(data.sources)


def test_rows_without_a_group_are_held_out_by_their_text(load):
    data = load([Example(f"row: {n % 100}", "x") for n in range(200)])
    assert len(data.held_out) == 4 and not any(
        ids in listed(data.train) for ids in listed(data.held_out)
    )
