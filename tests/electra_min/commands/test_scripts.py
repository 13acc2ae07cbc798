"""The three scripts and `prepare`, from flags to files, on the sample and a tiny model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from data_prep.sources import catalog
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_model, load_tokenizer
from electra_min.training import loop
from tests.processes import Python

ROOT = Path(__file__).parents[3]
RTE = SAMPLE_DIR / "rte"


@pytest.fixture
def build(tiny):
    models = (
        "--model",
        tiny / "discriminator",
        "--generator",
        tiny / "generator",
        "--device",
        "cpu",
    )
    return (*models, "--data-dir", SAMPLE_DIR, "--scale", 0.0001, "--per-variant", 20)


@pytest.fixture
def tune(tiny):
    return (
        "finetune",
        "--model",
        tiny / "discriminator",
        "--data-dir",
        SAMPLE_DIR,
        *"--max-steps 2 --device cpu".split(),
    )


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("data", "source", "task"),
    [
        (("--data", "expanded-lama"), "negated-4", "rte"),
        (("--data", "expanded-lama", "--facts", "wikipedia"), "books", "mnli"),
        (("--data", "expanded-nli"), "negated-snli", "snli"),
        (("--data", "background", "--joint"), "books", "rte"),
    ],
)
def test_pretrain_finetune_evaluate(cli, build, tune, data, source, task, two_threads):
    pretrained = cli("train", *build, *data, "--max-steps", 2, "--out", "rtd")
    assert {"f1", "auc", "baseline_auc"} < set(pretrained["evaluation"][source])
    tuned = cli(*tune, "--model", "rtd", "--task", task, "--out", "nli")
    sets = cli("evaluate", "--model", "nli", "--predictions", "out.jsonl")["sets"]
    assert list(sets) == [f"{task}-dev", f"negated-{task}"]
    assert sets[f"{task}-dev"]["loss"] == pytest.approx(
        tuned["evaluation"]["dev"]["loss"], abs=1e-2
    )
    for name, scores in sets.items():
        right = [
            row["predicted"] == row["label"] for row in lines("out.jsonl") if row["set"] == name
        ]
        assert (scores["rows"], scores["accuracy"]) == (
            len(right),
            pytest.approx(sum(right) / len(right)),
        )
    record = json.loads(Path("nli/run.json").read_text())
    assert record["format_version"] == 1 and record["parent"]["run"]["settings"]["data"] == data[1]
    files = {
        "config.json",
        "model.safetensors",
        "vocab.txt",
        "tokenizer_config.json",
        "run.json",
        "metrics.jsonl",
        "README.md",
    }
    assert set(os.listdir("nli")) - {"loss.svg"} == files
    assert len({path.stat().st_mode for path in Path("nli").iterdir()}) == 1


def test_saved_runs_load_in_transformers_as_they_are(cli, build, tune, transformers):
    cli("train", *build, "--joint", "--max-steps", 2, "--out", "rtd")
    cli(*tune, "--model", "rtd", "--task", "mnli", "--out", "nli")
    for folder, head in (
        ("rtd", "PreTraining"),
        ("rtd/generator", "MaskedLM"),
        ("nli", "SequenceClassification"),
    ):
        reference, info = getattr(transformers, f"AutoModelFor{head}").from_pretrained(
            folder, output_loading_info=True
        )
        assert not any(info.values())
        inputs = transformers.AutoTokenizer.from_pretrained(folder)(
            "The Café is not open.", "No", return_tensors="pt"
        )
        encoding = load_tokenizer(folder).encode("The Café is not open.", "No")
        ids, segments = torch.tensor([encoding.ids]), torch.tensor([encoding.segments])
        ours = load_model(folder)(
            ids, None, segments, **({"chosen": ids >= 0} if head == "MaskedLM" else {})
        )
        torch.testing.assert_close(ours.flatten(), reference(**inputs).logits.flatten())
    assert reference.config.id2label == {0: "entailment", 1: "neutral", 2: "contradiction"}


@pytest.mark.parametrize(
    "options", [("--precision", "fp32"), ("--precision", "fp16"), ("--joint",)]
)
def test_a_resumed_run_has_the_weights_of_an_unbroken_one(
    cli, build, monkeypatch, options, two_threads
):
    command = ("train", *build, *options, "--max-steps", 6, "--save-every", 3, "--lr", 1e-3)
    command += ("--batch-size", 8, "--micro-batch-tokens", 256)
    whole = cli(*command, "--out", "whole")
    step, calls = loop.Trainer.step, []

    def crash_in_the_fifth(*args):
        calls.append(1)
        if len(calls) == 5:
            raise OSError("the power went")
        return step(*args)

    monkeypatch.setattr(loop.Trainer, "step", crash_in_the_fifth)
    cli(*command, "--out", "broken", fails=True)
    with open("broken/metrics.jsonl", "a") as file:
        file.write('{"step": 5, "evaluation": {"all": {}')
    assert "add --resume" in cli(*command, "--out", "broken", fails=True)
    assert "--lr was 0.001, not 0.1" in cli(
        *command, "--lr", 0.1, "--out", "broken", "--resume", fails=True
    )
    for _ in range(2):  # the second time, there is nothing left to do
        assert cli(*command, "--out", "broken", "--resume")["evaluation"] == whole["evaluation"]
    assert len(calls) == 5 + 3
    weights = [load_file(f"{name}/model.safetensors") for name in ("whole", "broken")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    assert lines("whole/metrics.jsonl") == lines("broken/metrics.jsonl")


@pytest.mark.parametrize("data", ["expanded-lama", "expanded-nli"])
def test_the_same_seed_gives_the_same_bytes_in_another_process(cli, build, data):
    cli("prepare", *build, "--data", data, "--out", "a.jsonl")
    cli("prepare", *build, "--data", data, "--out", "c.jsonl", "--seed", 1)
    flags = map(str, (*build, "--data", data, "--cache-dir", "fresh", "--out", "b.jsonl"))
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONHASHSEED": "7"}
    shown = subprocess.check_output(
        [sys.executable, "-m", "electra_min", "prepare", *flags], env=environment
    )
    assert (
        Path("a.jsonl").read_bytes() == Path("b.jsonl").read_bytes() != Path("c.jsonl").read_bytes()
    )
    assert Path("a.manifest.json").read_bytes() == Path("b.manifest.json").read_bytes()
    assert shown.count(b"[[") > 5


def test_the_background_is_built_once_and_a_shortfall_is_told(cli, build):
    lama = cli("prepare", *build, "--scale", 0.01)
    shortfall = f"only {lama['counts']['books']} rows, where the recipe has 1,748"
    assert f"books: the sources have text for {shortfall}" in cli.said
    assert lama["wanted"]["books"] == 1748 and lama["counts"]["negated-1"] == 20
    shutil.rmtree("caches/electra-min/samples")
    nli = cli("prepare", *build, "--scale", 0.01, "--data", "expanded-nli")
    assert "Building background" not in cli.said and not Path("caches/electra-min/samples").exists()
    assert lines(nli["file"])[:30] == lines(lama["file"])[7 * 20 :][:30]
    cli("prepare", *build, "--scale", 0.01)
    assert "Building" not in cli.said


def test_a_changed_source_is_built_again(cli, build):
    for answer in ("hunt", "sleep"):
        row = {
            "masked_sentences": ["Owls [MASK]."],
            "negated": ["Owls do not [MASK]."],
            "obj_label": answer,
        }
        Path("facts.jsonl").write_text(json.dumps(row))
        built = cli("prepare", *build, "--scale", 0, "--facts", "facts.jsonl")
        assert built["preview"]["negated-3"] == [f"Owls do not [[{answer}]]."]


def test_the_users_own_files(cli, tiny, tune):
    Path("rtd.jsonl").write_text('{"text": "Owls cannot fly.", "replaced": [[12, 15]]}\n')
    assert (
        cli("train", "--model", tiny / "discriminator", "--data", "rtd.jsonl", "--out", "rtd")[
            "rows"
        ]
        == 1
    )
    Path("own.csv").write_text("Premise,Hypothesis,Label\n" + "a,a,Yes\na,not a,No\n" * 10)
    tuned = cli(
        *tune,
        *"--train own.csv --dev own.csv --max-rows 16 --max-steps 60 --eval-every 60 --lr".split(),
        *"0.01 --out own".split(),
    )
    assert (tuned["rows"], tuned["labels"]) == (16, ["no", "yes"])
    assert cli("evaluate", "--model", "own")["sets"]["own.csv"]["accuracy"] == 1
    assert "is not one of no, yes" in cli(
        "evaluate", "--model", "own", "--file", RTE / "dev.tsv", fails=True
    )


def test_labels_are_matched_by_name(cli, tune):
    cli(*tune, *"--task rte --max-steps 1 --precision fp32 --out run".split())
    before = cli("evaluate", "--model", "run", "--split", "all")["sets"]["negated-rte"]
    config = json.loads(Path("run/config.json").read_text())
    Path("run/config.json").write_text(
        json.dumps(config | {"id2label": {"0": "NOT-ENTAILMENT", "1": "Entailment"}})
    )
    after = cli("evaluate", "--model", "run", "--split", "all")["sets"]["negated-rte"]
    assert (
        before["rows"] == 90 and before["accuracy"] == pytest.approx(1 - after["accuracy"]) != 0.5
    )
    assert "but wic's are false, true" in cli(
        "evaluate", "--model", "run", "--task", "wic", fails=True
    )


def test_nothing_is_overwritten(cli, build, tune):
    cli(*tune, "--task", "rte", "--out", "run")
    Path("notes").mkdir()
    Path("notes/a.jsonl").write_text('{"premise": "a", "hypothesis": "b", "label": "entailment"}')
    before = {path: path.read_bytes() for path in Path().glob("*/*") if path.is_file()}
    assert "already holds a run" in cli(*tune, "--task", "rte", "--out", "run", fails=True)
    assert "not empty" in cli(*tune, "--task", "rte", "--out", "notes", fails=True)
    assert "is a file" in cli(*tune, "--task", "rte", "--out", "notes/a.jsonl/run", fails=True)
    assert "holds other data" in cli("prepare", *build, "--out", "notes/a.jsonl", fails=True)
    both = ("--file", "notes/a.jsonl", "--predictions", "notes/a.jsonl")
    assert "would overwrite" in cli("evaluate", "--model", "run", *both, fails=True)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--batch-size", 0), "--batch-size must be 1 or more"),
        (("--lr", "nan"), "--lr must be"),
        (("--warmup", 100), "--warmup must be from 0 to 1"),
        (("--max-length", 129), "at most 128 tokens"),
        (("--device", "tpu"), "--device tpu is not available"),
        (("--data", "lama"), "neither a file nor one of expanded-lama"),
        (("--facts", "wiki"), "--facts wiki"),
        (("--data", RTE / "dev.tsv"), "line 1: not valid JSON"),
        (("--data", "background", "--scale", 0), "has no rows"),
        (("--joint", "--generator", "frequency"), "--joint needs"),
    ],
)
def test_a_bad_flag_is_one_message_and_leaves_no_run(cli, build, options, cause):
    assert cause in cli("train", *build, *options, "--out", "run", fails=True)
    assert not Path("run").exists()


def test_other_mistakes(cli, tiny, tune):
    assert "either --task" in cli(*tune, "--dev", RTE / "dev.tsv", "--out", "run", fails=True)
    assert "Cannot read no.tsv" in cli(
        *tune, "--train", "no.tsv", "--dev", "no.tsv", "--out", "run", fails=True
    )
    assert "no classification head" in cli("evaluate", "--model", tiny / "generator", fails=True)
    assert "loss is nan" in cli(
        *tune, "--task", "rte", "--lr", 1e30, "--max-steps", 9, "--out", "run", fails=True
    )
    diverging = (*tune, "--task", "rte", "--lr", 1e30, "--out", "run", "--resume")
    assert "output is not finite" in cli(*diverging, "--max-steps", 1, fails=True)
    assert "weights are no longer finite" in cli(
        *diverging, "--lr", 1e300, "--save-every", 1, fails=True
    )
    assert not list(Path("run").glob("*.safetensors"))
    assert cli(*diverging, "--lr", 1e-3)["steps"] == 2
    with pytest.raises(SystemExit):
        cli("evaluate", "--model", "run", "--data", "snli")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_running_out_of_memory_names_the_flag(cli, tune, monkeypatch, device):
    def too_large(*_):
        if device == "cpu":
            torch.empty(2**60, dtype=torch.uint8)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(loop.Trainer, "step", too_large)
    assert "--micro-batch-tokens" in cli(*tune, "--task", "rte", "--out", "run", fails=True)


def test_evaluation_finds_the_runs_own_downloads(cli, tiny, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setattr(catalog, "download", None)
    shutil.copytree(SAMPLE_DIR, "home/cache/sources")
    cli(
        "finetune",
        "--model",
        tiny / "discriminator",
        *"--task rte --max-steps 1 --cache-dir=~/cache --out=~/run".split(),
    )
    assert cli("evaluate", "--model=~/run")["sets"]["rte-dev"]["rows"] == 40


def test_an_edited_builder_is_run_again(cli, build, tmp_path):
    for package in ("data_prep", "electra_min"):
        shutil.copytree(ROOT / package, package)
    cli("prepare", *build)
    connectors = Path("data_prep/negation/connectors.py")
    connectors.write_bytes(connectors.read_bytes().replace(b"{connector.capitalize()}", b"Edited"))
    assert " Edited" in Python("electra_min/__main__.py", "prepare", *build, root=".").output()


@pytest.mark.parametrize("script", ["train.py", "finetune.py", "evaluate.py"])
def test_each_script_runs_by_itself(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--model", "./none", "--precision", "fp32", "--max-length", "0"] + ["--out", "x"] * (
        script[0] != "e"
    )
    done = Python(ROOT / script, *flags)
    assert (done.wait(), done.stdout) == (2, "")
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1
