"""An embedder's accuracy on SemAntoNeg, split by whether the corpus has a row's two opposites.

python tests/benchmarks/new_opposites.py --data-dir DATA PREDICTIONS.jsonl ...

Each file comes from `evaluate.py --task semantoneg --predictions`. The row of "You're not fat"
and "You're thin" is new if no training item has both "fat" and "thin", in any of its texts.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from dataclasses import astuple
from pathlib import Path
from statistics import mean

from data_prep.contrast.written import read_items
from data_prep.sources.catalog import split_path
from data_prep.sources.pairs import Query
from data_prep.sources.queries import read_semantoneg


def words_of(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z]+(?:['-][a-z]+)*", text.lower()))


def items_by_word() -> dict[str, set[int]]:
    numbers = defaultdict(set)
    for number, item in enumerate(read_items("train")):
        _domain, _genre, _construction, *texts = astuple(item)
        for word in words_of(" ".join(texts)):
            numbers[word].add(number)
    return numbers


def opposites(query: Query) -> tuple[str, str]:
    """A row's first wrong text is its sentence with the opposite word, and perhaps "an" for "a"."""
    first, second = words_of(query.premise), words_of(query.wrong[0])
    return max(first - second, key=len), max(second - first, key=len)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predictions", type=Path, nargs="+")
    parser.add_argument("--data-dir", type=Path, required=True)
    flags = parser.parse_args()
    items = items_by_word()
    kinds = {}
    for query in read_semantoneg(split_path("semantoneg", "test", flags.data_dir)):
        word, opposite = opposites(query)
        is_known = items[word] & items[opposite]
        kinds[query.premise, query.hypothesis] = "in the corpus" if is_known else "new"

    for path in flags.predictions:
        credits = defaultdict(list)
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            credits[kinds[row["premise"], row["hypothesis"]]].append(row["credit"])
        for kind, scores in sorted(credits.items()):
            print(f"{path.name}, opposites {kind}: {mean(scores):.1%} of {len(scores):,} rows")


if __name__ == "__main__":
    main()
