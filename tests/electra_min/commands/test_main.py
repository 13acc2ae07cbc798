"""What every command does with a mistake, or with a pipe that closes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from electra_min.commands.main import main
from tests.helpers import named, write_table

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("words", "nearest"),
    [
        (["finetune", "--modle", "x"], "--model"),
        (["evaluate", "--detail"], "--details"),
        (["trian"], "train"),
    ],
)
def test_a_mistyped_flag_gets_the_nearest(capsys, words, nearest):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    [line] = capsys.readouterr().err.splitlines()
    assert f"The nearest is {nearest}." in line


def test_faults_are_found_before_the_large_downloads(cli, nli, local_hub, tiny, tiny_t5):
    local_hub.publish("org/nli", nli)
    local_hub.publish("org/t5", tiny_t5)
    local_hub.publish("org/mlm", tiny / "generator")
    wrong = write_table("wrong.csv", "a,b,c", named())
    for words, cause in [
        (("evaluate", "--model", "org/nli", "--file", wrong), "no header"),
        (("finetune", "--model", "org/nli", "--train", wrong, "--out", "x"), "no header"),
        (("train", "--model", "org/nli", "--facts", wrong, "--out", "x"), "no header"),
        (("evaluate", "--model", "org/mlm", "--file", "clean.csv"), "no classification head"),
        (("finetune", "--model", "org/t5", "--task", "mnli", "--out", "x"), "is a T5's"),
    ]:
        assert cause in cli(*words, fails=True)
        assert "is not there yet" not in cli.said
    assert not [path for path, _ in local_hub.requests if "safetensors" in path]


def start(*words, **pipes):
    code = "import runpy, sys; sys.modules['matplotlib'] = None; "
    code += "runpy.run_module('electra_min', run_name='__main__')"
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes)


@pytest.mark.skipif(os.name != "posix", reason="it closes a POSIX pipe")
def test_closed_pipes_end_quietly_and_lose_nothing(nli, tiny):
    file = write_table("many.csv", "premise,hypothesis", [("the " * 30, n) for n in range(2000)])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    flags = ("--model", tiny / "discriminator", "--train", "clean.csv", "--out", "run")
    with start("finetune", *flags, **pipes) as training:
        training.stderr.close()
        with start("evaluate", "--model", nli, "--file", file, **pipes) as scoring:
            assert b"=>" in scoring.stdout.readline()
            scoring.stdout.close()
            assert b"Error" not in scoring.stderr.read()
        assert b"dev" in training.stdout.read()
    assert scoring.returncode == training.returncode == 0
    assert json.loads(Path("run/run.json").read_text())["result"]
