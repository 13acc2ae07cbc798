"""A cache's name follows all that decides its contents. Code is edited only in a copy."""

import shutil
from pathlib import Path

import pytest

from data_prep.files.storage import atomic_path, writing_in
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.rtd_files import read_examples
from electra_min.checkpoint.load import GeneratorFiles
from electra_min.flags import MachineConfig
from electra_min.rtd import cache
from electra_min.rtd.build import build_rtd_data
from electra_min.rtd.config import DataConfig
from electra_min.rtd.generator import FrozenGenerator

ENCODING = "electra_min/training/encoding.py"
HEADS = "electra_min/model/heads.py"


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Has the caches hash a copy of the source. Gives a function that edits one of its files."""
    root = tmp_path / "source"
    for package in ("data_prep", "electra_min"):
        unneeded = shutil.ignore_patterns("__pycache__", "sample")
        shutil.copytree(cache.ROOT / package, root / package, ignore=unneeded)
    monkeypatch.setattr(cache, "ROOT", root)

    def edit(file, old, new):
        text = (root / file).read_text(encoding="utf-8")
        assert old in text
        (root / file).write_text(text.replace(old, new, 1), encoding="utf-8")
        cache.code_hash.cache_clear()

    cache.code_hash.cache_clear()
    yield edit
    cache.code_hash.cache_clear()


def samples_folder(tiny, tmp_path):
    files = GeneratorFiles(str(tiny / "generator"), str(tiny / "discriminator"))
    return FrozenGenerator(files, 0, MachineConfig(cache_dir=tmp_path, device="cpu")).cache


def built_data(tiny, tmp_path, scale=0, corpus=None):
    models = {"model": str(tiny / "discriminator"), "generator": "frequency"}
    folders = {"data_dir": SAMPLE_DIR, "cache_dir": tmp_path}
    config = DataConfig(**models, **folders, scale=scale, corpus=corpus, per_variant=5)
    return build_rtd_data(config)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        pytest.param(ENCODING, "if next_start < end:", "if next_start <= end:", id="maskable"),
        pytest.param(HEADS, ", self.vocabulary_bias)", ")", id="Generator"),
    ],
)
def test_an_edit_to_the_code_gives_new_samples_and_new_data(edit, tiny, tmp_path, file, old, new):
    samples = samples_folder(tiny, tmp_path)
    data = built_data(tiny, tmp_path)
    edit(file, old, new)
    assert samples_folder(tiny, tmp_path) != samples
    assert built_data(tiny, tmp_path) != data


def test_a_comment_changes_no_name(edit, tiny, tmp_path):
    samples = samples_folder(tiny, tmp_path)
    data = built_data(tiny, tmp_path)
    for file in (ENCODING, HEADS, "electra_min/rtd/masking.py"):
        edit(file, "\nfrom ", "\n# This is a new comment.\nfrom ")
    assert samples_folder(tiny, tmp_path) == samples
    assert built_data(tiny, tmp_path) == data


def test_an_edit_to_a_word_list_gives_new_data(edit, tiny, tmp_path):
    data = built_data(tiny, tmp_path)
    edit("data_prep/negation/words/classes.txt", "abbreviations = ", "abbreviations = Xyz ")
    assert built_data(tiny, tmp_path) != data


def test_a_renamed_document_gives_new_data(tiny, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    (corpus / "notes.txt").write_text('{"text": "Owls hunt."}')
    built_data(tiny, tmp_path, scale=1, corpus=corpus)
    (corpus / "notes.txt").rename(corpus / "notes.jsonl")  # Its name says how a file is read.
    *_, last_row = read_examples(built_data(tiny, tmp_path, scale=1, corpus=corpus))
    assert last_row.text == "Owls hunt."


def test_the_next_run_removes_what_a_kill_left_in_the_cache(cli, tiny):
    models = ("--model", tiny / "discriminator", "--generator", "frequency")
    words = ("prepare", *models, "--data-dir", SAMPLE_DIR, "--cache-dir", "cache", "--scale", 1e-4)
    Path("cache/data").mkdir(parents=True)
    left = Path("cache/data/.background-0123.jsonl.0123abcd.tmp")
    left.touch()
    cli(*words)
    assert not left.exists()
    with writing_in(Path("cache/data")), atomic_path(Path("cache/data/other")) as in_use:
        in_use.touch()
        cli(*words)
        assert in_use.exists()
