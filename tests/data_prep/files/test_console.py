import sys

from data_prep.files import console


def test_a_terminal_gets_no_escape_code_from_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    progress = console.Progress("work", 2)
    progress.drawn -= 1
    progress.update(1)
    console.say("done")
    shown = capsys.readouterr().err
    assert "work [#####" in shown and "\x1b" not in shown
