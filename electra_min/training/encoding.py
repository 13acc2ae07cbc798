"""Examples and pairs to rows of ids."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from data_prep.console import InputError, say, tracked
from data_prep.examples import Example
from data_prep.negation.cues import count_cues
from data_prep.sources.pairs import Pair
from electra_min.tokenizers import Tokenizer
from electra_min.tokenizers.wordpiece import Encoding
from electra_min.training.batching import Row, Rows


def maskable(encoding: Encoding, tokenizer: Tokenizer) -> list[bool]:
    """Where a generator may sample: at tokens that are not special, and that their span alone identifies."""
    flags = [number not in tokenizer.special_ids for number in encoding.ids]
    for n, (left, right) in enumerate(zip(encoding.offsets, encoding.offsets[1:-1], strict=False)):
        if left[1] > right[0]:  # one Hangul syllable can be three tokens
            flags[n] = flags[n + 1] = False
    return flags


def say_truncated(name: str, counts: dict[str, int], max_length: int) -> dict[str, int]:
    if counts["rows"]:
        lost = "".join(
            f"; {n} {what.replace('_', ' ')}" for what, n in counts.items() if n and what != "rows"
        )
        say(f"{name}: {counts['rows']} rows were cut to {max_length} tokens{lost}")
    return counts


class RowEncoder:
    """Encodes rows, and counts those that lose something to `max_length`."""

    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        self.tokenizer, self.max_length = tokenizer, max_length
        self.truncated = Counter({"rows": 0, "lost_a_cue": 0, "lost_a_replaced_span": 0})

    def pairs(self, pairs: Sequence[Pair], labels: Sequence[str]) -> Rows:
        def row(pair: Pair) -> Row:
            encoding = self._encode(pair.premise, pair.hypothesis)
            return {
                "ids": encoding.ids,
                "segments": encoding.segments,
                "label": labels.index(pair.label),
            }

        return Rows.of(map(row, tracked("tokenize", pairs)))

    def example(self, example: Example, same_vocabulary: bool, joint: bool = False) -> Row:
        """With `joint`, the generator's rows stay clean and are marked maskable, to be corrupted afresh each step."""
        if joint and example.samples is not None:
            encoding = self._encode(example.text)
            replaced = [False] * len(encoding.ids)
            return {
                "ids": encoding.ids,
                "replaced": replaced,
                "maskable": maskable(encoding, self.tokenizer),
            }
        ids, replaced = (
            self._substitute(example)
            if example.samples and same_vocabulary
            else self._splice(example)
        )
        return {
            "ids": ids,
            "replaced": replaced,
            **({"maskable": [False] * len(ids)} if joint else {}),
        }

    def report(self, name: str) -> dict[str, int]:
        """Say and return what was truncated since the last report."""
        counts = dict(self.truncated)
        self.truncated.subtract(counts)
        return say_truncated(name, counts, self.max_length)

    def _encode(self, text: str, pair: str | None = None) -> Encoding:
        encoding = self.tokenizer.encode(text, pair, self.max_length)
        if any(encoding.cut):
            self.truncated["rows"] += 1
            texts = zip((text, pair or ""), encoding.cut, strict=False)
            self.truncated["lost_a_cue"] += any(
                count_cues(t.removesuffix(cut)) < count_cues(t) for t, cut in texts
            )
        return encoding

    def _substitute(self, example: Example) -> tuple[list[int], list[bool]]:
        """Put each sample in its token's place, so that the model sees exactly the generator's ids."""
        encoding = self._encode(example.text)
        samples = {(start, end): piece for start, end, piece in example.samples or ()}
        kept = len(example.text) - len(encoding.cut[0])
        self.truncated["lost_a_replaced_span"] += any(end > kept for _, end in samples)
        ids, replaced = list(encoding.ids), [False] * len(encoding.ids)
        for span, piece in samples.items():
            if span[0] < kept:
                position = bisect_left(encoding.offsets, span, 1, len(ids) - 1)
                if encoding.offsets[position] != span or piece not in self.tokenizer.ids:
                    raise InputError(
                        f"The sample {[*span, piece]} in {example.text[:60]!r} is not one token of the vocabulary "
                        "that the manifest names. If the file was edited, remove its manifest."
                    )
                ids[position] = self.tokenizer.ids[piece]
                replaced[position] = ids[position] != encoding.ids[position]
        return ids, replaced

    def _splice(self, example: Example) -> tuple[list[int], list[bool]]:
        """Label every token that overlaps a replaced span."""
        text, spans = example.spliced()
        encoding = self._encode(text)
        self.truncated["lost_a_replaced_span"] += any(
            end > len(text) - len(encoding.cut[0]) for _, end in spans
        )
        return encoding.ids, [
            any(a < end and start < b for start, end in spans) for a, b in encoding.offsets
        ]
