import importlib.util
from pathlib import Path

import pytest
import torch

from electra_min import toy_world as toy


def sentences(facts, objective):
    """Each training row as text, with whether a word of it is marked."""
    rows = toy.training_rows(facts, objective)
    batch = rows.batch(rows.indices)
    for ids, length, replaced in zip(batch["ids"], rows.lengths, batch["replaced"]):
        words = [toy.TOKENIZER.pieces[number] for number in ids[1 : length - 1]]
        assert not replaced[: length - 2].any() and not replaced[length - 1 :].any()
        yield words, bool(replaced.any())


@pytest.mark.parametrize(
    ("objective", "negated_labels"),
    [("mlm", {False}), ("rtd_paper", {True}), ("rtd_balanced", {False, True})],
)
def test_labels_are_true_to_the_world_and_no_tested_negation_is_trained_on(
    objective, negated_labels
):
    facts = toy.make_world(0)
    truths = {(fact.name, fact.adjective) for fact in facts}
    tested = [fact for fact in facts if not fact.is_negated_in_training]
    unseen = {(fact.name, word) for fact in tested for word in (fact.adjective, fact.opposite)}
    assert (len(truths), len(tested)) == (1000, 300)
    labels = set()
    for words, is_marked in sentences(facts, objective):
        claim = (words[0], words[-1])
        assert is_marked == ((claim in truths) == ("not" in words))
        if "not" in words:
            assert claim not in unseen
            labels.add(is_marked)
    assert labels == negated_labels


def test_a_model_that_ignores_not_scores_zero_on_negations():
    facts = toy.make_world(0)
    ids = toy.TOKENIZER.ids
    truths = {(ids[fact.name], ids[fact.adjective]) for fact in facts}

    class IgnoresNot(torch.nn.Module):
        def forward(self, ids, mask, segments):
            false = [(row[1], row[-2]) not in truths for row in ids.tolist()]
            return torch.tensor(false)[:, None].expand(ids.shape)

    objective = toy.ToyRtd(IgnoresNot())
    assert toy.true_is_preferred(objective, facts, negated=False) == 1
    assert toy.true_is_preferred(objective, facts, negated=True) == 0


def test_the_command_needs_no_download_and_repeats(cli, monkeypatch, plots):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = cli("toy", "--steps", 25)
    assert list(result["unseen_negated"]) == ["mlm", "rtd_paper", "rtd_balanced"]
    assert "RTD on balanced data" in cli.shown and Path(result["out"]) == Path("runs/toy-1")
    if importlib.util.find_spec("matplotlib"):
        assert "RTD on balanced data" in Path(result["plot"]).read_text("utf-8")
    again = cli("toy", "--steps", 25)
    assert again["unseen_negated"] == result["unseen_negated"]
    assert "not empty" in cli("toy", "--out", result["out"], fails=True)


@pytest.mark.slow
def test_only_balanced_data_teaches_not(cli):
    result = cli("toy")
    assert min(result["affirmative"].values()) > 0.95
    shares = result["unseen_negated"]
    assert shares["rtd_balanced"] >= 0.9 > shares["mlm"] and shares["rtd_paper"] < 0.6
