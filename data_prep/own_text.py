"""A user's own corpus, in the place of the books and Wikipedia, and as a source of facts."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate

from data_prep.background import (
    BLOCK_TOKENS,
    CountTokens,
    corrupt_blocks,
    cut_blocks,
    wanted_blocks,
    with_passage_size,
)
from data_prep.examples import Corrupt, Dropped, Example, Tally
from data_prep.expanded_lama import GroupedFact
from data_prep.files.console import InputError
from data_prep.negation.rule import UNSURE, negate
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir
from data_prep.sources.corpora import Document

CORPUS = "corpus"


def passage_group(document: Document, block_number: int, passage_size: int) -> str:
    return f"{CORPUS}:{document.name}/{block_number // passage_size}"


def build_corpus(
    documents: Iterable[Document],
    count_tokens: CountTokens,
    corrupt: Corrupt,
    scale: float,
    seed: int,
    tally: Tally,
) -> Iterator[Example]:
    """As many blocks as the paper's whole background has. A document's short last block counts."""
    size = sum(wanted_blocks(scale).values())
    tally.wanted[CORPUS] = size
    chosen = Reservoir[tuple[str, str]](size, seed)

    def count_and_tally(word: str) -> int:
        tokens = count_tokens(word)
        if tokens > BLOCK_TOKENS:
            tally.dropped["word that is longer than a block"] += 1
        return tokens

    documents, passage_size = with_passage_size(documents, count_tokens)
    for document in documents:
        for number, block in enumerate(cut_blocks(document, count_and_tally, shortest=1)):
            chosen.offer(block, (block, passage_group(document, number, passage_size)))
    if size and not len(chosen):
        raise InputError("--corpus has no text.")
    return corrupt_blocks({CORPUS: chosen}, corrupt)


def corpus_facts(
    documents: Iterable[Document], count_tokens: CountTokens, dropped: Dropped
) -> Iterator[GroupedFact]:
    """Sentences negated by rule. Each is grouped with the passage in which it lies.

    A fact that is held out is therefore not trained on as part of the background.
    """
    documents, passage_size = with_passage_size(documents, count_tokens)
    for document in documents:
        blocks = cut_blocks(document, count_tokens, shortest=1)
        block_ends = list(accumulate(len(block.split()) for block in blocks))  # They are in words.
        end = 0
        for paragraph in document.paragraphs:
            for sentence in split_sentences(paragraph):
                start = end
                # A word that is longer than a block is in none of them.
                end += sum(count_tokens(word) <= BLOCK_TOKENS for word in sentence.split())
                group = passage_group(document, bisect(block_ends, start), passage_size)
                fact = negate(sentence)
                if not fact:
                    dropped[UNSURE] += 1
                elif group != passage_group(document, bisect(block_ends, end - 1), passage_size):
                    dropped["sentence that runs into the next passage"] += 1
                else:
                    yield fact, group
