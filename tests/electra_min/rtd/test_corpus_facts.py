"""`--facts corpus`, from the flags to the rows that are trained on and those that are held out."""

from pathlib import Path

import numpy as np

from data_prep.sampling import stable_hash
from data_prep.sources.rtd_files import read_examples
from electra_min.checkpoint.load import load_backbone
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.rows import load_rtd_rows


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
