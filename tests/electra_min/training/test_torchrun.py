"""The scripts under `torchrun`, with two gloo processes on this machine."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from data_prep.sources.catalog import SAMPLE_DIR
from tests.processes import Python

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.skipif(
    not torch.distributed.is_available(), reason="this torch has no torch.distributed"
)

# This runs a script, notes each file below this folder that it writes, and can signal itself.
WATCHED = """
import contextlib, glob, os, runpy, signal, sys, threading, time
from electra_min.training import loop

log = open(f"writes-{os.environ['RANK']}.log", "a", buffering=1)
step, calls = loop.Trainer.step, []

def note(event, args):
    writes = event == "os.mkdir" or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    is_here = writes and os.path.abspath(str(args[0])).startswith(os.getcwd() + os.sep)
    if is_here and not isinstance(args[0], int):
        print(args[0], file=log)

def counted(*args):
    calls.append(1)
    name, rank, at, delay = os.environ.get("SIGNAL", "- - - -").split()
    if (rank, at) == (os.environ["RANK"], str(len(calls))):
        timer = threading.Timer(float(delay), os.kill, [os.getpid(), getattr(signal, name)])
        timer.start()
        if not float(delay):
            timer.join()
    return step(*args)

def is_gloos(thread):
    with contextlib.suppress(OSError), open(thread) as name:
        return "gloo_runloop" in name.read()

sys.modules["matplotlib"] = None
sys.addaudithook(note)
loop.Trainer.step, sys.argv = counted, sys.argv[1:]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except SystemExit as end:
    deadline = time.monotonic() + 20  # Linux can list a thread for a moment after its end.
    while not end.code and any(map(is_gloos, glob.glob("/proc/self/task/*/comm"))):
        assert time.monotonic() < deadline, "gloo's threads could abort the exit"
        time.sleep(0.05)
    raise
"""


def meeting_place():
    """The variables that tell the processes where to find each other."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    libuv = "0" if os.name == "nt" else "1"
    return {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "USE_LIBUV": libuv}


def assert_the_second_wrote_nothing(fails):
    log = Path("writes-1.log")  # After a fault, the second process may be killed before it opens.
    assert (fails and not log.exists()) or not log.read_text()


def torchrun(script, *words, fails=False):
    Path("watched.py").write_text(WATCHED)
    place = meeting_place()
    launch = "-m torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1".split()
    launch.append(f"--master-port={place['MASTER_PORT']}")
    command = [sys.executable, *launch, "watched.py", ROOT / script, *map(str, words), "--json"]
    environment = {**os.environ, **place, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert bool(done.returncode) == fails, done.stderr
    assert_the_second_wrote_nothing(fails)
    return done.stderr if fails else json.loads(done.stdout)


def two_processes(script, *words, fails=False, **variables):
    """The two processes that `torchrun` would start, but without its three imports of torch."""
    variables.update(meeting_place(), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    command = ("-c", WATCHED, ROOT / script, *words, "--json")
    both = [Python(*command, RANK=rank, LOCAL_RANK=rank, **variables) for rank in "01"]
    statuses = [python.wait() for python in both]
    said = "".join(python.stderr for python in both)
    assert any(statuses) == fails, said
    assert_the_second_wrote_nothing(fails)
    return said if fails else json.loads("".join(python.stdout for python in both))


@pytest.fixture
def steady(cli, tiny):
    """The flags of a model without dropout."""
    config = Path(shutil.copytree(tiny / "discriminator", "steady"), "config.json")
    rates = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config.write_text(json.dumps(json.loads(config.read_text()) | rates))
    return (
        *"--model steady --device cpu --precision fp32 --lr 1e-3 --micro-batch-tokens".split(),
        300,
    )


def same_runs(first, second, tolerance):
    weights = [load_file(f"{name}/model.safetensors") for name in (first, second)]
    torch.testing.assert_close(*weights, atol=tolerance, rtol=0)
    logs = [
        map(json.loads, Path(name, "metrics.jsonl").read_text().splitlines())
        for name in (first, second)
    ]
    losses = [[row["loss"] for row in log if "loss" in row] for log in logs]
    assert losses[0] == pytest.approx(losses[1], abs=tolerance)


def building(tiny):
    return (
        "--generator",
        tiny / "generator",
        "--data-dir",
        SAMPLE_DIR,
        *"--scale 0.0001 --per-variant 20".split(),
    )


def test_two_processes_pretrain_as_one_does_and_the_first_alone_writes(cli, tiny, steady):
    flags = (*steady, *building(tiny), "--max-steps", 5, "--save-every", 2)
    two, one = torchrun("train.py", *flags, "--out", "two"), cli("train", *flags, "--out", "one")
    same_runs("one", "two", 1e-5)
    assert two["evaluation"]["all"] == pytest.approx(one["evaluation"]["all"], abs=1e-3)
    assert all(
        part in Path("writes-0.log").read_text()
        for part in ("samples", "expanded-lama", "tokens", "run.json")
    )


def test_seven_rows_on_two_processes(cli, steady):
    Path("seven.csv").write_text(
        "premise,hypothesis,label\n" + "".join(f"{'a ' * n}b,c,{n % 2}\n" for n in range(7))
    )
    # An epoch's last batch has one row, so one process has none.
    flags = (
        *steady,
        *"--train seven.csv --dev seven.csv --batch-size 3 --micro-batch-tokens".split(),
        12,
    )
    two, one = (
        two_processes("finetune.py", *flags, "--out", "two"),
        cli("finetune", *flags, "--out", "one"),
    )
    same_runs("one", "two", 1e-5)
    assert two["evaluation"]["dev"] == pytest.approx(one["evaluation"]["dev"], abs=1e-5)
    scored = two_processes(
        "evaluate.py", "--model", "two", "--device", "cpu", "--predictions", "out.jsonl"
    )
    assert scored["sets"]["seven.csv"]["rows"] == two["evaluation"]["dev"]["rows"] == 7
    premises = Counter(
        json.loads(line)["premise"] for line in Path("out.jsonl").read_text().splitlines()
    )
    assert list(premises.values()) == [1] * 7


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")
def test_two_processes_resume_exactly_with_dropout_loss_scaling_and_a_generator(cli, tiny):
    flags = (
        "--model",
        tiny / "discriminator",
        *building(tiny),
        *"--device cpu --precision fp16 --joint".split(),
    )
    flags += ("--max-steps", 5, "--batch-size", 9)
    two_processes("train.py", *flags, "--out", "whole")
    # The second process alone is told to stop, and the first must save.
    assert "Stopped." in two_processes(
        "train.py", *flags, "--out", "broken", fails=True, SIGNAL="SIGTERM 1 2 0"
    )
    assert Path("broken/state.safetensors").exists()
    two_processes("train.py", *flags, "--out", "broken", "--resume")
    same_runs("whole", "broken", 0)


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")
def test_either_process_may_be_killed_at_any_moment(cli, tiny):
    flags = (
        "--model",
        tiny / "discriminator",
        *building(tiny),
        *"--device cpu --precision fp32 --plain".split(),
    )
    flags += ("--max-steps", 40, "--save-every", 1, "--batch-size", 4, "--resume")
    two_processes("train.py", *flags, "--out", "whole")
    for seed in range(3):
        moment = f"SIGKILL {seed % 2} 2 {random.Random(seed).uniform(0, 0.05)}"
        two_processes("train.py", *flags, "--out", "broken", fails=True, SIGNAL=moment)
    two_processes("train.py", *flags, "--out", "broken")
    same_runs("whole", "broken", 0)


def test_a_fault_that_the_first_process_finds_stops_them_all(cli, steady):
    Path("bad.jsonl").write_text('{"text": "Owls."}\n')
    said = two_processes("train.py", *steady, "--data", "bad.jsonl", "--out", "run", fails=True)
    assert 'error: bad.jsonl, line 1: give "replaced"' in said and "Connection" not in said
    assert not Path("run").exists()


@pytest.mark.slow
def test_two_processes_train_and_score_with_compiled_blocks_and_dropout(cli, tiny):
    flags = (
        "--model",
        tiny / "discriminator",
        *"--device cpu --precision fp32 --data-dir".split(),
        SAMPLE_DIR,
    )
    tuned = two_processes(
        "finetune.py", *flags, "--task", "rte", "--max-steps", 3, "--compile", "--out", "run"
    )
    plain = cli("evaluate", *flags[2:], "--model", "run", "--plain")
    assert tuned["evaluation"]["dev"]["loss"] == pytest.approx(
        plain["sets"]["rte-dev"]["loss"], abs=1e-5
    )


def test_two_processes_take_both_stages_of_negate(cli, steady):
    flags = (*steady, "--data-dir", SAMPLE_DIR, "--task", "rte", "--max-steps", 2, "--negate")
    assert (
        two_processes("finetune.py", *flags, "--out", "two")["rows"]
        == cli("finetune", *flags, "--out", "one")["rows"]
    )
    same_runs("one", "two", 1e-4)
