"""The cache of built data: an RTD file and its manifest for each recipe."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.examples import Example, Tally
from data_prep.files.console import say
from data_prep.files.storage import files_under, fingerprint, sha256, write_json, writing_in
from data_prep.sources.rtd_files import (
    Manifest,
    manifest_path,
    read_examples,
    read_manifest,
    write_examples,
)
from electra_min import __version__
from electra_min.output import to_json
from electra_min.rtd.cache import code_hash
from electra_min.rtd.config import DataConfig
from electra_min.rtd.generator import FrozenGenerator


@dataclass(frozen=True)
class Recipe:
    """How to build a data set, and all that decides its rows."""

    name: str
    build: Callable[[Tally], Iterable[Example]]
    sources: list[Path]  # These are the files and folders that `build` reads.
    settings: Mapping[str, object] = field(default_factory=dict)
    generator: FrozenGenerator | None = None
    background: "Recipe | None" = None  # This is the recipe whose rows `build` includes.


def cached_data(recipe: Recipe, config: DataConfig) -> Path:
    """The path of the recipe's RTD file, which is built if it is not there."""
    manifest = Manifest(built_by=__version__, data=recipe.name)
    files = []
    for part in filter(None, (recipe, recipe.background)):
        manifest.settings.update(part.settings)
        for source in part.sources:
            files += files_under(source) if source.is_dir() else [source]
    manifest.sources_sha256 = sha256(*files)
    if config.corpus:
        manifest.settings["corpus"] = _listing_hash(files_under(config.corpus))
    key = [code_hash("electra_min.rtd.build"), _listing_hash(files)]
    if recipe.generator:
        manifest.seed = config.seed
        manifest.generator = dict(recipe.generator.files.hashes)
        key.append(recipe.generator.cache.name)
    digest = fingerprint([key, to_json(manifest)])
    path = config.cache / "data" / f"{recipe.name}-{digest[:16]}.jsonl"
    with writing_in(path.parent):
        if not (path.exists() and manifest_path(path).exists()):
            say(f"Building {recipe.name}")
            manifest.counts = write_examples(path, recipe.build(manifest))
            if recipe.generator:
                manifest.generator["name"] = config.generator
            write_json(manifest_path(path), to_json(manifest))
    return path


def _listing_hash(files: list[Path]) -> str:
    """A file's name decides its format and its rows' groups, and its size tells where it ends."""
    return fingerprint([(file.name, file.stat().st_size) for file in files])


def cached_examples(recipe: Recipe, config: DataConfig, tally: Tally) -> Iterator[Example]:
    """The recipe's rows, for use in a larger data set. Its counts are added to that set's tally."""
    path = cached_data(recipe, config)
    manifest = read_manifest(path)
    tally.wanted = {**manifest.wanted, **tally.wanted}
    tally.dropped.update(manifest.dropped)
    return read_examples(path)


def shortfall(count: int, wanted: int) -> str:
    return f"the sources have text for only {count:,} rows, where the recipe has {wanted:,}"


def describe_data(path: Path) -> None:
    """Tell the user what was built, and where it falls short of what was asked for."""
    manifest = read_manifest(path)
    say(f"{manifest.data}: {sum(manifest.counts.values()):,} rows in {path}")
    for source, wanted in manifest.wanted.items():
        count = manifest.counts.get(source, 0)
        if count < wanted:
            say(f"  {source}: {shortfall(count, wanted)}")
    for reason, count in manifest.dropped.items():
        say(f"  dropped {count:,}: {reason}")
    for task, count in manifest.model_labelled.items():
        say(f"  {task}: {count:,} affirmative pairs have no gold label, and are model-labelled")
