"""The spread of scores over runs that differ only in their seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from data_prep.files.storage import fingerprint
from data_prep.sources.pairs import Texts
from data_prep.sources.rtd_files import read_manifest
from electra_min.evaluation.scores import ModelScores
from electra_min.flags import MAY_CHANGE
from electra_min.rtd.build import RECIPES
from electra_min.training.record import RunRecord

# These settings of train.py name what its data is built from.
DATA_SOURCES = "data facts corpus generator cue_tagger rte_labeller mnli_labeller snli_labeller"


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


Spreads = dict[str, dict[str, Spread | None]]  # They are by set, and then by measure.


@dataclass(frozen=True)
class SeedGroup:
    models: list[str]
    sets: Spreads


def over_seeds(
    records: Sequence[RunRecord | None], results: Sequence[ModelScores]
) -> list[SeedGroup]:
    groups: dict[str, dict[str, ModelScores]] = defaultdict(dict)
    for record, result in zip(records, results):
        if record and record.result:  # Unfinished runs may have stopped at different steps.
            recipe, seeds = _recipe_and_seeds(record)
            groups[recipe][seeds] = result
    spreads = [_spread(*group.values()) for group in groups.values() if len(group) > 1]
    return [spread for spread in spreads if spread.sets]


def _recipe_and_seeds(record: RunRecord) -> Texts:
    """A hash of all that made a run but its seed; and its seed, after those of earlier stages."""
    settings = {}
    for name, value in record.settings.items():
        is_set = value is not None and value is not False  # An older record may lack the others.
        if is_set and name not in MAY_CHANGE:
            settings[name] = value
    seeds = str(settings.pop("seed", 0))
    inputs = dict(record.inputs)
    for name in inputs:
        if name.startswith("set of "):  # These are the rows of --negate, which the seed draws too.
            inputs[name] = ""
    if "data" in record.files and record.settings.get("data") in RECIPES:
        inputs["data"] = _data_recipe(record)
        inputs["vocabulary"] = ""  # For a port, this is a hash of the data's token ids.
    parent = record.parent.run
    if parent and parent.result:
        inputs["model"], earlier_seeds = _recipe_and_seeds(parent)
        seeds = f"{earlier_seeds} {seeds}"
    return fingerprint([settings, inputs]), seeds


def _data_recipe(record: RunRecord) -> str:
    """The seed draws the rows that train.py builds, so they are known by what they are made of."""
    names = [record.settings.get(name) for name in DATA_SOURCES.split()]
    manifest = read_manifest(Path(record.files["data"]))  # It is empty if the cache was cleared.
    return fingerprint([names, manifest.sources_sha256, manifest.generator])


def _spread(*runs: ModelScores) -> SeedGroup:
    sets: Spreads = defaultdict(dict)
    for name, scores in runs[0].sets.items():
        for measure in scores.intervals or ():
            values: list[Any] = [run.sets[name].measures[measure] for run in runs]
            sets[name][measure] = None if None in values else Spread(mean(values), stdev(values))
    return SeedGroup([run.model for run in runs], sets)
