"""The authors' layout, interpretations from a file, and runs from before there was a choice."""

import io
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from data_prep import InputError
from data_prep.files.storage import sha256, write_json_rows
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import Item
from electra_min import load_classifier
from electra_min.affirmative.interpretations import Interpreter
from electra_min.affirmative.writers import FileWriter
from electra_min.tasks.items import item_tokens
from electra_min.tasks.table import TASKS
from electra_min.training.encoding import RowEncoder
from tests.processes import Python

ROOT = Path(__file__).parents[3]
DATA = ("--data-dir", SAMPLE_DIR, "--precision", "fp32")
SAID = " Affirmative interpretation: it is so"


@pytest.fixture
def filled(cli):
    """Writes a file that has an interpretation of each text that these tasks need."""

    def fill(path, *tasks):
        texts = [cli("affirm", "--task", task, "--missing", *DATA)["missing"] for task in tasks]
        rows = [{"sentence": text, "interpretation": "it is so"} for some in texts for text in some]
        write_json_rows(Path(path), rows)
        return Path(path)

    return fill


@pytest.mark.parametrize(
    ("task", "first", "second"),
    [("stsb", SAID, SAID), ("qnli", SAID, SAID), ("wic", SAID, SAID), ("wsc", SAID, "")],
)
def test_every_field_gets_its_interpretation_inside(filled, tokenizer, task, first, second):
    pairs = TASKS[task].read_split("dev", SAMPLE_DIR).pairs
    items = Interpreter(FileWriter(filled("a.jsonl", task)), "authors").add_to(pairs)
    for pair, item in zip(pairs, items, strict=True):
        expected = tokenizer.encode(pair.premise + first, pair.hypothesis + second)
        row = item_tokens(item, RowEncoder(tokenizer, 512))
        assert (row["ids"], row["segments"]) == (expected.ids, expected.segments)


def test_a_question_with_choices_and_condaqa(filled, tokenizer):
    interpreter = Interpreter(FileWriter(filled("a.jsonl", "commonsenseqa", "condaqa")), "authors")
    item, *_ = interpreter.add_to(TASKS["commonsenseqa"].read_split("dev", SAMPLE_DIR).pairs)
    expected = [tokenizer.encode(item.premise + SAID, choice).ids for choice in item.choices]
    assert item_tokens(item, RowEncoder(tokenizer, 512))["ids"] == [
        n for ids in expected for n in ids
    ]
    for item in interpreter.add_to(TASKS["condaqa"].read_split("dev", SAMPLE_DIR).pairs):
        expected = tokenizer.encode(item.premise, f"{item.hypothesis} [SEP] it is so").ids
        assert item_tokens(item, RowEncoder(tokenizer, 512))["ids"] == expected


def test_an_interpretation_that_does_not_fit_is_cut_and_counted(tokenizer):
    item = Item("the man", "the dog", "1", interpretations=("it is so", "it is so"), in_fields=True)
    expected = tokenizer.encode("the man" + SAID.removesuffix(" so"), "the dog" + SAID).ids
    encoder = RowEncoder(tokenizer, len(expected))
    assert item_tokens(item, encoder)["ids"] == expected
    assert encoder.report("x")["lost_an_interpretation"] == 1


def test_a_run_on_a_file_needs_no_t5_and_records_its_hash(cli, tiny, filled):
    file = filled("a.jsonl", "stsb")
    first, *others = file.read_text().splitlines(keepends=True)
    file.write_text("".join(others))
    listed = cli("affirm", "--task", "stsb", "--missing", "--affirm-file", file, *DATA)
    assert listed["missing"] == [json.loads(first)["sentence"]] == cli.shown.splitlines()

    words = ("finetune", "--model", tiny / "discriminator", "--task", "stsb", "--epochs", 1, *DATA)
    result = cli(*words, "--affirm-file", file, "--out", "run")
    assert "no interpretation for 1 of" in cli.said
    assert sha256(file) in json.loads(Path("run/run.json").read_text())["inputs"].values()

    def scores(*flags):
        return cli("evaluate", "--model", "run", *DATA, *flags)["sets"]["stsb-dev"]

    assert scores()["loss"] == pytest.approx(result["evaluation"]["dev"]["loss"])
    others = [scores("--affirm", "none"), scores("--affirm-layout", "segment")]
    assert len({each["loss"] for each in [scores(), *others]}) == 3
    assert scores()["with_negation"]["rows"] == others[0]["with_negation"]["rows"]
    assert "--affirm-file was" in cli(*words, "--out", "run", "--resume", fails=True)
    file.write_text(first)
    assert "has changed" in cli("evaluate", "--model", "run", fails=True)
    assert "has changed" in cli(
        *words, "--affirm-file", file, "--out", "run", "--resume", fails=True
    )


def test_a_file_that_has_moved_can_be_named_wherever_a_run_is_used(cli, tiny, filled):
    file = filled("a.jsonl", "rte")
    how = ("--model", tiny / "discriminator", "--task", "rte", "--max-steps", 1, *DATA)
    cli("finetune", *how, "--affirm-file", file, "--out", "run")
    pair = (json.loads(file.read_text().splitlines()[0])["sentence"], "It is late.")
    inspected = cli("inspect", "--model", "run", *pair)
    predicted = load_classifier("run").predict([pair])

    file.rename("moved.jsonl")
    assert "--affirm-file" in cli("inspect", "--model", "run", *pair, fails=True)
    with pytest.raises(InputError, match="affirm_file="):
        load_classifier("run")
    assert cli("inspect", "--model", "run", "--affirm-file", "moved.jsonl", *pair) == inspected
    assert "not trained with" not in cli.said
    assert load_classifier("run", affirm_file="moved.jsonl").predict([pair]) == predicted
    cli("inspect", "--model", "run", "--affirm-file", filled("other.jsonl", "stsb"), *pair)
    assert "not trained with these interpretations" in cli.said

    # Another task has another default layout, but the run keeps its own.
    cli("evaluate", "--model", "run", "--task", "qnli", "--affirm-file", "moved.jsonl", *DATA)
    assert "not trained with" not in cli.said


@pytest.mark.parametrize("in_fields", [False, True])
def test_a_hypothesis_that_fills_the_row_is_cut_as_it_is_without_an_interpretation(
    tokenizer, in_fields
):
    item = Item("the man", "the dog " * 20, interpretations=("it is so",), in_fields=in_fields)
    encoder = RowEncoder(tokenizer, 16)
    expected = tokenizer.encode(item.premise, item.hypothesis, max_length=16).ids
    assert item_tokens(item, encoder)["ids"] == expected
    assert encoder.report("x")["lost_an_interpretation"] == 1


def test_a_t5_is_not_scored_on_a_sentence_that_it_trained_on(cli, tiny_t5):
    def write(split, *rows):
        rows = [{"sentence": row[0], "affirmative_interpretation": row[1]} for row in rows]
        write_json_rows(Path(f"data/afin/{split}.jsonl"), rows)

    write("train", ("No rain.", "It was dry."))
    write("dev", ("no rain", "The sky was clear."), ("No wind.", "It was calm."))
    how = ("--task", "afin", "--data-dir", "data", "--precision", "fp32")
    result = cli("finetune", "--model", tiny_t5, *how, "--max-steps", 1, "--out", "run")
    assert result["evaluation"]["dev"]["rows"] == 1
    scored = cli("evaluate", "--model", "run", *how, "--judge", "none")
    assert [example["sentence"] for example in scored["examples"]] == ["No wind."]


def test_blend_adds_afins_pairs(cli, tiny_t5):
    Path("mine.csv").write_text("sentence,interpretation\nNo rain.,It was dry.\n")
    flags = ("--model", tiny_t5, "--train", "mine.csv", "--dev", "mine.csv", "--max-steps", 1)
    result = cli("finetune", "--task", "large-afin", *flags, "--blend", *DATA, "--out", "run")
    assert result["rows"] == 1 + len(TASKS["afin"].read_split("train", SAMPLE_DIR).pairs)


def test_reproduce_runs_the_authors_outputs_and_says_what_it_skips(cli, tiny, filled):
    data = shutil.copytree(SAMPLE_DIR, "data")
    filled("data/interpretations/t5-hb.jsonl", "stsb", "condaqa")
    flags = ("--model", tiny / "discriminator", "--data-dir", data, "--precision", "fp32")
    study = "--study affirmative --methods authors-hb authors-cg --tasks stsb condaqa".split()
    result = cli("reproduce", "--preset", "small", *flags, *study)
    assert any("The arm authors-cg is left out" in note for note in result["notes"])
    arms = {row["arm"] for row in result["rows"] if row["task"] == "stsb"}
    assert arms == {"Alone", "authors-hb", "authors-hb as a third segment"}


RELEASED = """
import itertools, sys
from torch.optim.optimizer import register_optimizer_step_pre_hook
from electra_min.commands.main import main

words = sys.argv[1:]
main(["finetune", *words, "--out", "finished"])
main(["evaluate", "--model", "finished", "--precision", "fp32", "--json"])
steps = itertools.count(1)
register_optimizer_step_pre_hook(lambda *_: sys.exit() if next(steps) == 3 else None)
main(["finetune", *words, "--out", "stopped"])
"""


def test_a_run_of_the_release_keeps_the_third_segment_and_greedy_decoding(cli, tiny, tiny_t5):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    archive = subprocess.run(
        ["git", "archive", "--format=zip", "07703af"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip("the history of the project is not here")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall("release")
    config = Path(shutil.copytree(tiny / "discriminator", "model"), "config.json")
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config.write_text(json.dumps(json.loads(config.read_text()) | no_dropout))
    words = ["--model", "model", "--affirm", "hb", "--affirm-model", tiny_t5, *DATA]
    words += "--task stsb --max-steps 4 --save-every 2 --lr 0.01 --plain".split()
    printed = Python("-c", RELEASED, *words, root="release").output()
    expected = pytest.approx(
        json.loads(printed.splitlines()[-1])["sets"]["stsb-dev"]["loss"], rel=2e-6
    )

    def loss(run, *flags):
        return cli("evaluate", "--model", run, *DATA, *flags)["sets"]["stsb-dev"]["loss"]

    assert loss("finished") == expected
    assert loss("finished", "--affirm-layout", "authors") != expected
    assert loss("finished", "--affirm-decoding", "sample") != expected
    cli("finetune", *words, "--out", "stopped", "--resume")
    assert "Resuming after step 2" in cli.said and loss("stopped") == expected
