import pytest
from safetensors.torch import load_file

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import NLI_TASKS, Pair
from data_prep.sources.reading import read_json_rows
from electra_min.tasks.sets import ScoringSet, scoring_sets


def numbered(neutral, size):
    return ScoringSet(
        [Pair(str(n), "h", "neutral" if n in neutral else "entailment") for n in range(size)],
        range(size),
    )


def test_the_papers_rule_copies_the_first_other_row_of_each_hundred():
    copied = numbered({0, 1, 50, 100, 149}, 150).without_neutral("copy")
    expected = [{0: 2, 1: 2, 50: 2, 100: 101, 149: 101}.get(n, n) for n in range(150)]
    assert [int(pair.premise) for pair in copied.pairs] == copied.units == expected


def test_dropping():
    assert numbered({0, 2}, 4).without_neutral("drop").units == [1, 3]
    with pytest.raises(InputError, match="Every row is neutral"):
        numbered({0}, 1).without_neutral("copy")


def test_on_negated_mnli_523_rows_become_copies_of_11(shared_data):
    whole = scoring_sets("mnli", NLI_TASKS["mnli"].labels, "held-out", shared_data)["negated-mnli"]
    copies = [
        new
        for old, new in zip(whole.pairs, whole.without_neutral("copy").pairs, strict=True)
        if old != new
    ]
    assert (len(copies), len(set(copies)), len(whole.without_neutral("drop").pairs)) == (
        523,
        11,
        527,
    )


def test_curves_cover_the_first_epoch_and_change_nothing(cli, tiny, tmp_path):
    words = (
        "finetune",
        "--model",
        tiny / "discriminator",
        "--task",
        "mnli",
        "--data-dir",
        SAMPLE_DIR,
        "--epochs",
        2,
    )
    words += ("--batch-size", 5, "--neutral", "drop", "--dev-rows", 6)
    rows = cli(*words, "--curves", 2, "--out", "watched")["rows"]
    cli(*words, "--out", "alone")
    points = [
        row for _, row in read_json_rows(tmp_path / "watched" / "metrics.jsonl") if "curve" in row
    ]
    assert (rows, [point["step"] for point in points]) == (24, [2, 4])
    weights = [load_file(f"{name}/model.safetensors") for name in ("watched", "alone")]
    assert all(weights[0][key].equal(weights[1][key]) for key in weights[0])

    dropped, kept = (
        cli("evaluate", "--model", "watched", *more)["sets"] for more in ((), ("--neutral", "keep"))
    )
    assert (
        points[0]["curve"]["negated"]["rows"]
        == dropped["negated-mnli"]["rows"]
        < kept["negated-mnli"]["rows"]
    )
    assert not any(dropped["mnli-dev"]["confusion"]["neutral"].values())
