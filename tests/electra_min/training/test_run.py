from pathlib import Path

import pytest

from data_prep.files.storage import claimed
from electra_min.training import run as run_module
from tests.helpers import named, write_table


@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_a_second_run_in_one_folder_is_refused(tune, flags):
    file = write_table("a.csv", "premise,hypothesis,label", named())
    with claimed(Path("runs/a")):
        message = tune("--train", file, *flags, out="runs/a", fails=True)
    assert "Another run is still using" in message and not Path("runs").exists()
    assert tune("--train", file, *flags, out="runs/a")["steps"] == 2


def test_a_run_holds_its_folder_while_it_trains(tune, monkeypatch):
    def intrude(run, step, **values):
        with claimed(run.folder):
            pass

    monkeypatch.setattr(run_module.Run, "log", intrude)
    file = write_table("a.csv", "premise,hypothesis,label", named())
    assert "Another run" in tune("--train", file, fails=True)


def test_the_device_comes_before_anything_else(cli, tune):
    tune("--train", write_table("a.csv", "premise,hypothesis,label", named()), "--device", "cpu")
    assert "on the CPU" in cli.said.splitlines()[0]
