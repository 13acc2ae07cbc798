"""The spread of scores over runs that differ only in their seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import Any

from data_prep.sources.files import fingerprint
from data_prep.sources.pairs import Texts
from electra_min.evaluation.scores import ModelScores
from electra_min.training.record import RunRecord
from electra_min.training.run import MAY_CHANGE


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
        if record:
            recipe, seeds = _recipe_and_seeds(record)
            groups[recipe][seeds] = result
    spreads = [_spread(*group.values()) for group in groups.values() if len(group) > 1]
    return [spread for spread in spreads if spread.sets]


def _recipe_and_seeds(record: RunRecord) -> Texts:
    """A hash of all that made a run but its seed; and its seed, after those of earlier stages."""
    settings = {}
    for name, value in record.settings.items():
        if value and name not in MAY_CHANGE:
            settings[name] = value
    seeds = str(settings.pop("seed", 0))
    inputs = dict(record.inputs)
    for name in inputs:
        if name.startswith("set of "):  # These are the rows of --negate, which the seed draws too.
            inputs[name] = ""
    parent = record.parent.run
    if parent and "training file" in parent.inputs:
        inputs["model"], earlier_seeds = _recipe_and_seeds(parent)
        seeds = f"{earlier_seeds} {seeds}"
    return fingerprint([settings, inputs]), seeds


def _spread(*runs: ModelScores) -> SeedGroup:
    sets: Spreads = defaultdict(dict)
    for name, scores in runs[0].sets.items():
        for measure in scores.intervals or ():
            values: list[Any] = [run.sets[name].measures[measure] for run in runs]
            sets[name][measure] = None if None in values else Spread(mean(values), stdev(values))
    return SeedGroup([run.model for run in runs], sets)
