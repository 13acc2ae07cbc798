"""The benchmarks run, and count what they say that they count. No test here judges a speed."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.queries import query_of
from electra_min.commands.demo import STAND_IN
from electra_min.model.config import Config
from electra_min.model.heads import Classifier, Discriminator

HERE = Path(__file__).parent


@pytest.fixture
def module(monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the benchmarks read the peak of memory as Linux and macOS report it")
    monkeypatch.syspath_prepend(HERE)
    return importlib.import_module


def run(script, tmp_path, *words):
    flags = (*words, "--data-dir", SAMPLE_DIR, "--cache-dir", tmp_path, "--json")
    return json.loads(subprocess.check_output([sys.executable, HERE / script, *map(str, flags)]))


@pytest.mark.parametrize(
    "name", [path.stem for path in sorted(HERE.glob("*.py")) if path.stem != "test_benchmarks"]
)
def test_each_benchmark_finds_what_it_imports(module, transformers, name):
    module(name)


@pytest.mark.parametrize(("work", "kind"), [("rtd", Discriminator), ("tune", Classifier)])
def test_the_operations_credited_are_those_that_torch_counts(module, work, kind):
    config = Config(vocab_size=50, num_hidden_layers=3, labels=("a", "b"))
    model = kind(config)
    with FlopCounterMode(display=False) as counter:
        model(torch.ones(2, 40, dtype=torch.long)).sum().backward()
    credited = module("speed").operations(work, torch.tensor([40, 40]), config)
    assert 0.999 * counter.get_total_flops() < credited <= counter.get_total_flops()


@pytest.mark.parametrize("inference", [False, True])
def test_emulated_bf16_gives_what_real_bf16_gives(module, inference):
    x, weight, bias = (
        torch.randn(2, 9, 64),
        torch.randn(32, 64, requires_grad=True),
        torch.randn(32),
    )

    def dense():
        with torch.inference_mode(inference), torch.autocast("cpu", torch.bfloat16):
            y = torch.nn.functional.linear(x, weight, bias)
        return (
            y
            if inference
            else torch.cat([y.flatten(), torch.autograd.grad(y, weight, y)[0].flatten()])
        )

    with module("precision").WidenedProducts():
        emulated = dense()
    assert (emulated == dense()).float().mean() > 0.98  # the order of a sum can tip a rounding


def test_the_negators_benchmark_prints_rates_and_a_seeded_sample():
    def printed(seed):
        flags = ["--data-dir", SAMPLE_DIR, "--seed", seed]
        return subprocess.check_output([sys.executable, HERE / "negator.py", *flags], text=True)

    first = printed("0")
    assert "snli hypotheses" in first and "(books)" in first
    assert first == printed("0") != printed("1")


@pytest.mark.slow
def test_the_speed_benchmark(module, transformers, served, tmp_path):
    served(STAND_IN)
    works = ("--work", "rtd-lama", "--work", "score-mnli")
    result = run("speed.py", tmp_path, *works, "--seconds", 0, "--tiny")
    assert list(result["works"]) == ["rtd-lama", "score-mnli"]
    for work in result["works"].values():
        ours, theirs = work["ours"], work["transformers"]
        assert theirs["our_speed_up"] == pytest.approx(
            ours["tokens_per_s"] / theirs["tokens_per_s"], rel=0.02
        )
        assert {"sorted", "ours_default", "transformers_default"} < set(work)


@pytest.mark.slow
def test_the_data_benchmark_builds_the_papers_share_of_rows(module, served, tmp_path):
    served(STAND_IN)
    assert run("data_scale.py", tmp_path, "--scales", 0.01)["scales"]["0.01"]["rows"] == 4593


@pytest.mark.slow
def test_the_generation_benchmark_times_the_same_outputs(transformers, served, tmp_path):
    served("google/flan-t5-small")
    searches = run("generation.py", tmp_path, "--sentences", 2, "--rounds", 1)["searches"]
    assert [row["same_outputs"] for row in searches.values()] == [1]


def test_a_rows_opposites_are_found_though_the_article_changes(module):
    query = query_of("It's a legal act.", ["It's not an illegal act."], ["It's an illegal act."])
    assert module("new_opposites").opposites(query) == ("legal", "illegal")
