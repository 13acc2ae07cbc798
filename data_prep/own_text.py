"""Users' own text: a corpus in the place of books and Wikipedia, and a table of facts in LAMA's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from data_prep.background import BLOCK_TOKENS, PASSAGE_BLOCKS, cut_blocks, wanted_blocks
from data_prep.console import InputError, tracked
from data_prep.examples import Corrupt, Example, Tally
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact
from data_prep.sampling import Reservoir
from data_prep.sources.corpora import Document
from data_prep.sources.files import files_under
from data_prep.sources.items import filled_rows
from data_prep.sources.lama import MASK, masked_fact, read_fact_rows
from data_prep.sources.reading import read_json_rows, read_lines, say_if_guessed
from data_prep.sources.tables import is_json

CORPUS = "corpus"
FACT_COLUMNS = {
    "affirmative": ("affirmative", "sentence", "fact", "text"),
    "negated": ("negated", "negation", "negative"),
    "answer": ("answer", "word", "obj_label"),
}


def read_corpus(source: Path) -> Iterator[Document]:
    """A document for each text file, and for each row of a file of JSON."""
    for path in tracked(CORPUS, files_under(source) if source.is_dir() else [source]):
        name = path.relative_to(source).as_posix().removesuffix(".gz") if source.is_dir() else ""
        if (
            path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
        ):  # prose can begin with anything
            for line, row in read_json_rows(path):
                if not isinstance(row.get("text"), str):
                    raise InputError(
                        f'{path}, line {line}: a row of a corpus in JSON needs a "text". Move other files out.'
                    )
                yield _document(f"{name}#{line}", row["text"].splitlines())
        else:
            yield _document(name, read_lines(path))
        say_if_guessed(path)


def _document(name: str, lines: Iterable[str]) -> Document:
    """Lines may be wrapped: only a blank one ends a paragraph."""
    runs = groupby((" ".join(line.split()) for line in lines), bool)
    return Document(name, [" ".join(run) for filled, run in runs if filled])


def build_corpus(
    documents: Iterable[Document],
    count_tokens: Callable[[str], int],
    corrupt: Corrupt,
    scale: float,
    seed: int,
    tally: Tally,
) -> Iterator[Example]:
    """As many blocks as the paper's whole background has. A document's short last block counts too."""
    tally.wanted[CORPUS] = sum(wanted_blocks(scale).values())
    chosen = Reservoir[tuple[str, str]](tally.wanted[CORPUS], seed)

    def count(word: str) -> int:
        if (tokens := count_tokens(word)) > BLOCK_TOKENS:
            tally.dropped["word that is longer than a block"] += 1
        return tokens

    for document in documents:
        for number, block in enumerate(cut_blocks(document, count, shortest=1)):
            chosen.offer(block, (block, f"{CORPUS}:{document.name}/{number // PASSAGE_BLOCKS}"))
    if tally.wanted[CORPUS] and not len(chosen):
        raise InputError("--corpus has no text.")
    samples = corrupt((block for block, _ in chosen), len(chosen))
    return (
        Example(block, CORPUS, group, samples=tuple(s))
        for (block, group), s in zip(chosen, samples, strict=True)
    )


def read_facts(path: Path, dropped: Counter[str]) -> Iterator[Fact]:
    """Rows in LAMA's form; or a table of a sentence, its negation, and the word that the negation makes false."""
    if is_json(path) and all(
        "masked_sentences" in row for _, row in islice(read_json_rows(path), 1)
    ):
        yield from read_fact_rows(path, dropped)
        return
    seen = set()
    for line, (affirmative, negated, answer) in filled_rows(path, FACT_COLUMNS):
        word = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)")
        masked = [text if MASK in text else word.sub(MASK, text) for text in (affirmative, negated)]
        if any(text.count(MASK) != 1 for text in masked):
            raise InputError(
                f"{path}, line {line}: each sentence must hold the answer {answer!r} once, or {MASK} in its place."
            )
        if (masked[0], answer) in seen:
            dropped["fact that an earlier row has too"] += 1
            continue
        for fact in masked_fact(masked[0], masked[1], answer, dropped, _is_not_swapped):
            seen.add((masked[0], answer))
            yield fact
    say_if_guessed(path)


def _is_not_swapped(affirmative: str, negated: str) -> bool:
    """A user's own negation may take any form, such as "is unable to"."""
    return count_cues(negated) >= count_cues(affirmative)
