"""The spread of scores over runs that differ only in their seed."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from data_prep.sources.files import fingerprint
from electra_min.evaluation.scores import ModelScores
from electra_min.tasks.negate import CONTRAST_HASH
from electra_min.training.record import RunRecord
from electra_min.training.run import MAY_CHANGE


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


@dataclass(frozen=True)
class SeedGroup:
    models: list[str]
    sets: dict[str, dict[str, Spread | None]]  # By set, then by measure.


def over_seeds(
    records: Sequence[RunRecord | None], results: Sequence[ModelScores]
) -> list[SeedGroup]:
    groups: dict[str, dict[str, ModelScores]] = defaultdict(dict)
    for record, result in zip(records, results, strict=True):
        if record:
            recipe, seeds = _recipe_and_seeds(record)
            groups[recipe][seeds] = result
    spreads = [_spread(list(group.values())) for group in groups.values() if len(group) > 1]
    return [spread for spread in spreads if spread.sets]


def _recipe_and_seeds(record: RunRecord) -> tuple[str, str]:
    """A hash of all that made a run but its seed; and its seed, after those of earlier stages."""
    settings = {}
    for name, value in record.settings.items():
        if value and name not in MAY_CHANGE:
            settings[name] = value
    seeds = str(settings.pop("seed", 0))
    inputs = dict(record.inputs)
    inputs.pop(CONTRAST_HASH, None)  # The seed draws the contrast pairs too.
    parent = record.parent.run
    if parent and "training file" in parent.inputs:
        inputs["model"], earlier_seeds = _recipe_and_seeds(parent)
        seeds = f"{earlier_seeds} {seeds}"
    return fingerprint([settings, inputs]), seeds


def _spread(runs: list[ModelScores]) -> SeedGroup:
    sets: dict[str, dict[str, Spread | None]] = defaultdict(dict)
    for name, scores in runs[0].sets.items():
        for measure in scores.intervals or ():
            values = [run.sets[name].measures[measure] for run in runs]
            defined = [value for value in values if value is not None]
            sets[name][measure] = None
            if defined == values:
                sets[name][measure] = Spread(statistics.mean(defined), statistics.stdev(defined))
    return SeedGroup([run.model for run in runs], sets)
