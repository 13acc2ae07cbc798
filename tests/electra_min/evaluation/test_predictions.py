"""What `evaluate.py` writes loses nothing of the user's."""

import csv
import json
from pathlib import Path

import pytest

ROWS = [(f"Tom has no dog {n}.", "Tom has a dog.", "contradiction") for n in range(12)]


@pytest.fixture
def score(cli, classifier_folder, csv_file):
    model = classifier_folder("entailment", "neutral", "contradiction")
    csv_file(ROWS)

    def score(*flags, file="mine.csv", fails=False):
        return cli("evaluate", "--model", model, "--file", file, *flags, fails=fails)

    return score


def read(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file))


@pytest.mark.parametrize(
    "flag, name", [("--predictions", "a.jsonl"), ("--predictions", "a.csv"), ("--html", "a.html")]
)
def test_only_an_untouched_output_is_replaced(score, flag, name):
    path = Path(name)
    path.write_text('{"probabilities": [0.1, 0.9], "note": "model,set,unit,"}\n')
    assert "would overwrite" in score(flag, name, fails=True) and "note" in path.read_text()
    path.unlink()
    score(flag, name)
    score(flag, name, "--dev-rows", 3)
    edited = path.read_bytes() + b"my note\n"
    path.write_bytes(edited)
    assert "would overwrite" in score(flag, name, fails=True) and path.read_bytes() == edited


def test_the_input_is_never_replaced_even_if_we_wrote_it(score, tmp_path):
    score("--predictions", "a.csv")
    assert "is its input" in score("--predictions", tmp_path / "a.csv", file="a.csv", fails=True)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_predictions_that_are_scored_again_keep_every_column(score, classifier_folder, suffix):
    file = "mine.csv"
    for number in range(4):
        classifier_folder("entailment", "neutral", "contradiction")  # It has new weights.
        score("--predictions", f"{number}.{suffix}", file=file)
        before = list(read(file)[0].values())
        file = f"{number}.{suffix}"
        after = list(read(file)[0].values())
        assert all(before.count(value) <= after.count(value) for value in before)


def test_a_sample_of_the_rows_keeps_their_order(score):
    score("--predictions", "a.jsonl", "--dev-rows", 5)
    premises = [row["premise"] for row in read("a.jsonl")]
    assert len(premises) == 5 and premises == [row[0] for row in ROWS if row[0] in premises]


@pytest.mark.parametrize("columns", ["label,hypothesis", "Label", "premise,Premise,label"])
def test_one_column_never_has_two_roles(score, columns):
    assert "cannot be both" in score("--columns", columns, fails=True)
