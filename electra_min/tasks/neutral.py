"""The two rules of --neutral, which removes the neutral rows of MNLI (section 4.2)."""

from collections.abc import Sequence

from data_prep.files.console import InputError
from data_prep.sources.pairs import NEUTRAL, Pair


def without_neutral(pairs: list[Pair], rule: str | None) -> list[Pair]:
    return [pairs[number] for number in not_neutral(pairs, rule)]


def not_neutral(pairs: Sequence[Pair], rule: str | None) -> Sequence[int]:
    """The numbers of the rows that --neutral keeps."""
    if rule is None:
        return range(len(pairs))
    kept = []
    for start in range(0, len(pairs), 100):
        hundred = range(len(pairs))[start : start + 100]
        others = [number for number in hundred if pairs[number].label != NEUTRAL]
        for number in hundred:
            if number in others:
                kept.append(number)
            elif rule == "copy" and others:  # The paper copies the first other row of the hundred.
                kept.append(others[0])
    if not kept:
        raise InputError("Every row is neutral, so --neutral leaves none.")
    return kept
