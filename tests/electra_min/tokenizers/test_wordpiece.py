import pickle
import random
import shutil
import sys

import pytest

from data_prep import InputError
from data_prep.files.reading import read_lines
from data_prep.files.storage import files_under
from data_prep.sources.corpora import read_articles, read_books
from data_prep.sources.pairs import read_pairs
from electra_min import load_tokenizer
from electra_min.checkpoint import hub
from electra_min.checkpoint.vocabulary import save_tokenizer, vocabulary_hash
from electra_min.tokenizers import word_cache
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece


@pytest.fixture
def uncased(served):
    return load_tokenizer(served("google-bert/bert-base-uncased", hub.VOCABULARY))


MODELS = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    pytest.param("cross-encoder/ms-marco-electra-base", marks=pytest.mark.slow),
]


@pytest.fixture(scope="module", params=MODELS)
def both(request, served, transformers):
    folder = served(request.param, hub.VOCABULARY)
    return load_tokenizer(folder), transformers.AutoTokenizer.from_pretrained(folder)


def test_generated_unicode(assert_same, both):
    rng = random.Random(0)
    blocks = [(0, 0x250), (0x300, 0x530), (0x590, 0x1200), (0x1E00, 0x2200)]
    blocks += [(0x2E00, 0x3100), (0x4E00, 0x4F00)]
    blocks += [(0xAC00, 0xAD00), (0xF900, 0xFFFF + 1), (0x10000, 0x30000), (0xE000, 0xE010)]
    parts = [" ", " ", "a", "The", "ing", "İ", "ΟΔΟΣ", "e\u0301", "\u00ad"]
    parts += ["[MASK]", "[mask]", "x" * 50, "'", "\n"]

    def part():
        return rng.choice(parts) if rng.random() < 0.5 else chr(rng.randrange(*rng.choice(blocks)))

    assert_same(both, ["".join(part() for _ in range(rng.randint(0, 20))) for _ in range(1500)])


# The third model has the first one's vocabulary, so the two longest tests leave it out.
both_cases = pytest.mark.parametrize("both", MODELS[:2], indirect=True)


@pytest.mark.slow
@both_cases
def test_every_code_point(assert_same, both):
    codes = [code for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    assert_same(
        both, [" ".join(f"a{chr(c)}b" for c in codes[n : n + 64]) for n in range(0, len(codes), 64)]
    )


@pytest.mark.parametrize("max_length", [None, 5, 8, 9])
def test_longest_first_truncation(assert_same, both, max_length):
    lengths = [(a, b) for a in range(1, 12) for b in range(1, 12)]
    assert_same(
        both, ["owl " * a for a, _ in lengths], ["bat " * b for _, b in lengths], max_length
    )
    assert_same(both, ["owl " * a for a in range(12)], None, max_length)


def test_real_pairs(assert_same, both, shared_data):
    for path in [*files_under(shared_data / "negated-nli"), *files_under(shared_data / "rte")]:
        pairs = read_pairs(path).pairs[:200]
        assert_same(
            both, [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs], 128
        )


@pytest.mark.slow
@both_cases
def test_all_the_real_text(assert_same, both, shared_data):
    for document in [*read_articles(shared_data / "wikipedia"), *read_books(shared_data / "books")]:
        assert_same(both, document.paragraphs)
    for name in ("mnli", "snli", "rte", "negated-nli"):
        for path in files_under(shared_data / name):
            pairs = read_pairs(path).pairs
            assert_same(both, [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs])
    for name in ("afin", "condaqa", "commonsenseqa", "qnli", "stsb", "wic", "wsc"):
        for path in files_under(shared_data / name):
            assert_same(both, list(read_lines(path))[:2000])


def test_a_special_token_is_never_split(uncased):
    assert uncased.encode("Owls cannot [MASK].").ids[-3:] == [103, 1012, 102]
    assert uncased.encode("Owls cannot [MASK].").ids.count(103) == 1


def test_unicode_punctuation_splits_words(tokenizer):
    text = "the–the is’t"
    words = [text[start:end] for start, end in tokenizer.encode(text).offsets[1:-1]]
    assert words == ["the", "–", "the", "is", "’", "t"]


def test_accents_go_but_offsets_point_into_the_original(tokenizer):
    text = "Dvor\u030ca\u0301k met Ivanić"
    encoding = tokenizer.encode(text)
    assert encoding.ids == tokenizer.encode("dvorak met ivanic").ids
    assert encoding.ids == tokenizer.encode("Dvořák met Ivanić").ids
    assert "".join(text[a:b] for a, b in encoding.offsets) == "DvorakmetIvanić"


def test_what_truncation_cut_is_reported(tokenizer):
    assert tokenizer.encode("the the the not", "the", 7).cut == ("not", "")


def test_a_vocabulary_line_may_hold_a_line_separator(tmp_path):
    lines = [*SPECIAL_TOKENS, "\u2028", "a\x85b", "owl", "Owl"]
    (tmp_path / "vocab.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert load_tokenizer(tmp_path).encode("owl Owl").ids == [2, 7, 8, 3]


def test_vocab_txt_and_tokenizer_json_agree(assert_same, both, tmp_path, transformers):
    ours, reference = both
    save_tokenizer(ours, tmp_path / "txt", 512)
    reference.save_pretrained(tmp_path / "full")
    (tmp_path / "json").mkdir()
    shutil.copy(tmp_path / "full" / "tokenizer.json", tmp_path / "json")
    for name in ("txt", "json"):
        assert vocabulary_hash(load_tokenizer(tmp_path / name)) == vocabulary_hash(ours)
    reloaded = transformers.AutoTokenizer.from_pretrained(tmp_path / "txt")
    assert_same((ours, reloaded), ["Dvořák isn’t 東京 [MASK]"])


def test_another_kind_of_tokenizer_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)  # It now seems not to be installed.
    (tmp_path / "vocab.txt").write_text("<s>\n</s>\n")
    with pytest.raises(InputError, match=r"lacks \[PAD\]"):
        load_tokenizer(tmp_path)
    (tmp_path / "tokenizer.json").write_text('{"model": {"type": "BPE"}}')
    with pytest.raises(InputError, match="neither BERT's WordPiece"):
        load_tokenizer(tmp_path)


def test_the_cache_of_words_is_bounded_and_keeps_no_long_one(monkeypatch):
    monkeypatch.setattr(word_cache, "MOST_CACHED_WORDS", 3)
    cache = word_cache.WordCache(lambda word: [(7, 0, len(word))])
    for word in ["a", "bb", "c", "a", "dd", "e", "f" * 100]:
        assert cache[word] == ((7, 0, len(word)),)
        assert len(cache) <= 3
    assert set(cache) == {"dd", "e"}


def test_a_used_tokenizer_can_be_sent_to_another_process():
    tokenizer = WordPiece([*SPECIAL_TOKENS, "not", "hunt", "##ed"])
    tokenizer.tokenize("not")
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert copy.tokenize("not Hunted") == ([5, 6, 7], [(0, 3), (4, 8), (8, 10)])
