import pytest
from safetensors.torch import load_file

from data_prep import InputError
from data_prep.files.reading import read_json_rows
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import Pair
from electra_min.evaluation.scoring_set import Case, ScoringSet
from electra_min.evaluation.sets import negated_set


def numbered(neutral, size):
    cases = []
    for number in range(size):
        label = "neutral" if number in neutral else "entailment"
        cases.append(Case(Pair(str(number), "h", label), unit=number))
    return ScoringSet(cases)


def units(scoring_set):
    return [case.unit for case in scoring_set.cases]


def test_the_papers_rule_copies_the_first_other_row_of_each_hundred():
    copied = numbered({0, 1, 50, 100, 149}, 150).without_neutral("copy")
    expected = [{0: 2, 1: 2, 50: 2, 100: 101, 149: 101}.get(n, n) for n in range(150)]
    assert [int(pair.premise) for pair in copied.pairs] == units(copied) == expected


def test_dropping():
    assert units(numbered({0, 2}, 4).without_neutral("drop")) == [1, 3]
    with pytest.raises(InputError, match="Every row is neutral"):
        numbered({0}, 1).without_neutral("copy")


def test_on_negated_mnli_523_rows_become_copies_of_11(shared_data):
    whole = negated_set("mnli", "held-out", shared_data)
    copied = whole.without_neutral("copy")
    copies = [new for old, new in zip(whole.pairs, copied.pairs, strict=True) if old != new]
    assert len(copies) == 523
    assert len(set(copies)) == 11
    assert len(whole.without_neutral("drop").pairs) == 527


def test_curves_cover_the_first_epoch_and_change_nothing(cli, tiny, tmp_path):
    flags = ["--model", tiny / "discriminator", "--task", "mnli", "--data-dir", SAMPLE_DIR]
    flags += ["--epochs", 2, "--batch-size", 5, "--neutral", "drop", "--dev-rows", 6]
    assert cli("finetune", *flags, "--curves", 2, "--out", "watched")["rows"] == 24
    cli("finetune", *flags, "--out", "alone")
    cli("finetune", *flags, "--curves", 50, "--out", "once")
    assert sum("curve" in row for _, row in read_json_rows(tmp_path / "once/metrics.jsonl")) == 1
    metrics = read_json_rows(tmp_path / "watched" / "metrics.jsonl")
    points = [row for _, row in metrics if "curve" in row]
    assert [point["step"] for point in points] == [2, 4]
    watched = load_file("watched/model.safetensors")
    alone = load_file("alone/model.safetensors")
    assert all(watched[key].equal(alone[key]) for key in watched)

    dropped = cli("evaluate", "--model", "watched")["sets"]
    kept = cli("evaluate", "--model", "watched", "--neutral", "keep")["sets"]
    rows_in_curve = points[0]["curve"]["negated"]["rows"]
    assert rows_in_curve == dropped["negated-mnli"]["rows"] < kept["negated-mnli"]["rows"]
    assert not any(dropped["mnli-dev"]["confusion"]["neutral"].values())
