"""Which column of a user's file has which role, and what its labels are called."""

import random
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from data_prep import InputError
from data_prep.files.storage import sha256
from data_prep.sources.catalog import SAMPLE_DIR, split_path
from data_prep.sources.own_pairs import PairReader
from tests.helpers import NAMES, PAIRS, named, write_table


@pytest.mark.parametrize("header", ["text,label", "review,mood"])
def test_one_column_never_has_two_roles(tune, header):
    rng = random.Random(0)
    rows = [(f"the house is {n}", rng.choice(["a", "no"])) for n in range(200)]
    train, dev = write_table("t.csv", header, rows[:100]), write_table("d.csv", header, rows[100:])
    flags = ("--columns", header, "--max-steps", 40, "--eval-every", 40, "--lr", 0.01)
    assert tune("--train", train, "--dev", dev, *flags)["evaluation"]["dev"]["accuracy"] < 0.7


def with_second_column(path, values):
    rows = [(f"text {n}", "aba"[n % 3], values[n % len(values)]) for n in range(12)]
    return write_table(path, "text,label,other", rows)


@pytest.mark.parametrize("values", ["bab", "010", "xyy", ["very good", "very bad"]])
def test_a_second_column_that_may_hold_labels_is_not_guessed_at(tmp_path, values):
    file = with_second_column(tmp_path / "a.csv", values)
    with pytest.raises(InputError, match=r"--columns text,other,label.*--labels"):
        PairReader("text,other").read(file)
    assert PairReader("text,other,label").read(file).pairs[0].hypothesis == values[0]
    listed = ",".join(sorted(set(values)))
    assert PairReader("text,other", listed).read(file).pairs[0].hypothesis == ""


@pytest.mark.parametrize(
    ("values", "labels", "single"),
    [
        ("bab", ("a", "b"), True),
        ("abcdefghijkl", (), False),
        (["It is about sport.", "It is about art."], (), False),
    ],
)
def test_a_second_column_that_leaves_no_doubt_is_read(tmp_path, values, labels, single):
    file = with_second_column(tmp_path / "a.csv", values)
    assert (PairReader("text,other").read(file, labels).pairs[0].hypothesis == "") == single


def test_numbers_in_a_second_column_are_labels_that_need_names(tmp_path):
    file = write_table(tmp_path / "a.csv", "review,mood", [("Fine.", 1), ("Not fine.", 0)])
    with pytest.raises(InputError, match="use --labels"):
        PairReader("review,mood").read_for_model(file, ("negative", "positive"))


def test_a_run_knows_what_its_two_columns_are(cli, tune, score):
    file = write_table("a.csv", "review,mood", [(f"text {n}", n % 2) for n in range(8)])
    tune("--train", file, "--columns", "review,mood", "--labels", "bad,good")
    assert score("run", write_table("b.csv", "review,mood", [("a", 1)]))["majority"] == 1
    assert "accuracy" not in score("run", write_table("c.csv", "review,mood", [("a", "")]))
    assert len(cli("inspect", "--model", "run", "--file", file)["pairs"]) == 8
    assert "no rows" in cli(
        "evaluate", "--model", "run", "--file", write_table("d.csv", "review,mood", []), fails=True
    )

    file = write_table("e.csv", "premise,claim,label", named())
    tune("--train", file, "--dev", file, "--columns", "premise,claim", out="pairs")
    assert score("pairs", write_table("f.csv", "premise,hypothesis,label", named()))["rows"] == 4


def test_the_runs_flags_are_kept_where_they_fit(cli, tune, score):
    rows = [(a, b, "neutral", label) for a, b, label in PAIRS]
    file = write_table("two.csv", "premise,hypothesis,label,corrected", rows)
    flags = ("--columns", "premise,hypothesis,corrected", "--labels", ",".join(NAMES))
    tune("--train", file, "--dev", file, *flags)
    own = cli("evaluate", "--model", "run")["sets"]["two.csv"]
    del own["cautions"]  # Its training file and its dev file are one.
    assert score("run", file).items() >= own.items()
    assert score("run", shutil.copy(file, "other.csv")).items() >= own.items()
    assert "is read with --columns" in cli.said and "is read with --labels" in cli.said
    assert score("run", write_table("plain.csv", "sentence1,sentence2,label", named())) == own
    assert "is read with" not in cli.said


def test_one_and_one_point_zero_are_one_label(tune, score):
    mixed = write_table("m.csv", "premise,hypothesis,label", [*PAIRS, ("a", "b", "1.0")])
    assert tune("--train", mixed, "--dev", mixed)["labels"] == ["0", "1", "2"]
    floats = write_table(
        "f.csv", "premise,hypothesis,label", [(a, b, float(n)) for a, b, n in PAIRS]
    )
    assert tune("--train", floats, "--dev", mixed, out="floats")["labels"] == ["0.0", "1.0", "2.0"]
    assert score("floats", mixed)["rows"] == score("run", floats)["rows"] + 1


def test_labels_that_are_not_listed_keep_their_names(tmp_path):
    rows = [("a", "b", "entailment"), ("a", "c", "contradictory")]
    file = write_table(tmp_path / "a.tsv", "premise\thypo\tlabel", rows, "\t")
    pairs = PairReader(None, "contradictory=contradiction").read(file).pairs
    assert [pair.label for pair in pairs] == ["entailment", "contradiction"]


@pytest.mark.parametrize("header", ["", "premise\thypothesis\tlabel"])
def test_columns_by_number(nli, score, header):
    file = write_table("a.tsv", header, named(), "\t")
    assert score(nli, file, "--columns", "1,2,3") == score(nli, "clean.csv")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a\tb\tentailment\n", "--columns 1,2,3"),
        (b'[{"id": 0, "data": {"premise": "a", "hypothesis": "b"}}]', "nested inside 'data'"),
        (b'// note\n{"premise": "a", "hypothesis": "b"}\n', "JSON begins at line 2"),
        (b"PAR1\x15\x04\x00", "Parquet. Save it as CSV"),
        (b"document,claim,label\na,b,yes\n", "lacks the hypothesis|no header row"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_true_cause(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        PairReader().read(tmp_path / "a")
    lacks_columns = any(part in content for part in (b"\t", b"claim", b"data"))
    assert ("--columns" in str(raised.value)) == lacks_columns


@pytest.fixture
def opened(monkeypatch):
    """How often each file is opened, by name, other than to take its hash."""
    counts = Counter()
    path_open = Path.open

    def counting_open(path, *arguments, **options):
        if sys._getframe(1).f_code is not sha256.__code__:
            counts[path.name] += 1
        return path_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", counting_open)
    return counts


def test_each_command_reads_a_file_once(cli, tiny, tune, opened):
    train, dev = (write_table(name, "a,b,c", PAIRS) for name in ("train.csv", "dev.csv"))
    flags = ("--columns", "a,b,c", "--labels", ",".join(NAMES))
    opened.clear()
    tune("--train", train, "--dev", dev, *flags)
    assert (opened["train.csv"], opened["dev.csv"]) == (1, 1)
    for command in (
        ("evaluate", "--model", "run", "--predictions", "out.csv"),
        ("evaluate", "--model", tiny / "discriminator", *flags),
        ("inspect", "--model", "run"),
    ):
        opened.clear()
        cli(*command, "--file", dev)
        assert opened["dev.csv"] == 1


@pytest.mark.parametrize("task", ["qnli", "wic", "wsc", "stsb", "condaqa", "commonsenseqa", "sst2"])
def test_a_file_in_a_tasks_own_format_is_read_once(cli, tune, opened, task):
    tune("--task", task, "--data-dir", SAMPLE_DIR, "--max-length", 128)
    file = split_path(task, "dev", SAMPLE_DIR)
    opened.clear()
    assert cli("evaluate", "--model", "run", "--file", file)["sets"][file.name]["verdict"]
    assert opened[file.name] == 1


def test_sentences_that_repeat_never_become_labels_unasked(tmp_path):
    claims = ["Ann has a cough.", "Ann has no cough."] * 4
    rows = [f"Note {number}.,{claim}" for number, claim in enumerate(claims)]
    (tmp_path / "a.csv").write_text("\n".join(["doc,claim", *rows]))
    with pytest.raises(InputError, match="may hold hypotheses or labels"):
        PairReader("doc,claim").read(tmp_path / "a.csv")
