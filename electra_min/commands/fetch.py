"""Download models and data now, to work offline later.

electra-min fetch                                  # --model, --generator and the RTD paper's data
electra-min fetch rte negated-nli google/flan-t5-small
"""

import argparse

from data_prep.console import InputError, say
from data_prep.sources.catalog import ARCHIVES, FOLDERS, locate
from electra_min import processes
from electra_min.checkpoint import hub
from electra_min.commands import flags
from electra_min.commands.output import Result
from electra_min.experiments.supply import DOWNLOAD_MB
from electra_min.rtd.generator_pass import FREQUENCY

SOURCES = sorted([*ARCHIVES, *FOLDERS])


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, "model", "generator", "data_dir", "cache_dir")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"only these: hub names, or {', '.join(SOURCES)}"
    )
    return parser


def main(args: argparse.Namespace) -> Result:
    """One that fails does not keep the others from being fetched."""
    processes.require_one("fetch")
    settings, found, failed = flags.settings_from(args), {}, []
    for name in dict.fromkeys(args.names or [settings.model, settings.generator, *DOWNLOAD_MB]):
        try:
            if name.lower() in SOURCES:
                found[name] = str(locate(name.lower(), settings.sources))
            elif name != FREQUENCY:
                found[name] = str(hub.resolve(name, hub.WEIGHTS).parent)
                hub.resolve(name, hub.VOCABULARY)
        except InputError as error:
            say(str(error))
            failed.append(name)
    if failed:
        raise InputError(
            f"Could not fetch {', '.join(failed)}, for the reasons above. What was fetched is kept."
        )
    return {"found": found, "models": str(hub.cache_root()), "sources": str(settings.sources)}


def show(result: Result) -> str:
    lines = [f"{name}: {path}" for name, path in result["found"].items()]
    copy = f"copy {result['models']} and {result['sources']}, and name them there by HF_HUB_CACHE and --data-dir"
    return "\n".join([*lines, f"\nThese now need no network. For another machine, {copy}."])
