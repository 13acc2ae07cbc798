"""A user's own study: its table, its report, and what runs again."""

import csv
import importlib.util
import json
import re
import shlex
import statistics
from pathlib import Path

import pytest

from data_prep.expanded_lama import RULES
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.commands import reproduce
from electra_min.rtd import data_cache
from electra_min.studies import steps

NLI = ("entailment", "neutral", "contradiction")
TUNED = """
seeds = 0 1
measures = accuracy
evaluate --file mine.csv
published Tuned mine.csv accuracy 61.4

[arm =Parent <b>|]
model = parent

[arm Tuned]
finetune --model parent --train mine.csv --dev mine.csv --max-steps 2 --lr 0.02 \\
    --seed {seed} --out {runs}/tuned-{seed}
"""


@pytest.fixture
def study(cli, classifier_folder, csv_file):
    """Runs this text as a study. `study.ran` then has the commands that were not kept."""
    classifier_folder(*NLI)
    animals = "dog cat man woman child bird boy girl horse".split()
    rows = [(f"A {a} is here.", f"No {a} is there.", NLI[n % 3]) for n, a in enumerate(animals)]
    csv_file([*rows, ("A dog runs.", "A dog moves.", "entailment")])

    def run(text, *flags, **options):
        Path("mine.study").write_text(text, encoding="utf-8")
        machine = ("--precision", "fp32", "--data-dir", SAMPLE_DIR)
        result = cli("reproduce", "--study", "mine.study", *machine, *flags, **options)
        run.ran = re.findall(r"(?m)^\[\d+/\d+\] electra-min (\w+)", cli.said)
        return result

    return run


def test_the_table_has_what_evaluate_gives(cli, study):
    report = study(TUNED)
    assert study.ran == ["evaluate", "finetune", "evaluate", "finetune", "evaluate"]
    parent, tuned = report["rows"]
    models = ["--model=parent", *(f"--model=runs/mine/runs/tuned-{seed}" for seed in (0, 1))]
    scored = cli("evaluate", *models, "--file", "mine.csv", "--precision", "fp32")
    first, *seeds = (model["sets"]["mine.csv"] for model in [scored, *scored["compared"]])
    accuracies = [scores["accuracy"] for scores in seeds]
    assert (parent["runs"], parent["mean"], parent["chance"]) == (1, first["accuracy"], 0.4)
    assert not parent.keys() & {"sd", "difference", "published"}
    assert (tuned["runs"], tuned["published"]) == (2, pytest.approx(0.614))
    assert tuned["mean"] == statistics.mean(accuracies)
    assert tuned["sd"] == statistics.stdev(accuracies)
    assert tuned["difference"] == pytest.approx(tuned["mean"] - parent["mean"])
    assert "Tuned on mine.csv: It was trained on this file" in report["notes"][0]

    [_, alone] = study(TUNED, "--seeds", 1)["rows"]
    assert study.ran == []
    assert [alone["low"], alone["high"]] == seeds[1]["gain"]["accuracy"]["interval"]


def test_every_kind_of_report_keeps_text_as_text_and_no_edit_is_lost(study, plots):
    report = study(TUNED, "--seeds", 0)
    files = {kind: Path(path) for kind, path in report["report"].items()}
    assert json.loads(files["json"].read_text("utf-8")) == report
    page = files["html"].read_text("utf-8")
    assert "=Parent &lt;b&gt;|" in page and "<b>" not in page and "flatter" in page
    assert ("<img" in page) == bool(importlib.util.find_spec("matplotlib"))
    assert r"|=Parent \<b\>\||" in files["md"].read_text("utf-8")
    with files["csv"].open(encoding="utf-8-sig", newline="") as file:
        parent, _ = csv.DictReader(file)
    assert (parent["arm"], float(parent["mean"])) == ("'=Parent <b>|", report["rows"][0]["mean"])

    files["md"].write_text("My own notes.")
    assert "would overwrite" in study(TUNED, fails=True)
    assert study.ran == [] and files["md"].read_text() == "My own notes."


@pytest.mark.parametrize("change", ["--lr 0.01", "--lr 0.02 --eval-every 1", "rows", "model"])
def test_a_step_runs_again_if_its_command_or_an_input_changed(study, classifier_folder, change):
    study(TUNED, "--seeds", 0)
    weights = Path("runs/mine/runs/tuned-0/model.safetensors").read_bytes()
    text = TUNED
    if change == "rows":
        with open("mine.csv", "a", encoding="utf-8") as file:
            file.write("A cat sits.,A cat stands.,contradiction\n")
    elif change == "model":
        classifier_folder(*NLI)  # This draws other weights.
    else:
        text = TUNED.replace("--lr 0.02", change)
    kept = [step["kept"] for step in study(text, "--seeds", 0, "--dry-run")["steps"]]
    assert kept == [text != TUNED, False, False]
    study(text, "--seeds", 0)
    assert study.ran[-2:] == ["finetune", "evaluate"]
    assert Path("runs/mine/replaced/tuned-0-1/model.safetensors").read_bytes() == weights


def test_it_goes_on_after_a_stop_and_takes_a_step_that_was_run_by_hand(cli, study, monkeypatch):
    by_hand = study(TUNED, "--dry-run")["steps"][3]["command"]
    assert not Path("runs").exists()
    cli(*shlex.split(by_hand)[1:])
    written = Path("runs/mine/runs/tuned-1/model.safetensors").stat().st_mtime_ns

    def stop_at_seed_1(name, words, run_command=reproduce.run_command):
        if any("tuned-1" in word for word in words):
            raise OSError("stopped")
        return run_command(name, words)

    with monkeypatch.context() as patch:
        patch.setattr(reproduce, "run_command", stop_at_seed_1)
        study(TUNED, fails=True)
    study(TUNED)
    assert study.ran == ["finetune", "evaluate"]
    assert Path("runs/mine/runs/tuned-1/model.safetensors").stat().st_mtime_ns == written


def test_pretraining_is_shared_scored_before_tuning_and_curves_are_drawn(study, tiny, plots):
    text = """
    tuning = --model {runs}/rtd --task rte --max-steps 2 --batch-size 8
    train --model {model} --data cd-sco --max-steps 1 --out {runs}/unused
    train --model {model} --generator frequency --scale 0 --per-variant 5 --max-steps 1 \\
        --out {runs}/rtd
    evaluate --task rte
    [arm Plain]
    python finetune.py {tuning} --out {runs}/plain
    [arm Logged]
    model = {runs}/rtd
    evaluate --task rte
    electra-min finetune {tuning} --curves 1 --out {runs}/logged
    """
    report = study(text, "--model", tiny / "discriminator")
    assert study.ran.count("train") == 1
    rows = {(row["set"], row["arm"]): row for row in report["rows"]}
    assert rows["rte-dev", "Logged"]["difference"] == 0
    assert "difference" not in rows["rte-dev, before the last training", "Logged"]
    if importlib.util.find_spec("matplotlib"):
        assert "loss on the negated set" in Path("runs/mine/report.svg").read_text("utf-8")


def test_arms_that_were_scored_on_other_rows_are_not_paired(study):
    text = """
    parts = with_negation
    [arm All]
    model = parent
    evaluate --file mine.csv
    [arm Fewer]
    model = parent
    evaluate --file mine.csv --dev-rows 6
    """
    report = study(text)
    assert [row["rows"] for row in report["rows"] if row["arm"] == "All"] == [10, 9]
    assert not any("difference" in row for row in report["rows"])
    assert "Fewer on mine.csv: its rows or seeds are not the first arm's." in report["notes"]


def test_a_part_is_named_by_columns_of_the_predictions(cli, study):
    parts = "parts = label=entailment,has_cue=true without_negation kind=absent\n"
    report = study(parts + "evaluate --file mine.csv\n[arm Parent]\nmodel = parent")
    rows = {row["set"]: row for row in report["rows"]}
    cli("evaluate", "--model", "parent", "--file", "mine.csv", "--predictions", "all.jsonl")
    predictions = list(map(json.loads, Path("all.jsonl").read_text().splitlines()))
    right = [row["predicted"] == "entailment" for row in predictions[0:9:3]]
    part = rows["mine.csv, label=entailment,has_cue=true"]
    assert (part["rows"], part["measure"], part["mean"]) == (3, "accuracy", statistics.mean(right))
    assert rows["mine.csv, without_negation"]["rows"] == 1
    assert report["notes"] == ["No set has a row in the part kind=absent."]


def test_a_run_is_made_again_only_if_an_edit_to_the_code_changes_its_data(study, tiny, monkeypatch):
    text = """
    evaluate --task true-false
    [arm A]
    train --model {model} --generator frequency --scale 0 --per-variant 5 --max-steps 1 \\
        --out {runs}/a
    """
    flags = ("--model", tiny / "discriminator")

    def edit(version):
        for module in (steps, data_cache):
            monkeypatch.setattr(module, "code_hash", lambda _: version)

    report = study(text.replace("--per-variant 5", "--per-variant 500"), *flags, "--out", "more")
    assert re.match(
        r"A, seed 0, negated-1: .* only \d+ rows, where the recipe has 500", report["notes"][0]
    )
    assert study(text, *flags)["notes"] == []
    edit("only a name")
    study(text, *flags)
    assert study.ran == ["train"] and not Path("runs/mine/replaced").exists()
    edit("a variant")
    monkeypatch.setitem(RULES, "negated-2", lambda forms: forms.negation)
    study(text, *flags)
    assert study.ran == ["train", "evaluate"] and Path("runs/mine/replaced/a-1").is_dir()


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("--lr", "--rate", 11, "there is no --rate here"),
        ("--lr 0.02", "--warmup 2", 11, "--warmup must be from 0 to 1"),
        ("--lr 0.02", "--task rte", 11, "Give either --task, or --train"),
        ("--seed {seed}", "--seed {sed}", 11, "nothing has set {sed}"),
        ("--seed {seed}", "", 11, "Add --seed {seed}"),
        ("tuned-{seed}", "tuned", 11, "also the --out of another command"),
        ("{runs}/tuned", "tuned", 11, "--out {runs}/NAME"),
        ("--model parent", "--model {runs}/typo", 11, "no earlier step makes"),
        ("--model parent", "--model ./typo", 11, "neither a model's folder nor"),
        ("--train mine.csv", "--train 'mine.csv", 11, "No closing quotation"),
        ("finetune --model parent", "model = parent\nfinetune", 12, "Add --model {model}"),
        ("finetune", "fine-tune", 11, "one of the commands"),
        ("[arm Tuned]", "[arm Tuned]\ntrain --out {runs}/a", 11, "no later line of this arm uses"),
        ("model = parent", "", 7, "this arm has no model"),
        ("[arm Tuned]", "[Tuned]", 10, "a heading is"),
        ("[arm Tuned]", "[arm Tuned]\ntasks = rte", 11, "choose from"),
        ("seeds = 0 1", "seeds = 0, 1", 2, "seeds = 0 1 2"),
        ("seeds = 0 1", "seed = 0 1", 2, "seed is set already"),
        ("measures = accuracy", "measure = accuracy", 3, "no line uses {measure}"),
        ("measures = accuracy", "measures = acc", 3, "choose from these: accuracy"),
        ("measures = accuracy", "parts = negated", 3, "a part is with_negation"),
        ("--file mine.csv", "--file absent.csv", 4, "there is no file absent.csv"),
        ("--file mine.csv", "--task ret", 4, "--task must be one of"),
        ("--file mine.csv", "--file mine.csv --model parent", 4, "leave out --model"),
        ("evaluate --file mine.csv", "", 7, "nothing scores this arm"),
        ("published Tuned", "published Tune", 5, "there is no arm Tune"),
        ("61.4", "", 5, "published ARM SET MEASURE FIGURE"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_any_step(study, old, new, line, cause):
    message = study(TUNED.replace(old, new), fails=True)
    assert f"mine.study, line {line}: " in message and cause in message
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model other", "no placeholder model"),
        ("--methods hb", "no arm hb"),
        ("--tasks rte", "no task rte"),
        ("--preset cpu", "which has none"),
        ("--set lr", "NAME=VALUE"),
        ("--study absent", "neither a file nor one of"),
    ],
)
def test_a_flag_that_would_change_nothing_is_refused(study, flags, cause):
    assert cause in study(TUNED, *flags.split(), fails=True)


def test_a_model_without_seeds_is_paired_with_every_seed_of_another_arm(study):
    text = TUNED.replace("seeds = 0 1\n", "").replace("[arm Tuned]", "[arm Tuned]\nseeds = 0 1 2")
    parent, tuned = study(text)["rows"]
    assert tuned["sd"] and tuned["difference_sd"] == pytest.approx(tuned["sd"])
    assert tuned["difference"] == pytest.approx(tuned["mean"] - parent["mean"])


def test_an_arm_of_one_seed_is_paired_with_that_seed_alone(study):
    line = "finetune --model parent --train mine.csv --dev mine.csv --max-steps 2 --lr 0.02"
    report = study(f"""
    measures = accuracy
    evaluate --file mine.csv
    [arm All]
    seeds = 0 1 2
    {line} --seed {{seed}} --out {{runs}}/tuned-{{seed}}
    [arm One]
    {line} --seed {{seed}} --out {{runs}}/tuned-{{seed}}
    """)
    every, one = report["rows"]
    assert every["sd"] and one["difference"] == 0 and not one.get("difference_sd")
    assert "One: its difference is over the seeds that the first arm has too." in report["notes"]


def test_an_arms_own_line_does_not_take_the_shared_lines_row(study):
    text = """
    measures = accuracy
    parts = colour=none
    evaluate --file mine.csv
    [arm A]
    model = parent
    [arm B]
    model = parent
    evaluate --file mine.csv --threshold 0
    """
    report = study(text)
    _, shared, own = report["rows"]
    assert (shared["set"], shared["difference"]) == ("mine.csv", 0)
    assert (own["set"], own["mean"]) == ("mine.csv, again", 0.4)
    assert "No set has a row in the part colour=none." in report["notes"]


def test_a_multi_label_models_part_has_the_auc_of_evaluate(cli, study, classifier_folder):
    classifier_folder(*NLI, name="multi", problem_type="multi_label_classification")
    text = "evaluate --file mine.csv\n[arm A]\nmodel = multi"
    _, part = study(text, "--set", "measures=auc", "--set", "parts=with_negation")["rows"]
    scored = cli("evaluate", "--model", "multi", "--file", "mine.csv", "--precision", "fp32")
    scores = scored["sets"]["mine.csv"]
    assert part["mean"] == pytest.approx(scores["with_negation"]["auc"])
    assert "--set measures: choose from" in study(text, "--set", "measures=f2", fails=True)


def test_pairs_at_a_threshold_are_compared_at_that_threshold(study, matchers, csv_file):
    csv_file([(f"Row {n}.", "No row.", n % 2) for n in range(10)], name="pairs.csv")
    text = f"""
    parts = with_negation
    evaluate --file pairs.csv --threshold -1
    published A pairs.csv mrr 50
    [arm A]
    model = {(matchers / "embedder").as_posix()}
    """
    rows = study(text)["rows"]
    assert [(row["measure"], row["mean"]) for row in rows] == [("balanced_accuracy", 0.5)] * 2

    csv_file([(f"Row {n}.", "No row.", 1) for n in range(10)], name="pairs.csv")
    assert "No set has a score" in study(text.replace("--threshold -1", ""), fails=True)


def test_a_line_is_read_as_the_command_would_read_it(study, csv_file):
    twice = TUNED.replace("--file mine.csv", "--file mine.csv --file mine.csv")
    assert "--file takes one path" in study(twice, fails=True)

    csv_file([("A dog runs.", "A dog moves.", label) for label in NLI], "xyz.csv", "x,y,z")
    text = """
    evaluate --file xyz.csv
    [arm A]
    finetune --model parent --train xyz.csv --dev xyz.csv --columns x,y,z \\
        --max-steps 1 --out {runs}/a
    inspect --model {runs}/a "A dog runs." "No dog runs."
    """
    study(text)
    assert study.ran == ["finetune", "inspect", "evaluate"]
