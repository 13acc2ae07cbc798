"""The share of each corpus that has a negation cue, by the lexicon and by the tagger."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from data_prep.negation.cues import count_cues
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir
from data_prep.sources.catalog import locate, split_path
from data_prep.sources.corpora import Document, read_articles, read_books
from data_prep.sources.pairs import NLI_TASKS, read_pairs
from electra_min.rtd.cue_tagger import CueTagger

SAMPLE = 2000  # The tagger reads this many texts of each corpus.


@dataclass(frozen=True)
class CueShare:
    size: int
    lexicon: float
    tagger: float


def cue_shares(data_dir: Path, tagger: CueTagger) -> dict[str, CueShare]:
    articles = read_articles(locate("wikipedia", data_dir))
    books = read_books(locate("books", data_dir))
    shares = {
        "Wikipedia sentences": _cue_share(_sentences(articles), tagger),
        "Book sentences": _cue_share(_sentences(books), tagger),
    }
    for task in NLI_TASKS:
        pairs = read_pairs(split_path(task, "train", data_dir)).pairs
        texts = [(pair.premise, pair.hypothesis) for pair in pairs]
        shares[f"{task.upper()} pairs"] = _cue_share(map(" ".join, texts), tagger)
        shares[f"{task.upper()} sentences"] = _cue_share(chain.from_iterable(texts), tagger)
    return shares


def _sentences(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        unfinished = ""  # A book's lines may be wrapped within a sentence.
        for line in document.paragraphs:
            *sentences, unfinished = split_sentences(f"{unfinished} {line}")
            yield from sentences
            if unfinished.rstrip("\"'”’)").endswith((".", "!", "?")):
                yield unfinished
                unfinished = ""
        yield from split_sentences(unfinished)


def _cue_share(texts: Iterable[str], tagger: CueTagger) -> CueShare:
    sample = Reservoir[str](SAMPLE, seed=0)
    size = 0
    with_cue = 0
    for size, text in enumerate(texts, 1):
        with_cue += count_cues(text) > 0
        sample.offer(str(size), text)
    tagged = sum(cues > 0 for cues in tagger.count(sample))
    return CueShare(size, with_cue / max(size, 1), tagged / max(len(sample), 1))
