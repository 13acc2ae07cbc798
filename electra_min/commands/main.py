"""The `electra-min` console script."""

import argparse
import importlib
from collections.abc import Sequence
from typing import Any

from data_prep.files.reading import Json
from electra_min import __version__
from electra_min.cli import SCRIPTS, Command, Parser, load_script
from electra_min.output import to_json

COMMANDS = {
    "demo": "run the paper's steps on a small sample, and then the toy world",
    "toy": "the paper's question, answered in a made-up world in two minutes",
    "prepare": "build and preview pretraining data",
    "train": "pretrain by replaced token detection (train.py)",
    "finetune": "fine-tune on NLI or another task (finetune.py)",
    "evaluate": "audit models on a task or on your own file (evaluate.py)",
    "reproduce": "run a study file, your own or a paper's, and compare its arms",
    "inspect": "show what a model says of your own sentences or pairs",
    "affirm": "say negated sentences without negation",
    "fetch": "download models and data, to work offline",
}


def load_command(name: str) -> Command[Any, Any]:
    if name in SCRIPTS:
        module = load_script(name)
    else:
        module = importlib.import_module(f"electra_min.commands.{name}")
    command: Command[Any, Any] = module.COMMAND
    return command


def run_command(name: str, words: Sequence[object]) -> Json:
    """Run a command line in this process. Returns what it would print with --json."""
    command = load_command(name)
    given = command.parser().parse_args(list(map(str, words)))
    result, _ = command.run(vars(given))
    return dict(to_json(result))


def main(argv: Sequence[str] | None = None) -> int:
    listing = [f"  {name:11}{purpose}" for name, purpose in COMMANDS.items()]
    parser = Parser(
        prog="electra-min",
        description="\n".join(["commands:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", help="one of those above")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="see electra-min COMMAND --help")
    args = parser.parse_args(argv)
    parser.refuse_unknown(args.command, COMMANDS)
    return load_command(args.command).execute(args.flags, f"electra-min {args.command}")
