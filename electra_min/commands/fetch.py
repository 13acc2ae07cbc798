"""Download models and data now, to work offline later.

electra-min fetch                  # --model, --generator and the RTD paper's data
electra-min fetch rte negated-nli google/flan-t5-small
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.sources.catalog import ARCHIVES, FOLDERS, PAPER_SOURCES, locate
from electra_min.checkpoint import hub
from electra_min.checkpoint.load import FREQUENCY
from electra_min.cli import Command
from electra_min.flags import COMPUTING, flag
from electra_min.processes import require_one_process
from electra_min.rtd.config import GeneratorConfig

SOURCES = sorted([*ARCHIVES, *FOLDERS])


@dataclass(frozen=True, kw_only=True)
class FetchConfig(GeneratorConfig):
    names: Sequence[str] = flag(
        (),
        f"only these: hub names, or {', '.join(SOURCES)}",
        names=["names"],
        nargs="*",
        metavar="NAME",
    )


@dataclass(frozen=True)
class Fetched:
    found: dict[str, Path]
    models: Path
    sources: Path


def main(config: FetchConfig) -> Fetched:
    """One that fails does not keep the others from being fetched."""
    require_one_process("fetch")
    found = {}
    failed = []
    for name in dict.fromkeys(config.names or [config.model, config.generator, *PAPER_SOURCES]):
        try:
            if name.lower() in SOURCES:
                found[name] = locate(name.lower(), config.sources)
            elif name != FREQUENCY:
                found[name] = hub.resolve(name).parent
                hub.resolve(name, hub.VOCABULARY)
                hub.find_modules(name)
        except InputError as error:
            say(str(error))
            failed.append(name)
    if failed:
        raise InputError(
            f"Could not fetch {', '.join(failed)}, for the reasons above. What was fetched is kept."
        )
    return Fetched(found, hub.cache_root(), config.sources)


def show(result: Fetched) -> Iterator[str]:
    for name, path in result.found.items():
        yield f"{name}: {path}"
    yield "\nThese now need no network. For another machine:"
    for folder, setting in ((result.models, "HF_HUB_CACHE"), (result.sources, "--data-dir")):
        if folder.exists():
            yield f"  copy {folder}, and name it there by {setting}"


COMMAND = Command(__doc__, FetchConfig, main, show, without=(*COMPUTING, "device", "seed"))
