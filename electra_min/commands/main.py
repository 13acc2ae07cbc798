"""The `electra-min` console script."""

import argparse
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from electra_min import __version__
from electra_min.commands.output import Result, execute

COMMANDS = {
    "demo": "build, pretrain, fine-tune and evaluate on a toy sample",
    "prepare": "build and preview pretraining data",
    "train": "pretrain by replaced token detection (train.py)",
    "finetune": "fine-tune on NLI or another task (finetune.py)",
    "evaluate": "score on a dev set and a negated set (evaluate.py)",
    "reproduce": "run the papers' studies, and write a report",
    "inspect": "show which words a model takes for replaced, or its answers on a pair and its negations",
    "affirm": "say negated sentences without negation",
    "fetch": "download models and data, to work offline",
}


def load_command(name: str) -> ModuleType:
    """A module with `parser()`, `main(args)` and `show(result)`."""
    package = Path(__file__).parents[1]
    # The three scripts lie inside the package in a wheel, and beside it in a checkout.
    places = (package / "commands", package / "scripts", package.parent)
    path = next(place / f"{name}.py" for place in places if (place / f"{name}.py").is_file())
    spec = importlib.util.spec_from_file_location(f"electra_min.commands.{name}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run_command(name: str, words: Sequence[str]) -> Result:
    command = load_command(name)
    result: Result = command.main(command.parser().parse_args(words))
    return result


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="electra-min",
        description="commands:\n"
        + "\n".join(f"  {name:11}{help}" for name, help in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="see electra-min COMMAND --help")
    args = parser.parse_args(argv)
    command = load_command(args.command)
    flags = command.parser()
    flags.prog = f"electra-min {args.command}"
    return execute(flags, command.main, command.show, args.flags)
