"""Read the second paper's six tasks, its sentences with their interpretations, and SST-2."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.files.console import InputError, counted, say
from data_prep.files.reading import read_json_rows
from data_prep.files.tables import PAIR_COLUMNS, Columns, read_table
from data_prep.negation.sentences import split_sentences
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import (
    TWO_WAY,
    Item,
    Pair,
    PairFile,
    file_of,
    filled_rows,
    label_name,
    labelled_pairs,
    matching_key,
    plain_text,
    require_label,
)

LETTERS = ("a", "b", "c", "d", "e")
TRUTH = ("false", "true")
TOP_SCORE = 5
SENTIMENTS = ("negative", "positive")
CONDAQA_LABELS = ("yes", "no", "don't_know")  # Any other answer is a span of the passage.

# Each token is listed with the space that goes when it becomes a punctuation mark.
TREEBANK_TOKENS = {
    "-LRB- ": "(",
    " -RRB-": ")",
    "-LSB- ": "[",
    " -RSB-": "]",
    "-LCB- ": "{",
    " -RCB-": "}",
    "`` ": '"',
    " ''": '"',
}
# This matches the space before a punctuation mark or a clitic such as n't.
EXTRA_SPACE = re.compile(r" (?=(?:[,;:.!?%]|n't|'(?:s|ve|re|d|m|ll))(?:[\s)\]\",;:.!?]|$))")

# The columns of each task's table. The rows of CommonsenseQA and WSC are nested JSON.
COLUMNS: dict[str, Columns] = {
    "condaqa": {
        "passage": ["sentence1", "passage"],
        "question": ["sentence2", "question"],
        "label": ["label"],
        "original passage": ["original passage"],
        "original sentence": ["original sentence"],
        "PassageID": ["PassageID"],
        "QuestionID": ["QuestionID"],
        "PassageEditID": ["PassageEditID"],
    },
    "qnli": {
        "sentence": ["sentence", "premise"],
        "question": ["question", "hypothesis"],
        "label": ["label"],
    },
    "wic": {name: [name] for name in ("word", "sentence1", "sentence2", "label")},
    "stsb": {
        "sentence1": ["sentence1", "premise"],
        "sentence2": ["sentence2", "hypothesis"],
        "score": ["score", "label"],
    },
    "sst2": {"sentence": ["sentence", "text"], "label": ["label"]},
    "afin": {
        "sentence": ["sentence", "negated", "source", "input", *PAIR_COLUMNS["premise"]],
        "interpretation": [
            "pi",
            "affirmative_interpretation",
            "interpretation",
            "affirmative",
            "target",
            "output",
            *PAIR_COLUMNS["hypothesis"],
        ],
    },
    "interpretations": {  # This is the table of --affirm-file.
        "sentence": ["sentence", "text"],
        "interpretation": ["interpretation", "affirmative_interpretation", "paraphrase"],
    },
}


def read_commonsenseqa(path: Path, lines: Iterable[str] = ()) -> PairFile:
    items = []
    keys = ["question.stem", "question.choices", "answerKey"]
    for where, (question, choices, answer) in _nested_rows(path, keys, lines):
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


def read_qnli(path: Path, lines: Iterable[str] = ()) -> PairFile:
    file = labelled_pairs(path, read_table(path, COLUMNS["qnli"], lines=lines), TWO_WAY)
    items = [Item(pair.premise, pair.hypothesis, pair.label) for pair in file.pairs]
    return replace(file, pairs=list(items))


def read_sst2(path: Path, lines: Iterable[str] = ()) -> PairFile:
    name_of = PairReader(labels=",".join(SENTIMENTS)).name_of
    return labelled_pairs(path, read_table(path, COLUMNS["sst2"], lines=lines), SENTIMENTS, name_of)


def read_wic(path: Path, lines: Iterable[str] = ()) -> PairFile:
    """The word is written before each of its two sentences."""
    items = []
    for line, (word, first, second, label) in filled_rows(path, COLUMNS["wic"], lines):
        label = _truth_label(label, f"{path}, line {line}")
        items.append(Item(f"{word}: {first}", f"{word}: {second}", label, focus=(first, second)))
    return file_of(path, items)


def read_wsc(path: Path, lines: Iterable[str] = ()) -> PairFile:
    """The pronoun is put between asterisks, because a text can have the same one twice."""
    items = []
    keys = ["text", "target.span1_text", "target.span2_text", "target.span2_index", "label"]
    for where, values in _nested_rows(path, keys, lines):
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


def read_stsb(path: Path, lines: Iterable[str] = ()) -> PairFile:
    items = []
    for line, (first, second, written) in filled_rows(path, COLUMNS["stsb"], lines):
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


def _nested_rows(
    path: Path, keys: list[str], lines: Iterable[str]
) -> Iterator[tuple[str, list[Any]]]:
    """Each JSON row's place, for messages, with its values under keys such as "question.stem"."""
    for line, row in read_json_rows(path, lines):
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


def _truth_label(written: str, where: str) -> str:
    label = {"0": "false", "1": "true"}.get(written, written.lower())
    return require_label(written, label, TRUTH, where)


def read_afin(path: Path, lines: Iterable[str] = ()) -> PairFile:
    """AFIN or Large-AFIN. A sentence is the premise, and its interpretation the hypothesis."""
    rows = []
    for _, (sentence, interpretation) in filled_rows(path, COLUMNS["afin"], lines):
        rows.append(Pair(untokenized(sentence), untokenized(interpretation)))
    return file_of(path, rows)


def with_new_sentences(file: PairFile, train: Iterable[Pair]) -> PairFile:
    """A sentence can have several interpretations, and AFIN's own split puts some on each side."""
    seen = {matching_key(pair.premise) for pair in train}
    pairs = [pair for pair in file.pairs if matching_key(pair.premise) not in seen]
    if not pairs:
        raise InputError(f"Every sentence to score in {file.path} is also one to train on.")
    if len(pairs) < len(file.pairs):
        left_out = counted(len(file.pairs) - len(pairs))
        say(f"{file.path}: left out {left_out} whose sentence is also in the training set")
    return PairFile(file.path, pairs)


def untokenized(text: str) -> str:
    """Turn the Penn Treebank's "do n't -LRB- yet -RRB- ." into "don't (yet).", as in the tasks."""
    for token, mark in TREEBANK_TOKENS.items():
        text = text.replace(token, mark).replace(token.strip(), mark)
    return EXTRA_SPACE.sub("", text)


def read_condaqa(path: Path, lines: Iterable[str] = ()) -> PairFile:
    """Ravichander et al. (2022): questions on a negated passage, and on three edits of it."""
    items = []
    for line, cells in filled_rows(path, COLUMNS["condaqa"], lines):
        passage, question, label, original, sentence, passage_id, question_id, edit_id = cells
        if edit_id not in ("0", "1", "2", "3"):
            raise InputError(
                f"{path}, line {line}: PassageEditID is {edit_id!r}, not 0, 1, 2 or 3."
            )
        answer = label_name(label.replace("’", "'"))
        focus = counterpart(sentence, original, passage)
        edit = (passage_id, question_id, int(edit_id))
        items.append(Item(passage, question, answer, focus=(focus,), edit=edit))
    return file_of(path, items)


def counterpart(sentence: str, original: str, passage: str) -> str:
    """The sentence of the edited `passage` that stands for the `original`'s negated `sentence`."""
    if sentence in passage:
        return sentence
    # A sentence that is also in the rest of the original passage was not edited.
    original_key, sentence_key = matching_key(original, sentence)
    rest = original_key.replace(sentence_key, " ")
    candidates = split_sentences(passage)
    edited = [text for text in candidates if matching_key(text)[0] not in rest]
    words = set(sentence.lower().split())

    def overlap(candidate: str) -> float:
        candidate_words = set(candidate.lower().split())
        return len(words & candidate_words) / len(words | candidate_words)

    return max(edited or candidates, key=overlap)
