"""The CUDA tests, and then the speed of pretraining on a GPU: in bf16 and fp16, compiled and not.

python tests/benchmarks/gpu.py --out gpu.md
python tests/benchmarks/gpu.py --out gpu.md --rehearse    # on the CPU, with a tiny model

It needs no network, and ends within --seconds. The table is written again after each part, and says
which parts failed or ran out of time.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from common import ROOT

PAPERS_TOKENS = 43_500_000
HEADER = """| Work | Precision | Compiled | Ours, tokens/s | Against `transformers` | Against its sorted loop | Our share of that loop's memory |
|---|---|---|--:|--:|--:|--:|"""  # noqa: E501
# Each part has a precision, and says whether it is compiled. The first matter most.
PARTS = [("bf16", False), ("bf16", True), ("fp16", False), ("fp16", True)]


def run(words, seconds):
    """The output of a Python command, and what went wrong, if anything did."""
    with subprocess.Popen(
        [sys.executable, *words],
        cwd=ROOT,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=max(seconds, 0))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return "", f"ran out of time after {seconds:.0f} s"
    return output, process.returncode and f"failed with status {process.returncode}"


def main(args):
    deadline = time.monotonic() + args.seconds
    rows, notes, faults = [], [], []

    def write():
        args.out.write_text("\n".join([HEADER, *rows, "", *notes, *faults]) + "\n", "utf-8")

    tests = ["-m", "pytest", "-q", "-m", "cuda", "tests/electra_min/training/test_cuda.py"]
    output, fault = run(tests, args.seconds / 3)
    print(output, file=sys.stderr)
    notes.append(f"- CUDA tests: {output.strip().rpartition(chr(10))[2]}")
    if fault:
        faults.append(f"- The CUDA tests {fault}.")
    write()

    for number, (precision, compiled) in enumerate(PARTS):
        words = ["tests/benchmarks/speed.py", "--synthetic", "--json", "--precision", precision]
        words += ["--device", "cpu", "--tiny"] if args.rehearse else ["--device", "cuda"]
        words += ["--seconds", "0" if args.rehearse else "25", *["--compile"] * compiled]
        words += ["--work", "rtd-lama"]
        # A part may take more than its share of the time that is left, but not all of it.
        left = deadline - time.monotonic()
        output, fault = run(words, min(left, 1.6 * left / (len(PARTS) - number)))
        if fault:
            faults.append(f"- {precision}{', compiled,' * compiled} {fault}.")
        else:
            result = json.loads(output)
            rows += table_rows(result, precision, compiled)
            seconds = PAPERS_TOKENS / result["works"]["rtd-lama"]["ours"]["tokens_per_s"]
            notes.append(
                f"- {result['machine']}, {result['hardware']}{', compiled' * compiled}, "
                f"{result['versions']}: the paper's tokens would take {seconds:,.0f} s."
            )
        write()
    print(args.out.read_text("utf-8"))
    return bool(faults)


def table_rows(result, precision, compiled):
    for name, work in result["works"].items():
        yield (
            f"| {name} | {precision} | {'yes' if compiled else 'no'} "
            f"| {work['ours']['tokens_per_s']:,} | {work['transformers']['our_speed_up']:.2f} "
            f"| {work['sorted']['our_speed_up']:.2f} | {work['sorted']['our_memory_share']:.2f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("gpu.md"), help="the table, in Markdown")
    parser.add_argument("--seconds", type=float, default=470, help="the most that it all may take")
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, with a tiny model")
    sys.exit(main(parser.parse_args()))
