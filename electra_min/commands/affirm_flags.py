"""The flags that choose affirmative interpretations and their judge."""

import argparse
from pathlib import Path

from electra_min.affirmative.interpretations import METHODS, PARAPHRASER
from electra_min.affirmative.judge import JUDGE, Judge
from electra_min.settings import Settings


def add_affirm_flags(parser: argparse.ArgumentParser, *more_choices: str) -> None:
    group = parser.add_argument_group("affirmative interpretations")
    help = "add each negated sentence's interpretation to the input: hb is A_HB, cg is A_CG and first is S_CG"
    group.add_argument("--affirm", choices=(*METHODS, *more_choices), help=help)
    help = f"the T5: for hb, a run of --task afin; else a paraphraser (default: {PARAPHRASER})"
    group.add_argument("--affirm-model", type=_findable, metavar="MODEL", help=help)
    help = "its prompt, with {} for the sentence (default: 'sentence: {}' for hb, else 'paraphrase: {}')"
    group.add_argument("--affirm-prompt", metavar="PROMPT", help=help)


def add_judge_flag(parser: argparse.ArgumentParser) -> None:
    help = f"the T5 that judges whether an interpretation keeps the meaning, or none (default: {JUDGE})"
    parser.add_argument("--judge", default=JUDGE, metavar="MODEL", help=help)


def judge_from(args: argparse.Namespace, settings: Settings) -> Judge | None:
    return None if args.judge == "none" else Judge(args.judge, settings)


def _findable(name: str) -> str:
    """A folder's absolute path, so that a run that records it can be scored from anywhere; or a hub name."""
    folder = Path(name).expanduser()
    return str(folder.absolute()) if name and folder.is_dir() else name
