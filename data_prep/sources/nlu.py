"""Read the second paper's other five tasks (CommonsenseQA, QNLI, WiC, WSC, STS-B), and SST-2."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.files.console import InputError
from data_prep.files.reading import read_json_rows
from data_prep.files.tables import COLUMNS
from data_prep.sources.items import Item, file_of, filled_rows, plain_text
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import TWO_WAY, PairFile, read_pairs

LETTERS = ("a", "b", "c", "d", "e")
TRUTH = ("false", "true")
TOP_SCORE = 5
SENTIMENTS = ("negative", "positive")


def read_commonsenseqa(path: Path) -> PairFile:
    items = []
    keys = ["question.stem", "question.choices", "answerKey"]
    for where, (question, choices, answer) in _nested_rows(path, keys):
        answer = str(answer).lower()
        try:
            by_letter = {choice["label"].lower(): choice["text"] for choice in choices}
            texts = tuple(plain_text(by_letter[letter] or "") for letter in LETTERS)
            is_valid = len(choices) == 5 and all(texts) and answer in LETTERS
        except (AttributeError, KeyError, TypeError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"{where}: needs five choices, labelled A to E, and one as its answerKey."
            )
        items.append(Item(plain_text(question), "", answer, texts))
    return file_of(path, items)


def read_qnli(path: Path) -> PairFile:
    file = read_pairs(path, TWO_WAY, COLUMNS["qnli"])
    items = [Item(pair.premise, pair.hypothesis, pair.label) for pair in file.pairs]
    return replace(file, pairs=list(items))


def read_sst2(path: Path) -> PairFile:
    return read_pairs(
        path, SENTIMENTS, COLUMNS["sst2"], PairReader(None, "negative,positive").name_of
    )


def read_wic(path: Path) -> PairFile:
    """The word is written before each of its two sentences."""
    items = []
    for line, (word, first, second, label) in filled_rows(path, COLUMNS["wic"]):
        label = _truth_label(label, f"{path}, line {line}")
        items.append(Item(f"{word}: {first}", f"{word}: {second}", label, focus=(first, second)))
    return file_of(path, items)


def read_wsc(path: Path) -> PairFile:
    """The pronoun is put between asterisks, because a text can have the same one twice."""
    items = []
    keys = ["text", "target.span1_text", "target.span2_text", "target.span2_index", "label"]
    for where, values in _nested_rows(path, keys):
        text, noun, pronoun, index, label = map(plain_text, values)
        words = text.split()
        index = index.removesuffix(".0")
        if index not in map(str, range(len(words))):
            raise InputError(
                f"{where}: span2_index is {index!r}, which is not the place of a word."
            )
        place = int(index)
        # The neighbours are tried too, because the index of one row in the dev set is off by one.
        for near in (place, place + 1, place - 1):
            if 0 <= near < len(words) and pronoun in words[near]:
                words[near] = words[near].replace(pronoun, f"*{pronoun}*", 1)
                break
        else:
            words[place] = f"*{words[place]}*"
        question = f"Does *{pronoun}* refer to {noun}?"
        label = _truth_label(label, where)
        items.append(Item(" ".join(words), question, label, focus=(text,)))
    return file_of(path, items)


def read_stsb(path: Path) -> PairFile:
    items = []
    for line, (first, second, written) in filled_rows(path, COLUMNS["stsb"]):
        try:
            score = float(written.replace(",", "."))  # A spreadsheet may write a decimal comma.
        except ValueError:
            score = -1.0
        if not 0 <= score <= TOP_SCORE:
            raise InputError(
                f"{path}, line {line}: the score is {written!r}, "
                f"not a number from 0 to {TOP_SCORE}."
            )
        items.append(Item(first, second, str(score)))
    return file_of(path, items)


def _nested_rows(path: Path, keys: list[str]) -> Iterator[tuple[str, list[Any]]]:
    """Each JSON row's place, for messages, with its values under keys such as "question.stem"."""
    for line, row in read_json_rows(path):
        where = f"{path}, line {line}"
        values = []
        for key in keys:
            value: Any = row
            for name in key.split("."):
                value = value.get(name) if isinstance(value, dict) else None
            if value is None or not str(value).strip():
                raise InputError(f"{where}: {key} is missing or empty.")
            values.append(value)
        yield where, values


def _truth_label(label: str, where: str) -> str:
    if label in ("0", "1"):
        return TRUTH[int(label)]
    if label.lower() not in TRUTH:
        raise InputError(f"{where}: the label {label!r} is neither true nor false.")
    return label.lower()
