"""The small preset runs the whole graph once; the tests then read and disturb what it left."""

import importlib.util
import json
import re
import shlex
import shutil
import statistics
from pathlib import Path

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.commands.main import load_command, run_command

MARKUP = "<script>alert(1)</script> a|b [x](http://y)"


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("study")
    negated = shutil.copytree(SAMPLE_DIR, folder / "data") / "negated-nli" / "MNLI.txt"
    header, *rows = negated.read_text(encoding="utf-8").splitlines()
    negated.write_text(
        "\n".join([header, *(row.replace("\t", f"\t{MARKUP} ", 1) for row in rows)]),
        encoding="utf-8",
    )
    words = [
        *"--preset small --model".split(),
        tiny / "discriminator",
        "--generator",
        tiny / "generator",
        "--out",
    ]
    words += [
        folder / "out",
        "--data-dir",
        folder / "data",
        "--cache-dir",
        folder / "cache",
        "--precision",
        "fp32",
    ]
    return ["reproduce", *words], folder / "out", run_command("reproduce", list(map(str, words)))


def table(out, section, title):
    sections = json.loads((out / "report.json").read_text(encoding="utf-8"))["sections"]
    found = next(
        t for s in sections if s["title"] == section for t in s["tables"] if t["title"] == title
    )
    return {row[0]: dict(zip(found["columns"], row, strict=True)) for row in found["rows"]}


def ran(cli):
    return re.findall(r"^\[\d+/\d+\] (\S+): electra-min", cli.said, re.MULTILINE)


def test_the_report_has_the_scores_that_evaluate_gives(cli, study):
    _, out, _ = study
    runs = [out / f"runs/{arm}-rte-{seed}" for arm in ("base", "lama") for seed in range(3)]
    result = cli(
        "evaluate", *(word for run in runs for word in ("--model", run)), "--precision", "fp32"
    )
    every = [each["sets"]["negated-rte"] for each in (result, *result["compared"])]
    base, lama = every[:3], every[3:]
    aucs = [[scores["auc"] for scores in some] for some in (base, lama)]
    spreads = [{"mean": statistics.mean(values), "sd": statistics.stdev(values)} for values in aucs]
    assert [group["sets"]["negated-rte"]["auc"] for group in result["seeds"]] == spreads
    assert "and 2 more of other seeds" in cli.shown
    rows = table(out, "Scores", "RTE")
    assert list(rows) == [
        "Base",
        "+background",
        "+NLI",
        "+LAMA",
        "+LAMA (prose)",
        "+LAMA (cut)",
        "+balanced",
        "+negated forms",
    ]
    recipe = cli(
        "evaluate",
        *(f"--model={out}/runs/negate-rte-{seed}" for seed in range(3)),
        "--precision",
        "fp32",
    )
    expected = recipe["seeds"][0]["sets"]["negated-rte"]["accuracy"]["mean"]
    assert rows["+negated forms"]["Negated: ours"]["value"] == pytest.approx(expected)
    assert json.loads((out / "runs/negate-rte-0/run.json").read_text(encoding="utf-8"))["settings"][
        "negate"
    ]
    assert rows["+LAMA"]["Negated: paper"]["value"] == 0.703
    assert rows["+LAMA"]["Negated: majority"]["value"] == lama[0]["majority"]
    assert rows["+LAMA"]["Negated: ours"]["value"] == pytest.approx(
        statistics.mean(s["accuracy"] for s in lama)
    )
    gain = table(out, "Gains", "Negated RTE")["+LAMA over Base"]["AUC"]
    differences = [b["auc"] - a["auc"] for a, b in zip(base, lama, strict=True)]
    assert (gain["value"], gain["sd"]) == pytest.approx(
        (statistics.mean(differences), statistics.stdev(differences))
    )


def test_every_model_is_scored_on_the_other_public_sets(cli, study):
    _, out, _ = study
    rows = table(out, "Other public sets", "After MNLI")
    assert list(rows) == list(table(out, "Scores", "MNLI"))
    model = ("--model", out / "runs/negate-mnli-0", "--precision", "fp32")
    sets = cli("evaluate", *model, "--task", "negation-benchmarks")["sets"]
    reported = [cell["value"] for cell in list(rows["+negated forms"].values())[1:]]
    assert reported == [scores["balanced_accuracy"] for scores in sets.values()]


def test_the_page_stands_alone_names_the_model_and_keeps_text_as_text(study):
    _, out, result = study
    page, markdown = (
        (out / f"report.{kind}").read_text(encoding="utf-8") for kind in ("html", "md")
    )
    assert "ours are not" in result["about"][0] and "discriminator" in page[: page.index("<h2>")]
    assert (
        "&lt;script&gt;" in page
        and "<script" not in page
        and not re.search(r'(src|href)="(?!data:|#)', page)
    )
    assert r"\<script\>alert(1)\</script\> a\|b [x]\(http\://y)" in markdown
    assert page.count("<table>") == markdown.count("\n### ") > 20
    assert page.count("<img") == (5 if importlib.util.find_spec("matplotlib") else 0)


def test_only_what_is_missing_runs_again_and_no_figure_needs_to_be_drawn(cli, study, monkeypatch):
    words, out, first = study
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, find=importlib.util.find_spec: None if name == "matplotlib" else find(name),
    )
    saved = {path: path.read_bytes() for path in out.glob("report.*")}
    shutil.rmtree(out / "runs" / "nli-snli-0")
    (out / "predictions" / "score-rte-1.jsonl").unlink()
    assert cli(*words)["claims"] == first["claims"]
    # The run comes out the same again, so its scores still hold.
    assert ran(cli) == ["score-rte-1", "nli-snli-0"]
    assert first["claims"][-1]["question"] in cli.shown
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "pip install matplotlib" in page and "<table>" in page and "<img" not in page
    for path, content in saved.items():
        path.write_bytes(content)


def test_a_study_made_another_way_is_not_taken_for_this_one(cli, study, tiny):
    words, _, _ = study
    message = cli(*words, "--model", tiny / "generator", fails=True)
    assert "its model has changed" in message and "Remove that folder" in message
    assert "its data has changed" in cli(*words, "--generator", "frequency", fails=True)


def test_an_ablation_adds_only_its_own_steps_and_report(cli, study):
    words, out, _ = study
    whole = (out / "report.html").read_bytes()
    result = cli(*words, "--variants", "negated-3,standard-1", "--tasks", "rte", "--seeds", 0)
    assert ran(cli) == ["lama-n3s1", "lama-n3s1-rte-0", "score-rte-0-n3s1", "benchmarks-rte-0-n3s1"]
    assert "Does +LAMA-n3s1 beat +LAMA on Negated RTE?" in [
        claim["question"] for claim in result["claims"]
    ]
    assert (
        (out / "report.html").read_bytes() == whole != Path(result["report"]["html"]).read_bytes()
    )


def test_a_moved_study_is_kept_but_not_one_whose_data_has_grown(cli, study):
    words, out, _ = study
    shutil.copytree(out, "moved")
    assert all(step["kept"] for step in cli(*words, "--out", "moved", "--dry-run")["steps"])
    Path(shutil.copytree(out.parent / "data", "more"), "books", "new.txt").write_text("A book.")
    assert not any(step["kept"] for step in cli(*words, "--data-dir", "more", "--dry-run")["steps"])


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_a_dry_run_writes_nothing_and_lists_commands_that_parse(cli, tiny, preset):
    models = ("--model", tiny / "discriminator", "--generator", tiny / "generator")
    plan = cli("reproduce", "--preset", preset, *models, "--data-dir", SAMPLE_DIR, "--dry-run")
    assert not list(Path().iterdir()) and plan["seconds"] > 0 and plan["disk_mb"] > 0
    assert plan["shortfalls"]["lama facts"] == {
        "found": 90,
        "wanted": 5000 if preset == "cpu" else 20_000,
    }
    made = set()
    for step in plan["steps"]:
        _, name, *words = shlex.split(step["command"])
        args = load_command(name).parser().parse_args(words)
        read = {Path(word) for word in words if word.startswith(str(Path("runs", preset, "runs")))}
        made |= {args.out} if name != "evaluate" else set()
        assert read <= made
    assert len(made) == 1 + 5 + (4 + 5 * 7 if preset == "cpu" else 6 + 7 * 7)
    assert "# Short of data: books" in cli.shown


def test_a_dry_run_needs_no_model_and_no_data(cli, local_hub):
    plan = cli("reproduce", "--preset", "paper", "--dry-run")
    assert plan["shortfalls"] == {"books": {"found": 147_000, "wanted": 174_808}}
    assert plan["downloads_mb"]["wikipedia"] == 400 and "cannot be loaded" in plan["problems"][0]


def test_a_dry_run_without_pretraining_asks_for_no_generator(cli, local_hub, tiny):
    study = "reproduce --preset cpu --study affirmative --tasks wic --dry-run".split()
    plan = cli(*study, "--model", tiny / "discriminator", "--generator", "some/generator")
    assert not any("generator" in problem for problem in plan["problems"])
    assert not any("some/generator" in path for path, _ in local_hub.requests)


def test_any_step_may_be_run_by_hand_first(cli, tiny):
    study = ["reproduce", "--preset", "small", "--model", tiny / "discriminator", "--dry-run"]
    study += ["--generator", "frequency", "--tasks", "rte"]
    commands = {step["name"]: step["command"] for step in cli(*study)["steps"]}
    cli(*shlex.split(commands["base-rte-0"])[1:])
    assert Path("runs/small/runs/base-rte-0/model.safetensors").exists()
    assert {step["name"]: step["command"] for step in cli(*study)["steps"]} == commands


def test_bad_flags_are_found_before_any_step(cli, local_hub):
    Path("mine").mkdir()
    Path("mine", "notes.txt").write_text("x")
    assert "does not hold a study" in cli(
        "reproduce", "--preset", "cpu", "--out", "mine", fails=True
    )
    assert "different numbers" in cli("reproduce", "--preset", "cpu", "--seeds", 1, 1, fails=True)
    assert "--study affirmative" in cli(
        "reproduce", "--preset", "cpu", "--tasks", "wic", fails=True
    )
    assert "could not be fetched" in cli("reproduce", "--preset", "cpu", fails=True)
    assert not Path("runs").exists()


@pytest.mark.slow
def test_the_affirmative_study_reuses_the_rtd_runs_and_joins_their_report(cli, study, tiny_t5):
    words, out, first = study
    shutil.copytree(out, "both")
    own = [
        *"--study affirmative --t5".split(),
        tiny_t5,
        "--paraphraser",
        tiny_t5,
        "--judge",
        tiny_t5,
        "--out",
        "both",
    ]
    result = cli(*words, *own, "--tasks", "condaqa", "stsb", "snli")
    assert [name for name in ran(cli) if "snli" in name] == [
        "base-snli-0-hb",
        "lama-snli-0-hb",
        "score-affirm-snli-0",
    ]
    assert "No run is clearly above the majority rate" in cli.shown
    questions = [claim["question"] for claim in result["claims"]]
    assert (
        "Do interpretations help on STS-B?" in questions
        and first["claims"][0]["question"] in questions
    )
    scored = cli(
        "evaluate", "--model", "both/runs/condaqa-alone-0", "--model", "both/runs/condaqa-hb-0"
    )
    rows, scores = (
        table(Path("both"), "Reading with interpretations", "CondaQA, beside the poster"),
        scored["compared"][0]["sets"],
    )
    assert rows["+ A_HB"]["Accuracy"]["value"] == scores["condaqa-dev"]["accuracy"]
    assert (
        rows["+ A_HB"]["Gain"]["interval"] == scores["condaqa-dev"]["gain"]["accuracy"]["interval"]
    )
    assert rows["+ A_HB"]["Accuracy: poster"]["value"] == 0.671
    together = table(Path("both"), "RTD and interpretations together", "SNLI, with interpretations")
    assert (
        together["+LAMA"]["Negated: accuracy"]
        == table(out, "Scores", "SNLI")["+LAMA"]["Negated: ours"]
    )

    # Asking for a part of one study leaves all that is finished of the other, or says why not.
    fewer = [claim["question"] for claim in cli(*words, *own, "--tasks", "stsb")["claims"]]
    assert fewer[: len(first["claims"])] == [claim["question"] for claim in first["claims"]]
    assert cli(*words, *own[2:])["claims"] == result["claims"]
    assert (
        cli(*words, "--out", "both")["claims"] == first["claims"]
        and "snli, condaqa, stsb ran with other" in cli.said
    )

    # One method alone needs no paraphraser, and trains nothing again.
    only = cli(*words, *own, "--tasks", "condaqa", "--methods", "hb", "--paraphraser", "./missing")
    assert ran(cli) == ["score-affirm-condaqa-0"] and "paraphraser" not in " ".join(only["about"])
    assert list(table(Path("both"), "Reading with interpretations", "CondaQA, beside the poster"))[
        1:
    ] == ["Alone", "+ A_HB"]


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_a_dry_run_of_the_affirmative_study_needs_no_t5(cli, local_hub, tiny, preset):
    models = (
        "--model",
        tiny / "discriminator",
        "--reader",
        tiny / "discriminator",
        "--generator",
        "frequency",
    )
    plan = cli(
        "reproduce",
        "--preset",
        preset,
        "--study",
        "affirmative",
        *models,
        "--data-dir",
        SAMPLE_DIR,
        *"--dry-run --precision fp16".split(),
    )
    made = set()
    for step in plan["steps"]:
        _, name, *words = shlex.split(step["command"])
        args = load_command(name).parser().parse_args(words)
        assert (getattr(args, "precision", None) == "fp16") != (
            name == "affirm" or step["name"] == "t5-hb"
        )
        made |= {args.out} if name in ("train", "finetune") else set()
        assert {
            Path(word) for word in words if word.startswith(str(Path("runs", preset, "runs")))
        } <= made
    assert plan["shortfalls"]["wsc"] == {"found": 4, "wanted": 554} and not list(
        Path().glob("runs")
    )
    assert ("large-afin" in plan["downloads_mb"]) == (preset == "paper")
