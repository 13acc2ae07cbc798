"""The rows of a table that is one JSON object, as pandas' `to_json` writes it by default."""

from typing import Any

Row = dict[str, Any]

SAVE_BY_ROW = 'With pandas, save a table by to_json(FILE, orient="records") or to_csv(FILE).'


def table_rows(table: Any) -> list[Row] | None:
    """None if the object is in none of these layouts, which go by the names of pandas' `orient`."""
    if not table or not isinstance(table, dict):
        return None
    entries = list(table.values())
    if not all(isinstance(entry, list | dict) for entry in entries):
        return None  # An object that has a text or a number of its own is a single row.
    data = table.get("data")

    # "split": {"columns": ["text"], "data": [["a"], ["b"]]}
    names = table.get("columns")
    if isinstance(names, list) and isinstance(data, list):
        if not all(isinstance(cells, list) and len(cells) == len(names) for cells in data):
            return None
        return [dict(zip(map(str, names), cells)) for cells in data]

    # "table": {"schema": {...}, "data": [{"text": "a"}, {"text": "b"}]}
    if "schema" in table and isinstance(data, list):
        return data

    # "list": {"text": ["a", "b"]}
    if all(isinstance(entry, list) for entry in entries):
        if len(set(map(len, entries))) > 1 or not entries[0] or isinstance(entries[0][0], dict):
            return None
        return [dict(zip(table, cells)) for cells in zip(*entries)]

    if not all(isinstance(entry, dict) for entry in entries):
        return None
    inner_keys = entries[0].keys()
    # Only the rows' numbers tell the last two apart. Rows that have names could be either.
    outer_are_numbers = all(map(str.isdecimal, table))
    inner_are_numbers = all(map(str.isdecimal, inner_keys))

    # "index": {"0": {"text": "a"}, "1": {"text": "b"}}
    if outer_are_numbers and not inner_are_numbers:
        return entries

    # "columns": {"text": {"0": "a", "1": "b"}}
    is_whole = all(entry.keys() == inner_keys for entry in entries)
    if inner_are_numbers and not outer_are_numbers and is_whole:
        return [{name: column[key] for name, column in table.items()} for key in inner_keys]
    return None
