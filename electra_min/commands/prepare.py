"""Build pretraining data, show a few rows of each source, and say if cues tell their labels.

With --negate, show some of the rows that `finetune.py --negate` would add to --task or --train.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.files.console import InputError
from data_prep.files.storage import atomic_path, sha256
from data_prep.sampling import Reservoir
from data_prep.shortcut import Shortcut, measure_shortcut
from data_prep.sources.rtd_files import Manifest, manifest_path, read_examples, read_manifest
from electra_min.cli import Command
from electra_min.commands import prepare_negate
from electra_min.commands.checks import check_data_flags
from electra_min.commands.prepare_config import PrepareConfig
from electra_min.flags import COMPUTING
from electra_min.output import inline
from electra_min.processes import require_one_process
from electra_min.rtd.build import build_rtd_data


@dataclass(frozen=True)
class Prepared:
    file: Path
    preview: dict[str, list[str]]
    shortcut: Shortcut
    manifest: Manifest = inline()


def main(config: PrepareConfig) -> Prepared:
    out = config.out
    if config.task or config.train:
        raise InputError("--task and --train are for --negate. Give that too.")
    check_data_flags(config)
    path = build_rtd_data(config)
    if out:
        _copy(path, out)
        path = out

    manifest = read_manifest(path)
    manifest.counts = Counter()  # A user's own file has no manifest, so the rows are counted here.
    shown = defaultdict[str, Reservoir[str]](lambda: Reservoir(config.preview, config.seed))
    for example in read_examples(path):
        manifest.counts[example.source] += 1
        shown[example.source].offer(example.text, example.marked())
    preview = {source: list(reservoir) for source, reservoir in shown.items()}
    return Prepared(path, preview, measure_shortcut(read_examples(path)), manifest)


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


def show(result: Prepared) -> Iterator[str]:
    yield f"{result.file}: replaced words are in [[double brackets]]"
    for source, count in result.manifest.counts.items():
        yield f"\n{source}: {count:,} rows"
        for text in result.preview[source]:
            yield f"  {text}"
    yield from _show_shortcut(result.shortcut)


def _show_shortcut(shortcut: Shortcut) -> Iterator[str]:
    which = "that the generator did not corrupt" if shortcut.without_generator else "of the file"
    yield f'\nDo cues such as "not" tell the label? Of the {shortcut.rows:,} rows {which}:'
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


def route(config: PrepareConfig) -> Command[PrepareConfig, Any] | None:
    require_one_process("prepare")
    out = config.out
    if out and (out.is_dir() or out.suffix == ".gz"):
        raise InputError(f"--out {out} must name a plain JSON Lines file, such as data.jsonl.")
    return prepare_negate.COMMAND if config.negate else None


COMMAND = Command(__doc__, PrepareConfig, main, show, without=COMPUTING, route=route)
