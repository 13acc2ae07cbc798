"""How well do negation cues alone predict a row's label? If well, a model need learn no more."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from data_prep.examples import Example
from data_prep.negation.wider_cues import find_cues

Bags = Counter[tuple[str, ...]]  # This counts rows by the cues that they have.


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

    They are nearly all false, cue or no cue, and would hide a shortcut in the others.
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
