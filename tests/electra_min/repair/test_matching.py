"""--negate for an embedder and a reranker."""

import json
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from data_prep.contrast.written import read_items
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.queries import query_of
from electra_min.commands.main import main
from electra_min.evaluation.query_sets import public_set
from electra_min.repair import held_searches, matching, stages
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.matching import Matching, comparison_of
from tests.electra_min.checkpoint.test_matchers import TEXTS, check_equal, load

SAMPLE = ("--data-dir", SAMPLE_DIR)
KINDS = pytest.mark.parametrize("kind", ["embedder", "reranker"])
OWN = [
    ("ferry", "The ferry left.", 1),
    ("ferry", "No ferry left.", 0),
    ("shop", "The shop is open.", 1),
    ("shop", "The shop is not open.", 0),
]


@pytest.fixture
def repair(cli):
    def repair(model, *flags, out="run", fails=False):
        small = ("--max-rows", 4, "--dev-rows", 8, "--precision", "fp32")
        words = ("--model", model, "--negate", *SAMPLE, *small, "--out", out)
        return cli("finetune", *words, *flags, fails=fails)

    return repair


@KINDS
def test_the_losses_are_ranknets_and_the_distance_moved(matchers, kind):
    matcher = load(matchers / kind)
    first = query_of("a ferry", ["The ferry left."], ["No ferry left."])
    second = query_of("no ferry", ["No ferry left."], ["The ferry left."])
    held = query_of("the shop", ["The shop is shut."], ())
    pairs = [comparison_of(first, second), comparison_of(held)]
    objective = matching.Ordering(matcher.model)
    rows = Matching(matcher=matcher.backbone).encode(pairs, matcher.encoder)
    rows = objective.with_targets(rows, pairs, (), matcher.hardware)

    scores = torch.tensor(np.array(matcher.scores([first, second])))
    scores = matching.COSINE_SCALE * scores if matcher.is_embedder else scores.logit()
    expected = -F.logsigmoid(scores[:, 0, None] - scores[None, :, 1]).mean()
    losses = objective(rows.batch(rows.indices))
    assert losses["order"].item() == pytest.approx(expected.item(), abs=1e-4)
    assert losses["hold"].item() == pytest.approx(0, abs=1e-6)

    rows.per_row["old_outputs"] *= 2
    old = np.square(rows.per_row["old_outputs"][1] / 2).sum()
    moved = matching.VECTOR_WEIGHT * 2 / 4 if matcher.is_embedder else matching.SCORE_WEIGHT * old
    assert objective(rows.batch(rows.indices))["hold"].item() == pytest.approx(moved, rel=1e-3)


@KINDS
def test_a_repair_learns_her_rows_and_is_a_drop_in(repair, matchers, csv_file, kind):
    reference = pytest.importorskip("sentence_transformers")
    before = load(matchers / kind).scores([query_of(a, [b], ()) for a, b, _ in OWN])
    better = [before[0] > before[1], before[2] > before[3]]
    rows = [(a, b, int(bool(label) != bool(better[n // 2]))) for n, (a, b, label) in enumerate(OWN)]
    file = csv_file(rows, header="query,passage,label")
    flags = ("--train", file, "--dev", file, "--max-steps", 25, "--eval-every", 25, "--lr", 3e-3)
    result = repair(matchers / kind, *flags, "--max-length", 30, "--max-rows", 1)
    assert result["before"]["mine.csv, by query: accuracy"]["score"] == 0
    assert result["evaluation"]["mine.csv, by query: accuracy"]["score"] == 1
    has_index = "new queries on its vectors" in result["verdict"]["mine.csv"][-1]
    assert has_index == (kind == "embedder")
    check_equal("run", reference)
    assert load("run").encoder.max_length == load(matchers / kind).encoder.max_length
    assert "text-classification" not in Path("run/README.md").read_text("utf-8")


def test_an_embedder_of_another_layout_is_repaired_through_the_adapter(
    repair, matchers, transformers, tokenizer
):
    reference = pytest.importorskip("sentence_transformers")
    shutil.copytree(matchers / "embedder", "parent")
    shape = {"dim": 32, "hidden_dim": 32, "n_layers": 1, "n_heads": 2}
    config = transformers.DistilBertConfig(vocab_size=len(tokenizer.pieces), **shape)
    transformers.DistilBertModel(config).save_pretrained("parent")
    repair("parent", "--lr", 1e-2, "--warmup", 0)
    check_equal("run", reference)
    assert abs(load("run").embed(TEXTS) - load("parent").embed(TEXTS)).max() > 1e-3


@KINDS
def test_nothing_that_is_scored_is_trained_on(matchers, few_items, kind):
    config = FinetuneConfig(out=Path("run"), negate=True, data_dir=SAMPLE_DIR)
    rows = matching.read_for_matcher(config, load(matchers / kind).backbone).train
    trained = {query.premise for row in rows for query in row.queries}
    scored = {item.query for item in read_items("test") + read_items("selection")}
    for name in ("nevir", "wikiqa"):
        for is_selection in (True, False):
            queries = public_set(name, is_selection, SAMPLE_DIR).queries
            assert queries
            scored.update(query.premise for query in queries)
    assert trained > {item.query for item in read_items("train")} and not trained & scored


def test_a_reranker_is_also_held_on_texts_that_are_not_its_querys(matchers, few_items):
    config = FinetuneConfig(out=Path("run"), negate=True, data_dir=SAMPLE_DIR)
    rows = matching.read_for_matcher(config, load(matchers / "reranker").backbone).train
    items = {item.query: item for item in read_items("train")}
    held = [row for row in rows if row.premise in items and not row.queries[0].wrong]
    assert len(held) > len(items) / 5
    for row in held:
        item = items[row.premise]
        assert item.negated not in row.hypothesis and item.paraphrase not in row.hypothesis


def test_a_claim_is_one_sentence_against_the_rest_of_its_paragraph(tmp_path):
    sentences = ["It is flat.", "It leaves at noon.", "It carries carts.", "Ann steers it."]
    lines = [f"when does the ferry leave\t{sentence}\t0\n" for sentence in sentences]
    path = tmp_path / "WikiQA-train.tsv"
    path.write_text("Question\tSentence\tLabel\n" + "".join(lines) + "who\tToo short.\t1\n")
    [row] = held_searches.claims(path, Random(0))
    sentences.remove(row.premise)
    assert row.hypothesis == " ".join(sentences) and not row.queries[0].wrong


def test_the_old_index_is_the_first_models_vectors(cli, repair, matchers, csv_file):
    parent = matchers / "embedder"
    repair(parent, "--lr", 1e-1, "--warmup", 0)
    old, new = load(parent), load("run")
    query = query_of("a ferry", TEXTS[:1], TEXTS[1:])
    [mixed] = new.scores([query], index=old)
    np.testing.assert_allclose(mixed, old.embed(TEXTS) @ new.embed(["a ferry"])[0], atol=1e-5)

    # The parent is right on all of these, and the ruined model is not.
    items = read_items("train")[:60]
    rows = []
    for item in items:
        [scores] = old.scores([query_of(item.query, [item.negated, item.left_open], ())])
        for text, is_right in zip([item.negated, item.left_open], scores == scores.max()):
            rows.append((item.query, text, int(is_right)))
    words = ["evaluate", "--model", str(parent), "--model", "run", "--file", csv_file(rows)]
    verdict = cli(*words)["compared"][0]["sets"]["mine.csv, by query"]["verdict"]
    assert verdict["old_index"]["outcome"] == "worse"
    assert "embed your texts again" in verdict["sentences"][-1]
    assert main([*words, "--fail-if-worse"]) == 1


def test_a_repaired_run_is_scored_on_the_corpus_and_a_study_compares_it(cli, matchers):
    Path("mine.study").write_text(
        f"evaluate\nevaluate --task stsb\nevaluate --task nevir\nparts = domain=travel\n"
        f"[arm Parent]\nmodel = {matchers.as_posix()}/embedder\n[arm Repaired]\n"
        f"finetune --model {matchers.as_posix()}/embedder --negate --max-rows 8 --dev-rows 8 "
        "--lr 1e-2 --out {runs}/repaired\n"
    )
    cli("reproduce", "--study", "mine.study", *SAMPLE, "--out", "study")
    table = json.loads(Path("study/report.json").read_text())["rows"]
    rows = {(row["set"], row["arm"]): row for row in table}
    sets = cli("evaluate", "--model", matchers / "embedder", "--model", "study/runs/repaired")
    gain = sets["compared"][0]["sets"]["written-queries"]["gain"]["accuracy"]
    row = rows["written-queries", "Repaired"]
    assert [row["difference"], row["low"], row["high"]] == [gain["value"], *gain["interval"]]
    assert rows["nevir-test", "Parent"]["chance"] == 0.25
    assert rows["stsb-dev", "Parent"]["measure"] == "spearman"
    assert ("written-queries, domain=travel", "Repaired") in rows


def test_rows_of_nli_still_make_a_reranker_a_model_of_nli(repair, matchers):
    file = SAMPLE_DIR / "mnli/train.jsonl"
    result = repair(matchers / "reranker", "--train", file, "--max-rows", 30, "--max-steps", 1)
    assert "entailment" in result["labels"]


def test_a_file_of_one_label_is_refused(repair, matchers, csv_file):
    file = csv_file(OWN[::2])
    assert "only one label" in repair(matchers / "embedder", "--train", file, fails=True)


def test_a_larger_model_has_a_lower_rate_unless_one_is_given(repair, matchers, monkeypatch):
    monkeypatch.setattr(stages, "SMALL_MATCHER", 16)  # The tiny one has 2 blocks of 32.
    for out, flags, rate in (("a", (), 2e-4 / 4), ("b", ("--lr", 1e-3), 1e-3)):
        repair(matchers / "embedder", "--max-steps", 1, *flags, out=out)
        assert json.loads(Path(out, "run.json").read_text())["settings"]["lr"] == rate


def test_a_models_own_index_changes_no_row_at_a_given_threshold(cli, matchers, csv_file):
    rows = [(f"The cat ate {n}.", f"No dog ate {n + 1}.", n % 2) for n in range(12)]
    models = ("--model", matchers / "embedder") * 2
    result = cli("evaluate", *models, "--file", csv_file(rows), "--threshold", -1)
    change = result["compared"][0]["sets"]["mine.csv"]["verdict"]["old_index"]
    assert (change["fixed"], change["broke"]) == ([], [])


def test_a_repair_and_its_descendants_say_which_rows_they_trained_on(
    cli, repair, matchers, csv_file
):
    file = csv_file(OWN)
    repair(matchers / "embedder", "--train", file, "--dev", file, "--epochs", 5, "--max-steps", 1)
    assert "trained on 4 of the 4 rows of its dev set" in cli.shown
    assert "--epochs 5" in Path("run/README.md").read_text("utf-8")
    repair("run", "--max-steps", 1, out="again")
    [caution] = cli("evaluate", "--model", "again", "--file", file)["sets"][file]["cautions"]
    assert caution.startswith("It was trained on this file")


def test_unlabelled_pairs_may_repeat_their_second_text(repair, matchers, csv_file):
    rows = [(f"query {n}", "The shop is open.") for n in range(6)]
    flags = ("--train", csv_file(rows, header="q,doc"), "--columns", "q,doc", "--max-steps", 1)
    assert repair(matchers / "reranker", *flags)["steps"] == 1
