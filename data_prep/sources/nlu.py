"""Read the poster's other five tasks: CommonsenseQA, QNLI, WiC, WSC and STS-B."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources.items import Item, file_of, filled_rows, spaced
from data_prep.sources.pairs import ENTAILMENT, PairFile, read_pairs
from data_prep.sources.reading import read_json_rows

LETTERS = ("a", "b", "c", "d", "e")
TRUTH = ("false", "true")
QNLI_LABELS = (ENTAILMENT, "not_entailment")
TOP_SCORE = 5


def read_commonsenseqa(path: Path) -> PairFile:
    items = []
    for line, (question, choices, answer) in _nested(
        path, "question.stem", "question.choices", "answerKey"
    ):
        listed = (
            [choice for choice in choices if isinstance(choice, dict)]
            if isinstance(choices, list)
            else []
        )
        texts = {
            str(choice.get("label")).lower(): spaced(choice.get("text") or "") for choice in listed
        }
        if (
            len(listed) != len(LETTERS)
            or not all(map(texts.get, LETTERS))
            or str(answer).lower() not in LETTERS
        ):
            raise InputError(
                f"{path}, line {line}: needs five choices, labelled A to E, and one as its answerKey."
            )
        items.append(
            Item(spaced(question), "", answer.lower(), tuple(texts[letter] for letter in LETTERS))
        )
    return file_of(path, items)


def read_qnli(path: Path) -> PairFile:
    columns = {
        "sentence": ("sentence", "premise"),
        "question": ("question", "hypothesis"),
        "label": ("label",),
    }
    file = read_pairs(path, QNLI_LABELS, columns)
    return PairFile(
        path,
        [Item(pair.premise, pair.hypothesis, pair.label) for pair in file.pairs],
        file.unlabelled,
    )


def read_wic(path: Path) -> PairFile:
    """The word stands before each of its two sentences."""
    rows = filled_rows(
        path, {name: (name,) for name in ("word", "sentence1", "sentence2", "label")}
    )
    return file_of(path, [
        Item(f"{word}: {first}", f"{word}: {second}", _truth(label, path, line), focus=(first, second))
        for line, (word, first, second, label) in rows
    ])  # fmt: skip


def read_wsc(path: Path) -> PairFile:
    """The pronoun is starred, since a text can have it twice."""
    items = []
    keys = ("text", "target.span1_text", "target.span2_text", "target.span2_index", "label")
    for line, values in _nested(path, *keys):
        text, noun, pronoun, index, label = map(spaced, values)
        words = text.split()
        if (place := {str(n): n for n in range(len(words))}.get(index.removesuffix(".0"))) is None:
            raise InputError(
                f"{path}, line {line}: span2_index is {index!r}, which is not the place of a word."
            )
        near = (
            n for n in (place, place + 1, place - 1) if 0 <= n < len(words) and pronoun in words[n]
        )
        place = next(near, place)  # one dev row's index is off by one
        own = pronoun if pronoun in words[place] else words[place]
        words[place] = words[place].replace(own, f"*{own}*", 1)
        question = f"Does *{pronoun}* refer to {noun}?"
        items.append(Item(" ".join(words), question, _truth(label, path, line), focus=(text,)))
    return file_of(path, items)


def read_stsb(path: Path) -> PairFile:
    items = []
    columns = {
        "sentence1": ("sentence1", "premise"),
        "sentence2": ("sentence2", "hypothesis"),
        "score": ("score", "label"),
    }
    for line, (first, second, written) in filled_rows(path, columns):
        try:
            score = float(written.replace(",", "."))  # a spreadsheet may have saved a decimal comma
        except ValueError:
            score = -1.0
        if not 0 <= score <= TOP_SCORE:
            raise InputError(
                f"{path}, line {line}: the score is {written!r}, not a number from 0 to {TOP_SCORE}."
            )
        items.append(Item(first, second, str(score)))
    return file_of(path, items)


def _nested(path: Path, *keys: str) -> Iterator[tuple[int, list[Any]]]:
    """Each JSON row's line, and its values at keys such as "question.stem"."""
    for line, row in read_json_rows(path):
        values = []
        for key in keys:
            value: Any = row
            for part in key.split("."):
                value = value.get(part) if isinstance(value, dict) else None
            if value is None or not str(value).strip():
                raise InputError(f"{path}, line {line}: {key} is missing or empty.")
            values.append(value)
        yield line, values


def _truth(label: str, path: Path, line: int) -> str:
    name = {"0": "false", "1": "true"}.get(label, label.lower())
    if name not in TRUTH:
        raise InputError(f"{path}, line {line}: the label {label!r} is neither true nor false.")
    return name
