"""How much of the data that a study wants is there, counted without downloading any of it."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from data_prep.background import STRATA, cut_blocks, wanted_blocks
from data_prep.expanded_lama import wikipedia_facts
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import find_source
from data_prep.sources.corpora import read_articles, read_books
from data_prep.sources.files import files_under
from data_prep.sources.lama import read_lama
from data_prep.sources.pairs import NLI_TASKS, read_pairs, train_path
from electra_min.experiments.study import Study

TRAINING_ROWS = {"rte": 2490, "mnli": 392_702, "snli": 549_367}
DOWNLOAD_MB = {
    "rte": 1,
    "mnli": 227,
    "snli": 95,
    "negated-nli": 1,
    "lama": 75,
    "wikipedia": 400,
    "books": 78,
    "cd-sco": 4,
}
DOWNLOADED_BOOK_BLOCKS = 147_000


class Supply:
    """`found` is the rows that each source has, up to the number `wanted`. A download is taken to be whole."""

    def __init__(self, study: Study, count_tokens: Callable[[str], int]) -> None:
        folders = {name: find_source(name, study.settings.sources) for name in DOWNLOAD_MB}
        self.downloads = {name: DOWNLOAD_MB[name] for name, folder in folders.items() if not folder}
        files = files_under(folders["wikipedia"]) if folders["wikipedia"] else []
        stored = sum(path.stat().st_size * (3 if path.suffix == ".gz" else 1) for path in files)
        self.wikipedia_tokens = (stored or DOWNLOAD_MB["wikipedia"] * 1e6) / 5  # roughly
        facts = {
            f"{arm.data.get('facts', 'lama')} facts"
            for arm in study.arms
            if "per_variant" in arm.data
        }
        self.wanted = wanted_blocks(study.preset.scale) | dict.fromkeys(
            sorted(facts), study.preset.per_variant
        )
        self.wanted |= {
            task: study.preset.tuning[task].get("max_rows", TRAINING_ROWS[task])
            for task in NLI_TASKS
        }
        self.found = self.wanted | {"books": min(self.wanted["books"], DOWNLOADED_BOOK_BLOCKS)}

        if books := folders["books"]:
            self._count(
                "books",
                (block for book in read_books(books) for block in cut_blocks(book, count_tokens)),
            )
        if wikipedia := folders["wikipedia"]:
            self._count_strata(
                block
                for text in read_articles(wikipedia)
                for block in cut_blocks(text, count_tokens)
            )
            if "wikipedia facts" in facts:
                self._count("wikipedia facts", wikipedia_facts(read_articles(wikipedia), Counter()))
        if lama := folders["lama"]:
            self._count(
                "lama facts", {fact.affirmative.text for fact in read_lama(lama, Counter())}
            )
        for task in NLI_TASKS:
            if folders[task]:
                self._count(
                    task,
                    read_pairs(
                        train_path(task, study.settings.sources), NLI_TASKS[task].labels
                    ).pairs,
                )

    def _count(self, source: str, rows: Iterable[Any]) -> None:
        self.found[source] = sum(1 for _ in islice(rows, self.wanted[source]))

    def _count_strata(self, blocks: Iterable[str]) -> None:
        counts: Counter[str] = Counter()
        for block in blocks:
            counts[STRATA[min(count_cues(block), 2)]] += 1
            if all(counts[name] >= self.wanted[name] for name in STRATA):
                break
        self.found |= {name: min(counts[name], self.wanted[name]) for name in STRATA}

    @property
    def shortfalls(self) -> dict[str, dict[str, int]]:
        return {
            name: {"found": n, "wanted": self.wanted[name]}
            for name, n in self.found.items()
            if n < self.wanted[name]
        }
