"""The scoring of a user's own file."""

import json
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from tests.helpers import PAIRS, edit_json, named, write_table


def test_an_old_model_and_its_run_are_compared_on_rows_that_neither_saw(cli, nli):
    cli("finetune", "--model", nli, "--train", "clean.csv", "--max-steps", 1, "--out", "new")
    models = ("--model", nli, "--model", "new")
    assert cli("evaluate", *models)["sets"]["clean.csv"]["rows"] == 1 and "flatter" not in cli.shown
    assert cli("evaluate", *models, "--file", "clean.csv") and "flatter" in cli.shown


def test_a_model_with_no_record_reads_at_its_own_length(nli, score):
    tensors = load_file(nli / "model.safetensors")
    key = next(key for key in tensors if "position_embeddings" in key)
    save_file({**tensors, key: tensors[key].repeat(4, 1)}, nli / "model.safetensors")
    edit_json(nli / "config.json", max_position_embeddings=512)
    file = write_table("long.csv", "premise,hypothesis,label", [("the " * 300, "no", "neutral")])
    assert score(nli, file)["truncated"]["rows"] == 0
    assert score(nli, file, "--max-length", 128)["truncated"]["rows"] == 1


def test_no_flag_is_ignored(cli, nli, score):
    assert score(nli, "clean.csv", "--dev-rows", 2)["rows"] == 2
    score(nli, "clean.csv", "--split", "all", "--judge", "none")
    assert "--split chooses" in cli.said and "--judge is for" in cli.said


def test_leaked_rows_and_disputed_labels_are_counted(cli, tune):
    rows = named()
    train = write_table("t.csv", "premise,hypothesis,label", [*rows, (*rows[0][:2], "neutral")])
    dev = write_table("d.csv", "premise,hypothesis,label", [*rows[:2], ("a", "b", "neutral")])
    tune("--train", train, "--dev", dev)
    assert "on 2 of the 3 rows of its dev set" in cli.shown and "copies of 1 pair." in cli.shown


def test_a_three_way_model_on_a_two_way_file(cli, nli, score):
    rows = [(a, b, "non-entailment" if label else "entailment") for a, b, label in PAIRS]
    file = write_table("two.txt", "sentence1\tsentence2\tgold_label", rows, "\t")
    score(nli, "clean.csv", "--predictions", "three.jsonl")
    score(nli, file, "--predictions", "two.jsonl")
    three, two = (
        json.loads(Path(f"{n}.jsonl").read_text().split("\n")[0]) for n in ("three", "two")
    )
    others = three["probabilities"]["neutral"] + three["probabilities"]["contradiction"]
    assert two["probabilities"]["non_entailment"] == pytest.approx(others)


def test_number_n_is_output_n(cli, nli, score):
    expected = score(nli, "clean.csv")
    order = list(json.loads((nli / "config.json").read_text())["id2label"].values())
    edit_json(nli / "config.json", id2label={n: f"LABEL_{n}" for n in range(3)})
    rows = [(a, b, order.index(label)) for a, b, label in named()]
    file = write_table("int.csv", "premise,hypothesis,label", rows)
    assert score(nli, file)["loss"] == expected["loss"]
    assert score(nli, file, "--labels", ",".join(order))["confusion"] == expected["confusion"]
    flags = ("--train", file, "--dev", file, "--labels", ",".join(order), "--max-steps", 1)
    before = cli("finetune", "--model", nli, *flags, "--out", "more")["before"]["dev"]
    assert before["loss"] == pytest.approx(expected["loss"], abs=0.01)


def test_a_run_that_moved_with_its_data_names_the_flag(cli, tune):
    file = write_table("a.csv", "premise,hypothesis,label", named())
    tune("--train", file, "--dev", file)
    file.rename("b.csv")
    assert "--file" in cli("evaluate", "--model", "run", fails=True)


def test_the_two_halves_share_no_premise_and_are_all_the_rows(cli, classifier_folder, csv_file):
    model = classifier_folder("entailment", "neutral", "contradiction")
    file = csv_file([(f"Dog {n // 2} ran.", f"Cat {n} sat.", "neutral") for n in range(40)])
    premises = []
    for half in ("first", "second"):
        flags = ("--file", file, "--half", half, "--predictions", f"{half}.jsonl")
        cli("evaluate", "--model", model, *flags)
        lines = Path(f"{half}.jsonl").read_text().splitlines()
        premises.append([json.loads(line)["premise"] for line in lines])
    first, second = premises
    assert first and second and set(first).isdisjoint(second) and len(first + second) == 40
