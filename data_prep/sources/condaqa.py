"""Read CondaQA (Ravichander et al. 2022): questions on a passage with negation, and on three edits of it."""

from pathlib import Path

from data_prep.console import InputError
from data_prep.negation.sentences import split_sentences
from data_prep.sources.items import Item, file_of, filled_rows
from data_prep.sources.pairs import PairFile, label_name, matching_key

LABELS = ("yes", "no", "don't_know")  # any other answer is a span of the passage
EDITS = ("original", "paraphrase", "scope", "affirmative")
COLUMNS = {
    "passage": ("sentence1", "passage"),
    "question": ("sentence2", "question"),
    "label": ("label",),
    **{
        name: (name,)
        for name in (
            "original passage",
            "original sentence",
            "PassageID",
            "QuestionID",
            "PassageEditID",
        )
    },
}


def read_condaqa(path: Path) -> PairFile:
    items = []
    for line, (passage, question, label, original, sentence, *names, edit) in filled_rows(
        path, COLUMNS
    ):
        if edit not in map(str, range(len(EDITS))):
            raise InputError(
                f"{path}, line {line}: PassageEditID is {edit!r}, where 0, 1, 2 or 3 belongs."
            )
        focus, answer = (
            (counterpart(sentence, original, passage),),
            label_name(label.replace("’", "'")),
        )
        items.append(
            Item(passage, question, answer, focus=focus, edit=(names[0], names[1], int(edit)))
        )
    return file_of(path, items)


def counterpart(sentence: str, original: str, passage: str) -> str:
    """What the original passage's negated sentence has become in this one. It is always text of this one."""
    if sentence in passage:
        return sentence
    sentences, (before, wanted) = split_sentences(passage), matching_key(original, sentence)
    # A sentence that the original has in its other parts was not edited.
    changed = [
        each for each in sentences if matching_key(each)[0] not in before.replace(wanted, " ")
    ] or sentences
    words = set(sentence.lower().split())
    return max(
        changed, key=lambda each: len(words & (own := set(each.lower().split()))) / len(words | own)
    )
