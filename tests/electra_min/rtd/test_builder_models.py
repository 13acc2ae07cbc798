"""The cue tagger and the pseudo-labellers, from their flags to the built data; and `--variants`."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.rtd_files import read_examples
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.flags import MachineConfig
from electra_min.model.heads import Classifier
from electra_min.rtd.cue_tagger import CueTagger


@pytest.fixture
def prepare(cli, tiny):
    models = ["--model", tiny / "discriminator", "--generator", "frequency"]
    return lambda *words, **options: cli(
        "prepare", *models, "--data-dir", SAMPLE_DIR, *words, **options
    )


def test_a_tagger_learns_cues_is_scored_beside_the_lexicon_and_sorts_the_background(
    cli, tiny, prepare
):
    learning = ("--lr", 1e-2, "--batch-size", 8, "--epochs", 25, "--precision", "fp32")
    data = ("--data", "cd-sco", "--data-dir", SAMPLE_DIR)
    cli("train", "--model", tiny / "discriminator", *data, *learning, "--out", "t")
    scores = cli("evaluate", "--model", "t")["taggers"]
    assert scores["the lexicon"] == {
        "sentences": 8,
        "cues": 6,
        "precision": 1,
        "recall": 5 / 6,
        "f1": 10 / 11,
    }
    assert scores["t"]["f1"] > 0.5

    words = ("--data", "background", "--scale", 0.001)
    built = prepare(*words, "--cue-tagger", "t")
    rows = [row for row in read_examples(Path(built["file"])) if row.source != "books"]
    strata = ("wikipedia-no-cue", "wikipedia-one-cue", "wikipedia-several-cues")
    cue_counts = CueTagger("t", MachineConfig()).count(row.text for row in rows)
    assert rows and [row.source for row in rows] == [strata[min(n, 2)] for n in cue_counts]
    assert built["file"] != prepare(*words)["file"]
    assert "not a cue tagger" in prepare(*words, "--cue-tagger", tiny / "discriminator", fails=True)


def test_a_labeller_labels_the_pairs_without_gold_and_its_label_order_is_asked_for(
    prepare, tiny_config, tokenizer
):
    model = Classifier(replace(tiny_config, labels=("LABEL_0", "LABEL_1", "LABEL_2")))
    model.head["out"].bias.data = torch.tensor([0.0, 0.0, 9.0])  # It always gives its last output.
    save_model(model, Path("m"))
    save_tokenizer(tokenizer, Path("m"), 128)
    shutil.copytree(SAMPLE_DIR, "data")
    # With other training pairs, the gold labels are not found.
    shutil.copy("data/snli/dev.jsonl", "data/snli/train.jsonl")
    words = ("--data", "expanded-nli", "--data-dir", "data", "--scale", 0, "--snli-labeller")
    missing = prepare(*words[:-1])["dropped"]["affirmative-snli: no gold label"]

    assert "--snli-labeller m:LABEL,LABEL,LABEL" in prepare(*words, "m", fails=True)
    assert "in the order of its outputs" in prepare(*words, "m:entailment,neutral", fails=True)
    neutral = prepare(*words, "m:contradiction,entailment,neutral")
    entailed = prepare(*words, "m:contradiction,neutral,entailment")
    assert neutral["model_labelled"] == entailed["model_labelled"] == {"snli": missing}
    with_gold = neutral["counts"].get("affirmative-snli", 0)
    assert entailed["counts"]["affirmative-snli"] == with_gold + missing


def test_variants_keeps_the_very_same_rows(prepare):
    words = ("--scale", 0, "--per-variant", 10)
    every = prepare(*words)["file"]
    chosen = prepare(*words, "--variants", "standard-1, Negated-2")["file"]
    kept = [row for row in read_examples(Path(every)) if row.source in ("negated-2", "standard-1")]
    assert list(read_examples(Path(chosen))) == kept and len(kept) == 20
    assert "'negated-9'" in prepare(*words, "--variants", "negated-9", fails=True)
    message = prepare("--data", "background", "--variants", "negated-1", fails=True)
    assert "--data expanded-lama" in message
