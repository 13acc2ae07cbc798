"""Show the rows that `finetune.py --negate` would add, before any training."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from random import Random

from data_prep.examples import Counts
from data_prep.files.console import InputError
from data_prep.files.reading import Json
from data_prep.files.storage import write_json_rows
from data_prep.sources.pairs import THREE_WAY, nli_labels_of
from electra_min.cli import Command
from electra_min.commands.prepare_config import PrepareConfig
from electra_min.repair.rows import as_record, rows_to_add
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data


@dataclass(frozen=True)
class PreparedRows:
    file: Path | None
    counts: Counts
    preview: dict[str, list[Json]]  # These two are by kind.


def main(config: PrepareConfig) -> PreparedRows:
    if bool(config.task) == bool(config.train):
        raise InputError("--negate needs either --task or --train.")
    config.check_pair_flags(has_own_pairs=bool(config.train))
    if config.out and config.out.exists():
        raise InputError(f"{config.out} exists. Remove it, or choose another --out.")
    given = {entry.name: getattr(config, entry.name) for entry in fields(config)}
    # No run is made and nothing is scored, so any folder and any dev file will do.
    tuning = FinetuneConfig.from_flags({**given, "out": ".", "dev": config.train})
    data = read_task_data(tuning, head=THREE_WAY)
    labels = nli_labels_of({pair.label for pair in data.train} - {""}, data.task.labels)
    rows, _ = rows_to_add(data, labels, tuning)
    records = list(map(as_record, rows))
    if config.out:
        write_json_rows(config.out, records)

    by_kind = defaultdict(list)
    for record in records:
        by_kind[record["kind"]].append(record)
    rng = Random(config.seed)
    counts = {}
    preview = {}
    for kind, members in sorted(by_kind.items()):
        counts[kind] = len(members)
        preview[kind] = rng.sample(members, min(config.preview, len(members)))
    return PreparedRows(config.out, counts, preview)


def show(result: PreparedRows) -> Iterator[str]:
    yield "Each row is a premise, a hypothesis and what the model is taught of them."
    for kind, count in result.counts.items():
        yield f"\n{kind}: {count:,} rows"
        for row in result.preview[kind]:
            target = f"anything but {row['ruled_out']}" if row["ruled_out"] else row["label"]
            yield f"  {row['premise']} | {row['hypothesis']} | {target}"


COMMAND = Command(__doc__, PrepareConfig, main, show)
