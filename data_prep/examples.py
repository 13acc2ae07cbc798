"""One row of RTD data, and the JSON Lines file that holds them (docs/formats.md)."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.negation.fact import Span
from data_prep.sources.files import atomic_path
from data_prep.sources.reading import read_json, read_json_rows

FORMAT_VERSION = 1

Sample = tuple[
    int, int, str
]  # a token's span in the clean text, and the piece that the generator put there
# The generator, as the builders see it: a stream of texts and their number in, each text's samples out.
Corrupt = Callable[[Iterable[str], int], Iterable[list[Sample]]]


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    source: str
    group: str = ""  # "kind:name" of the fact, article or triplet; a group is held out whole
    replaced: tuple[Span, ...] = ()
    samples: tuple[Sample, ...] | None = None  # None where the generator never saw the row

    def spliced(self) -> tuple[str, tuple[Span, ...]]:
        """The text with its samples written in, and the replaced spans in that text."""
        if not self.samples:
            return self.text, self.replaced
        text, spans, position = "", [], 0
        for start, end, piece in sorted(self.samples):
            text += self.text[position:start]
            if piece.startswith("##") and len(piece) > 2:  # WordPiece's mark for the rest of a word
                piece = piece[2:]
            elif piece[0].isalnum() and text[-1:].isalnum():
                text += " "
            spans.append((len(text), len(text) + len(piece)))
            text, position = text + piece, end
            if (
                piece[-1].isalnum()
                and not self.text[end - 1].isalnum()
                and self.text[end : end + 1].isalnum()
            ):
                text += " "  # a word has taken a hyphen's place
        return text + self.text[position:], tuple(spans)

    def marked(self) -> str:
        """The text for a person to read, with what is replaced in [[double brackets]]."""
        text, spans = self.spliced()
        for start, end in sorted(spans, reverse=True):
            text = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
        return text


@dataclass
class Tally:
    """What a builder reports to the manifest beside its rows."""

    wanted: dict[str, int] = field(default_factory=dict)  # rows asked for, by source
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    model_labelled: dict[str, int] = field(
        default_factory=dict
    )  # affirmative pairs, by task; neutral ones too


def write_examples(path: Path, examples: Iterable[Example]) -> Counter[str]:
    """Write an RTD file, and count its rows by source."""
    counts: Counter[str] = Counter()
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8", newline="\n") as file,
    ):
        for example in examples:
            labels = (
                {"replaced": example.replaced}
                if example.samples is None
                else {"samples": example.samples}
            )
            row = {"text": example.text, **labels, "source": example.source, "group": example.group}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
            counts[example.source] += 1
    return counts


def read_examples(path: Path) -> Iterator[Example]:
    for line, row in read_json_rows(path):
        text, where = row.get("text"), f"{path}, line {line}"
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'{where}: a row of RTD data needs a "text" that is not empty.')
        if row.get("replaced") is None and row.get("samples") is None:
            raise InputError(
                f'{where}: give "replaced" or "samples"; write "replaced": [] if every word is original.'
            )
        if row.get("replaced") and row.get("samples"):
            raise InputError(f'{where}: give "replaced" or "samples", not both.')
        replaced = _spans(row.get("replaced") or [], [int, int], text, f'{where}: "replaced"')
        samples = None
        if row.get("samples") is not None and not replaced:
            samples = _spans(row["samples"], [int, int, str], text, f'{where}: "samples"')
        yield Example(
            text, str(row.get("source") or "other"), str(row.get("group") or ""), replaced, samples
        )


def _spans(spans: Any, types: list[type], text: str, where: str) -> tuple[Any, ...]:
    if not isinstance(spans, list) or any(
        not isinstance(s, list) or list(map(type, s)) != types for s in spans
    ):
        raise InputError(
            f"{where} must be a list of {'[start, end]' if len(types) == 2 else '[start, end, piece]'}."
        )
    position = 0
    for span in sorted(spans):
        if not position <= span[0] < span[1] <= len(text) or span[-1] == "":
            raise InputError(
                f"{where} has {span}, which is empty, overlaps another, or lies outside the text."
            )
        position = span[1]
    return tuple(map(tuple, sorted(spans)))


def manifest_path(path: Path) -> Path:
    return path.with_name(Path(path.name.removesuffix(".gz")).stem + ".manifest.json")


def read_manifest(path: Path) -> dict[str, Any]:
    """The manifest beside an RTD file. A user's own file need not have one."""
    manifest = read_json(manifest_path(path)) if manifest_path(path).exists() else {}
    if manifest.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {manifest['format_version']}. Upgrade electra-min to read it."
        )
    return manifest
