"""Small files that tests of several packages write."""

import json
from pathlib import Path

NAMES = ("entailment", "neutral", "contradiction")
PAIRS = [
    ("The ferry left at noon.", "A boat left.", 0),
    ("Two dogs run.", "The dogs are brothers.", 1),
    ("Ann greeted the baker.", "Ann did not speak.", 2),
    ("The shop is shut.", "The shop is not open.", 0),
]


def write_table(name, header, rows, delimiter=","):
    lines = [header] * bool(header) + [delimiter.join(map(str, row)) for row in rows]
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Path(name)


def named(rows=PAIRS):
    return [(premise, hypothesis, NAMES[label]) for premise, hypothesis, label in rows]


def edit_json(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))
