"""The study files that come with electra-min. A dry run checks every line that it would run."""

import shutil
from pathlib import Path

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.studies.config import PAPERS
from electra_min.studies.study_file import SHIPPED


@pytest.fixture
def dry_run(cli):
    """Gives the commands of a dry run, which needs no model."""
    shutil.copy(SAMPLE_DIR / "mnli/train.jsonl", "texts.jsonl")
    Path("data/interpretations").mkdir(parents=True)
    Path("data/interpretations/t5-hb.jsonl").write_text('{"sentence": "a", "interpretation": "b"}')

    def run(flags):
        plan = cli("reproduce", *flags.split(), "--data-dir", "data", "--dry-run")
        assert not Path("runs").exists()
        return [step["command"] for step in plan["steps"]]

    return run


@pytest.mark.parametrize("name", sorted({path.stem for path in SHIPPED.iterdir()} - set(PAPERS)))
def test_the_studies_of_the_results(dry_run, name):
    assert dry_run(f"--study {name}")


@pytest.mark.parametrize("preset", ["paper", "cpu", "small"])
def test_the_papers_studies_share_their_steps(dry_run, preset):
    commands = dry_run(f"--study both --preset {preset} --seeds 0")
    assert sum(f"--out {Path('runs', preset, 'runs', 'lama-0')} " in c for c in commands) == 1


def test_flags_choose_seeds_tasks_methods_and_variants(cli, dry_run):
    commands = dry_run("--preset cpu --tasks rte --seeds 7 --variants negated-3,standard-1")
    pretraining = [command for command in commands if command.startswith("electra-min train")]
    assert all("--seed 7" in command for command in pretraining)
    assert "--variants negated-3,standard-1" in " ".join(pretraining)
    assert "--task mnli --neutral" not in " ".join(commands)

    flags = "--preset cpu --study affirmative --methods authors-hb authors-cg --tasks wic"
    alone, _, with_file, _ = dry_run(flags)
    assert "--affirm" not in alone and "t5-hb.jsonl" in with_file
    assert "The arm authors-cg is left out" in cli.shown and "t5-cg" in cli.shown
