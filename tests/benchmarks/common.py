"""What the benchmarks share: the checkout on the path, a vocabulary, and the peak of memory."""

import json
import platform
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))


def peak_megabytes():
    """The most memory that this process has held, on Linux or macOS."""
    status = Path("/proc/self/status")
    if status.exists():  # `ru_maxrss` would start at the parent's peak.
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def processor():
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor()


def electra_vocabulary():
    """ELECTRA's name, or that of the stand-in, which has the same vocabulary."""
    from data_prep.sources.download import DownloadError
    from electra_min import load_tokenizer
    from electra_min.commands.demo import STAND_IN
    from electra_min.training.config import ELECTRA_DISCRIMINATOR

    try:
        load_tokenizer(ELECTRA_DISCRIMINATOR)
    except DownloadError:
        return STAND_IN
    return ELECTRA_DISCRIMINATOR


def add_data_flags(parser):
    shared = ROOT.parent / "shared" / "data"
    parser.add_argument(
        "--data-dir", type=Path, default=shared if shared.is_dir() else None, help="as in train.py"
    )
    parser.add_argument("--cache-dir", type=Path, help="as in train.py")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def execute(parser, main, show):
    args = parser.parse_args()
    result = main(args)
    print(json.dumps(result) if args.json else show(result))
