"""Files of format 1, made from model-written text. They must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"
TRAINING = "--model start --data data.jsonl --max-steps 4 --batch-size 8 --lr 0.01"
TRAINING += " --precision fp32 --device cpu"


@pytest.fixture(autouse=True)
def _copied(tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)


def test_a_finished_run_scores_as_it_recorded(cli):
    recorded = json.loads(Path("finished/run.json").read_text())["result"]["evaluation"]["dev"]
    scores = cli("evaluate", "--model", "finished", "--file", "pairs.csv", "--precision", "fp32")[
        "sets"
    ]["pairs.csv"]
    assert {name: scores[name] for name in recorded} == pytest.approx(recorded, abs=1e-5)


@pytest.mark.parametrize("out", ["stopped", "new"])
def test_the_data_trains_and_a_stopped_run_resumes_to_the_recorded_weights(cli, out):
    cli("train", *TRAINING.split(), "--resume", "--out", out)
    assert ("Resuming after step 2" in cli.said) == (out == "stopped")
    found, recorded = (
        load_file(f"{out}/model.safetensors"),
        load_file("pretrained/model.safetensors"),
    )
    # A key's bias has no true gradient, so Adam follows its rounding errors.
    assert all(
        torch.allclose(found[key], recorded[key], atol=1e-4)
        for key in recorded
        if "key.bias" not in key
    )
