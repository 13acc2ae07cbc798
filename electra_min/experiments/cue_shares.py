"""The share of each corpus that has a negation cue, by the lexicon and by the tagger."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from data_prep.negation.cues import count_cues
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir
from data_prep.sources.catalog import locate
from data_prep.sources.corpora import Document, read_articles, read_books
from data_prep.sources.pairs import NLI_TASKS, read_pairs, train_path
from electra_min.rtd.cue_tagger import CueTagger

SAMPLE = 2000  # texts of each corpus that the tagger reads


def cue_shares(data_dir: Path, tagger: CueTagger) -> dict[str, dict[str, Any]]:
    shares = {
        "Wikipedia sentences": _shares(
            _sentences(read_articles(locate("wikipedia", data_dir))), tagger
        ),
        "Book sentences": _shares(_sentences(read_books(locate("books", data_dir))), tagger),
    }
    for task in NLI_TASKS:
        pairs = read_pairs(train_path(task, data_dir)).pairs
        shares[f"{task.upper()} pairs"] = _shares(
            (f"{pair.premise} {pair.hypothesis}" for pair in pairs), tagger
        )
        halves = (text for pair in pairs for text in (pair.premise, pair.hypothesis))
        shares[f"{task.upper()} sentences"] = _shares(halves, tagger)
    return shares


def _sentences(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        joined = ""
        for line in document.paragraphs:  # a book's lines may be wrapped within a sentence
            *whole, joined = split_sentences(f"{joined} {line}")
            if joined.rstrip("\"'”’)").endswith((".", "!", "?")):
                whole, joined = [*whole, joined], ""
            yield from whole
        yield from split_sentences(joined)


def _shares(texts: Iterable[str], tagger: CueTagger) -> dict[str, Any]:
    sample, size, with_cue = Reservoir[str](SAMPLE, 0), 0, 0
    for size, text in enumerate(texts, 1):
        with_cue += count_cues(text) > 0
        sample.offer(str(size), text)
    tagged = sum(count > 0 for count in tagger.count(sample))
    return {
        "size": size,
        "lexicon": with_cue / max(size, 1),
        "tagger": tagged / max(len(sample), 1),
    }
