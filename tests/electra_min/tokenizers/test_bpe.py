import json
import random
import shutil

import pytest

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR, split_path
from data_prep.sources.corpora import read_articles
from data_prep.sources.pairs import read_pairs
from electra_min import load_tokenizer
from electra_min.checkpoint import hub
from electra_min.checkpoint.vocabulary import save_tokenizer, vocabulary_hash


@pytest.fixture(scope="module")
def both(served, transformers):
    folder = served("FacebookAI/roberta-base", hub.VOCABULARY)
    return load_tokenizer(folder), transformers.AutoTokenizer.from_pretrained(folder)


def test_generated_unicode(assert_same, both):
    rng = random.Random(0)
    blocks = [(0, 0x250), (0x300, 0x530), (0x2000, 0x2190), (0x3000, 0x3100)]
    blocks += [(0x4E00, 0x4F00), (0x1F600, 0x1F640)]
    parts = [" ", " ", "  ", "a", "The", "ing", "'s", "n't", "'LL", "e\u0301"]
    parts += ["<mask>", "</s>", "12", "\n", "\x1f"]

    def part():
        return rng.choice(parts) if rng.random() < 0.6 else chr(rng.randrange(*rng.choice(blocks)))

    assert_same(both, ["".join(part() for _ in range(rng.randint(0, 20))) for _ in range(1500)])


@pytest.mark.parametrize("max_length", [None, 6, 9, 10])
def test_pairs_and_longest_first_truncation(assert_same, both, max_length):
    lengths = [(a, b) for a in range(1, 10) for b in range(1, 10)]
    assert_same(
        both, [" owl" * a for a, _ in lengths], [" bat" * b for _, b in lengths], max_length
    )


def test_real_text(assert_same, both, shared_data):
    pairs = read_pairs(split_path("rte", "train", shared_data)).pairs[:500]
    assert_same(both, [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs], 128)
    assert_same(both, next(read_articles(shared_data / "wikipedia")).paragraphs)


def test_it_is_saved_as_transformers_reads_it(assert_same, both, transformers, tmp_path):
    save_tokenizer(both[0], tmp_path, 512)
    again = load_tokenizer(tmp_path), transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert vocabulary_hash(again[0]) == vocabulary_hash(both[0])
    assert_same(again, ["Dvořák isn't here.", "  two  spaces"], ["No. 5", "</s>"])


def test_both_halves_of_an_old_vocabulary_are_fetched(local_hub, byte_pairs, tmp_path):
    save_tokenizer(byte_pairs, tmp_path / "old", 128)
    (tmp_path / "old" / "config.json").write_text("{}")
    local_hub.publish("some/roberta", tmp_path / "old")
    assert vocabulary_hash(load_tokenizer("some/roberta")) == vocabulary_hash(byte_pairs)


def test_a_merge_that_the_vocabulary_lacks_is_refused(byte_pairs, tmp_path):
    save_tokenizer(byte_pairs, tmp_path, 128)
    (tmp_path / "merges.txt").write_text("q q\n")
    with pytest.raises(InputError, match="lacks qq"):
        load_tokenizer(tmp_path)


def test_roberta_is_pretrained_fine_tuned_and_read_by_transformers(
    cli, tiny, tiny_roberta, transformers
):
    short = ["--data-dir", SAMPLE_DIR, "--max-steps", 2, "--batch-size", 4]
    train = ["train", "--model", tiny_roberta, *short, "--scale", 0.0001, "--per-variant", 10]
    assert "WordPieces" in cli(*train, "--generator", "frequency", "--out", "x", fails=True)
    cli(*train, "--generator", tiny / "generator", "--out", "rtd")
    cli("finetune", "--model", "rtd", "--task", "rte", *short, "--out", "rte")
    cli("evaluate", "--model", "rte", "--precision", "fp32", "--predictions", "p.jsonl")
    with open("p.jsonl", encoding="utf-8") as file:
        row = json.loads(file.readline())
    inputs = transformers.AutoTokenizer.from_pretrained("rte")(
        row["premise"], row["hypothesis"], return_tensors="pt"
    )
    logits = transformers.AutoModelForSequenceClassification.from_pretrained("rte")(**inputs).logits
    assert logits.softmax(-1)[0].tolist() == pytest.approx(
        list(row["probabilities"].values()), abs=1e-5
    )
    assert type(transformers.AutoModel.from_pretrained("rtd")).__name__ == "RobertaModel"
    assert "at most 254" in cli("evaluate", "--model", "rte", "--max-length", 255, fails=True)


def test_a_prefix_space_is_not_ignored(transformers, tiny_roberta, tmp_path):
    folder = shutil.copytree(tiny_roberta, tmp_path / "model")
    (folder / "tokenizer.json").unlink(missing_ok=True)
    config = folder / "tokenizer_config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), "add_prefix_space": True}))
    expected = transformers.AutoTokenizer.from_pretrained(folder)("the the")["input_ids"]
    assert load_tokenizer(folder).encode("the the").ids == expected
    assert load_tokenizer(tiny_roberta).encode("the the").ids != expected
