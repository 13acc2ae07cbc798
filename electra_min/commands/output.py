"""How a command ends: its result on standard output, or one message and an exit status."""

import argparse
import io
import json
import re
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from data_prep.console import InputError, printable, say
from electra_min import processes
from electra_min.training.stopping import Stopped, stop_at_once

Result = dict[str, Any]


class Styled(str):
    """Output with terminal colours. Whoever makes it has already passed the users' text in it through `printable`."""


def cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def table(rows: Mapping[str, Mapping[str, Any]], title: str = "") -> str:
    """Named rows of figures, in aligned columns."""
    if not rows:
        return f"{title}: no rows"
    columns = [
        name
        for name, value in next(iter(rows.values())).items()
        if not isinstance(value, dict | str)
    ]
    return aligned(
        [
            [title, *columns],
            *([name, *(cell(row[key]) for key in columns)] for name, row in rows.items()),
        ]
    )


def _is_out_of_memory(error: Exception) -> bool:
    """On the CPU and on MPS, torch raises a plain RuntimeError."""
    plain = re.search("DefaultCPUAllocator|out of memory|bad_alloc", str(error))
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(plain)


def execute(
    parser: argparse.ArgumentParser,
    main: Callable[[argparse.Namespace], Result],
    show: Callable[[Result], str],
    argv: Sequence[str] | None = None,
) -> int:
    """Parse the flags, run, and print the result. Returns the exit status."""
    args, given = (
        parser.parse_args(argv),
        [word.partition("=")[0] for word in (sys.argv if argv is None else argv)],
    )
    for flag in ("--train", "--dev", "--file", "--corpus", "--facts"):
        if given.count(flag) > 1:
            say(f"{flag} takes one path, so only the last is read")
    try:
        with stop_at_once(), processes.joined():
            result, speaks = main(args), processes.is_first()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        return 2
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        lower = (
            "--micro-batch-tokens; that leaves the batch as it is"
            if "micro_batch_tokens" in args
            else "the size of the model or the input"
        )
        say(f"error: out of memory. Lower {lower}.")
        return 2
    except KeyboardInterrupt as stop:
        again = "the same command with --resume" if "resume" in args else "the same command"
        say(f"Stopped. Finished downloads, samples and checkpoints are kept for {again}.")
        return 128 + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # a Windows pipe cannot encode every character
    if speaks:
        text = json.dumps(result) if args.json else show(result)
        print(text if isinstance(text, Styled) else printable(text))
    return 0
