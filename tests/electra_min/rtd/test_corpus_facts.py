"""`--facts corpus`, from the flags to the rows that are trained on and those that are held out."""

from pathlib import Path

import numpy as np
import pytest

from data_prep.sampling import stable_hash
from data_prep.sources.rtd_files import read_examples
from electra_min.checkpoint.load import load_backbone
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.rows import load_rtd_rows
from electra_min.training.run import Run


def test_a_held_out_fact_is_not_in_the_training_background(cli, tiny, tmp_path):
    Path("texts").mkdir()
    for name, size in (("north", 4), ("south", 4), ("west", 400)):  # The last outgrows a passage.
        sentences = [f"The {name}{number} canal carries coal." for number in range(size)]
        Path("texts", f"{name}.txt").write_text(" ".join(sentences))
    model = str(tiny / "discriminator")
    flags = ["--model", model, "--generator", "frequency", "--corpus", "texts", "--facts", "corpus"]
    path = Path(cli("prepare", *flags)["file"])

    data = load_rtd_rows(path, load_backbone(model), PretrainConfig(out=tmp_path / "run"))
    held_out_groups = np.unique(data.held_out.per_row["group"])
    held_out_facts = []
    trained_blocks = []
    for row in read_examples(path):
        is_held_out = stable_hash(0, row.group) in held_out_groups
        if is_held_out and row.source == "standard-1":
            held_out_facts.append(row.text)
        if not is_held_out and row.source == "corpus":
            trained_blocks.append(row.text)
    assert held_out_facts and trained_blocks
    for fact in held_out_facts:
        assert not any(fact in block for block in trained_blocks), fact


@pytest.mark.parametrize(("edited", "named"), [("mine.txt", "corpus"), ("f.csv", "file of facts")])
def test_a_stopped_run_refuses_text_that_has_changed(cli, tiny, edited, named):
    Path("mine.txt").write_text("The canal carries coal. " * 100)
    rows = [f"Owl{n} hunts mice.,Owl{n} does not hunt mice.,mice\n" for n in range(4)]
    Path("f.csv").write_text("".join(["affirmative,negated,answer\n", *rows]))
    words = ["train", "--model", tiny / "discriminator", "--generator", "frequency", "--out", "run"]
    words += ["--corpus", "mine.txt", "--facts", "f.csv", "--max-steps", 2, "--save-every", 1]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Run, "finish", lambda *_, **__: 1 / 0)
        cli(*words)
    with Path(edited).open("a") as file:
        file.write("Cats hunt rats.,Cats do not hunt rats.,rats\n")
    assert f"its {named} has changed" in cli(*words, "--resume", fails=True)
