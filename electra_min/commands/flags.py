"""Turn the fields of `Settings` into flags, and parsed flags back into `Settings`."""

import argparse
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from data_prep.console import InputError
from data_prep.sources.own_pairs import PairReader
from electra_min.settings import Settings, dashed

COMMON = ("model", "data_dir", "cache_dir", "device")
BUILDING = ("seed", "data", "generator", "facts", "corpus", "scale", "per_variant", "lookahead", "variants",
            "cue_tagger", "rte_labeller", "mnli_labeller", "snli_labeller")  # fmt: skip
RUNNING = ("max_length", "micro_batch_tokens", "precision", "plain", "compile")
TRAINING = ("seed", "batch_size", "epochs", "max_steps", "lr", "warmup", "weight_decay", "layer_decay", "clip",
            "eval_every", "save_every", "resume")  # fmt: skip
BY_TASK = ("model", "max_length", "batch_size", "lr")


def make_parser(
    description: str | None, *names: str, decided_by: str = "run", **defaults: Any
) -> argparse.ArgumentParser:
    """A parser with `--json` and the shared flags that are named. `defaults` replace those of `Settings`.

    One of None leaves the flag to what `decided_by` names.
    """
    # No abbreviations: in finetune.py, --data would pass for --data-dir.
    parser = argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("type", Path, lambda text: Path(text).expanduser())
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    shared = parser.add_argument_group("shared options")
    for setting in fields(Settings):
        if setting.name not in names:
            continue
        default, help = defaults.get(setting.name, setting.default), setting.metadata["help"]
        if default is None and setting.default is not None:
            help += f" (default: the {decided_by}'s own, else {setting.default})"
        if setting.type is bool:
            shared.add_argument(dashed(setting.name), action="store_true", help=help)
        else:
            shared.add_argument(
                dashed(setting.name),
                type=(get_args(setting.type) or (setting.type,))[0],
                default=default,
                choices=setting.metadata["choices"],
                help=help if default is None else f"{help} (default: {default})",
            )
    return parser


def add_pair_flags(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    parser.add_argument(
        "--columns", metavar="PREMISE,HYPOTHESIS,LABEL", help="the names of your own file's columns"
    )
    if labels:
        help = (
            "what its labels 0, 1 and so on mean; or any values, as in E=entailment,C=contradiction"
        )
        parser.add_argument("--labels", metavar="NAME,NAME", help=help)


def pair_reader(args: argparse.Namespace, has_own_pairs: bool) -> PairReader:
    given = args.columns, getattr(args, "labels", None)
    if any(given) and not has_own_pairs:
        raise InputError(
            "--columns and --labels describe your own file of premises and hypotheses, and there is none."
        )
    return PairReader(*given)


def fill_in(args: argparse.Namespace, defaults: Mapping[str, Any]) -> None:
    """Settle the flags that were not given, and whose defaults depend on the task."""
    for name in BY_TASK:
        if getattr(args, name) is None:
            setattr(args, name, defaults.get(name, getattr(Settings, name)))


def settings_from(args: argparse.Namespace) -> Settings:
    names = {setting.name for setting in fields(Settings)}
    return Settings(
        **{name: value for name, value in vars(args).items() if name in names and value is not None}
    )


def recorded(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that make a run what it is. Paths are made absolute, to be found again from anywhere."""
    kept = {name: value for name, value in vars(args).items() if name not in ("out", "json")}
    return {
        name: str(value.absolute()) if isinstance(value, Path) else value
        for name, value in kept.items()
    }
