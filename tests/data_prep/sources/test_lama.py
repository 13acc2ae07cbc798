import json
from collections import Counter

import pytest

from data_prep import InputError
from data_prep.sources.lama import is_negation, read_fact_rows, read_lama, read_relations


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_released_schema_with_its_gaps(tmp_path):
    born = {"template": "[X] was born in [Y] ."}
    write(
        tmp_path / "relations.jsonl",
        {"relation": "P1", **born, "template_negated": "[X] was not born in [Y] ."},
        {"relation": "P2", **born},
        {"relation": "P3", **born, "template_negated": born["template"]},
        {"relation": "P4", **born, "template_negated": "[X] is not owned by [Y] ."},
        {"relation": "P5", **born, "template_negated": "[X] was not born in [Y] ."},
    )
    for name in ("TREx/P1", "TREx/P2", "TREx/P3", "TREx/P4", "Google_RE/date_of_birth_test"):
        write(tmp_path / f"{name}.jsonl", {"sub_label": "Tromsøya Ann", "obj_label": "Tromsøya"})
    row = {"masked_sentences": ["Owls [MASK] at night."], "obj_label": "hunt"}
    write(
        tmp_path / "ConceptNet/test.jsonl", row, row | {"negated": ["Owls don't [MASK] at night."]}
    )

    dropped = Counter()
    facts = list(read_lama(tmp_path, dropped))
    assert [(fact.affirmative.text, fact.negated.text, fact.negated.answer) for fact in facts] == [
        ("Tromsøya Ann was born in Tromsøya.", "Tromsøya Ann was not born in Tromsøya.", (29, 37)),
        ("Tromsøya Ann (born Tromsøya).", "Tromsøya Ann (not born Tromsøya).", (23, 31)),
        ("Owls hunt at night.", "Owls don't hunt at night.", (11, 15)),
    ]
    assert dropped == {
        "relation without a negated template": 1,
        "negation equals its affirmative": 1,
        "not a negation of its affirmative": 1,
        "row without a negation": 1,
        "relation without a file of facts": 3,
    }


@pytest.mark.parametrize(
    ("affirmative", "negated", "expected"),
    [
        ("Al broke his arm.", "Al did not break his arm.", True),
        ("Al went home.", "Al didn’t go home.", True),
        ("Al used to work in Rome.", "Al never worked in Rome.", True),
        ("Al can swim.", "Al cannot swim.", True),
        ("Al plays chess.", "Al does not own chess.", False),
        ("Al and Rome are twin cities.", "The native language of Al is not Rome.", False),
        ("Rome is the capital of Italy.", "Rome is not Italy.", False),
        ("Al is in Rome.", "Al was in Rome.", False),
    ],
)
def test_what_counts_as_a_negation(affirmative, negated, expected):
    assert is_negation(affirmative, negated) == expected


def test_rows_that_hold_both_sentences_in_one_string(tmp_path):
    text = "Dr. Lee maps the river by the river. Dr. Lee does not map the river by the [MASK]."
    [fact] = read_fact_rows(
        write(tmp_path / "f.jsonl", {"masked_sentences": [text], "obj_label": "river"}), Counter()
    )
    assert (fact.affirmative.text, fact.affirmative.answer) == (
        "Dr. Lee maps the river by the river.",
        (30, 35),
    )
    assert (fact.negated.text, fact.negated.word) == (
        "Dr. Lee does not map the river by the river.",
        "river",
    )


def test_a_row_without_its_answer_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*obj_label"):
        list(
            read_fact_rows(
                write(tmp_path / "f.jsonl", {"masked_sentences": ["A [MASK]."]}), Counter()
            )
        )


def test_the_real_facts(shared_data):
    dropped = Counter()
    assert sum(1 for _ in read_lama(shared_data / "lama", dropped)) == 32_421 + 5_528
    assert not dropped
    official = [
        fact.negated.text for fact in read_lama(shared_data / "format-samples" / "lama", Counter())
    ]
    assert sum(" did not break his arm " in text for text in official) == 1


def test_a_relation_with_another_relations_negation_is_dropped(tmp_path):
    templates = {
        "P103": ("The native language of [X] is [Y] .", "[X] is not owned by [Y] ."),
        "P190": ("[X] and [Y] are twin cities .", "The native language of [X] is not [Y] ."),
        "P127": ("[X] is owned by [Y] .", "[X] is not owned by [Y] ."),
    }
    with (tmp_path / "relations.jsonl").open("w") as file:
        for name, (template, negated) in templates.items():
            row = {"relation": name, "template": template, "template_negated": negated}
            print(json.dumps(row), file=file)
            (tmp_path / f"{name}.jsonl").write_text('{"sub_label": "Bo", "obj_label": "Acme"}')
    assert [name for name, _ in read_relations(tmp_path, Counter())] == ["P127"]
