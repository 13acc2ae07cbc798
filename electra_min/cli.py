"""A command: its flags become a config, and its result, or one message, goes to the terminal."""

import argparse
import importlib.util
import inspect
import io
import json
import os
import re
import signal
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import MISSING, Field, dataclass, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, NoReturn, TypeVar, get_args

import torch

from data_prep.files.console import InputError, printable, say
from electra_min import processes
from electra_min.flags import C, FlagValues, dashed
from electra_min.output import to_json
from electra_min.processes import rank
from electra_min.training.config import TrainingConfig
from electra_min.training.devices import choose_device
from electra_min.training.run import sole_run
from electra_min.training.stopping import Stopped, on_signal, stop_at_once

R = TypeVar("R")

SCRIPTS = ("train", "finetune", "evaluate")
ONE_PATH = ("--train", "--dev", "--file", "--corpus", "--facts", "--affirm-file")


class Styled(str):
    """A line with terminal colours. It must hold no text of the user's."""


class Parser(argparse.ArgumentParser):
    flags: Sequence[str] = ("--help", "--json")

    def error(self, message: str) -> NoReturn:
        """One line, without the whole usage."""
        self.exit(2, f"error: {printable(message)}. See {self.prog} --help.\n")

    def refuse_unknown(self, word: str, known: Collection[str]) -> None:
        if word not in known:
            nearest = get_close_matches(word, known, n=1, cutoff=0)[0]
            self.error(f"there is no {word} here. The nearest is {nearest}")

    def check_flags(self, words: Sequence[str]) -> None:
        """argparse itself would name a missing flag before a mistyped one, and drop a path."""
        given = []
        for word in words:
            if word == "--":  # The rest are texts.
                break
            flag = word.partition("=")[0]
            if re.fullmatch(r"--\S+", flag):
                self.refuse_unknown(flag, self.flags)
                given.append(flag)
        for flag in ONE_PATH:
            if given.count(flag) > 1:
                self.error(f"{flag} takes one path, and was given {given.count(flag)}")


@dataclass(frozen=True)
class Command(Generic[C, R]):
    description: str | None
    config: type[C]  # Each of its fields is a flag.
    main: Callable[[C], R]
    show: Callable[[R], Iterable[str]]  # It gives the lines to print without --json.
    without: Sequence[str] = ()  # These fields keep their defaults, and have no flag.

    def parser(self, prog: str | None = None) -> Parser:
        parser = Parser(
            prog,
            description=self.description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,  # The config knows the defaults.
            allow_abbrev=False,  # In finetune.py, --data would pass for --data-dir.
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        # A config's own fields come last, and they matter most to the user.
        entries = {entry.name: entry for entry in fields(self.config)}
        for kind in self.config.__mro__:
            for name in inspect.get_annotations(kind):
                if name in entries and name not in self.without:
                    _add_flag(parser, entries.pop(name))
        return parser

    def run(self, given: FlagValues) -> tuple[Any, Iterable[str]]:
        """The result for these parsed flags, and the lines that show it."""
        config = self.config.from_flags(given)
        with ExitStack() as stack:
            if isinstance(config, TrainingConfig):
                _announce_device(config)
                stack.enter_context(sole_run(config.out))
            result = self.main(config)
        return result, self.show(result)

    def execute(self, words: Sequence[str] | None = None, prog: str | None = None) -> int:
        """Parse the flags, run, and print the result. Returns the exit status."""
        words = sys.argv[1:] if words is None else words
        parser = self.parser(prog)
        parser.check_flags(words)
        given = vars(parser.parse_args(words))
        try:
            with on_signal(stop_at_once), processes.joined():
                result, lines = self.run(given)
                is_first = rank() == 0
        except (InputError, OSError) as error:
            say(f"error: {error}")
            return 2
        except sqlite3.OperationalError as error:  # A `Reservoir` keeps its sample in such a file.
            say(f"error: Cannot write a temporary file: {error}. Free some space, or set TMPDIR.")
            return 2
        except (MemoryError, RuntimeError) as error:
            if not _is_out_of_memory(error):
                raise
            advice = "Use a smaller model or input."
            if self._has_flag("micro_batch_tokens"):
                advice = "Lower --micro-batch-tokens, which leaves the batch as it is."
            say(f"error: out of memory. {advice}")
            return 2
        except KeyboardInterrupt as stop:
            again = "the same command" + " with --resume" * self._has_flag("resume")
            say(f"Stopped. Finished downloads, samples and checkpoints are kept for {again}.")
            return 128 + (stop.args[0] if isinstance(stop, Stopped) else signal.SIGINT)

        if isinstance(sys.stdout, io.TextIOWrapper):
            # A Windows pipe cannot encode every character.
            sys.stdout.reconfigure(errors="backslashreplace")
        if is_first:
            _print([json.dumps(to_json(result))] if "json" in given else lines)
        return int(getattr(result, "exit_status", 0))

    def _has_flag(self, name: str) -> bool:
        return hasattr(self.config, name) and name not in self.without


@cache
def load_script(name: str) -> ModuleType:
    """Import one of the `SCRIPTS`, from whichever folder the user is in."""
    package = Path(__file__).parent
    path = package / "scripts" / f"{name}.py"  # It is here in a wheel.
    if not path.is_file():
        path = package.parent / path.name  # It is here in a checkout.
    spec = importlib.util.spec_from_file_location(f"electra_min.scripts.{name}", path)
    assert spec and spec.loader
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    return script


def _announce_device(config: TrainingConfig) -> None:
    """Say where a run will train, before any download. A CPU may come as a surprise."""
    device = choose_device(config.device)
    say(f"Computing on {'the CPU' if device.type == 'cpu' else device}")


def _print(lines: Iterable[str]) -> None:
    try:
        for line in lines:
            print(line if isinstance(line, Styled) else printable(line), flush=True)
    except BrokenPipeError:  # A reader such as `head` has had enough. Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _add_flag(parser: Parser, entry: "Field[Any]") -> None:
    options = {"help": entry.metadata["help"], **entry.metadata["options"]}
    names = options.pop("names", [dashed(entry.name)])
    if names[0].startswith("-"):
        options.update(dest=entry.name, required=entry.default is MISSING)
        parser.flags = [*parser.flags, *names]
    if entry.type is bool:
        options["action"] = "store_true"
    else:
        kind = (*get_args(entry.type), entry.type)[0]  # Of `int | None`, this takes `int`.
        options.setdefault("type", kind)
        if entry.default not in (None, MISSING, ()):
            options["help"] += f" (default: {entry.default})"
    parser.add_argument(*names, **options)


def _is_out_of_memory(error: Exception) -> bool:
    """On a CPU and on MPS torch raises a plain RuntimeError, so only its text can tell."""
    if re.search("DefaultCPUAllocator|out of memory|bad_alloc", str(error)):
        return True
    return isinstance(error, MemoryError | torch.OutOfMemoryError)
