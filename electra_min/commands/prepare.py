"""Build pretraining data without training on it, and show a few rows of each source."""

import argparse
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from data_prep.console import InputError
from data_prep.examples import manifest_path, read_examples, read_manifest
from data_prep.sampling import Reservoir
from data_prep.sources.files import atomic_path, sha256
from electra_min import processes
from electra_min.commands import flags
from electra_min.commands.output import Result
from electra_min.rtd.build import rtd_file


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, *flags.COMMON, *flags.BUILDING)
    parser.add_argument(
        "--out", type=Path, help="also copy the data to this file, with its manifest beside it"
    )
    parser.add_argument(
        "--preview", type=int, default=2, help="rows to show of each source (default: 2)"
    )
    return parser


def main(args: argparse.Namespace) -> Result:
    if args.out and (args.out.is_dir() or args.out.suffix == ".gz"):
        raise InputError(f"--out {args.out} must name a plain JSON Lines file, such as data.jsonl.")
    processes.require_one("prepare")
    path = rtd_file(flags.settings_from(args))
    if args.out:
        path = _copy(path, args.out)
    counts: Counter[str] = Counter()
    shown: dict[str, Reservoir[str]] = defaultdict(lambda: Reservoir(args.preview, args.seed))
    for example in read_examples(path):
        counts[example.source] += 1
        shown[example.source].offer(example.text, example.marked())
    preview = {source: list(reservoir) for source, reservoir in shown.items()}
    return read_manifest(path) | {"file": str(path), "counts": counts, "preview": preview}


def _copy(path: Path, out: Path) -> Path:
    if out.exists() and sha256(out) != sha256(path):
        raise InputError(f"{out} exists and holds other data. Remove it, or choose another --out.")
    for source, target in ((manifest_path(path), manifest_path(out)), (path, out)):
        if source.exists():
            with atomic_path(target) as temporary:
                shutil.copyfile(source, temporary)
    return out


def show(result: Result) -> str:
    lines = [f"{result['file']}: replaced words are in [[double brackets]]"]
    for source, count in result["counts"].items():
        lines += [
            f"\n{source}: {count:,} rows",
            *(f"  {text}" for text in result["preview"][source]),
        ]
    return "\n".join(lines)
