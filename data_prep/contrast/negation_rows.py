"""The rows that `--negate` adds: negated forms of the user's pairs, contrast sets and held rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from data_prep.contrast.held_rows import negated_pairs, small_edits
from data_prep.contrast.negated_pairs import NegationRow, labelled_row, negated_forms, tidy
from data_prep.contrast.split import draw_sets
from data_prep.sources.pairs import Pair

# Each part has this much text for each character of the user's, up to a limit that bounds the time.
FORMS_TEXT = 0.4
SETS_TEXT = 0.5
SETS_TEXT_WITHOUT_LABELS = 1.5  # Such pairs have no forms, and are there only to hold the model.
SMALL_EDITS_TEXT = 0.5
NEGATED_PAIRS_TEXT = 0.15
MOST_CHARACTERS = 10_000_000
CHARACTERS_PER_SET = 180  # This is the mean of a set's four sentences together.
NATURAL_SHARE = 0.33  # At most this share of the sets comes from the user's sentences.
PAIRS_PER_SET = 4  # Few sentences are plain enough for a set, so we look at this many pairs.
HELD_OUT_SETS = 400


def negation_rows(
    pairs: Sequence[Pair], spared: set[str], seed: int, more: Sequence[Pair] = ()
) -> list[NegationRow]:
    """`spared` holds the `matching_key` of every sentence that must stay out of training.

    No row has such a sentence, or comes from a pair that has one. The `more` pairs are not trained
    on, and only lend their sentences to the contrast sets.
    """
    rng = Random(f"{seed} negate")
    text = min(sum(map(_characters, pairs)), MOST_CHARACTERS)
    sources = []
    gathered = 0
    for pair in rng.sample(pairs, len(pairs)):
        if gathered < text and spared.isdisjoint(pair.key):
            sources.append(pair)
            gathered += _characters(pair)

    rows = list(_at_most(FORMS_TEXT * text, _forms(sources, rng)))
    room = 0.0
    for pair in sources:
        share = FORMS_TEXT + SETS_TEXT if pair.label else SETS_TEXT_WITHOUT_LABELS
        room += share * _characters(pair)
    room -= sum(map(_characters, rows))  # The sets take the room that the forms leave.
    size = max(round(room / CHARACTERS_PER_SET), 0)
    lenders = [pair for pair in more[: PAIRS_PER_SET * size] if spared.isdisjoint(pair.key)]
    rows += _contrast_sets([*sources, *lenders], size, seed, held_out=False)

    held = list(_at_most(SMALL_EDITS_TEXT * text, small_edits(sources, rng)))
    held += _at_most(NEGATED_PAIRS_TEXT * text, negated_pairs(sources, rng))
    labelled = {row.key for row in rows if row.label}  # A rule's label outranks the old answer.
    rows += [row for row in held if row.key not in labelled]
    return [row for row in rows if spared.isdisjoint(row.key)]


def held_out_rows(pairs: Sequence[Pair], seed: int) -> list[NegationRow]:
    """Contrast sets with words and wordings that this seed's `negation_rows` never have."""
    return list(_contrast_sets(pairs, HELD_OUT_SETS, seed, held_out=True))


def _forms(pairs: Sequence[Pair], rng: Random) -> Iterator[NegationRow]:
    for pair in pairs:
        for row in negated_forms(pair, rng.choice(pairs).hypothesis, rng):
            yield replace(row, source=pair)


def _at_most(characters: float, rows: Iterable[NegationRow]) -> Iterator[NegationRow]:
    for row in rows:
        characters -= _characters(row)
        if characters < 0:
            return
        yield row


def _contrast_sets(
    pairs: Sequence[Pair], size: int, seed: int, held_out: bool
) -> Iterator[NegationRow]:
    source_of = {}
    for pair in pairs[: PAIRS_PER_SET * size]:
        source_of[tidy(pair.hypothesis)] = pair
        source_of[tidy(pair.premise)] = pair
    for pair, sentence in draw_sets(list(source_of), size, NATURAL_SHARE, seed, held_out):
        row = labelled_row(pair.premise, pair.hypothesis, pair.label, pair.kind)
        yield replace(row, source=source_of.get(sentence))


def _characters(pair: Pair) -> int:
    return len(pair.premise) + len(pair.hypothesis)
