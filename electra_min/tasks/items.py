"""Rows of ids for the tasks beyond NLI, and for any pair that has affirmative interpretations.

A row is [CLS] passage [SEP] question [SEP] interpretations [SEP], and only the passage is cut.
In the authors' layout, each interpretation stands inside the field that it rewrites.
A multiple-choice row has one such sequence for each choice, end to end.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from data_prep.files.console import InputError, tracked
from data_prep.sources.pairs import Item, Pair
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.batching import Row, Rows
from electra_min.training.encoding import NO_LABEL, RowEncoder

MARKER = "Affirmative interpretation:"


def encode_items(pairs: Sequence[Pair], encoder: RowEncoder, labels: Sequence[str]) -> Rows:
    """If there are no `labels`, a pair's label is a score."""

    def row(pair: Pair) -> Row:
        if not labels:
            return {**item_tokens(pair, encoder), "label": float(pair.label)}
        label = labels.index(pair.label) if pair.label in labels else NO_LABEL
        return {**item_tokens(pair, encoder), "label": label}

    return Rows.of(map(row, tracked("tokenize", pairs)))


def item_tokens(item: Pair, encoder: RowEncoder) -> dict[str, list[int]]:
    if not isinstance(item, Item):
        encoding = encoder.encode(item.premise, item.hypothesis or None)
        return {"ids": encoding.ids, "segments": encoding.segments}
    if item.in_fields:
        item = _joined(item, encoder)
    tokenizer = encoder.tokenizer
    passage, spans = tokenizer.tokenize(item.premise)
    questions = [_second_text(text, tokenizer) for text in item.choices or [item.hypothesis]]
    room = encoder.max_length - 2 - max(map(len, questions))  # The 2 are [CLS] and the first [SEP].
    # Before choices, the "passage" is the question itself, and must stay whole.
    shortest = len(passage) if item.choices else min(len(passage), 1)
    is_affirmed = item.interpretations or item.in_fields
    if room < shortest and is_affirmed and not item.choices:
        if item.interpretations:  # `_joined` has counted any that stood in the fields.
            encoder.truncated.update(lost_an_interpretation=1)
        return item_tokens(Pair(item.premise, item.hypothesis), encoder)
    if room < shortest:
        raise InputError(
            f"The question {(item.hypothesis or item.premise)[:60]!r} does not fit in "
            f"{encoder.max_length} tokens. It needs --max-length "
            f"{encoder.max_length + shortest - room} or more."
        )

    # Interpretations are left out whole, the passage's before the question's. While there are
    # several, they may not push the passage below half of the room.
    half = max(shortest, min(len(passage), room // 2))
    kept = list(item.interpretations)
    while kept:
        added = _second_text(" ".join(kept), tokenizer)
        if len(added) <= room - (half if len(kept) > 1 else shortest):
            break
        del kept[0]
    if not kept:
        added = []
    length = min(len(passage), room - len(added))

    cut = item.premise[spans[length][0] :] if length < len(passage) else ""
    encoder.truncated.count_texts([item.premise], [cut])
    encoder.were_cut.append(bool(cut))
    if len(kept) < len(item.interpretations):
        encoder.truncated.update(lost_an_interpretation=1, rows=0 if cut else 1)

    first = [*tokenizer.prefixes[0], *passage[:length], tokenizer.sep_id]
    row: dict[str, list[int]] = defaultdict(list)
    for number, question in enumerate(questions):
        second = question + added
        row["ids"] += first + second
        row["segments"] += [0] * len(first) + [tokenizer.pair_segment] * len(second)
        if item.choices:
            row["choice"] += [number] * len(first + second)
    return row


def _joined(item: Item, encoder: RowEncoder) -> Item:
    """Each field with its interpretation. Until the row fits, the longer loses its last word."""
    kept = list(item.interpretations)
    while True:
        texts = [item.premise, item.hypothesis]
        for number, interpretation in enumerate(kept):
            if interpretation:
                texts[number] += f" {MARKER} {interpretation}"
        seconds = item.choices or [texts[1] or None]
        encodings = [encoder.tokenizer.encode(texts[0], second) for second in seconds]
        length = max(len(encoding.ids) for encoding in encodings)
        if length <= encoder.max_length or not any(kept):
            break
        longer = kept.index(max(kept, key=len))
        kept[longer] = kept[longer].rpartition(" ")[0]
    if tuple(kept) != item.interpretations:
        encoder.truncated.update(lost_an_interpretation=1, rows=int(length <= encoder.max_length))
    return replace(item, premise=texts[0], hypothesis=texts[1], interpretations=())


def _second_text(text: str, tokenizer: Tokenizer) -> list[int]:
    ids, _ = tokenizer.tokenize(text)
    return [*tokenizer.prefixes[1], *ids, tokenizer.sep_id] if text else []
