import json

import pytest

from data_prep import InputError
from data_prep.examples import Example
from data_prep.sources.rtd_files import read_examples, read_manifest, write_examples


def test_rows_survive_a_file_even_with_a_line_separator_in_them(tmp_path):
    examples = [
        Example("Owls\u2028cannot fly.", "negated-3", "fact:1", ((12, 15),)),
        Example("Owls hunt at night.", "books", "books:a", samples=((5, 9, "sleep"),)),
        Example("Dvořák\x85rests.", "books", "books:a", samples=()),
    ]
    assert write_examples(tmp_path / "data.jsonl", examples) == {"negated-3": 1, "books": 2}
    assert list(read_examples(tmp_path / "data.jsonl")) == examples


def test_samples_are_spliced_as_words_or_as_parts_of_words():
    example = Example(
        "Owls playing rained.", "x", samples=((0, 4, "bats"), (9, 12, "the"), (17, 19, "##s"))
    )
    assert example.marked() == "[[Bats]] play [[the]] rain[[s]]."
    assert Example("hard-coal", "x", samples=((4, 5, "and"),)).marked() == "hard [[and]] coal"


@pytest.mark.parametrize(
    ("text", "sample", "expected"),
    [
        ("The owl hunts.", (0, 3, "a"), "[[A]] owl hunts."),
        ("A dog barks.", (0, 1, "the"), "[[The]] dog barks."),
        ("We saw Paris.", (7, 12, "rome"), "We saw [[Rome]]."),
        ("We saw Paris.", (3, 6, "left"), "We [[left]] Paris."),
        ("The BBC said so.", (4, 7, "fbi"), "The [[FBI]] said so."),
        ("The BBC said so.", (6, 7, "##ing"), "The BB[[ING]] said so."),
        ("Élan helps.", (0, 4, "luck"), "[[Luck]] helps."),
        # Only a cased generator draws the last two.
        ("We saw them.", (7, 11, "McCoy"), "We saw [[McCoy]]."),
        ("The owl hunts.", (0, 3, "the"), "[[the]] owl hunts."),
    ],
)
def test_a_sample_takes_the_case_of_what_it_replaces(text, sample, expected):
    assert Example(text, "x", samples=(sample,)).marked() == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"replaced": []}, '"text"'),
        ({"text": "Owls."}, 'give "replaced" or "samples"'),
        ({"text": "Owls.", "replaced": [[2, 9]]}, "outside the text"),
        ({"text": "Owls.", "replaced": [[0, 3], [2, 4]]}, "overlaps"),
        ({"text": "Owls.", "replaced": [0, 1]}, r"list of \[start, end\]"),
        ({"text": "Owls.", "samples": [[0, 4]]}, "start, end, piece"),
        ({"text": "Owls.", "samples": [[0, 4, ""]]}, "empty"),
        ({"text": "Owls.", "samples": [[0, 4, "a"]], "replaced": [[0, 4]]}, "not both"),
        ({"text": "Owls \ud83d", "replaced": []}, "half a character"),
        (["Owls."], "JSON object"),
    ],
)
def test_a_bad_row_is_named_by_line(tmp_path, row, cause):
    (tmp_path / "data.jsonl").write_text('{"text": "Fine.", "replaced": []}\n' + json.dumps(row))
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        list(read_examples(tmp_path / "data.jsonl"))


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "data.manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format version 2"):
        read_manifest(tmp_path / "data.jsonl.gz")


def test_the_number_0_names_a_group_or_a_source(tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(json.dumps({"text": "Owls fly.", "replaced": [], "group": 0, "source": 0}))
    assert list(read_examples(path)) == [Example("Owls fly.", "0", "0")]
