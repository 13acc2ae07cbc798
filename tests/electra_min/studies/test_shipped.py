"""The study files that come with electra-min. A dry run checks every line that it would run."""

import shutil
from pathlib import Path

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.rtd_files import read_manifest
from electra_min.checkpoint.load import load_backbone
from electra_min.studies.config import PAPERS
from electra_min.studies.study_file import SHIPPED
from tests.helpers import edit_json

PRESETS = ("paper", "cpu", "small")
LABELLERS = {
    "FacebookAI/roberta-large-mnli": ("CONTRADICTION", "NEUTRAL", "ENTAILMENT"),
    "boychaboy/SNLI_distilroberta-base": ("contradiction", "neutral", "entailment"),
    "textattack/roberta-base-RTE": ("entailment", "not_entailment"),
}
UNNAMED = ("LABEL_0", "LABEL_1", "LABEL_2")


@pytest.fixture
def dry_run(cli):
    """Gives the commands of a dry run, which needs no model."""
    Path("data/lingnli").mkdir(parents=True)
    shutil.copy(SAMPLE_DIR / "mnli/train.jsonl", "data/lingnli/selection.jsonl")
    Path("data/interpretations").mkdir()
    Path("data/interpretations/t5-hb.jsonl").write_text('{"sentence": "a", "interpretation": "b"}')

    def run(flags):
        plan = cli("reproduce", *flags.split(), "--data-dir", "data", "--dry-run")
        assert not Path("runs").exists()
        return [step["command"] for step in plan["steps"]]

    return run


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in SHIPPED.glob("*.study")} - set(PAPERS))
)
def test_the_studies_of_the_results(dry_run, name):
    assert dry_run(f"--study {name}")


@pytest.mark.parametrize("preset", PRESETS)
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


@pytest.mark.parametrize(
    "flags", [*(f"--study both --preset {name}" for name in PRESETS), "--study rtd-rte"]
)
def test_only_an_ablation_leaves_the_papers_proportion_of_facts_to_background(dry_run, flags):
    commands = [command for command in dry_run(flags) if "--data expanded-lama" in command]
    assert commands
    assert all("cut-" in command for command in commands if "--per-variant" in command)


@pytest.mark.parametrize(
    ("is_named", "is_whole"),
    [(True, False), (False, False), pytest.param(True, True, marks=pytest.mark.slow)],
)
def test_the_preset_paper_runs_to_its_end_on_tiny_models(
    cli, tiny, tiny_roberta, local_hub, is_named, is_whole
):
    """The hub serves tiny models under the preset's own names. Its labellers are RoBERTas."""
    models = {
        "google/electra-small-discriminator": tiny / "discriminator",
        "google/electra-small-generator": tiny / "generator",
    }
    for name, labels in LABELLERS.items():
        backbone = load_backbone(str(tiny_roberta))
        models[name] = Path(name.replace("/", "-"))
        backbone.save(backbone.classifier(labels), models[name])
        if not is_named:
            edit_json(
                models[name] / "config.json", id2label=dict(enumerate(UNNAMED[: len(labels)]))
            )
    for name, folder in models.items():
        local_hub.publish(name, folder)

    flags = ["--preset", "paper", "--data-dir", SAMPLE_DIR, "--seeds", 0]
    flags += ["--set", "balanced=--per-variant 20"]  # These rows are made up, and would be 100,000.
    if not is_named:  # The preset names the outputs of RTE's labeller, and the user the others'.
        message = cli("reproduce", *flags, fails=True)
        assert "--mnli-labeller FacebookAI/roberta-large-mnli:LABEL" in message
        assert not Path("runs").exists()
        for task, name in zip(("mnli", "snli"), LABELLERS):
            flags += [f"--{task}-labeller", f"{name}:{','.join(LABELLERS[name])}"]
    if not is_whole:
        flags += ["--tasks", "rte", "--methods", "+nli"]
    report = cli("reproduce", *flags)
    published = {(row["arm"], row["set"]) for row in report["rows"] if "published" in row}
    assert len(published) == (18 if is_whole else 4)
    [nli] = [step["result"] for step in report["steps"] if "expanded-nli" in step["command"]]
    assert read_manifest(Path(nli["data"])).model_labelled
