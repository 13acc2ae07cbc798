"""A table in JSON by row or by column is read. Any other layout is told how to be saved."""

import json

import pytest

from data_prep import InputError
from data_prep.files.reading import read_json_rows
from data_prep.files.tables import read_table
from data_prep.sources.corpora import read_corpus

COLUMNS = {"text": ["text"], "label": ["label"]}
RECORDS = [{"text": "It is not red.", "label": 0}, {"text": "It is blue.", "label": 1}]
CELLS = [["It is not red.", 0], ["It is blue.", 1]]


def by_column(first, second):
    return {name: {first: RECORDS[0][name], second: RECORDS[1][name]} for name in COLUMNS}


LAYOUTS = {
    "columns": by_column("0", "1"),
    "columns, shuffled": by_column("10", "2"),
    "list": {"text": ["It is not red.", "It is blue."], "label": [0, 1]},
    "records": RECORDS,
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_rows_in_the_files_order(tmp_path, layout, indent):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(LAYOUTS[layout], indent=indent))
    assert [row.record for _, row in read_table(path, COLUMNS)] == RECORDS
    assert [document.paragraphs for document in read_corpus(path)] == [
        ["It is not red."],
        ["It is blue."],
    ]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "table",
    [
        CELLS,
        {"7": RECORDS[0], "3": RECORDS[1]},
        {"columns": list(COLUMNS), "index": [0, 1], "data": CELLS},
        {"columns": list(COLUMNS), "data": CELLS},
        {"schema": {"fields": []}, "data": RECORDS},
        [[0, "It is not red."]],
        by_column("a", "b"),
        {"a": RECORDS[0], "b": RECORDS[1]},
        {"text": ["It is not red.", "It is blue."], "label": [0]},
        {"text": {"0": "It is not red.", "1": "It is blue."}, "label": {"1": 1}},
    ],
)
def test_another_layout_is_told_how_to_be_saved(tmp_path, table, indent):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(table, indent=indent))
    with pytest.raises(InputError, match='orient="records"'):
        list(read_table(path, COLUMNS))


def test_a_lone_row_with_lists_is_no_table(tmp_path):
    row = {"text": "Owls swim.", "replaced": [[5, 9]]}
    path = tmp_path / "rows.jsonl"
    path.write_text("\n" + json.dumps(row))
    assert list(read_json_rows(path)) == [(2, row)]
