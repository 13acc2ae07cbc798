"""The README's reading path is the whole path, and an edit to it takes effect."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.model.encoder import Block
from electra_min.model.heads import Discriminator
from tests.processes import Python

ROOT = Path(__file__).parents[1]
SECTION = (ROOT / "README.md").read_text("utf-8").split("## Read it")[1].split("\n## ")[0]
STEPS = "\n".join(re.findall(r"(?m)^(?:\d+\. |    ?).*", SECTION))
PATH = set(re.findall(r"\]\(([\w/]+\.py)\)", STEPS))

# These decide nothing that the model learns.
PLUMBING = {
    "files and checkpoints": "data_prep/sources/ data_prep/files/ electra_min/checkpoint/",
    "flags": "electra_min/cli.py electra_min/flags.py electra_min/tasks/config.py",
    "scores": "electra_min/evaluation/",
    "caches": """electra_min/rtd/cache.py electra_min/rtd/data_cache.py
        electra_min/tokenizers/word_cache.py""",
    "the run folder": """electra_min/training/run.py electra_min/training/record.py
        electra_min/training/state.py electra_min/training/stopping.py
        electra_min/training/monitor.py electra_min/training/card.py electra_min/figures.py""",
    "devices": """electra_min/training/devices.py electra_min/training/cpu.py
        electra_min/training/gpu.py electra_min/inference/logits.py electra_min/processes.py""",
    "messages": """electra_min/output.py electra_min/results.py electra_min/training/truncation.py
        electra_min/rtd/timing.py""",
}

# This runs a script, and writes down the files whose functions it called, in any thread.
TRACED = """
import json, runpy, sys, threading

script = runpy.run_path(sys.argv[1])
files = set()

def note(frame, event, _):
    if event == "call":
        files.add(frame.f_code.co_filename)

threading.setprofile(note)
sys.setprofile(note)
assert script["COMMAND"].execute(sys.argv[2:]) == 0
sys.setprofile(None)
json.dump({"files": list(files), "modules": list(sys.modules)}, open("trace.json", "w"))
"""


@pytest.fixture
def pretraining(tiny):
    """The default flags, but for tiny models and little data."""
    models = ["--model", tiny / "discriminator", "--generator", tiny / "generator"]
    sizes = "--scale 0.0001 --per-variant 10 --max-steps 2".split()
    return [*models, "--data-dir", SAMPLE_DIR, *sizes, "--out", "run"]


@pytest.mark.parametrize("script", ["train.py", "finetune.py"])
def test_every_file_that_runs_is_on_the_path_or_is_plumbing(cli, tiny, pretraining, script):
    tuning = ["--model", tiny / "discriminator", "--data-dir", SAMPLE_DIR, "--out", "run"]
    flags = pretraining if script == "train.py" else [*tuning, "--task", "rte", "--max-steps", 2]
    Python("-c", TRACED, ROOT / script, *flags).output()
    trace = json.loads(Path("trace.json").read_text())
    ours = {*ROOT.glob("*.py"), *ROOT.glob("data_prep/**/*.py"), *ROOT.glob("electra_min/**/*.py")}
    ran = {path.relative_to(ROOT).as_posix() for path in ours & set(map(Path, trace["files"]))}
    plumbing = tuple(" ".join(PLUMBING.values()).split())
    assert {script, "electra_min/model/encoder.py", "electra_min/training/loop.py"} <= ran
    assert {file for file in ran - PATH if not file.startswith(plumbing)} == set()
    beyond = re.compile(r"electra_min\.(affirmative|studies|porting)|transformers")
    assert list(filter(beyond.match, trace["modules"])) == []


def test_the_path_is_as_long_as_the_readme_says():
    lines = {file: (ROOT / file).read_bytes().count(b"\n") for file in PATH}
    stated = int(re.search(r"about ([\d,]+) lines", SECTION)[1].replace(",", ""))
    assert abs(sum(lines.values()) - stated) <= 100 and stated <= 2300
    assert lines["train.py"] <= 120 and lines["finetune.py"] <= 120


def test_a_window_of_attention_changes_the_output_under_default_flags(
    cli, tiny_config, tokenizer, monkeypatch, two_threads
):
    """Rows of 64 tokens and more, with padding, in training and in scoring."""
    rows = [f"{'the dog is in a house ' * (11 + n)},no {n},{n % 2}\n" for n in range(6)]
    Path("long.csv").write_text("premise,hypothesis,label\n" + "".join(rows))
    # With the usual small weights, the change could be lost in rounding.
    save_model(Discriminator(replace(tiny_config, initializer_range=0.2)), Path("model"))
    save_tokenizer(tokenizer, Path("model"), 128)
    flags = "--model model --train long.csv --dev long.csv".split()

    def outputs(out):
        cli("finetune", *flags, "--max-steps", 1, "--out", out)
        first_step = json.loads(Path(out, "metrics.jsonl").read_text().splitlines()[0])
        return first_step["loss"], cli("evaluate", "--model", "before")["sets"]["long.csv"]["loss"]

    before = outputs("before")
    assert outputs("again") == before
    forward = Block.forward

    def windowed(self, x, visible, *others):
        positions = torch.arange(visible.shape[-1])
        is_near = (positions[:, None] - positions).abs() <= 8
        return forward(self, x, visible & is_near, *others)

    monkeypatch.setattr(Block, "forward", windowed)
    training_loss, scoring_loss = outputs("after")
    assert training_loss != before[0] and scoring_loss != before[1]


def train_with_edit(file, old, new, flags):
    """Run train.py from a copy of the source in which one place is edited."""
    for package in ("data_prep", "electra_min"):
        shutil.copytree(ROOT / package, Path("copy", package))
    path = Path("copy", file)
    source = path.read_text("utf-8")
    assert source.count(old) == 1
    path.write_text(source.replace(old, new), "utf-8")
    script = shutil.copy(ROOT / "train.py", "copy")
    return json.loads(Python(script, *flags, "--json", root="copy").output())


def test_the_variant_of_the_docs_takes_one_place(cli, pretraining):
    method = (ROOT / "docs/method.md").read_text("utf-8")
    [function] = re.findall(r"```python\n(def wrong_year.*?)```", method, re.DOTALL)
    table = "RULES: dict[str, Callable[[Forms], Labelled | None]] = {\n"
    added = function + table + '    "wrong-year": wrong_year,\n'
    facts = [
        f"Ann won in {word}.,Ann did not win in {word}.,{word}" for word in (1901, "May", "Ely")
    ]
    Path("facts.csv").write_text("\n".join(["affirmative,negated,answer", *facts]))
    flags = [*pretraining, "--facts", "facts.csv", "--variants", "wrong-year,standard-1"]
    result = train_with_edit("data_prep/expanded_lama.py", table, added, flags)
    assert (result["counts"]["wrong-year"], result["counts"]["standard-1"]) == (1, 3)
    assert "negated-1" not in result["counts"]


def test_a_second_loss_takes_one_place_and_is_logged_by_its_name(cli, pretraining):
    one = 'return {"rtd": rtd_loss(logits, batch["replaced"], batch["mask"])}'
    two = one[:-1] + ', "size": (logits * batch["mask"]).square().sum()}'
    pretraining += ["--lr", 0.01]  # At the default, one step's effect can be lost in rounding.
    train_with_edit("electra_min/training/objectives.py", one, two, pretraining)
    cli("train", *pretraining, "--out", "unedited")
    logs = [Path(out, "metrics.jsonl").read_text().splitlines() for out in ("run", "unedited")]
    edited, unedited = ([json.loads(line) for line in log[:2]] for log in logs)
    assert list(edited[0]["losses"]) == ["rtd", "size"] and edited[0]["losses"]["size"] > 0
    assert edited[0]["loss"] == pytest.approx(sum(edited[0]["losses"].values()))
    # The first step's RTD loss is the same, and then the new loss has moved the weights.
    assert edited[0]["losses"]["rtd"] == unedited[0]["loss"]
    assert edited[1]["losses"]["rtd"] != unedited[1]["loss"]
