"""`finetune.py --negate`, from the flag to the rows that are trained on."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from data_prep.negation.contrast_pairs import negated_forms
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import NLI_TASKS, Pair, matching_key
from electra_min.tasks import negate as negating
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.tasks.table import TASKS
from electra_min.training.encoding import RowEncoder

THINGS = (
    "cup",
    "ball",
    "rope",
    "pen",
    "key",
    "map",
    "hat",
    "box",
    "fan",
    "jug",
    "mop",
    "saw",
    "tin",
    "urn",
    "net",
)


@pytest.fixture
def tune(cli, tiny, monkeypatch):
    """Fine-tunes with the flag. `tune.pairs` are those that its last stage trained on."""
    encode = RowEncoder.pairs

    def tune(*flags, model=tiny / "discriminator", fails=False):
        seen = []
        monkeypatch.setattr(
            RowEncoder, "pairs", lambda self, *given: seen.append(given[0]) or encode(self, *given)
        )
        how = ("--model", model, *"--max-steps 1 --precision fp32 --out run --negate".split())
        result = cli("finetune", *how, *flags, fails=fails)
        tune.pairs = seen[-2] if seen else None  # the last are the dev pairs
        return result

    return tune


def own_file(*labels, more=()):
    claims = ("A man is holding a {}.", "A man is asleep.", "A man is selling a {}.")
    rows = [
        (f"A tall man is holding a {t} outside.", h.format(t), y)
        for t in THINGS
        for h, y in zip(claims, labels, strict=False)
    ]
    with open("mine.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("premise", "hypothesis", "label"), *rows, *more])
    return "--train", "mine.csv", "--dev", "mine.csv"


def rebuilt(pairs, task, data_dir):
    """The negated rows, and the pairs that they are edits of, that are among `pairs`."""
    triplets = read_triplets(task, data_dir)
    tested = {matching_key(row.premise, row.hypothesis) for triplet in triplets for row in triplet}
    tested |= {matching_key(*triplet.affirmative) for triplet in triplets}
    return tested & {matching_key(pair.premise, pair.hypothesis) for pair in pairs}


def test_a_named_task_trains_on_its_pairs_and_their_forms(cli, tune):
    pairs = TASKS["rte"].read_split("train", SAMPLE_DIR).pairs
    result = tune("--task", "rte", "--data-dir", SAMPLE_DIR)
    assert tune.pairs[: len(pairs)] == pairs and result["rows"] == len(tune.pairs)
    sizes = [
        sum(len(pair.premise + pair.hypothesis) for pair in some) for some in (pairs, tune.pairs)
    ]
    assert 1.2 < sizes[1] / sizes[0] <= 1.5
    labels = Counter(pair.label for pair in tune.pairs[len(pairs) :])
    assert 0 <= labels["entailment"] - labels["not_entailment"] <= 1
    assert cli("evaluate", "--model", "run", "--overlaps")["sets"]["negated-rte"]["overlaps"][
        "2-fine-tuning"
    ]


@pytest.mark.parametrize("named", [True, False])
def test_a_triplets_source_is_trained_on_but_never_negated(tune, named):
    data = Path(shutil.copytree(SAMPLE_DIR, "data"))
    sources = [triplet.affirmative for triplet in read_triplets("rte", data)]
    rows = [
        f"{p.replace('.', ' !')}\t{h.lower()}\tentailment" for p, h in sources
    ]  # a normalised match only
    rows += [f"It is raining on {t}s.\tThe {t} is wet.\tnot_entailment" for t in THINGS * 2]
    (file := data / "rte" / "train.tsv").write_text(
        "\n".join(["sentence1\tsentence2\tlabel", *rows]), encoding="utf-8"
    )
    tune("--data-dir", data, *(("--task", "rte") if named else ("--train", file, "--dev", file)))
    pairs, forms = tune.pairs[: len(rows)], tune.pairs[len(rows) :]
    assert len(rebuilt(pairs, "rte", data)) == len(sources) and rebuilt(
        negated_forms(pairs, set(), 0), "rte", data
    )
    assert forms and all(any(t in form.hypothesis for t in THINGS) for form in forms)


@pytest.mark.parametrize(
    "task", ["rte", *(pytest.param(task, marks=pytest.mark.slow) for task in ("mnli", "snli"))]
)
def test_no_row_of_the_real_negated_sets_is_rebuilt(shared_data, task):
    config = FinetuneConfig(task=task, data_dir=shared_data, max_rows=20_000, out=Path())
    data = read_task_data(config)
    tested = negating.tested_sentences(shared_data, True)
    added = negating.add_contrast_pairs(data, config, tested).train[len(data.train) :]
    assert len(added) > len(data.train) / 3
    assert not any(rebuilt(added, other, shared_data) for other in NLI_TASKS)
    # Without the guard, some would be.
    assert rebuilt(negated_forms(data.train, set(), 0), task, shared_data)


@pytest.mark.parametrize(
    "labels, flags, expected",
    [
        (
            ("Entailment", "contradiction", "neutral"),
            (),
            {"entailment", "contradiction", "neutral"},
        ),
        (
            ("entailment", "contradiction", "neutral"),
            ("--neutral", "drop"),
            {"entailment", "contradiction"},
        ),
        (("entailment", "contradiction"), (), {"entailment", "contradiction"}),
        (("0", "1"), ("--labels", "entailment,other"), {"entailment", "other"}),
    ],
)
def test_your_own_file_keeps_its_labels_and_needs_no_download(
    tune, local_hub, labels, flags, expected
):
    tune(*own_file(*labels), *flags)
    forms = tune.pairs[len(THINGS) * len(expected) :]
    assert {form.label for form in forms} == expected and not Path(
        "caches/electra-min/sources"
    ).exists()
    if "contradiction" in expected:  # a neutral form is not passed off as a contradiction
        assert not [
            f
            for f in forms
            if f.label == "contradiction"
            and "tall man is not" in f.premise
            and "asleep" in f.hypothesis
        ]


def test_roberta_takes_the_flag(tune, tiny_roberta):
    assert tune(*own_file("entailment", "other"), model=tiny_roberta)["rows"] > 2 * len(THINGS)


def test_it_is_plain_fine_tuning_and_then_a_second_stage_from_that(cli, tune, tiny):
    how = (*own_file("entailment", "other"), "--max-steps", 1, "--precision", "fp32")
    tune(*how)
    for seed in (0, 1):
        cli(
            "finetune",
            *how,
            "--seed",
            seed,
            "--model",
            tiny / "discriminator",
            "--out",
            f"base{seed}",
        )
        cli("finetune", *how, "--model", f"base{seed}", "--out", f"second{seed}", "--negate")
    weights = [
        Path(run, "model.safetensors").read_bytes()
        for run in ("run/first-stage", "base0", "run", "second0")
    ]
    assert (
        weights[0] == weights[1] != weights[2] == weights[3]
        and not Path("second0/first-stage").exists()
    )
    result = cli("evaluate", *(f"--model={run}" for run in ("base0", "second0", "second1")))
    assert [group["models"] for group in result["seeds"]] == [["second0", "second1"]]


def test_a_run_that_stopped_between_its_stages_goes_on(cli, tune):
    tune(*(files := own_file("entailment", "other")))
    whole = Path("run/model.safetensors").read_bytes()
    for path in Path("run").glob("*.*"):
        path.unlink()
    assert "add --resume" in tune(*files, fails=True)
    tune(*files, "--resume")
    assert (
        Path("run/model.safetensors").read_bytes() == whole and cli.said.count("Training on") == 1
    )


def test_what_it_cannot_label_is_refused_before_anything_is_written(tune):
    assert "name them with --labels" in tune(*own_file(0, 1), fails=True)
    assert "has entailment, maybe, no" in tune(*own_file("entailment", "no", "maybe"), fails=True)
    assert "--task qnli has others" in tune("--task", "qnli", fails=True)
    foreign = own_file(
        more=[("雨です。", "雨。", "entailment"), ("Es regnet.", "Es schneit.", "other")]
    )
    assert "English sentences" in tune(*foreign, fails=True) and not Path("run").exists()


def test_other_forms_are_not_resumed_or_counted_as_the_runs_own(cli, tune, tiny, monkeypatch):
    files = own_file("entailment", "other")
    tune(*files)
    form = tune.pairs[-1]
    Path("form.jsonl").write_text(
        json.dumps({"premise": form.premise, "hypothesis": form.hypothesis, "label": "other"})
    )
    count = ("evaluate", "--model", "run", "--file", "form.jsonl", "--overlaps")
    assert cli(*count)["sets"]["form.jsonl"]["overlaps"]["2-fine-tuning"]["same_pair"] == 1
    plain = (
        "--model",
        tiny / "discriminator",
        *"--max-steps 1 --precision fp32 --out run --resume".split(),
    )
    assert "--negate was True" in cli("finetune", *files, *plain, fails=True)
    monkeypatch.setattr(
        negating,
        "negated_forms",
        lambda *given: [Pair("a", "b", "entailment"), Pair("a", "c", "neutral")],
    )
    assert "its set of negated forms has changed" in tune(*files, "--resume", fails=True)
    assert (
        cli(*count)["sets"]["form.jsonl"]["overlaps"]["2-fine-tuning"] is None
        and "cannot be made" in cli.said
    )
