import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_model, load_tokenizer
from electra_min.commands import inspect
from electra_min.commands.main import main


@pytest.fixture
def tuned(cli, tiny):
    flags = ("--task", "snli", "--data-dir", SAMPLE_DIR, "--max-steps", 3, "--lr", 0.01)
    return cli("finetune", "--model", tiny / "discriminator", *flags, "--out", "tuned")["out"]


def test_a_word_gets_the_highest_probability_of_its_pieces(cli, tiny):
    name = tiny / "discriminator"
    [row] = cli("inspect", "--model", name, "--model", name, "--max-length", 6, "the zq, is not")[
        "sentences"
    ]
    ids = load_tokenizer(name).encode("the zq, is not", max_length=6).ids
    _, the, z, q, comma, _ = load_model(name)(torch.tensor([ids]))[0].sigmoid().tolist()
    assert row["words"] == ["the", "zq", ",", "is", "not"]
    assert row["replaced"] == [pytest.approx([the, max(z, q), comma, None, None], abs=1e-6)] * 2


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_terminals_and_text_cannot_steer_them(
    cli, tiny, capsys, monkeypatch, terminal, no_color, coloured
):
    Path("in.txt").write_text("\nOwls \x1b[2J hunt.\r\n" + "long " * 30, encoding="utf-16")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color), monkeypatch.setenv("COLUMNS", "60")
    assert main(["inspect", "--model", str(tiny / "discriminator"), "--file", "in.txt"]) == 0
    shown, colours = re.subn(r"\x1b\[[\d;]+m", "", capsys.readouterr().out)
    assert bool(colours) == coloured and "\x1b" not in shown and "\\x1b" in shown
    assert shown.count("long") == 30 and max(map(len, shown.splitlines()[1:])) <= 60


def test_a_pair_and_its_three_negated_forms(cli, tuned):
    rows = cli("inspect", "--model", tuned, "The river reaches the sea", "A dog barks.")["pairs"]
    premises, hypotheses = (
        ("The river reaches the sea", "The river does not reach the sea"),
        ("A dog barks.", "No dog barks."),
    )
    assert [(row["premise"], row["hypothesis"]) for row in rows] == [
        (p, h) for h in hypotheses for p in premises
    ]
    for row in rows:
        encoding = load_tokenizer(tuned).encode(row["premise"], row["hypothesis"])
        logits = load_model(tuned)(
            torch.tensor([encoding.ids]), None, torch.tensor([encoding.segments])
        )[0]
        assert list(row["answers"][0]["probabilities"].values()) == pytest.approx(
            logits.softmax(-1).tolist(), abs=1e-6
        )
    Path("pairs.csv").write_text('Hypothesis;Premise\n"A dog barks.";The river reaches the sea\n')
    assert cli("inspect", "--model", tuned, "--file", "pairs.csv")["pairs"] == rows


def test_a_form_with_no_safe_negation_is_left_out(cli, tuned):
    def forms(*texts):
        return [row["form"] for row in cli("inspect", "--model", tuned, *texts)["pairs"]]

    assert forms("Prices fell.", "Thank you for the help.") == ["as_given", "negated_premise"]
    assert forms("A dog, maybe.", "Prices fell.") == ["as_given", "negated_hypothesis"]


def test_mistakes(cli, tiny, tuned):
    Path("empty.txt").write_text("\n")
    pretrained = ("inspect", "--model", tiny / "discriminator")
    assert "either some text" in cli(*pretrained, fails=True)
    assert "has no text" in cli(*pretrained, "--file", "empty.txt", fails=True)
    assert "one by one" in cli(*pretrained, "--model", tuned, "Owls.", fails=True)
    assert "needs two texts" in cli("inspect", "--model", tuned, "Owls.", fails=True)
    assert "has no classification head" in cli(
        "inspect", "--model", tiny / "generator", "Owls.", fails=True
    )


@pytest.mark.parametrize("is_new_terminal", [False, True])
def test_windows_old_console_gets_no_colours(monkeypatch, is_new_terminal):
    terminal = SimpleNamespace(platform="win32", stdout=SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(inspect, "sys", terminal)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("WT_SESSION", raising=False)
    if is_new_terminal:
        monkeypatch.setenv("WT_SESSION", "1")
    assert ("\x1b" in inspect._figure(0.5, 3)) == is_new_terminal
