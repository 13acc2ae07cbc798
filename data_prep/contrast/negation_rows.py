"""The rows that `--negate` adds: negated forms of the user's pairs, and contrast sets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from data_prep.contrast.negated_pairs import NegationRow, negated_forms, tidy
from data_prep.contrast.split import draw_sets
from data_prep.sources.pairs import Pair

# Each part has this much text for each character of the user's, up to a limit that bounds the time.
FORMS_TEXT = 0.4
SETS_TEXT = 0.5
MOST_CHARACTERS = 10_000_000
CHARACTERS_PER_SET = 170  # This is the mean of a set's four sentences together.
NATURAL_SHARE = 0.25  # At most this share of the sets comes from the user's sentences.
PAIRS_PER_SET = 4  # Few sentences are plain enough for a set, so we look at this many pairs.
HELD_OUT_SETS = 1000


def negation_rows(pairs: Sequence[Pair], spared: set[str], seed: int) -> list[NegationRow]:
    """`spared` holds the `matching_key` of every sentence that must stay out of training.

    No row has such a sentence, or comes from a pair that has one.
    """
    rng = Random(f"{seed} negate")
    text = min(sum(map(_characters, pairs)), MOST_CHARACTERS)
    sources = []
    gathered = 0
    for pair in rng.sample(pairs, len(pairs)):
        if gathered < text and spared.isdisjoint(pair.key):
            sources.append(pair)
            gathered += _characters(pair)

    rows = list(_forms(sources, FORMS_TEXT * text, rng))
    # The sets take the room that the forms leave. Pairs without labels have no forms.
    room = (FORMS_TEXT + SETS_TEXT) * text - sum(map(_characters, rows))
    rows += _contrast_sets(sources, round(room / CHARACTERS_PER_SET), seed, held_out=False)
    return [row for row in rows if spared.isdisjoint(row.key)]


def held_out_rows(pairs: Sequence[Pair], seed: int) -> list[NegationRow]:
    """Contrast sets with words and wordings that this seed's `negation_rows` never have."""
    return list(_contrast_sets(pairs, HELD_OUT_SETS, seed, held_out=True))


def _forms(pairs: Sequence[Pair], room: float, rng: Random) -> Iterator[NegationRow]:
    for pair in pairs:
        for row in negated_forms(pair, rng.choice(pairs).hypothesis, rng):
            room -= _characters(row)
            if room < 0:
                return
            yield replace(row, source=pair)


def _contrast_sets(
    pairs: Sequence[Pair], size: int, seed: int, held_out: bool
) -> Iterator[NegationRow]:
    source_of = {}
    for pair in pairs[: PAIRS_PER_SET * size]:
        source_of[tidy(pair.hypothesis)] = pair
        source_of[tidy(pair.premise)] = pair
    for pair, sentence in draw_sets(list(source_of), size, NATURAL_SHARE, seed, held_out):
        source = source_of.get(sentence)
        yield NegationRow(pair.premise, pair.hypothesis, pair.label, pair.kind, source=source)


def _characters(pair: Pair) -> int:
    return len(pair.premise) + len(pair.hypothesis)
