"""The commands of the second method, on the toy sample and a T5 of random weights."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import Item, file_of, filled_rows
from electra_min import load_model
from electra_min.affirmative.t5_files import save_t5
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
from electra_min.training import devices
from electra_min.training.run import Run

DATA = ("--data-dir", SAMPLE_DIR, "--precision", "fp32")
GREEDY = ("--affirm-decoding", "greedy")  # Tiny pieces must repeat, which sampling penalises.
LEARNING = ("--lr", 1e-2, "--batch-size", 8, "--weight-decay", 0)


@pytest.fixture
def tune(cli, tiny):
    def run(task, *words, out="run", **options):
        usual = ("--model", tiny / "discriminator", "--max-length", 128, "--epochs", 1, *DATA)
        return cli("finetune", "--task", task, "--out", out, *usual, *words, **options)

    return run


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_t5_hb_learns_its_pairs_and_is_scored_beside_the_baselines(cli, tiny_t5):
    Path("mine.csv").write_text(
        "Sentence,Interpretation\nThe gate was not open.,The gate was shut.\nNo rain.,It was dry.\n"
    )
    files = ("--train", "mine.csv", "--dev", "mine.csv")
    training = ("--model", tiny_t5, "--out", "hb", "--epochs", 150, "--eval-every", 150, *LEARNING)
    cli("finetune", "--task", "afin", *files, *training, *DATA)
    result = cli("evaluate", "--model", "hb", "--judge", tiny_t5, *GREEDY)
    assert result["set"] == "mine.csv" and result["interpreters"]["hb"]["chrf"] == 1
    assert [scores["with_cue"] for scores in result["interpreters"].values()] == [0, 1, 0.5, 0]
    assert "output:    The gate was shut." in cli.shown
    assert cli("evaluate", "--model", "hb", "--test", "--judge", "none")["set"] == "afin-test"

    flags = ("--method", "hb", "--model", "hb", "--judge", "none", *GREEDY)
    said = cli("affirm", *flags, "Ann came. No rain.", "Ann left.")
    rewritten = {"sentence": "No rain.", "interpretation": "It was dry.", "meaning_kept": None}
    assert [row["interpretations"] for row in said["rows"]] == [[rewritten], []]
    assert said["judge"] is None and "out" not in said
    assert "-> It was dry." in cli.shown and said["scores"]["with_cue"] == 0


def test_t5_resumes_to_the_weights_of_an_unbroken_run(cli, tiny_t5, monkeypatch):
    steps = ("--batch-size", 3, "--max-steps", 6, "--save-every", 3)
    words = ("finetune", "--task", "afin", "--model", tiny_t5, *steps, *DATA)
    cli(*words, "--out", "whole")
    with monkeypatch.context() as patch:
        patch.setattr(Run, "finish", lambda *_: open("missing"))  # noqa: SIM115
        cli(*words, "--out", "broken", fails=True)
    cli(*words, "--out", "broken", "--resume")
    assert "Resuming after step 3" in cli.said
    assert (
        Path("whole/model.safetensors").read_bytes()
        == Path("broken/model.safetensors").read_bytes()
    )
    assert not torch.equal(load_model("whole").head.weight, load_model(tiny_t5).head.weight)


def test_t5_trains_in_fp32_where_auto_is_fp16_and_in_larger_micro_batches(
    tune, tiny_t5, monkeypatch
):
    hardware = []
    monkeypatch.setattr(devices, "_fastest_precision", lambda device: "fp16")
    monkeypatch.setattr(
        devices.Hardware, "to_device", lambda self, batch: hardware.append(self) or batch
    )
    tune("afin", "--model", tiny_t5, "--precision", "auto", "--device", "cpu")
    assert (hardware[0].precision, hardware[0].micro_batch_tokens) == ("fp32", 2048)
    assert json.loads(Path("run/run.json").read_text())["precision"] == "fp32"


@pytest.mark.parametrize("task", ["condaqa", "commonsenseqa", "qnli", "wic", "wsc", "stsb", "rte"])
def test_each_task_is_scored_with_the_interpretations_that_it_was_trained_with(
    cli, tune, tiny_t5, task
):
    affirm = ("--affirm", "hb", "--affirm-model", tiny_t5)
    trained = tune(task, *affirm, "--max-rows", 8, *LEARNING)["evaluation"]["dev"]
    models = ("--model", "run", "--model", "run")
    result = cli("evaluate", *models, "--predictions", "p.jsonl", "--overlaps", *DATA)
    scores, rows = result["sets"][f"{task}-dev"], rows_of("p.jsonl")
    assert result["affirm"] == "hb"
    assert {name: scores[name] for name in trained} == pytest.approx(trained)
    interpreted = [row for row in rows if "interpretations" in row]
    assert interpreted == [row for row in rows if row["has_cue"] or task != "rte"] != []
    assert (
        sum((scores[part] or {"rows": 0})["rows"] for part in ("with_negation", "without_negation"))
        == scores["rows"]
    )
    assert "negation (" in cli.shown
    alone = cli("evaluate", "--model", "run", "--affirm", "none", *DATA)
    assert alone["affirm"] is None and alone["sets"][f"{task}-dev"]["loss"] != scores["loss"]


@pytest.mark.parametrize(("task", "measure"), [("commonsenseqa", "accuracy"), ("stsb", "pearson")])
def test_choices_and_scores_can_be_learned(cli, tune, task, measure):
    file = next((SAMPLE_DIR / task).glob("train.*"))
    if task == "commonsenseqa":
        # The sample's answers beat one another in a ring, where a tiny model can get stuck.
        rows, file = rows_of(file), Path("marked.jsonl")
        for row in rows:
            row["question"]["choices"]["ABCDE".index(row["answerKey"])]["text"] = "a river"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    tune(task, "--train", file, "--dev", file, "--epochs", 80, "--lr", 3e-3, "--eval-every", 80)
    assert cli("evaluate", "--model", "run")["sets"][file.name][measure] > 0.9
    assert "gives a score" in cli("inspect", "--model", "run", "a", "b", fails=True)


def test_condaqa_skips_spans_in_training_and_counts_them_wrong(cli, tune):
    assert tune("condaqa")["rows"] == 9 and "skipped 1 of 10 rows" in cli.said
    scores = cli("evaluate", "--model", "run", "--predictions", "p.jsonl")["sets"]["condaqa-dev"]
    rows = rows_of("p.jsonl")
    assert (scores["rows"], scores["groups"], scores["majority"]) == (7, 1, 3 / 7)
    assert len({row["unit"] for row in rows}) == 2
    assert scores["accuracy"] == sum(row["label"] == row["predicted"] for row in rows) / 7


def test_a_t5_that_has_changed_or_gone_is_noticed(cli, tune, tiny_t5, make_t5):
    shutil.copytree(tiny_t5, "t5")
    affirm = ("--affirm", "cg", "--affirm-model", "t5", "--affirm-prompt", "reword: {}")
    tune("rte", *affirm, "--max-rows", 4, "--dev-rows", 4)
    assert (
        cli("inspect", "--model", "run", "It is not late.", "It is early.")
        and "A_CG: 3 of 4 rows" in cli.said
    )
    Path("t5").rename("moved")
    assert "where it is with --affirm-model" in cli("evaluate", "--model", "run", fails=True)
    few = ("--file", SAMPLE_DIR / "rte" / "dev.tsv")
    assert (
        cli("evaluate", "--model", "run", "--affirm-model", "moved", *few)
        and "not those" not in cli.shown
    )
    save_t5(make_t5(1), Path("moved").rename("t5"))
    assert "has changed since" in cli("evaluate", "--model", "run", fails=True)
    assert (
        cli("evaluate", "--model", "run", "--affirm-model", "t5", *few) and "not those" in cli.shown
    )


def test_a_new_task_is_one_reader_and_one_entry(cli, tune, monkeypatch):
    def read(path):
        rows = filled_rows(path, {name: (name,) for name in ("story", "claim", "verdict")})
        return file_of(path, [Item(*cells) for _, cells in rows])

    monkeypatch.setitem(TASKS, "mine", Task("mine", read, ("so", "not_so")))
    assert "has no download" in tune("mine", "--data-dir", "data", fails=True)
    Path("data/mine").mkdir(parents=True)
    for split in ("train", "dev"):
        Path(f"data/mine/{split}.csv").write_text(
            "story,claim,verdict\nIt is wet.,It is dry.,not_so\nNo rain.,It is dry.,so\n"
        )
    tune("mine", "--data-dir", "data")
    assert cli("evaluate", "--model", "run")["sets"]["mine-dev"]["with_negation"]["rows"] == 1


def test_affirm_reads_lines_or_a_table_and_overwrites_only_its_own_output(cli, tiny_t5):
    texts, words = (
        ["No, not today.", "Ann left."],
        ("affirm", "--model", tiny_t5, "--judge", tiny_t5),
    )
    Path("a.txt").write_text("\r\n\r\n".join(texts), encoding="utf-16")
    Path("a.csv").write_text('id,Sentence\n1,"No, not today."\n2,Ann left.\n')
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    expected = cli(*words, *texts)["rows"]
    for file in ("a.txt", "a.csv", "a.jsonl"):
        assert cli(*words, "--file", file, "--out", "out.jsonl")["judge"]["sentences_with_not"] == 1
        assert rows_of("out.jsonl") == expected
    assert "would overwrite" in cli(*words, "--file", "a.txt", "--out", "a.jsonl", fails=True)
    undefined = dict.fromkeys(("with_cue", "with_plain_cue", "meaning_kept"))
    assert cli(*words, "Ann left.")["scores"] == {"sentences": 0, **undefined}


def test_bad_flags_name_their_cause(cli, tune, tiny, tiny_t5):
    assert "none is published" in tune("wic", "--affirm", "hb", fails=True)
    assert "need --affirm" in tune("wic", "--affirm-model", tiny_t5, fails=True)
    assert "a T5 is needed" in tune("afin", fails=True)
    assert "an encoder is needed" in tune("wic", "--model", tiny_t5, fails=True)
    assert "overflows in fp16" in tune(
        "afin", "--model", tiny_t5, "--precision", "fp16", fails=True
    )
    assert "overflows in fp16" in cli("affirm", "No.", "--precision", "fp16", fails=True)
    assert "T5 runs without it" in tune("afin", "--model", tiny_t5, "--compile", fails=True)
    assert "--curves needs" in tune("wic", "--curves", 1, fails=True)
    assert "Give one of these" in cli("affirm", fails=True)
    assert not Path("run").exists()
    tune("wic")
    assert "no test set" in cli("evaluate", "--model", "run", "--test", fails=True)
    assert "need --affirm" in cli(
        "evaluate", "--model", "run", "--affirm-model", tiny_t5, fails=True
    )
    assert "The model's labels are" in cli(
        "evaluate", "--model", "run", "--task", "stsb", fails=True
    )
