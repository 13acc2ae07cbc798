"""Read facts from LAMA and Negated LAMA (Petroni et al. 2019; Kassner and Schütze 2020), and from wiki20k's rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Statement
from data_prep.sources.catalog import find_file, require_file
from data_prep.sources.reading import read_json_rows

MASK = "[MASK]"
GOOGLE_RE = {
    "place_of_birth_test": ("[X] was born in [Y] .", "[X] was not born in [Y] ."),
    "date_of_birth_test": ("[X] (born [Y]).", "[X] (not born [Y])."),
    "place_of_death_test": ("[X] died in [Y] .", "[X] did not die in [Y] ."),
}


def is_negation(affirmative: str, negated: str) -> bool:
    """Whether `negated` adds a cue, and changes at most one other word, as a verb's form would change."""
    before, after = (set(re.findall(r"[\w'’]+", text.lower())) for text in (affirmative, negated))
    lost = before - after - {"a", "an", "some", "used", "to"}
    new = {word for word in after - before if not count_cues(word)} - {
        "do",
        "does",
        "did",
        "a",
        "an",
        "any",
    }
    # Two forms of one verb begin alike, with few exceptions.
    initials = {{"went": "go", "ate": "eat"}.get(word, word)[0] for word in lost}
    same_words = len(lost) <= 1 and len(new) <= 1 and all(word[0] in initials for word in new)
    return same_words and count_cues(negated) > count_cues(affirmative)


def masked_fact(
    affirmative: str,
    negated: str,
    answer: str,
    dropped: Counter[str],
    negates: Callable[[str, str], bool] = is_negation,
) -> Iterator[Fact]:
    """The fact that two masked sentences make, if they make one."""
    if affirmative.count(MASK) != 1 or negated.count(MASK) != 1 or not answer:
        dropped["fact without exactly one answer"] += 1
    elif affirmative == negated:
        dropped["negation equals its affirmative"] += 1
    elif not negates(affirmative, negated):
        dropped["not a negation of its affirmative"] += 1
    else:
        statements = []
        for masked in (affirmative, negated):
            before, _, after = re.sub(r" \.$", ".", masked.strip()).partition(MASK)
            statements.append(
                Statement(before + answer + after, (len(before), len(before) + len(answer)))
            )
        yield Fact(*statements)


def _text(row: dict[str, Any], key: str, path: Path, line: int) -> str:
    value = row.get(key)
    value = value[0] if isinstance(value, list) and value else value
    if not isinstance(value, str | int):
        raise InputError(f"{path}, line {line}: the row has no text under {key!r}.")
    return str(value).strip()


def read_lama(folder: Path, dropped: Counter[str]) -> Iterator[Fact]:
    """T-REx and Google-RE through their templates; ConceptNet and SQuAD where a row has its negation."""
    relations = require_file(folder, "relations")
    templates = dict(GOOGLE_RE)
    for line, row in read_json_rows(relations):
        name, template = (_text(row, key, relations, line) for key in ("relation", "template"))
        templates[name] = (template, row.get("template_negated") or "")
    for name, pair in sorted(templates.items()):
        path = find_file(relations.parent, name)
        if path is None:  # the release itself lists relations that it has no facts for
            dropped["relation without a file of facts"] += 1
            continue
        for line, row in read_json_rows(path):
            if not pair[1]:
                dropped["relation without a negated template"] += 1
                continue
            subject = _text(row, "sub_label", path, line)
            affirmative, negated = (
                template.replace("[Y]", MASK).replace("[X]", subject) for template in pair
            )
            yield from masked_fact(
                affirmative, negated, _text(row, "obj_label", path, line), dropped
            )
    for name in ("ConceptNet", "Squad"):
        if path := find_file(relations.parent / name, "test"):
            yield from read_fact_rows(path, dropped)


def read_fact_rows(path: Path, dropped: Counter[str]) -> Iterator[Fact]:
    """Rows of `masked_sentences` and `obj_label`. The negation is under `negated`, or follows in the same string."""
    for line, row in read_json_rows(path):
        masked, answer = (_text(row, key, path, line) for key in ("masked_sentences", "obj_label"))
        if row.get("negated"):
            yield from masked_fact(masked, _text(row, "negated", path, line), answer, dropped)
        elif halves := _halves(masked, answer):
            yield from masked_fact(*halves, answer, dropped)
        else:
            dropped["row without a negation"] += 1


def _halves(text: str, answer: str) -> tuple[str, str] | None:
    """Cut "<affirmative> <negated with [MASK]>" (Hosseini et al. 2021) in two, and mask the affirmative alike."""
    word = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)", re.IGNORECASE)
    cuts = [gap.end() for gap in re.finditer(r"[.!?]\W*\s", text.partition(MASK)[0])]
    # The negation begins as the affirmative does, and near the middle.
    for cut in sorted(
        cuts, key=lambda cut: (not text.startswith(text[:3], cut), abs(cut - len(text) / 2))
    ):
        affirmative, negated = text[:cut].strip(), text[cut:]
        earlier = len(word.findall(negated.partition(MASK)[0]))
        for match in list(word.finditer(affirmative))[earlier : earlier + 1]:
            return affirmative[: match.start()] + MASK + affirmative[match.end() :], negated
    return None
