"""The times that are given before pretraining. The clock is a fake, so nothing here is timed."""

import re

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.rtd import timing


@pytest.fixture
def said(cli, tiny, monkeypatch):
    """Every forward pass takes 0.1 ms a token. The tiny generator has two layers."""
    monkeypatch.setattr(timing, "_forward_seconds", lambda *_: 1e-4)

    def run(command, *flags):
        models = ("--model", tiny / "discriminator", "--generator", tiny / "generator")
        cli(command, *models, "--data-dir", SAMPLE_DIR, "--device", "cpu", *flags)
        return cli.said.partition("Building")[0]

    return run


def test_each_stage_has_its_time_before_any_starts_and_the_scale_takes_ten_minutes(said):
    before = said("train", "--out", "whole")
    # The background has 40.2 million tokens, and the facts 2.4 million.
    assert "2.6 hours for the generator's pass" in before and "4.1 hours for training" in before
    [scale] = re.findall(r"With --scale ([\d.]+), that would take ten minutes", before)
    before = said("train", "--scale", scale, "--out", "short")
    assert sum(map(int, re.findall(r"(\d+) min for", before))) == 10 and "With" not in before


def test_a_held_background_takes_longer(said):
    before = said("train", "--data", "background", "--hold", 1, "--out", "held")
    assert "8.9 hours for training" in before  # A token takes 3.5 + 3.5 + 1 forward passes.


def test_prepare_does_not_train_and_a_small_corpus_is_quick(said):
    before = said("prepare")
    assert "2.6 hours" in before and "training" not in before
    assert "1 min for the generator" in said("prepare", "--corpus", SAMPLE_DIR / "books")
