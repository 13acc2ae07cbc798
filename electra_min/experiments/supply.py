"""How much of the data that the steps want is there, counted without downloading any of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from data_prep.background import STRATA, CountTokens, cut_blocks, wanted_blocks
from data_prep.console import InputError
from data_prep.examples import Counts
from data_prep.expanded_lama import wikipedia_facts
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import find_source
from data_prep.sources.corpora import Document, read_articles, read_books
from data_prep.sources.lama import read_lama
from data_prep.sources.reading import read_json
from electra_min.checkpoint.generator import FREQUENCY
from electra_min.checkpoint.vocabulary import load_tokenizer
from electra_min.experiments.config import StudyConfig
from electra_min.experiments.study import Step
from electra_min.tasks.table import TASKS
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece

DOWNLOADED_BOOK_BLOCKS = 147_000  # The download has fewer than the paper used.
SIZES = read_json(Path(__file__).with_name("sizes.json"))


def size_of(task: str) -> Any:
    """Rough figures for a data set. RTE's stand in for those of a task that a user has added.

    It has "train" rows, and "scored" rows in its dev set and negated set together. A row has so
    many "tokens", and so many "negated" sentences that no other row has.
    """
    return SIZES.get(task, SIZES["rte"])


@dataclass(frozen=True)
class Shortfall:
    found: int
    wanted: int


def find_shortfalls(
    steps: list[Step], config: StudyConfig, problems: list[str]
) -> dict[str, Shortfall]:
    """The first step that draws on a source is the one that wants the most of it."""
    wanted: Counts = {}
    for step in steps:
        flags = step.flags
        if "scale" in flags:
            wanted.update(wanted_blocks(flags["scale"]))
        if "per_variant" in flags:
            wanted.setdefault(f"{flags.get('facts', 'lama')} facts", flags["per_variant"])
        if step.command == "finetune":
            whole = size_of(step.task)["train"]
            wanted.setdefault(step.task, min(flags.get("max_rows", whole), whole))

    count_tokens: CountTokens = WordPiece(SPECIAL_TOKENS).count
    if "books" in wanted:  # Only the background needs the generator's vocabulary.
        count_tokens = _token_counter(config, problems) or count_tokens
    shortfalls = {}
    for name, size in wanted.items():
        found = sum(1 for _ in islice(_rows(name, config.sources, count_tokens), size))
        if found < size:
            shortfalls[name] = Shortfall(found, size)
    return shortfalls


def _token_counter(config: StudyConfig, problems: list[str]) -> CountTokens | None:
    """A block of the background is measured in the generator's tokens."""
    with suppress(InputError):
        tokenizer = load_tokenizer(
            config.model if config.generator == FREQUENCY else config.generator
        )
        if isinstance(tokenizer, WordPiece):
            return tokenizer.count
    problems.append(
        "Without the generator's WordPiece vocabulary, a word counts as one token, so the "
        "sources hold more blocks than are counted here."
    )
    return None


def _rows(name: str, data_dir: Path, count_tokens: CountTokens) -> Iterable[object]:
    """The rows of this name. A source that has yet to be downloaded is taken to be whole."""
    if name in TASKS and find_source(name, data_dir):
        return TASKS[name].read_split("train", data_dir).pairs

    lama = find_source("lama", data_dir)
    if lama and name == "lama facts":
        return {fact.affirmative.text for fact in read_lama(lama, Counter())}

    wikipedia = find_source("wikipedia", data_dir)
    if wikipedia and name == "wikipedia facts":
        return wikipedia_facts(read_articles(wikipedia), Counter())
    if wikipedia and name in STRATA:
        blocks = _blocks(read_articles(wikipedia), count_tokens)
        return (block for block in blocks if STRATA[min(count_cues(block), 2)] == name)

    if name != "books":
        return count()
    books = find_source("books", data_dir)
    return _blocks(read_books(books), count_tokens) if books else range(DOWNLOADED_BOOK_BLOCKS)


def _blocks(documents: Iterable[Document], count_tokens: CountTokens) -> Iterator[str]:
    for document in documents:
        yield from cut_blocks(document, count_tokens)
