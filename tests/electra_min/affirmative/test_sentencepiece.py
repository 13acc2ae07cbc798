import random

import pytest

from data_prep import InputError
from electra_min import load_tokenizer
from electra_min.affirmative import t5_tokenizer
from electra_min.checkpoint import hub

TEXTS = [
    "The Oslo–Bergen line isn’t open.",
    "  Dvořák   met\tIvanić 😀 ",
    "ﬁne ½ ㍿ a\u200bb",
    "Owls <extra_id_0> fly</s>at <extra_id_99> night <extra_id_100>",
    "",
]


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
@pytest.mark.parametrize("file", ["tokenizer.json", "spiece.model"])
def test_ids_equal_those_of_transformers_from_either_file(
    transformers, served, tmp_path, name, file
):
    (tmp_path / file).write_bytes((served(name, (file,)) / file).read_bytes())
    ours, theirs = (
        load_tokenizer(tmp_path),
        transformers.AutoTokenizer.from_pretrained(served(name, hub.VOCABULARY)),
    )
    for text in TEXTS:
        assert ours.encode(text).ids == theirs(text).input_ids
    long, pair = TEXTS[0] * 3, TEXTS[1]
    assert (
        ours.encode(long, pair, 24).ids
        == theirs(long, pair, truncation=True, max_length=24).input_ids
    )
    assert ours.decode([0, *ours.encode(TEXTS[0]).ids, 32099, 32127]) == TEXTS[0]


def test_transformers_reads_what_is_saved(transformers, served, tmp_path):
    ours = load_tokenizer(served("google/flan-t5-small", hub.VOCABULARY))
    t5_tokenizer.save(ours, tmp_path, 512)
    assert (
        transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXTS[0]).input_ids
        == ours.encode(TEXTS[0]).ids
    )


def test_offsets_are_in_order_and_lose_no_letter(spiece):
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(
            rng.choices(
                [*"the gate  \t\n.’ﬁ½é😀\u0301\u200b㍿", "</s>", "<extra_id_3>"],
                k=rng.randrange(30),
            )
        )
        offsets = spiece.encode(text).offsets[:-1]
        assert offsets == sorted(offsets) and all(
            0 <= start <= end <= len(text) for start, end in offsets
        )
        assert [c for a, b in offsets for c in text[a:b] if c.isalpha()] == [
            c for c in text if c.isalpha()
        ]


@pytest.mark.parametrize("size", [0, 50])
def test_a_damaged_model_is_named(spiece, tmp_path, size):
    (tmp_path / "spiece.model").write_bytes(spiece.model[:size])
    with pytest.raises(InputError, match=r"spiece\.model is not"):
        load_tokenizer(tmp_path)
