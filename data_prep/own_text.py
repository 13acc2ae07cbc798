"""Users' own text: a corpus in the place of books and Wikipedia."""

from collections.abc import Callable, Iterable, Iterator

from data_prep.background import BLOCK_TOKENS, PASSAGE_BLOCKS, cut_blocks, wanted_blocks
from data_prep.console import InputError
from data_prep.examples import Corrupt, Example, Tally
from data_prep.sampling import Reservoir
from data_prep.sources.corpora import Document

CORPUS = "corpus"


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
