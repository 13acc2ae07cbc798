from data_prep.sources.catalog import split_path
from data_prep.sources.pairs import Pair, read_pairs
from electra_min.evaluation.overlaps import in_pairs, in_texts
from electra_min.evaluation.scoring_set import Case, ScoringSet
from electra_min.evaluation.sets import negated_set

OWLS = ("Owls hunt mice.", "Owls hunt.")
CATS = ("Cats purr.", "Cats rest.")
SCORED = ScoringSet(
    [
        Case(Pair("Owls do not hunt mice.", "Owls hunt.", "x"), 0, original=OWLS),
        Case(Pair("Bats sleep by day.", "Bats sleep.", "x"), 1, original=CATS),
        Case(Pair("No.", "Yes.", "x"), 2, original=CATS),
    ]
)


def test_pairs_match_whatever_their_case_and_punctuation():
    trained = [
        Pair("owls hunt mice", "OWLS HUNT!", "y"),
        Pair("no", "yes", "y"),
        Pair("Bats sleep by day.", "a", "y"),
    ]
    counts = in_pairs(trained).count(SCORED)
    assert counts == {"same_pair": 1, "same_premise": 2, "edit_of_a_pair": 1}


def test_a_pair_is_met_in_a_text_that_holds_both_of_its_sentences():
    texts = [
        "Owls hunt. However, owls do not hunt mice.",
        "Bats sleep by day.",
        "Nobody says yes",
        "Cats rest; cats purr",
    ]
    counts = in_texts(texts, [SCORED]).count(SCORED)
    assert counts == {"same_pair": 1, "same_premise": 1, "edit_of_a_pair": 2}


def test_every_negated_rte_row_is_an_edit_of_a_training_pair(shared_data):
    met = in_pairs(read_pairs(split_path("rte", "train", shared_data)).pairs)
    assert met.count(negated_set("rte", "all", shared_data))["edit_of_a_pair"] == 1500
