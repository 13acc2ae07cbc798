"""An RTD file, with an `Example` on each line, and the manifest beside it (docs/formats.md)."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from data_prep.examples import Counts, Example, Tally
from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json, read_json_rows
from data_prep.files.storage import write_json_rows

FORMAT_VERSION = 1


@dataclass
class Manifest(Tally):
    """A builder's tally, with what the file was built from."""

    format_version: int = FORMAT_VERSION
    built_by: str | None = None
    data: str | None = None
    sources_sha256: str | None = None
    seed: int | None = None
    settings: dict[str, object] = field(default_factory=dict)
    generator: dict[str, str] = field(default_factory=dict)  # Its name, and its hashes.
    counts: Counts = field(default_factory=dict)  # Rows, by source.


def manifest_path(path: Path) -> Path:
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.with_name(f"{stem}.manifest.json")


def read_manifest(path: Path) -> Manifest:
    """The manifest beside an RTD file. It is empty for a user's own file that has none."""
    if not manifest_path(path).exists():
        return Manifest()
    stored = read_json(manifest_path(path))
    known = {entry.name for entry in fields(Manifest)}
    manifest = Manifest(**{name: stored[name] for name in known & stored.keys()})
    if manifest.format_version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {manifest.format_version}. Upgrade electra-min to read it."
        )
    return manifest


def write_examples(path: Path, examples: Iterable[Example]) -> Counts:
    """Write an RTD file, and count its rows by source."""
    counts: Counter[str] = Counter()

    def as_row(example: Example) -> Json:
        counts[example.source] += 1
        row: Json = {"text": example.text}
        if example.samples is None:
            row["replaced"] = example.replaced
        else:
            row["samples"] = example.samples
        if example.held_out:
            row["held_out"] = True
        return {**row, "source": example.source, "group": example.group}

    write_json_rows(path, map(as_row, examples))
    return counts


def read_examples(path: Path, lines: Iterable[str] = ()) -> Iterator[Example]:
    for line, row in read_json_rows(path, lines):
        try:
            example = _parse_example(row)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        yield example


def _parse_example(row: Json) -> Example:
    text = row.get("text")
    replaced = row.get("replaced")
    samples = row.get("samples")
    if not isinstance(text, str) or not text.strip():
        raise InputError('a row of RTD data needs a "text" that is not empty.')
    if replaced is None and samples is None:
        raise InputError(
            'give "replaced" or "samples"; write "replaced": [] if every word is original.'
        )
    if replaced and samples:
        raise InputError('give "replaced" or "samples", not both.')
    source = _name(row.get("source")) or "other"
    group = _name(row.get("group"))
    held_out = row.get("held_out") or False
    if not isinstance(held_out, bool):
        raise InputError('"held_out" must be true or false.')
    if replaced or samples is None:
        spans = _parse_spans("replaced", replaced or [], text)
        return Example(text, source, group, spans, held_out=held_out)
    spans = _parse_spans("samples", samples, text)
    return Example(text, source, group, samples=spans, held_out=held_out)


def _name(value: object) -> str:
    """The number 0 is a name too."""
    return "" if value is None else str(value)


def _parse_spans(key: str, spans: Any, text: str) -> tuple[Any, ...]:
    types, form = {
        "replaced": ([int, int], "[start, end]"),
        "samples": ([int, int, str], "[start, end, piece]"),
    }[key]
    wrong_form = f'"{key}" must be a list of {form}.'
    if not isinstance(spans, list):
        raise InputError(wrong_form)
    for span in spans:
        if not isinstance(span, list) or list(map(type, span)) != types:
            raise InputError(wrong_form)
    last_end = 0
    for span in sorted(spans):
        if not last_end <= span[0] < span[1] <= len(text) or span[-1] == "":
            raise InputError(
                f'"{key}" has {span}, which is empty, overlaps another, or lies outside the text.'
            )
        last_end = span[1]
    return tuple(map(tuple, sorted(spans)))
