"""`evaluate.py` on several runs."""

import json
import re
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from data_prep.sources.catalog import SAMPLE_DIR


@pytest.fixture
def tune(cli, tiny):
    def tune(out, *words):
        flags = (
            "--model",
            tiny / "discriminator",
            "--data-dir",
            SAMPLE_DIR,
            *"--task rte --precision fp32".split(),
        )
        cli(
            "finetune",
            *flags,
            *"--max-steps 20 --eval-every 20 --batch-size 8 --lr 0.01 --device cpu".split(),
            *words,
            "--out",
            out,
        )

    return tune


def test_runs_stand_side_by_side_with_the_scores_that_each_has_alone(cli, tune):
    tune("a"), tune("b", "--seed", 1, "--max-length", 16)
    both = cli("evaluate", *"--model a --model b --predictions p.jsonl --details".split())
    alone = []
    shown = cli.shown
    for name, found in zip("ab", (both, *both["compared"]), strict=True):
        alone.append(cli("evaluate", "--model", name)["sets"]["negated-rte"])
        del alone[-1]["verdict"]  # A later model's also compares it with the first.
        assert found["model"] == name and alone[-1].items() <= found["sets"]["negated-rte"].items()
    gain = both["compared"][0]["sets"]["negated-rte"]["gain"]["auc"]["value"]
    assert gain == pytest.approx(alone[1]["auc"] - alone[0]["auc"]) != 0
    assert f"{gain:+.1%} [" in shown and "with the commonest label" in shown
    assert {json.loads(line)["model"] for line in Path("p.jsonl").read_text().splitlines()} == {
        "a",
        "b",
    }


def test_labels_in_another_order_are_matched_and_other_labels_refused(cli, tune):
    tune("a"), tune("snli", "--task", "snli", "--max-steps", 1)
    folder = Path(shutil.copytree("a", "flipped"))
    config, tensors = (
        json.loads((folder / "config.json").read_text()),
        load_file("a/model.safetensors"),
    )
    (folder / "config.json").write_text(
        json.dumps(config | {"id2label": {"0": "not_entailment", "1": "entailment"}})
    )
    save_file(
        {k: t.flip(0) if "out_proj" in k else t for k, t in tensors.items()},
        folder / "model.safetensors",
    )
    result = cli("evaluate", "--model", "a", "--model", "flipped", "--precision", "fp32")
    assert (
        result["compared"][0]["sets"]["rte-dev"]["confusion"]
        == result["sets"]["rte-dev"]["confusion"]
    )
    assert "different labels" in cli("evaluate", "--model", "a", "--model", "snli", fails=True)


def test_overlaps_are_counted_for_each_stage_of_training(cli, tiny, tune):
    build = (*"--data expanded-nli --scale 0 --generator frequency --data-dir".split(), SAMPLE_DIR)
    data = cli(
        "train", "--model", tiny / "discriminator", *build, "--max-steps", 1, "--out", "rtd"
    )["data"]
    tune("run", "--model", "rtd", "--max-steps", 1)

    def negated(split):
        result = cli("evaluate", "--model", "run", "--overlaps", "--split", split)
        assert "in the data of stage 2-fine-tuning" in cli.shown
        return result["sets"]["negated-rte"]

    selection = negated("selection")
    assert selection["overlaps"]["1-pretraining"]["same_pair"] == selection["rows"]
    assert negated("held-out")["overlaps"]["1-pretraining"]["same_pair"] == 0
    Path(data).unlink()
    assert negated("selection")["overlaps"] == selection["overlaps"] | {"1-pretraining": None}
    assert "has moved or changed" in cli.said


@pytest.mark.parametrize(("task", "majority"), [("rte", 2 / 3), ("snli", 1 / 3)])
def test_the_probes_are_scored_by_kind_in_the_models_own_labels(cli, tune, task, majority):
    tune("run", "--task", task)
    result = cli("evaluate", "--model", "run", "--probes", "--predictions", "p.jsonl", "--details")
    rows = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    rows = [row for row in rows if row["set"] == "negation-probes"]
    probes = result["sets"]["negation-probes"]
    for column, groups in {"construction": probes["by_kind"], **probes["by_column"]}.items():
        assert groups.keys() == {row[column] for row in rows}
        for value, scores in groups.items():
            right = [row["predicted"] == row["label"] for row in rows if row[column] == value]
            assert scores["accuracy"] == pytest.approx(sum(right) / len(right))
            assert scores["majority"] == pytest.approx(majority)
    assert "on negation-probes, by domain" in cli.shown
    kind = rows[0]["construction"]
    assert re.search(rf"{kind}: \d+ rows?, {majority:.1%} with the commonest label", cli.shown)


def test_the_probes_lose_their_neutral_rows_and_refuse_other_labels(cli, tiny, tune):
    tune("run", "--task", "mnli", "--neutral", "copy", "--max-steps", 1)
    probes = cli("evaluate", "--model", "run", "--probes")["sets"]["negation-probes"]
    assert probes["majority"] == 0.5
    tune("qnli", "--task", "qnli", "--max-steps", 1)
    assert "task is qnli" in cli("evaluate", "--model", "qnli", "--probes", fails=True)
    Path("own.csv").write_text("premise,hypothesis,label\na,b,yes\nb,c,no\n")
    cli(
        "finetune",
        "--model",
        tiny / "discriminator",
        *"--train own.csv --dev own.csv --out own".split(),
    )
    assert "The model has no, yes" in cli("evaluate", "--model", "own", "--probes", fails=True)


def test_seeds_of_pretraining_and_then_fine_tuning_are_one_group(cli, tiny, tune):
    def pretrain_and_tune(name, seed, *words):
        data = "--generator frequency --scale 0 --per-variant 8 --max-steps 1".split()
        flags = ("--model", tiny / "discriminator", "--data-dir", SAMPLE_DIR, *data, *words)
        cli("train", *flags, "--seed", seed, "--out", f"rtd-{name}")
        tune(name, "--model", f"rtd-{name}", "--seed", seed, "--max-steps", 1)
        return ["--model", name]

    models = []
    for seed in range(3):
        models += pretrain_and_tune(f"seed-{seed}", seed)
    models += pretrain_and_tune("other-rate", 3, "--lr", 0.003)
    models += pretrain_and_tune("other-facts", 4, "--facts", "wikipedia")
    [group] = cli("evaluate", *models)["seeds"]
    assert group["models"] == ["seed-0", "seed-1", "seed-2"]


def test_a_users_cues_are_used_and_recorded(cli, tune):
    tune("run", "--max-steps", 1)
    rows = (
        "It is in remission.,It is active.,not_entailment\nIt is back.,It is active.,entailment\n"
    )
    Path("own.csv").write_text(f"premise,hypothesis,label\n{rows}")
    flags = "--model run --file own.csv --html page.html".split()
    result = cli("evaluate", *flags, "--cues", "In remission, quiescent,")
    assert result["cues"] == ["In remission", "quiescent"]
    assert result["sets"]["own.csv"]["with_negation"]["rows"] == 1
    assert "quiescent" in cli.shown and "quiescent" in Path("page.html").read_text(encoding="utf-8")
