import pytest

from data_prep.files.reading import read_json_rows
from data_prep.negation.wider_cues import AFFIX, find_cues, has_cue, without_not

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
    "contraction",
    [
        *["won't", "wont", "neednt", "mustnt", "shant", "DONT", "dnt", "cannot", "did'nt"],
        *[
            "doesn‘t",
            "doesnʼt",
            "doesnâ€™t",
            "doesn\\'t",
            "doesn''t",
            "doesn\N{REPLACEMENT CHARACTER}t",
        ],
        *["don&#39;t", "don&apos;t", "don&amp;#39;t", "do n't", "don 't", "didn t", "_not_"],
    ],
)
def test_not_is_one_cue_however_it_is_typed(contraction):
    assert list(find_cues(f"They {contraction} start.")) == ["not"]


NEGATED = """
    The swab was negative for flu. | The scan is free of blockages. | Discharged w/o pain.
    Sepsis was ruled  out. | She is afebrile. | Blood cultures came back negative. | HIV -ve.
    He had a negative stress test. | Abdomen non-tender, anicteric. | Pain-free since May.
    nvr again | nope | zero complaints | The lid wont close. | The box came unopened.
    The tenant waives notice. | This clause is null and void. | Staff shall refrain from smoking.
    It is not only slow, it never stops. | The claim is undoubted. | The room is untidy.
    D-dimer negative. | UA neg | Patient declined surgery. | My card was declined. | I havnt paid.
    Non smoker. | Dairy free. | He was told not to mention the fee. | A screw is missing.
"""
PLAIN = """
    The statue was unveiled. | She unlocked and unpacked it. | I am uninstalling the app.
    He untied the boat. | The swab was positive for flu. | It got a negative review.
    Cultures grew gram-negative rods. | He has heart failure and a sleep disorder.
    It is not only fast but cheap. | Pay whether or not it rains. | Order no: 552 came.
    As was his wont, he sang. | He was wont to sing. | She won t-shirts. | We met at the bus stop.
    Shipping is free. | I've a wireless mouse. | UNESCO met in the last few days. | I want a tent.
    Invoice No. INV-2231 is attached. | Ticket no 5531 is open. | Please uncheck the box.
    It is set in Open Sans. | Sales declined in May. | It is cheap, not to mention fast.
"""


def sentences(table):
    return table.strip().replace("\n    ", " | ").split(" | ")


def test_cues_of_clinics_messages_and_contracts_count():
    assert [text for text in sentences(NEGATED) if not has_cue(text)] == []


def test_words_that_only_look_negative_do_not_count():
    assert [text for text in sentences(PLAIN) if has_cue(text)] == []


def test_each_cue_is_named_once():
    text = "Unless tests are negative for it, nvr go w/o a useless mask."
    assert list(find_cues(text)) == ["never", "without", "unless", "negative for", AFFIX]


def test_a_users_own_cues_are_whole_words_and_no_patterns():
    own_cues = ["in remission", "(-)", "s/p"]
    assert list(find_cues("Lymphoma, In  Remission.", own_cues)) == ["in remission"]
    assert has_cue("Flu (-) today.", own_cues)
    assert not has_cue("A well-known gas/petrol pump.", own_cues)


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


def test_a_word_processors_hyphen_is_a_hyphen():
    assert has_cue("It is non\N{NON-BREAKING HYPHEN}invasive.")
