"""A model reads as much of a row as it can, and a row that is still cut is marked."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_classifier
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.model.heads import Classifier

HISTORY = (
    "The patient is a retired teacher who came in on Friday with a cough and a mild fever. "
    "She takes a tablet for her blood pressure, and lives alone in a flat on the second floor. "
) * 4
NOTES = [
    (HISTORY + "Warfarin was never started.", "Warfarin was started.", "contradiction"),
    (HISTORY + "She does not have pneumonia.", "She has pneumonia.", "contradiction"),
    (HISTORY + "The doctor gave her insulin.", "She was given insulin.", "entailment"),
]
SHORT = [(f"The man has a dog {n}.", "The man is at home.", "neutral") for n in range(4)]


@pytest.fixture
def parent(tmp_path, tiny_config, tokenizer):
    labels = ("entailment", "neutral", "contradiction")
    config = replace(tiny_config, max_position_embeddings=1024, labels=labels)
    save_model(Classifier(config), tmp_path / "parent")
    save_tokenizer(tokenizer, tmp_path / "parent", 1024)
    return "parent"


@pytest.mark.parametrize(
    "flags, is_cut", [((), False), (("--negate",), False), (("--max-length", 128), True)]
)
def test_a_run_reads_all_that_its_parent_could_unless_it_is_told(
    cli, parent, csv_file, flags, is_cut
):
    file = csv_file([*NOTES, *SHORT])
    how = ("--train", file, "--dev", file, "--max-steps", 1, "--out", "run")
    cli("finetune", "--model", parent, *how, *flags)
    assert json.loads(Path("run/run.json").read_text())["truncated"]["rows"] == 3 * is_cut
    marks = [is_cut] * 3 + [False] * 4
    answers = load_classifier("run").predict([row[:2] for row in [*NOTES, *SHORT]])
    assert [answer["truncated"] for answer in answers] == marks

    cli("evaluate", "--model", "run", "--predictions", "rows.jsonl", "--html", "page.html")
    rows = map(json.loads, Path("rows.jsonl").read_text().splitlines())
    assert [row["truncated"] for row in rows] == marks
    for text in (cli.shown, Path("page.html").read_text("utf-8")):
        assert ("3 rows are longer than the 128 tokens" in text) == is_cut


def test_pretraining_keeps_to_128_tokens_and_its_run_reads_whole_rows(cli, parent, csv_file):
    Path("data.jsonl").write_text(
        "".join(
            json.dumps({"text": f"{n} {HISTORY}", "replaced": [[0, 1]]}) + "\n" for n in range(4)
        )
    )
    cli("train", "--model", parent, "--data", "data.jsonl", "--max-steps", 1, "--out", "run")
    record = json.loads(Path("run/run.json").read_text())
    assert record["settings"]["max_length"] == 128 and record["truncated"]["rows"] > 0
    result = cli("evaluate", "--model", "run", "--file", csv_file(NOTES), "--data-dir", SAMPLE_DIR)
    assert result["sets"]["mine.csv"]["truncated"]["rows"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--negate",)])
def test_a_real_model_still_reads_the_end_of_a_long_note(cli, served, csv_file, flags):
    model = served("cross-encoder/nli-MiniLM2-L6-H768")
    cli(
        "finetune",
        "--model",
        model,
        "--train",
        csv_file(SHORT),
        "--max-steps",
        3,
        "--lr",
        1e-6,
        "--out",
        "run",
        *flags,
    )
    answers = load_classifier("run").predict([row[:2] for row in NOTES])
    assert [answer["label"] for answer in answers] == [row[2] for row in NOTES]


def test_a_servers_threads_can_share_one_classifier(classifier_folder, tmp_path):
    classifier = load_classifier(tmp_path / classifier_folder("good", "bad"), max_length=16)
    requests = [["A cat sat."], ["A cat sat. " * 20]]
    alone = list(map(classifier.predict, requests))
    assert [answer["truncated"] for [answer] in alone] == [False, True]

    both_are_running = threading.Barrier(2, timeout=30)

    def wait_for_the_other(*_):
        both_are_running.wait()

    classifier.model.register_forward_hook(wait_for_the_other)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(classifier.predict, requests)) == alone
