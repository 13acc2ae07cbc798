"""`finetune.py --negate`, from the flag to the rows that are trained on."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from data_prep.contrast import negation_rows as building
from data_prep.contrast.negated_pairs import NegationRow
from data_prep.files.storage import files_under
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import NLI_TASKS, THREE_WAY, Pair, matching_key, read_pairs
from electra_min import load_classifier
from electra_min.checkpoint.load import load_backbone
from electra_min.evaluation import of_repair
from electra_min.repair import objective as losses_of_repair
from electra_min.repair import rows as negating
from electra_min.tasks.config import REPAIR, FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.tasks.table import TASKS
from electra_min.training import loop
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware

HEAD = ("contradiction", "neutral", "entailment")
THINGS = "cup ball rope pen key map hat box fan jug mop saw tin urn net".split()


@pytest.fixture
def tune(cli, tiny):
    def tune(*flags, model=tiny / "discriminator", fails=False):
        how = ("--model", model, *"--max-steps 1 --precision fp32 --out run --negate".split())
        return cli("finetune", *how, *flags, fails=fails)

    return tune


@pytest.fixture
def nli_model(cli, tiny):
    """Makes a classifier that has these labels, and no run.json, as one from the hub."""

    def make(labels=HEAD):
        backbone = load_backbone(str(tiny / "discriminator"))
        model = backbone.classifier(labels)
        for parameter in model.parameters():
            if parameter.dim() == 2:  # Larger weights give answers that differ from row to row.
                parameter.data *= 10
        backbone.save(model, Path("nli"))
        return "nli"

    return make


ADDED = []


@pytest.fixture(autouse=True)
def _watch_the_added_rows(monkeypatch):
    def watched(*given):
        plain, rows, hashes = negating.repair_rows(*given)
        ADDED[:] = map(negating.as_record, rows)
        return plain, rows, hashes

    monkeypatch.setattr("electra_min.repair.stages.repair_rows", watched)


def added():
    """The rows that the last run was given."""
    return list(ADDED)


def added_pairs():
    return [Pair(row["premise"], row["hypothesis"]) for row in added()]


def unlabelled_file():
    pairs = TASKS["snli"].read_split("train", SAMPLE_DIR).pairs
    with open("plain.csv", "w", newline="", encoding="utf-8") as file:
        rows = [(pair.premise, pair.hypothesis) for pair in pairs]
        csv.writer(file).writerows([("premise", "hypothesis"), *rows])
    return "--train", "plain.csv", "--dev", "plain.csv"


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


def test_a_named_task_trains_on_its_pairs_and_on_rows_that_can_be_read(cli, tune):
    pairs = TASKS["mnli"].read_split("train", SAMPLE_DIR).pairs
    result = tune("--task", "mnli", "--data-dir", SAMPLE_DIR)
    rows = added()
    assert result["rows"] == len(pairs) + len(rows)
    sources = {
        Pair(row["source_premise"], row["source_hypothesis"], row["source_label"]) for row in rows
    }
    assert {Pair(None, None, None)} < sources <= {Pair(None, None, None), *pairs}
    cli("prepare", "--negate", "--task", "mnli", "--data-dir", SAMPLE_DIR, "--out", "rows.jsonl")
    file = read_pairs(Path("rows.jsonl"), THREE_WAY)
    assert file.unlabelled == sum(row["label"] == "-" for row in rows)
    counted = cli("evaluate", "--model", "run", "--file", file.path, "--overlaps")
    assert counted["sets"][file.path.name]["overlaps"]["2-fine-tuning"]["same_pair"] == len(
        file.pairs
    )


def test_prepare_shows_the_rows_that_a_run_gets(cli, tune):
    flags = ("--task", "rte", "--data-dir", SAMPLE_DIR, "--seed", 3)
    tune(*flags)
    result = cli("prepare", "--negate", *flags, "--preview", 1, "--out", "rows.jsonl")
    assert list(map(json.loads, Path("rows.jsonl").read_text("utf-8").splitlines())) == added()
    assert result["counts"] == Counter(row["kind"] for row in added())
    for kind, [row] in result["preview"].items():
        assert row["kind"] == kind and row["hypothesis"] in cli.shown
    assert "exists" in cli("prepare", "--negate", *flags, "--out", "rows.jsonl", fails=True)
    assert "either --task or --train" in cli("prepare", "--negate", *flags, "--train=a", fails=True)
    assert "are for --negate" in cli("prepare", *flags, fails=True)
    counts = cli("prepare", "--negate", *unlabelled_file()[:2])["counts"]
    assert counts and "negated hypothesis" not in counts


class Fixed(torch.nn.Module):
    def __init__(self, logits):
        super().__init__()
        self.forward = lambda *given: logits


def test_the_three_losses_against_their_formulas():
    logits = torch.randn(4, 3)
    objective = losses_of_repair.Negation(Fixed(logits))
    pairs = [
        Pair("a", "a"),
        NegationRow("a", "b", "entailment"),
        NegationRow("a", "c", ruled_out="neutral"),
        Pair("a", "d", "not_entailment"),
    ]
    rows = Rows.of({"ids": [1], "label": label} for label in (-1, 0, -1, -1))
    old = np.array([[0.2, 0.5, 0.3]])
    parent = losses_of_repair.Negation(Fixed(torch.tensor(old).log()))
    hardware = Hardware(torch.device("cpu"), "fp32", 512)
    rows = parent.with_targets(rows, pairs, THREE_WAY, hardware)
    p = logits.softmax(-1).numpy()
    soft_old, soft_new = (np.sqrt(q) / np.sqrt(q).sum() for q in (old[0], p[0]))

    losses = objective(rows.batch(rows.indices))
    assert {name: float(loss) for name, loss in losses.items()} == pytest.approx(
        {
            "label": -np.log(p[1, 0]),
            "unlikelihood": -np.log(1 - p[2, 1]) - np.log(p[3, 1] + p[3, 2]),
            "distillation": 8 * (soft_old * np.log(soft_old / soft_new)).sum(),
        },
        abs=1e-5,
    )


def write_rows(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("premise", "hypothesis", "label"), *rows])


def answers_of(model, rows):
    answers = load_classifier(model).predict([row[:2] for row in rows])
    return [answer["label"] for answer in answers]


@pytest.mark.parametrize("unlabelled", [0, 6])
def test_a_repair_learns_the_labels_that_correct_it(cli, tune, nli_model, unlabelled):
    rows = [(f"The man has no {t}.", f"The man has a {t} in town.") for t in THINGS[:4]]
    old = answers_of(nli_model(), rows)
    right = [HEAD[HEAD.index(label) - 1] for label in old]
    # The unlabelled rows include copies of the corrected ones, which must not be held.
    others = [*rows, ("The dog is asleep.", "The dog is here."), ("It rains.", "It is wet.")]
    labelled = [(*row, label) for row, label in zip(rows, right)]
    write_rows("mine.csv", [*labelled, *((*row, "") for row in others[:unlabelled])])
    flags = "--train mine.csv --dev mine.csv --max-steps 60 --eval-every 60 --lr 3e-3".split()
    result = tune(*flags, model="nli")
    assert result["before"]["dev"]["accuracy"] == 0 and result["before"]["dev"]["rows"] == 4
    assert answers_of("run", rows) == right
    assert ("2 of its 6 plain rows had no label" in cli.shown) == bool(unlabelled)
    scores = cli("evaluate", "--model", "run")["sets"]["mine.csv"]
    assert (scores["rows"], scores["accuracy"]) == (4, 1)


def test_a_repair_learns_not_entailed_under_three_outputs(tune, nli_model):
    files = own_file("entailment", "not_entailment")
    result = tune(
        *files,
        "--max-steps",
        90,
        "--eval-every",
        90,
        "--batch-size",
        16,
        "--lr",
        3e-3,
        model=nli_model(),
    )
    assert result["before"]["dev"]["accuracy"] < 1 == result["evaluation"]["dev"]["accuracy"]


@pytest.mark.parametrize("is_repair", [True, False])
def test_a_run_has_none_of_its_users_text_and_its_card_none_of_her_folders(
    cli, tune, nli_model, tiny, tmp_path, is_repair
):
    folder = tmp_path / "acme-patients"
    shutil.copytree(nli_model() if is_repair else tiny / "discriminator", folder / "parent")
    rows = [
        (f"Zebulon is holding a {t}.", f"Zebulon has a {t}.", HEAD[n % 3])
        for n, t in enumerate(THINGS)
    ]
    write_rows(folder / "mine.csv", rows)
    tune("--train", folder / "mine.csv", "--data-dir", folder, model=folder / "parent")
    assert any("Zebulon" in row["premise"] for row in added())
    for path in files_under(Path("run")):
        assert b"zebulon" not in path.read_bytes().lower(), path
        if path.name != "run.json":
            assert b"acme" not in path.read_bytes(), path
    assert "--model MODEL_FOLDER" in Path("run/README.md").read_text("utf-8")


@pytest.mark.parametrize(
    "head, in_file",
    [
        (HEAD, ("entailment", "not_entailment")),
        (HEAD, ("entailment", "other")),
        (("other", "entailment"), ("entailment", "contradiction", "neutral")),
    ],
)
def test_a_repair_keeps_the_head_whatever_form_the_files_labels_have(
    cli, tune, nli_model, head, in_file
):
    files = own_file(*in_file)
    result = tune(*files, "--lr", 1e-9, model=nli_model(head))
    assert tuple(result["labels"]) == head and not Path("run/first-stage").exists()
    old, new = (load_file(f"{folder}/model.safetensors") for folder in ("nli", "run"))
    assert all(torch.allclose(old[key], new[key], atol=1e-6) for key in old)
    assert {row["label"] for row in added()} - {"-"} == set(head)

    # It is scored on two labels, by finetune.py and evaluate.py alike.
    scores = cli("evaluate", "--model", "run", "--precision", "fp32")["sets"]["mine.csv"]
    assert len(scores["confusion"]) == 2
    assert scores["loss"] == pytest.approx(result["evaluation"]["dev"]["loss"], abs=1e-5)


def test_three_labels_are_merged_by_their_probabilities(cli, nli_model):
    model = ("--model", nli_model(), "--precision", "fp32")
    for name, labels in (("two", ("entailment", "no")), ("three", ("entailment", "neutral"))):
        own_file(*labels)
        cli("evaluate", *model, "--file", "mine.csv", "--predictions", f"{name}.jsonl")
    for lines in zip(
        *(Path(f"{name}.jsonl").read_text().splitlines() for name in ("two", "three"))
    ):
        two, three = (json.loads(line)["probabilities"] for line in lines)
        assert two["no"] == pytest.approx(three["neutral"] + three["contradiction"])


def test_a_repair_of_a_named_task_may_log_curves_in_its_two_labels(tune, nli_model):
    result = tune("--task", "rte", "--data-dir", SAMPLE_DIR, "--curves", 1, model=nli_model())
    logged = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    [curve] = [row["curve"] for row in logged if "curve" in row]
    assert tuple(result["labels"]) == HEAD and curve["dev"] == result["evaluation"]["dev"]


def test_a_repair_needs_no_labels_and_holds_the_model_to_its_old_answers(
    cli, tune, nli_model, monkeypatch
):
    flags = (*unlabelled_file(), "--max-steps", 20, "--eval-every", 20, "--lr", 1e-3)
    flags += ("--batch-size", 8)
    held = tune(*flags, model=nli_model())
    assert held["before"]["dev"]["accuracy"] == 1
    assert held["before"].keys() == held["evaluation"].keys() > {"dev", "contrast: scope"}
    assert "balanced before" in cli.shown and "contrast: all kinds" in cli.shown

    monkeypatch.setattr(losses_of_repair.F, "kl_div", lambda log_p, *_, **__: 0 * log_p.sum())
    free = tune(*flags, "--out", "free", model="nli")
    assert held["evaluation"]["dev"]["loss"] < free["evaluation"]["dev"]["loss"]


def test_a_repair_needs_no_flag_and_no_file(cli, nli_model, monkeypatch):
    monkeypatch.setattr(negating, "HELD_PAIRS", 10)
    flags = ("--model", nli_model(), "--negate", "--data-dir", SAMPLE_DIR)
    result = cli("finetune", *flags, "--out", "run")
    settings = json.loads(Path("run/run.json").read_text())["settings"]
    assert settings.items() >= REPAIR.items() and result["rows"] == 10 + len(added())
    assert "negated hypothesis" not in {row["kind"] for row in added()}  # That would need labels.
    cli("prepare", *flags[2:], "--out", "rows.jsonl")
    assert list(map(json.loads, Path("rows.jsonl").read_text("utf-8").splitlines())) == added()
    assert cli("evaluate", "--model", "run", "--overlaps")["sets"]["mnli-dev"]["overlaps"][
        "1-fine-tuning"
    ]

    old, new = (load_file(f"{folder}/model.safetensors") for folder in ("nli", "run"))
    unchanged = {key for key in old if torch.equal(old[key], new[key])}
    assert {key for key in old if "_embeddings" in key} <= unchanged < old.keys()
    first_step = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[1])
    assert abs(first_step["losses"]["distillation"]) < 1e-3

    # A flag wins over the recipe, even if its value is the default of plain fine-tuning.
    cli("finetune", *flags, "--lr", 2e-5, "--out", "slower")
    assert json.loads(Path("slower/run.json").read_text())["settings"]["lr"] == 2e-5


def test_half_of_the_held_pairs_have_a_negation_and_no_labelled_pair_is_left_out(monkeypatch):
    monkeypatch.setattr(negating, "HELD_PAIRS", 20)
    labelled = [Pair(f"A {n}", "b", "neutral") for n in range(50)]
    others = [Pair(f"B {n}", "not" if n % 3 == 0 else "so") for n in range(200)]
    plain, rest = negating.choose_plain(others + labelled, FinetuneConfig(out=Path()))
    assert Counter(pair.hypothesis for pair in plain) == {"b": 50, "not": 10, "so": 10}
    assert Counter(plain + rest) == Counter(others + labelled)


@pytest.mark.parametrize("flags", [(), ("--keep-best", "--eval-every", 1)])
def test_a_repair_ends_on_the_verdict_that_evaluate_gives(cli, tune, nli_model, flags):
    files = own_file(*THREE_WAY)
    verdict = tune(*files, "--max-steps", 6, "--lr", 0.01, *flags, model=nli_model())["verdict"]
    assert "of its sentences" in cli.said and verdict["dev"][0] in cli.shown
    models = ("--model", "nli", "--model", "run", "--precision", "fp32")
    [compared] = cli("evaluate", *models, "--file", "mine.csv")["compared"]
    sentences = compared["sets"]["mine.csv"]["verdict"]["sentences"]
    expected = [text for text in sentences if text.startswith(("Against", "Fixed", "Broke"))]
    assert verdict["dev"] == [text.replace("the first model", "its parent") for text in expected]
    assert any(text.startswith(("Broke: ", "Fixed: ")) for text in expected)
    assert "It changed its parent's answer on" in verdict[of_repair.EDITS][0]
    assert "Against its parent" in verdict[of_repair.CONTRASTS][0]


def test_a_model_that_does_not_know_nli_needs_labels(tune):
    assert "give --task or --train" in tune(fails=True)
    assert "label" in tune(*unlabelled_file(), fails=True) and not Path("run").exists()


def crash_after_a_step(tune, *flags, steps_before=0, **model):
    step = loop.Trainer.step
    calls = []

    def crashing(*given):
        calls.append(1)
        if len(calls) > steps_before + 1:
            raise ZeroDivisionError
        return step(*given)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop.Trainer, "step", crashing)
        tune(*flags, **model)


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def test_a_stopped_repair_resumes_to_the_same_weights_and_scores(cli, tune, nli_model):
    flags = (*unlabelled_file(), "--max-steps", 3, "--save-every", 1, "--resume")
    whole = tune(*flags, "--out", "whole", model=nli_model())
    crash_after_a_step(tune, *flags, model="nli")
    resumed = tune(*flags, model="nli")
    assert "Resuming after step 1" in cli.said and weights("run") == weights("whole")
    assert resumed["before"] == whole["before"]


def as_released(folder):
    """A released run has its rows' hash under another name, and the rows in a file."""
    record = json.loads(Path(folder, "run.json").read_text())
    del record["inputs"][negating.ROWS_HASH]
    record["inputs"]["set of negation rows"] = "0" * 64
    Path(folder, "run.json").write_text(json.dumps(record))
    Path(folder, "negation-rows.jsonl").write_text('{"premise": "A b.", "hypothesis": "C d."}')


def test_a_run_that_stopped_under_other_rules_says_how_to_start_its_stage_again(cli, tune):
    flags = (*own_file("entailment", "other"), "--max-steps", 2, "--save-every", 1, "--resume")
    tune(*flags, "--out", "whole")
    crash_after_a_step(tune, *flags, steps_before=2)
    as_released("run")

    own_file("other", "entailment")
    assert "training file has changed" in tune(*flags, fails=True)
    own_file("entailment", "other")
    assert "move the files out of run" in tune(*flags, fails=True)
    assert cli("evaluate", "--model", "run")["sets"]
    for path in Path("run").glob("*.*"):
        path.unlink()
    tune(*flags)
    assert cli.said.count("Training on") == 1
    assert "Resuming" not in cli.said and weights("run") == weights("whole")
    assert not Path("run/negation-rows.jsonl").exists()

    as_released("run")
    tune(*flags)
    assert "Training on" not in cli.said
    write_rows("test.csv", [("A b.", "C d.", "other")])
    scoring = ("evaluate", "--model", "run", "--file", "test.csv", "--overlaps")
    assert cli(*scoring)["sets"]["test.csv"]["overlaps"]["2-fine-tuning"]["same_pair"] == 1
    Path("run/negation-rows.jsonl").unlink()
    assert cli(*scoring)["sets"]["test.csv"]["overlaps"]["2-fine-tuning"] is None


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
    assert not rebuilt(added_pairs(), "rte", data)
    assert {row["source_hypothesis"] for row in added()} <= {
        None,
        *(f"The {t} is wet." for t in THINGS),
    }
    unguarded = building.negation_rows(read_pairs(file).pairs, set(), 0)
    assert rebuilt([row.source for row in unguarded if row.source], "rte", data)


@pytest.mark.parametrize(
    ("task", "size"),
    [("rte", 300), *(pytest.param(task, 5000, marks=pytest.mark.slow) for task in NLI_TASKS)],
)
def test_no_row_of_the_real_negated_sets_is_rebuilt(shared_data, task, size):
    config = FinetuneConfig(task=task, data_dir=shared_data, max_rows=size, out=Path())
    data = read_task_data(config)
    _, rows, _ = negating.repair_rows(data.train, data.task.labels, config)
    assert len(rows) > len(data.train) / 3
    assert not any(rebuilt(rows, other, shared_data) for other in NLI_TASKS)
    # Without the guard, some would be.
    assert rebuilt(building.negation_rows(data.train, set(), 0), task, shared_data)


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
    assert {row["label"] for row in added()} - {"-"} == expected
    assert not Path("caches/electra-min/sources").exists()


def test_a_neutral_row_is_not_passed_off_as_a_contradiction():
    rows = [NegationRow("a", "b", label) for label in THREE_WAY]
    rows += [NegationRow("a", "b", ruled_out=label) for label in ("entailment", "contradiction")]

    def labels(*outputs):
        return [row.label for row in negating.in_labels(rows, outputs, None)]

    assert labels("entailment", "contradiction") == ["entailment", "contradiction"]
    assert labels("entailment", "no") == ["entailment", "no", "no", "no"]
    assert negating.in_labels(rows, THREE_WAY, None) == rows


def test_roberta_takes_the_flag(tune, tiny_roberta):
    assert tune(*own_file("entailment", "other"), model=tiny_roberta)["rows"] > 2 * len(THINGS)


def test_the_first_stage_is_plain_fine_tuning(cli, tune, tiny):
    how = (*own_file("entailment", "other"), "--max-steps", 1, "--precision", "fp32")
    tune(*how)
    tune(*how, "--seed", 1, "--out", "other")
    cli("finetune", *how, "--model", tiny / "discriminator", "--out", "base")
    assert weights("run/first-stage") == weights("base") != weights("run")
    result = cli("evaluate", *(f"--model={run}" for run in ("base", "run", "other")))
    assert [group["models"] for group in result["seeds"]] == [["run", "other"]]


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


def test_a_run_is_not_resumed_on_other_rows(cli, tune, tiny, monkeypatch):
    files = own_file("entailment", "other")
    tune(*files)
    plain = "--max-steps 1 --precision fp32 --out run --resume".split()
    model = ("--model", tiny / "discriminator")
    assert "--negate was True" in cli("finetune", *files, *model, *plain, fails=True)
    monkeypatch.setattr(building, "SETS_TEXT", 0.9)
    assert "its set of rows that --negate adds has changed" in tune(*files, "--resume", fails=True)


def test_a_repair_does_not_guess_the_order_of_unnamed_outputs(tune, nli_model):
    model = nli_model(("LABEL_0", "LABEL_1", "LABEL_2"))
    flags = (*own_file(0, 2, 1), "--labels", ",".join(THREE_WAY))
    assert "Name them with --model-labels" in tune(*flags, model=model, fails=True)
    assert tuple(tune(*flags, "--model-labels", ",".join(HEAD), model=model)["labels"]) == HEAD


def rows_labelled(*labels):
    return [
        (f"Ann took {n} of the red cups.", f"Ann took cup {n}.", label)
        for n, label in enumerate(labels)
    ]


def test_rows_that_are_marked_to_skip_are_skipped_beside_blank_ones(csv_file, tmp_path):
    path = tmp_path / csv_file(rows_labelled("", "-", "", "-"))
    config = FinetuneConfig(out=tmp_path, negate=True, train=path, dev=path)
    data = negating.read_for_repair(config, HEAD)
    assert [pair.hypothesis for pair in data.train] == ["Ann took cup 0.", "Ann took cup 2."]


def test_a_few_corrections_are_all_trained_on_and_the_other_rows_are_scored(
    cli, tune, nli_model, csv_file
):
    file = csv_file(rows_labelled(*["neutral"] * 3, *[""] * 57))
    flags = ("--train", file, "--dev", file, "--max-rows", 10)
    model = nli_model()
    assert "needs a --dev whose rows" in tune(*flags, "--keep-best", model=model, fails=True)
    tune(*flags, model=model)
    assert "7 of its 10 plain rows had no label" in cli.shown
    assert "of 57 rows" in " ".join(cli.shown.split())
