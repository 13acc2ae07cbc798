"""How many natural sentences the negator accepts, and a sample of its work for someone to read.

python tests/benchmarks/negator.py --data-dir DATA --seed 0

The sample has equally many accepted sentences from MNLI, SNLI, Wikipedia and the books. A row is
wrong if its negation is ungrammatical, or is not the opposite of its sentence.
"""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

from data_prep.contrast.negated_pairs import tidy
from data_prep.negation.negator import opposite
from data_prep.negation.rule import negate
from data_prep.negation.sentences import split_sentences
from data_prep.sources.catalog import locate, split_path
from data_prep.sources.corpora import Document, read_articles, read_corpus
from data_prep.sources.pairs import read_pairs

SAMPLE = 300
MOST_SENTENCES = 50_000  # A rate is measured on at most this many sentences, drawn at random.


def sentences_of(documents: Iterable[Document]) -> list[str]:
    sentences = []
    for document in documents:
        for paragraph in document.paragraphs:
            sentences += split_sentences(paragraph)
    return sentences


def read_sources(data_dir: Path) -> dict[str, dict[str, list[str]]]:
    """The sentences of each part of each source."""
    sources = {}
    for task in ("mnli", "snli"):
        pairs = read_pairs(split_path(task, "train", data_dir)).pairs
        sources[task] = {
            "premises": [tidy(pair.premise) for pair in pairs],
            "hypotheses": [tidy(pair.hypothesis) for pair in pairs],
        }
    sources["wikipedia"] = {"sentences": sentences_of(read_articles(locate("wikipedia", data_dir)))}
    sources["books"] = {"sentences": sentences_of(read_corpus(locate("books", data_dir)))}
    return sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--seed", type=int, default=0, help="decides which sentences are drawn")
    flags = parser.parse_args()
    rng = Random(flags.seed)
    sources = read_sources(flags.data_dir)

    print(f"{'':22}{'read':>8}{'negated':>9}{'as a fact':>11}")
    for name, parts in sources.items():
        for part, sentences in parts.items():
            drawn = rng.sample(sentences, min(len(sentences), MOST_SENTENCES))
            accepted = list(filter(opposite, drawn))
            facts = list(filter(negate, accepted))  # A fact also needs an answer word.
            shares = f"{len(accepted) / len(drawn):9.1%}{len(facts) / len(drawn):11.1%}"
            print(f"{name + ' ' + part:22}{len(drawn):8,}{shares}")

    number = 0
    for name, parts in sources.items():
        distinct = sorted(set().union(*parts.values()))
        rng.shuffle(distinct)
        for sentence in islice(filter(opposite, distinct), SAMPLE // len(sources)):
            number += 1
            print(f"\n{number} ({name})\n{sentence}\n{opposite(sentence)}")


if __name__ == "__main__":
    main()
