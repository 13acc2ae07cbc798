"""Count the rows that lose their ends, and tell the user."""

from collections import Counter
from collections.abc import Iterable, Sequence

from data_prep.examples import Counts, Span
from data_prep.files.console import say
from data_prep.negation.cues import count_cues
from electra_min.tokenizers.base import Encoding

LOSSES = {
    "lost_a_cue": "the part that was cut off has a negation",
    "lost_a_replaced_span": "the part that was cut off has a replaced word",
    "lost_an_interpretation": "an interpretation was cut or left out",
}


class Truncation(Counter[str]):
    """Counts the "rows" that were cut, and the rows with each of the `LOSSES`."""

    def count_texts(self, texts: Sequence[str], cut_ends: Sequence[str]) -> None:
        """Count one row, which has lost these ends of its texts."""
        if any(cut_ends):
            kept = map(str.removesuffix, texts, cut_ends)
            self["rows"] += 1
            self["lost_a_cue"] += sum(map(count_cues, kept)) < sum(map(count_cues, texts))

    def count_spans(self, spans: Iterable[Span], text: str, encoding: Encoding) -> None:
        kept = len(text) - len(encoding.cut[0])
        self["lost_a_replaced_span"] += any(end > kept for _, end in spans)

    def report(self, name: str, max_length: int) -> Counts:
        """Say the counts and return them, and start again from zero."""
        counts = {"rows": 0, "lost_a_cue": 0, "lost_a_replaced_span": 0, **self}
        if self["rows"]:
            rows = "1 row is" if self["rows"] == 1 else f"{self['rows']:,} rows are"
            message = f"{name}: {rows} longer than the {max_length} tokens that are read."
            for loss, words in LOSSES.items():
                if self[loss]:
                    message += f" In {self[loss]:,}, {words}."
            say(message)
        self.clear()
        return counts
