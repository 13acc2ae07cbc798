"""--port: the scripts and `inspect` on a user's own class."""

import json
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_classifier

SOURCE = """
import re
import zlib
from pathlib import Path

from torch import nn

Path("ran").touch()


class Mine(nn.Module):
    vocab_size = 99
    hidden_size = 16
    cls_id = 1
    sep_id = 2
    classifier_reads = "last"

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(99, 16)
        self.layer = nn.GRU(16, 16, batch_first=True)

    def tokenize(self, text):
        words = list(re.finditer(r"\\S+", text))
        ids = [3 + zlib.crc32(word[0].encode()) % 96 for word in words]
        return ids, [word.span() for word in words]

    def forward(self, ids, mask, segments):
        return self.layer(self.words(ids))[0]


class Other(Mine):
    def __init__(self):
        super().__init__()
        self.more = nn.Linear(1, 1)


class Named(Mine):
    def __init__(self, name):
        super().__init__()
"""
PORT = ("--port", "mine.py:Mine")
QUICK = ("--max-steps", 3, "--lr", 0.02, "--data-dir", SAMPLE_DIR, "--precision", "fp32")


@pytest.fixture
def tuned(cli, tiny):
    """The result of fine-tuning a pretrained port."""
    Path("mine.py").write_text(SOURCE)
    data = ("--generator", tiny / "generator", "--scale", 0, "--per-variant", 20)
    cli("train", *PORT, *data, *QUICK, "--out", "rtd")
    return cli("finetune", *PORT, "--model", "rtd", "--task", "rte", *QUICK, "--out", "rte")


def test_each_command_loads_what_the_one_before_it_saved(cli, tuned):
    pretrained, finetuned = (load_file(f"{run}/model.safetensors") for run in ("rtd", "rte"))
    assert pretrained["port.rtd_head.4.bias"] == finetuned["port.rtd_head.4.bias"]
    cli("finetune", *PORT, "--task", "rte", *QUICK, "--seed", 1, "--out", "base")
    scored = cli("evaluate", *PORT, "--model", "rte", "--model", "base", "--precision", "fp32")
    loss = scored["sets"]["rte-dev"]["loss"]
    assert loss == pytest.approx(tuned["evaluation"]["dev"]["loss"], abs=1e-6)
    assert loss != scored["compared"][0]["sets"]["rte-dev"]["loss"]

    pair = ("The man is here.", "A man is not here.")
    [answer] = cli("inspect", *PORT, "--model", "rte", *pair)["pairs"][0]["answers"]
    [prediction] = load_classifier("rte", port="mine.py:Mine").predict([pair])
    assert prediction["probabilities"] == pytest.approx(answer["probabilities"])
    [sentence] = cli("inspect", *PORT, "--model", "rtd", pair[0])["sentences"]
    assert len(sentence["replaced"][0]) == 5
    assert cli("evaluate", *PORT, "--model", "rtd", "--task", "true-false")["sets"]


def test_a_run_never_names_code_and_none_that_it_names_is_run(cli, tuned):
    assert not any(b"mine.py" in path.read_bytes() for path in Path("rte").iterdir())
    record = json.loads(Path("rte/run.json").read_text())
    record["settings"]["port"] = "mine.py:Mine"
    Path("rte/run.json").write_text(json.dumps(record))
    Path("ran").unlink()
    for command in (["evaluate"], ["inspect", "a", "b"], ["finetune", "--task=rte", "--out=new"]):
        assert "--port FILE.py:CLASS" in cli(*command, "--model", "rte", fails=True)
    assert not Path("ran").exists()


def test_a_run_whose_weights_name_no_labels_takes_model_labels(cli, tuned):
    tensors = {key: value.clone() for key, value in load_file("rte/model.safetensors").items()}
    save_file(tensors, "rte/model.safetensors", {"format": "pt"})
    assert "label_0" in cli("evaluate", *PORT, "--model", "rte", fails=True)
    names = ("--model-labels", "entailment,not_entailment")
    assert cli("evaluate", *PORT, "--model", "rte", *names)["sets"]["rte-dev"]["confusion"]


def test_a_study_trains_a_port_and_again_once_its_file_is_edited(cli):
    Path("mine.py").write_text(SOURCE)
    Path("a.study").write_text(
        "evaluate --port mine.py:Mine --task rte\n[arm Mine]\n"
        "finetune --port mine.py:Mine --task rte --max-steps 1 --out {runs}/mine"
    )
    flags = ("--study", "a.study", "--data-dir", SAMPLE_DIR)
    assert cli("reproduce", *flags)["rows"][0]["set"] == "rte-dev"
    assert all(step["kept"] for step in cli("reproduce", *flags, "--dry-run")["steps"])
    Path("mine.py").write_text(SOURCE.replace("self.words(ids)", "2 * self.words(ids)"))
    cli("reproduce", *flags)
    assert Path("runs/a/replaced/mine-1").is_dir()


def test_faults_are_named(cli, tuned, tiny):
    faults = {
        "mine:Mine": "FILE.py:CLASS",
        "absent.py:Mine": "no such file",
        "mine.py:Absent": "has no class Absent",
        "mine.py:Named": "each argument needs a default",
        "mine.py:Other": "not a run of Other",
    }
    for port, cause in faults.items():
        assert cause in cli("evaluate", "--port", port, "--model", "rte", fails=True)
    flags = (*PORT, "--task", "rte", "--out", "new")
    assert "leave --model out" in cli("finetune", *flags, "--model", tiny / "generator", fails=True)
    assert "--compile" in cli("finetune", *flags, "--compile", fails=True)


def test_a_run_with_the_name_of_the_class_is_not_taken_for_the_class(cli, tuned):
    Path("rte").rename("Mine")
    assert "--model ./Mine" in cli("evaluate", *PORT, "--model", "Mine", fails=True)
    assert "rte-dev" in cli("evaluate", *PORT, "--model", "./Mine")["sets"]
