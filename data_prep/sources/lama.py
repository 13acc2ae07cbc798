"""Read facts from LAMA (Petroni et al. 2019) and Negated LAMA (Kassner and Schütze 2020).

The rows of wiki20k (Hosseini et al. 2021) have nearly the same form, and are read here too. So
are a user's own facts (docs/formats.md).
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path

from data_prep.examples import Dropped, Fact, Statement
from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json_rows, read_lines
from data_prep.files.tables import Columns, first_json_keys
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import find_file, require_file
from data_prep.sources.pairs import filled_rows

MASK = "[MASK]"
# LAMA keeps Google-RE's templates in its code. [X] is the subject, and [Y] is the answer.
GOOGLE_RE_TEMPLATES = {
    "place_of_birth_test": ("[X] was born in [Y] .", "[X] was not born in [Y] ."),
    "date_of_birth_test": ("[X] (born [Y]).", "[X] (not born [Y])."),
    "place_of_death_test": ("[X] died in [Y] .", "[X] did not die in [Y] ."),
}
# LAMA types these relations as having one answer, but a town lies in a county and in a country too.
SEVERAL_ANSWERS = {
    "P37",
    "P127",
    "P131",
    "P136",
    "P138",
    "P140",
    "P264",
    "P276",
    "P279",
    "P361",
    "P413",
}
# Besides adding a cue, a negation may remove and add these words.
MAY_REMOVE = {"a", "an", "some", "used", "to"}
MAY_ADD = {"do", "does", "did", "a", "an", "any"}
# Two forms of any other verb in the templates begin with the same letter.
IRREGULAR_VERBS = {"went": "go", "ate": "eat"}

FACT_COLUMNS: Columns = {
    "affirmative": ["affirmative", "sentence", "fact", "text"],
    "negated": ["negated", "negation", "negative"],
    "answer": ["answer", "word", "obj_label"],
}

WORD = re.compile(r"[\w'’]+")
SENTENCE_END = re.compile(r"[.!?]\W*\s")


def read_lama(folder: Path, dropped: Dropped) -> Iterator[Fact]:
    """T-REx and Google-RE through their templates, then the negated rows of ConceptNet and SQuAD.

    `dropped` counts what is left out, by reason.
    """
    for _, fact in read_relations(folder, dropped):
        yield fact
    for name in ("ConceptNet", "Squad"):
        path = find_file(require_file(folder, "relations").parent / name, "test")
        if path:
            yield from read_fact_rows(path, dropped)


def one_answer_relations(folder: Path) -> set[str]:
    """The relations in which a subject has one right answer, so that any other answer is false."""
    names = set()
    for _, row in read_json_rows(require_file(folder, "relations")):
        if row.get("type") in ("1-1", "N-1"):
            names.add(str(row.get("relation")))
    return names - SEVERAL_ANSWERS


def read_relations(
    folder: Path, dropped: Dropped, only: Container[str] | None = None
) -> Iterator[tuple[str, Fact]]:
    """The facts of T-REx and Google-RE, each with the name of its relation."""
    relations = require_file(folder, "relations")
    templates = dict(GOOGLE_RE_TEMPLATES)
    for line, row in read_json_rows(relations):
        name, template = _texts(row, ["relation", "template"], relations, line)
        templates[name] = (template, row.get("template_negated") or "")

    for name, (template, negated_template) in sorted(templates.items()):
        if only is not None and name not in only:
            continue
        path = find_file(relations.parent, name)
        if not path:  # LAMA itself lists relations for which it has no facts.
            dropped["relation without a file of facts"] += 1
            continue
        for line, row in read_json_rows(path):
            if not negated_template:
                dropped["relation without a negated template"] += 1
                continue
            subject, answer = _texts(row, ["sub_label", "obj_label"], path, line)
            affirmative = template.replace("[Y]", MASK).replace("[X]", subject)
            negated = negated_template.replace("[Y]", MASK).replace("[X]", subject)
            for fact in masked_fact(affirmative, negated, answer, dropped):
                yield name, fact


def read_fact_rows(path: Path, dropped: Dropped, lines: Iterable[str] = ()) -> Iterator[Fact]:
    """Read rows whose negation is under `negated`, or follows the affirmative in one string."""
    for line, row in read_json_rows(path, lines):
        masked, answer = _texts(row, ["masked_sentences", "obj_label"], path, line)
        if row.get("negated"):
            [negated] = _texts(row, ["negated"], path, line)
            yield from masked_fact(masked, negated, answer, dropped)
            continue
        sentences = _split_in_two(masked, answer)
        if sentences:
            yield from masked_fact(*sentences, answer, dropped)
        else:
            dropped["row without a negation"] += 1


def _texts(row: Json, keys: list[str], path: Path, line: int) -> Iterator[str]:
    """The text under each key. Where LAMA has a list of texts, the first one is used."""
    for key in keys:
        value = row.get(key)
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, str | int):
            raise InputError(f"{path}, line {line}: the row has no text under {key!r}.")
        yield str(value).strip()


def _split_in_two(text: str, answer: str) -> tuple[str, str] | None:
    """Split "Owls hunt mice. Owls do not hunt [MASK].", and mask the answer in the first half."""
    before_mask = text.partition(MASK)[0]
    cuts = [match.end() for match in SENTENCE_END.finditer(before_mask)]
    # Try first the cuts after which the text begins again, and among those the most central.
    cuts.sort(key=lambda cut: abs(cut - len(text) / 2))
    cuts.sort(key=lambda cut: not text.startswith(text[:3], cut))

    answer_word = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)", re.IGNORECASE)
    for cut in cuts:
        affirmative = text[:cut].strip()
        matches = list(answer_word.finditer(affirmative))
        # The answer may occur several times. Mask the same occurrence as in the negation.
        occurrence = len(answer_word.findall(before_mask[cut:]))
        if occurrence < len(matches):
            start, end = matches[occurrence].span()
            return affirmative[:start] + MASK + affirmative[end:], text[cut:]
    return None


def is_negation(affirmative: str, negated: str) -> bool:
    """Whether `negated` adds a cue, and changes nothing else but the form of one verb."""
    before = set(WORD.findall(affirmative.lower()))
    after = set(WORD.findall(negated.lower()))
    removed = before - after - MAY_REMOVE
    added = after - before - MAY_ADD
    old_initials = [IRREGULAR_VERBS.get(word, word)[0] for word in removed]
    new_initials = [word[0] for word in added if not count_cues(word)]
    if len(removed) > 1 or new_initials not in ([], old_initials):
        return False
    return count_cues(negated) > count_cues(affirmative)


def masked_fact(
    affirmative: str,
    negated: str,
    answer: str,
    dropped: Dropped,
    negates: Callable[[str, str], bool] = is_negation,
) -> Iterator[Fact]:
    """Yield the fact that two masked sentences make, or count in `dropped` why they make none."""
    if affirmative.count(MASK) != 1 or negated.count(MASK) != 1 or not answer:
        dropped["fact without exactly one answer"] += 1
    elif affirmative == negated:
        dropped["negation equals its affirmative"] += 1
    elif not negates(affirmative, negated):
        dropped["not a negation of its affirmative"] += 1
    else:
        yield Fact(_unmask(affirmative, answer), _unmask(negated, answer))


def _unmask(masked: str, answer: str) -> Statement:
    masked = re.sub(r" \.$", ".", masked.strip())  # LAMA's templates end in a space and a period.
    start = masked.index(MASK)
    return Statement(masked.replace(MASK, answer), (start, start + len(answer)))


def read_facts(path: Path, dropped: Dropped) -> Iterator[Fact]:
    """Read rows in LAMA's form, or a table of sentences, their negations and their answers."""
    lines = list(read_lines(path))
    if "masked_sentences" in first_json_keys(path, lines):
        yield from read_fact_rows(path, dropped, lines)
        return
    seen = set()
    for line, (affirmative, negated, answer) in filled_rows(path, FACT_COLUMNS, lines):
        where = f"{path}, line {line}"
        affirmative = _mask(affirmative, answer, where)
        negated = _mask(negated, answer, where)
        if (affirmative, answer) in seen:
            dropped["fact that an earlier row has too"] += 1
            continue
        for fact in masked_fact(affirmative, negated, answer, dropped, _is_not_swapped):
            seen.add((affirmative, answer))
            yield fact


def _mask(sentence: str, answer: str, where: str) -> str:
    if MASK not in sentence:
        sentence = re.sub(rf"(?<!\w){re.escape(answer)}(?!\w)", MASK, sentence)
    if sentence.count(MASK) != 1:
        raise InputError(
            f"{where}: each sentence must hold the answer {answer!r} once, or {MASK} in its place."
        )
    return sentence


def _is_not_swapped(affirmative: str, negated: str) -> bool:
    """A user's negation need not add a cue ("fails to"), but it may not have fewer of them."""
    return count_cues(negated) >= count_cues(affirmative)
