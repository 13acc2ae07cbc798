import pytest

from data_prep.negation.wider_cues import has_cue, without_not
from data_prep.sources.reading import read_json_rows

CUES = """
    not NEVER isn’t Unusual unclear lack lacked rarely illegal impossible non-profit useless dislike
    asexual
"""
OTHERS = """
    notable knot uncle under until union unique united blacksmith bless less internal image island
    nonetheless
"""


def test_cues_are_whole_words_in_any_case():
    assert all(has_cue(f"It is {word}, they say.") for word in CUES.split())
    assert not any(has_cue(f"It is {word}, they say.") for word in OTHERS.split())
    assert has_cue("Few came.") and not has_cue("A few came.")
    assert has_cue("Tea rather than coffee.") and not has_cue("It is rather hot.")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("It is not rare.", "It is rare."),
        ("Not all can't, and she won’t.", "all can, and she will."),
        ("We cannot, do n't and didn't.", "We can, do and did."),
        ("Nothing is notable.", "Nothing is notable."),
    ],
)
def test_deleting_not(text, plain):
    assert without_not(text) == plain


def test_nearly_every_cue_that_condaqa_marks_is_found(shared_data):
    cues = {
        r["PassageID"]: r["original cue"]
        for _, r in read_json_rows(shared_data / "condaqa/condaqa_train.json.gz")
    }
    assert sum(map(has_cue, cues.values())) > 0.97 * len(cues)
