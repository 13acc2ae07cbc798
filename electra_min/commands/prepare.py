"""Build pretraining data, show a few rows of each source, and say if cues tell their labels.

With --negate, show some of the rows that `finetune.py --negate` would add.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.examples import Counts
from data_prep.files.console import InputError, counted
from data_prep.files.reading import Json
from data_prep.files.storage import atomic_path, sha256, write_json_rows
from data_prep.sampling import Reservoir
from data_prep.shortcut import Shortcut, Words, measure_by_word, measure_shortcut
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS, NO_GOLD_LABEL, THREE_WAY, Labels, nli_labels_of
from data_prep.sources.rtd_files import Manifest, manifest_path, read_examples, read_manifest
from electra_min.cli import Command
from electra_min.flags import COMPUTING, flag
from electra_min.output import inline
from electra_min.processes import require_one_process
from electra_min.repair.rows import DEFAULT_TEXT, as_record, repair_rows, sample_labelled_first
from electra_min.rtd.build import build_rtd_data
from electra_min.rtd.config import DataConfig
from electra_min.rtd.timing import announce_times
from electra_min.tasks.config import PairsConfig
from electra_min.tasks.data import sample
from electra_min.tasks.table import TASKS


@dataclass(frozen=True, kw_only=True)
class PrepareConfig(PairsConfig, DataConfig):
    out: Path | None = flag(None, "also copy the data to this file, with any manifest beside it")
    preview: int = flag(2, "how many rows to show of each source, or of each kind")
    negate: bool = flag(False, "show the rows that finetune.py --negate adds, and no RTD data")
    task: str | None = flag(None, "with --negate: a task", choices=NLI_TASKS, type=str.lower)
    train: Path | None = flag(None, "with --negate: your own pairs, with or without labels")
    max_rows: int | None = flag(None, "with --negate: use at most this many pairs", least=1)

    def check(self) -> None:
        out = self.out
        if out and (out.is_dir() or out.suffix == ".gz"):
            raise InputError(f"--out {out} must name a plain JSON Lines file, such as data.jsonl.")
        if self.negate:
            if self.task and self.train:
                raise InputError("--negate takes either --task or --train.")
            self.check_pair_flags(has_own_pairs=bool(self.train))
        elif self.task or self.train:
            raise InputError("--task and --train are for --negate. Give that too.")
        else:
            super().check()


@dataclass(frozen=True)
class Prepared:
    file: Path
    preview: dict[str, list[str]]
    shortcut: Shortcut
    shortcut_by_word: dict[str, Words]
    manifest: Manifest = inline()


@dataclass(frozen=True)
class AddedRows:
    file: Path | None
    counts: Counts
    preview: dict[str, list[Json]]  # These two are by kind.


def main(config: PrepareConfig) -> Prepared | AddedRows:
    require_one_process("prepare")
    config.check()
    return _added_rows(config) if config.negate else _rtd_data(config)


def _rtd_data(config: PrepareConfig) -> Prepared:
    announce_times(config)
    path = build_rtd_data(config)
    if config.out:
        _copy(path, config.out)
        path = config.out

    manifest = read_manifest(path)
    manifest.counts = Counter()  # A user's own file has no manifest, so the rows are counted here.
    shown = defaultdict[str, Reservoir[str]](lambda: Reservoir(config.preview, config.seed))
    for example in read_examples(path):
        manifest.counts[example.source] += 1
        shown[example.source].offer(example.text, example.marked())
    preview = {source: list(reservoir) for source, reservoir in shown.items()}
    by_row = measure_shortcut(read_examples(path))
    return Prepared(path, preview, by_row, measure_by_word(read_examples(path)), manifest)


def _copy(path: Path, out: Path) -> None:
    copies = {manifest_path(path): manifest_path(out), path: out}
    for source, target in reversed(copies.items()):
        if source.exists() and target.exists() and sha256(target) != sha256(source):
            raise InputError(
                f"{target} exists and holds other data. Remove it, or choose another --out."
            )
    for source, target in copies.items():
        if source.exists():
            with atomic_path(target) as temporary:
                shutil.copyfile(source, temporary)


def _added_rows(config: PrepareConfig) -> AddedRows:
    if config.out and config.out.exists():
        raise InputError(f"{config.out} exists. Remove it, or choose another --out.")
    if config.train:
        labels: Labels = THREE_WAY
        reader = PairReader(config.columns, config.labels)
        file = reader.read_for_model(config.train, labels=labels, optional="label")
    else:
        task = TASKS[config.task or DEFAULT_TEXT]
        labels = task.labels
        file = task.read_split("train", config.sources)
    pairs = sample_labelled_first(file.pairs, config)
    if not (config.task or config.train):
        pairs = [replace(pair, label="") for pair in pairs]
    labels = nli_labels_of({pair.label for pair in pairs} - {""}, labels)
    _, rows, _ = repair_rows(pairs, labels, config)
    records = list(map(as_record, rows))
    if config.out:
        write_json_rows(config.out, records)

    counts = dict(sorted(Counter(row.kind for row in rows).items()))
    preview = {}
    for kind in counts:
        members = [record for record in records if record["kind"] == kind]
        preview[kind] = sample(members, config.preview, config.seed)
    return AddedRows(config.out, counts, preview)


def show(result: Prepared | AddedRows) -> Iterator[str]:
    return _show_added_rows(result) if isinstance(result, AddedRows) else _show_rtd_data(result)


def _show_added_rows(result: AddedRows) -> Iterator[str]:
    yield "Each row is a premise, a hypothesis and what the model is taught of them."
    for kind, count in result.counts.items():
        yield f"\n{kind}: {count:,} rows"
        for row in result.preview[kind]:
            target = row["label"]
            if target == NO_GOLD_LABEL:
                target = (
                    f"anything but {row['ruled_out']}" if row["ruled_out"] else "its old answer"
                )
            yield f"  {row['premise']} | {row['hypothesis']} | {target}"


def _show_rtd_data(result: Prepared) -> Iterator[str]:
    yield f"{result.file}: replaced words are in [[double brackets]]"
    for source, count in result.manifest.counts.items():
        yield f"\n{source}: {count:,} rows"
        for text in result.preview[source]:
            yield f"  {text}"
    yield '\nDo cues such as "not" tell the label? In the whole file:'
    for name, part in result.shortcut_by_word.items():
        if part.words:
            yield (
                f"  {part.replaced / part.words:.1%} of the words are replaced in the "
                f"{counted(part.sentences, 'sentence')} {name.replace('_', ' a ')}."
            )
    yield from _show_shortcut(result.shortcut)


def _show_shortcut(shortcut: Shortcut) -> Iterator[str]:
    which = "that the generator did not corrupt" if shortcut.without_generator else "of the file"
    yield f"Of the {shortcut.rows:,} rows {which}:"
    for title, share in (("a cue", shortcut.false_with_cue), ("none", shortcut.false_without_cue)):
        if share is not None:
            yield f"  {share:.1%} of those with {title} have a replaced word."
    if shortcut.balanced_accuracy is None:
        yield "  They all have the same label, so there is nothing to predict."
    else:
        yield (
            "  The best rule that sees only a row's cues has a balanced accuracy of "
            f"{shortcut.balanced_accuracy:.1%}. At 50%, they tell nothing."
        )


COMMAND = Command(__doc__, PrepareConfig, main, show, without=(*COMPUTING, "neutral"))
