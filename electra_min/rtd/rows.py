"""An RTD file as rows of token ids, with about 2% held out for scoring."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_prep.examples import Counts, Example
from data_prep.files.console import InputError
from data_prep.files.reading import Json
from data_prep.sampling import stable_hash
from data_prep.sources.rtd_files import read_examples, read_manifest
from electra_min.checkpoint.backbone import Backbone
from electra_min.rtd.cache import cached_rows, chunks, token_folder
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.joint import row_for_joint_training
from electra_min.training.batching import Array, Row, Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.truncation import Truncation

ROWS_IN_MEMORY = 2048
HELD_OUT_SHARE = 0.02
LARGE_GROUP = 0.1  # A group with a greater share of its kind's rows is too much to hold out.


@dataclass(frozen=True)
class RtdRows:
    train: Rows
    held_out: Rows
    sources: dict[str, int]  # Each source's name, and its number in the rows' "source" column.
    truncated: Counts


def load_rtd_rows(
    path: Path, backbone: Backbone, config: PretrainConfig, joint: bool = False
) -> RtdRows:
    generator_vocabulary = read_manifest(path).generator.get("vocabulary_sha256", "unknown")
    same_vocabulary = generator_vocabulary == backbone.vocabulary_hash

    def encode_file(write: Callable[[Rows], None]) -> Json:
        row_encoder = RowEncoder(backbone.tokenizer, config.max_length)
        sources: dict[str, int] = {}

        def row(example: Example) -> Row:
            if joint:
                tokens = row_for_joint_training(example, row_encoder)
            else:
                tokens = row_encoder.example(example, same_vocabulary)
            group = example.group or f"text:{example.text}"
            kind = group[: group.find(":") + 1]  # The group "books:emma/3" is of the kind "books:".
            return {
                **tokens,
                "source": sources.setdefault(example.source, len(sources)),
                "kind": stable_hash(0, kind),
                "group": stable_hash(0, group),
                "held_out": int(example.held_out),
            }

        for examples in chunks(read_examples(path), ROWS_IN_MEMORY):
            write(Rows.of(map(row, examples)))
        if not sources:
            raise InputError(f"{path} has no rows.")
        return {"sources": sources, "truncated": row_encoder.truncated}

    settings = [same_vocabulary, config.max_length, joint]
    rows, counts = cached_rows(token_folder(path, backbone, config.cache, settings), encode_file)
    if joint and not rows.per_token["maskable"].any():
        raise InputError(f'--joint needs clean text, but no row of {path} has "samples".')
    is_marked = rows.per_row["held_out"] > 0
    # A kind of group that marks its own held-out rows gives up no others.
    marks_its_own = np.isin(rows.per_row["kind"], rows.per_row["kind"][is_marked])
    is_drawn = hold_out(rows.per_row["kind"], rows.per_row["group"])
    is_held_out = np.where(marks_its_own, is_marked, is_drawn)
    if is_held_out.all():
        raise InputError(f'Every row of {path} is "held_out", which leaves none to train on.')
    truncated = Truncation(counts["truncated"]).report(config.data, config.max_length)
    train = rows.select(~is_held_out)
    return RtdRows(train, rows.select(is_held_out), counts["sources"], truncated)


def hold_out(kinds: Array, group_hashes: Array) -> Array:
    """True at the rows to hold out: 2% of the groups of books, 2% of those of facts, and so on.

    They are the groups with the lowest hashes, so a file holds out the same rows in every run.
    Whole groups are held out, or the model would be scored on variants of facts that it has seen.
    """
    is_held_out = np.zeros(len(group_hashes), dtype=bool)
    for kind in np.unique(kinds):
        is_of_kind = kinds == kind
        hashes, sizes = np.unique(group_hashes[is_of_kind], return_counts=True)  # They come sorted.
        if len(hashes) == 1:  # A kind that has one group keeps it for training.
            continue
        count = math.ceil(HELD_OUT_SHARE * len(hashes))
        largest = max(LARGE_GROUP * sizes.sum(), sizes.min())
        chosen = hashes[sizes <= largest][:count]
        is_held_out |= is_of_kind & np.isin(group_hashes, chosen)
    return is_held_out
