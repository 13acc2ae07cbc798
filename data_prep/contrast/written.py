"""The written corpus: model-written items on negation, and the rows that are made of them.

docs/method.md says how the corpus was made and checked.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from data_prep.files.reading import read_lines
from data_prep.negation.wider_cues import has_cue
from data_prep.sampling import stable_hash
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, Pair, Query
from data_prep.sources.queries import query_of

FOLDER = Path(__file__).with_name("written")  # It has a TSV file, without quoting, for each domain.
TEST_DOMAINS = ("school", "travel")  # Nothing of these is trained on.
# Of the other domains' items, so many in a thousand are for testing, and for choosing settings.
FOR_TEST = 55
FOR_SELECTION = 53


@dataclass(frozen=True)
class Item:
    """A row of a domain's file. `follows` and `left_open` hold of `negated` and its paraphrase."""

    domain: str
    genre: str
    construction: str
    negated: str  # The door is not open.
    paraphrase: str  # The door is shut.
    opposite: str  # The door is open.
    opposite_paraphrase: str  # The door is not shut.
    follows: str  # The door is not wide open.
    left_open: str  # The window is not open.
    query: str  # closed door
    opposite_query: str  # door that was not closed
    before: str  # In a passage, these are the sentences before and after the one that is edited.
    after: str

    @property
    def part(self) -> str:
        """Its text decides, so that adding or removing items moves no other."""
        draw = stable_hash(0, self.negated) % 1000
        if self.domain in TEST_DOMAINS or draw < FOR_TEST:
            return "test"
        return "selection" if draw < FOR_TEST + FOR_SELECTION else "train"

    def in_passage(self, sentence: str) -> str:
        return f"{self.before} {sentence} {self.after}".strip()


@cache
def read_items(part: str) -> list[Item]:
    """`part` is "train", "selection" or "test"."""
    items = []
    for path in sorted(FOLDER.glob("*.tsv")):
        _header, *lines = read_lines(path)
        items += [Item(path.stem, *line.split("\t")) for line in lines]
    return [item for item in items if item.part == part]


def searches(item: Item) -> list[Query]:
    """Each query must find its sentence and its paraphrase. One of those has a cue, and one not."""
    texts = [item.in_passage(text) for text in (item.negated, item.paraphrase)]
    opposites = [item.in_passage(text) for text in (item.opposite, item.opposite_paraphrase)]
    return [
        query_of(item.query, texts, opposites),
        query_of(item.opposite_query, opposites, texts),
    ]


def paraphrases(item: Item) -> list[Query]:
    """Each of the four sentences must be nearest to the one that means the same.

    Without `left_open`, an embedder learns to put any two negated sentences near each other.
    """
    texts = (item.negated, item.paraphrase)
    opposites = (item.opposite, item.opposite_paraphrase)
    queries = []
    for (first, second), wrong in ((texts, (*opposites, item.left_open)), (opposites, texts)):
        queries += [query_of(first, [second], wrong), query_of(second, [first], wrong)]
    return [replace(query, is_search=False) for query in queries]


def inferences(item: Item) -> Iterator[Pair]:
    """A pair for each label of NLI. All three have their cues in the same places."""
    if item.genre == "short":  # Most of these are commands, which are neither true nor false.
        return
    is_negated = has_cue(item.left_open)
    premise = item.paraphrase
    entailed = item.follows
    if has_cue(item.follows) != is_negated:
        # The two wordings entail each other, and one of them has a cue.
        premise = item.paraphrase if is_negated else item.negated
        entailed = item.negated if is_negated else item.paraphrase
    elif is_negated:
        premise = item.negated
    if item.construction == "gradable" and entailed == item.paraphrase:
        return  # "Not thick" does not entail "thin".
    yield Pair(premise, entailed, ENTAILMENT)
    yield Pair(premise, item.left_open, NEUTRAL)
    yield Pair(premise, item.opposite_paraphrase if is_negated else item.opposite, CONTRADICTION)
