"""How well do negation cues alone predict the labels? If well, a model need learn no more."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from data_prep.examples import Example
from data_prep.negation.wider_cues import find_cues, has_cue

Bags = Counter[tuple[str, ...]]  # This counts rows by the cues that they have.
SENTENCE = re.compile(r"[^.!?]+")
MARK = "\0"  # It stands in the place of each character of a replaced word.


@dataclass(frozen=True)
class Shortcut:
    """A row is false if it has a replaced word. A share is None where there are no such rows."""

    rows: int
    without_generator: bool  # The generator's rows were left out.
    false_with_cue: float | None
    false_without_cue: float | None
    balanced_accuracy: float | None


def cue_bag(text: str) -> tuple[str, ...]:
    """The names of the text's cues, in alphabetical order. The verdict counts the same cues."""
    return tuple(sorted(find_cues(text)))


def measure_shortcut(examples: Iterable[Example]) -> Shortcut:
    """The generator's rows count only in a file that has no others.

    They are nearly all false, cue or no cue, so `measure_by_word` is the measure for them.
    """
    by_rule = {True: Bags(), False: Bags()}  # The key says whether the rows are false.
    by_generator = {True: Bags(), False: Bags()}
    for example in examples:
        text, _ = example.spliced()
        bags = by_rule if example.samples is None else by_generator
        bags[example.is_false][cue_bag(text)] += 1
    counted = by_rule if any(by_rule.values()) else by_generator
    false = counted[True]
    true = counted[False]

    # Weigh the two labels equally. For each bag of cues, the best rule then gives the heavier one.
    balanced_accuracy = None
    if true and false:
        true_weight = false.total()
        false_weight = true.total()
        right = 0
        for bag in true | false:
            right += max(true[bag] * true_weight, false[bag] * false_weight)
        balanced_accuracy = right / (2 * true_weight * false_weight)

    rows = true.total() + false.total()
    without_cue = true[()] + false[()]
    with_cue = rows - without_cue
    return Shortcut(
        rows,
        without_generator=counted is by_rule and any(by_generator.values()),
        false_with_cue=(false.total() - false[()]) / with_cue if with_cue else None,
        false_without_cue=false[()] / without_cue if without_cue else None,
        balanced_accuracy=balanced_accuracy,
    )


@dataclass
class Words:
    """The words of some sentences. RTD has a label for each."""

    sentences: int = 0
    words: int = 0
    replaced: int = 0


def measure_by_word(examples: Iterable[Example]) -> dict[str, Words]:
    """The whole data set, background included, by whether a word's sentence has a cue.

    The more often words are replaced beside a cue, the more a model gains by distrusting "not".
    """
    counts = {"with_cue": Words(), "without_cue": Words()}
    for example in examples:
        text, spans = example.spliced()
        marked = text
        for start, end in spans:
            marked = marked[:start] + re.sub(r"\S", MARK, text[start:end]) + marked[end:]
        for sentence in SENTENCE.finditer(text):
            words = marked[sentence.start() : sentence.end()].split()
            count = counts["with_cue" if has_cue(sentence[0]) else "without_cue"]
            count.sentences += bool(words)
            count.words += len(words)
            count.replaced += sum(MARK in word for word in words)
    return counts
