import pytest


@pytest.fixture
def assert_same():
    """Holds our tokenizer to the reference's ids, offsets and segments."""

    def check(both, texts, pairs=None, max_length=None):
        ours, reference = both
        wanted = {"return_offsets_mapping": True, "return_token_type_ids": True}
        expected = reference(
            texts, pairs, truncation=bool(max_length), max_length=max_length, **wanted
        )
        for n, text in enumerate(texts):
            encoding = ours.encode(text, pairs and pairs[n], max_length)
            assert encoding.ids == expected["input_ids"][n], ascii(text)
            assert encoding.offsets == expected["offset_mapping"][n], ascii(text)
            assert encoding.segments == expected["token_type_ids"][n]

    return check
