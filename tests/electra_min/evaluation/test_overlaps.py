from data_prep.sources.pairs import NLI_TASKS, Pair, read_pairs, train_path
from electra_min.evaluation.overlaps import in_pairs, in_texts
from electra_min.tasks.sets import ScoringSet, scoring_sets

ROWS = [
    ("Owls do not hunt mice.", "Owls hunt."),
    ("Bats sleep by day.", "Bats sleep."),
    ("No.", "Yes."),
]
ORIGINALS = [
    ("Owls hunt mice.", "Owls hunt."),
    ("Cats purr.", "Cats rest."),
    ("Cats purr.", "Cats rest."),
]
SETS = {"set": ScoringSet([Pair(*row, "x") for row in ROWS], range(3), originals=ORIGINALS)}


def test_pairs_match_whatever_their_case_and_punctuation():
    trained = [
        Pair("owls hunt mice", "OWLS HUNT!", "y"),
        Pair("no", "yes", "y"),
        Pair("Bats sleep by day.", "a", "y"),
    ]
    assert in_pairs(trained, SETS) == {
        "set": {"same_pair": 1, "same_premise": 2, "edit_of_a_pair": 1}
    }


def test_a_pair_is_met_in_a_text_that_holds_both_of_its_sentences():
    texts = [
        "Owls hunt. However, owls do not hunt mice.",
        "Bats sleep by day.",
        "Nobody says yes",
        "Cats rest; cats purr",
    ]
    assert in_texts(texts, SETS) == {
        "set": {"same_pair": 1, "same_premise": 1, "edit_of_a_pair": 2}
    }


def test_every_negated_rte_row_is_an_edit_of_a_training_pair(shared_data):
    sets = scoring_sets("rte", NLI_TASKS["rte"].labels, "all", shared_data)
    assert (
        in_pairs(read_pairs(train_path("rte", shared_data)).pairs, sets)["negated-rte"][
            "edit_of_a_pair"
        ]
        == 1500
    )
