"""Read CondaQA (Ravichander et al. 2022): questions on a negated passage and three edits of it."""

from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.tables import COLUMNS
from data_prep.negation.sentences import split_sentences
from data_prep.sources.items import Item, file_of, filled_rows
from data_prep.sources.pairs import PairFile, label_name, matching_key

LABELS = ("yes", "no", "don't_know")  # Any other answer is a span of the passage.


def read_condaqa(path: Path) -> PairFile:
    items = []
    for line, cells in filled_rows(path, COLUMNS["condaqa"]):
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
