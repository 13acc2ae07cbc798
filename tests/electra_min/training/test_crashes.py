"""Signals, kills, full disks and shared caches: each run must end as an unbroken one does."""

import errno
import os
import random
import signal
import time
from pathlib import Path

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.commands.main import main
from electra_min.training import loop, stopping
from tests.processes import Python

KILLS = 6
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")


@pytest.fixture
def flags(tiny):
    models = (
        "--model",
        tiny / "discriminator",
        "--generator",
        tiny / "generator",
        "--data-dir",
        SAMPLE_DIR,
    )
    how = (
        *"--device cpu --precision fp32 --plain --batch-size 4 --lr 1e-3".split(),
        "--max-steps",
        12,
    )
    return ["train", *map(str, (*models, *how, "--scale", 0.0001, "--per-variant", 5))]


def contents(folder):
    """The run's files. Its record holds paths, and so differs from run to run."""
    return {
        path.name: path.name == "run.json" or path.read_bytes() for path in Path(folder).iterdir()
    }


def start(*words):
    """A process that has imported all that it needs, and has begun its work."""
    ready = "import sys; from electra_min.commands.main import load_command, main; "
    ready += "load_command('train'); print(flush=True); sys.exit(main())"
    python = Python("-c", ready, *words)
    while not python.stdout and python.process.is_alive():
        time.sleep(0.005)
    return python


@pytest.fixture
def signal_in(monkeypatch):
    """Has these signals arrive in the Nth step from now."""
    before, step = signal.signal(signal.SIGINT, signal.default_int_handler), loop.Trainer.step

    def arrange(number, *signals):
        calls = []

        def signalled(*args):
            calls.append(1)
            for each in signals if len(calls) == number else ():
                signal.raise_signal(each)
            return step(*args)

        monkeypatch.setattr(loop.Trainer, "step", signalled)

    yield arrange
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_and_sigterm_save_the_step_that_they_come_in(cli, flags, signal_in):
    whole, handler = cli(*flags, "--out", "whole"), signal.getsignal(signal.SIGTERM)
    signal_in(3, signal.SIGINT)
    assert main([*flags, "--out", "run"]) == 130
    signal_in(9, signal.SIGTERM, signal.SIGTERM)  # in the last step, and twice at once
    assert main([*flags, "--out", "run", "--resume"]) == 143
    assert cli(*flags, "--out", "run", "--resume")["evaluation"] == whole["evaluation"]
    assert "Resuming after step 12" in cli.said and contents("run") == contents("whole")
    assert signal.getsignal(signal.SIGTERM) == handler


def test_a_second_ctrl_c_stops_without_saving(cli, flags, signal_in, monkeypatch):
    monkeypatch.setattr(stopping, "ECHO", -1)
    signal_in(3, signal.SIGINT, signal.SIGINT)
    assert main([*flags, "--out", "run"]) == 130
    assert not Path("run/state.safetensors").exists()


@posix
def test_a_kill_at_any_moment_loses_nothing(cli, flags):
    """Each run builds its own data, and saves at every step."""
    flags, killed = [*flags, "--save-every", "1"], 0
    whole = start(*flags, "--out", "whole")
    begun = time.time()
    whole.output()
    seconds = Path("whole/run.json").stat().st_mtime - begun
    for seed in range(KILLS):
        own = [*flags, "--out", f"run-{seed}", "--cache-dir", f"cache-{seed}"]
        python = start(*own)
        # The kills are spread over the whole run.
        time.sleep(seconds * (seed + random.Random(seed).random()) / KILLS)
        python.process.kill()
        killed += python.wait() == -signal.SIGKILL
        cli(*own, "--resume")
        assert contents(f"run-{seed}") == contents("whole"), seed
    assert killed


@posix
def test_two_runs_share_an_empty_cache(cli, flags):
    other = start(*flags, "--out", "one")
    cli(*flags, "--out", "two")
    other.output()
    assert contents("one") == contents("two")


def test_a_full_disk_and_a_damaged_checkpoint_are_named(cli, flags, monkeypatch):
    cli(*flags, "--out", "whole")
    command, flush = (*flags, "--save-every", 4, "--out", "run", "--resume"), os.fsync

    def full(descriptor):
        if Path("run/model.safetensors").exists():  # after the first checkpoint
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "state.safetensors: No space left on device" in cli(*command, fails=True)
    state = Path("run/state.safetensors")
    state.write_bytes((saved := state.read_bytes())[:-9])
    assert "cut short or damaged" in cli(*command, fails=True)
    state.write_bytes(saved)
    Path("run/.state.safetensors.0123abcd.tmp").touch()
    cli(*command)
    assert "Resuming after step 4" in cli.said and contents("run") == contents("whole")
