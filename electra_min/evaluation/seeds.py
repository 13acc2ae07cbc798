"""The spread of scores over runs that differ only in their seed."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from data_prep.sources.files import fingerprint
from electra_min.checkpoint.run import MAY_CHANGE
from electra_min.tasks.negate import FORMS


def over_seeds(
    records: Sequence[Mapping[str, Any]], results: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """For each group of two or more such runs, each measure's mean and standard deviation on each set."""
    groups: dict[str, dict[tuple[int, ...], Mapping[str, Any]]] = defaultdict(dict)
    for record, result in zip(records, results, strict=True):
        if record:
            kind, seeds = _kind_and_seeds(record)
            groups[kind][seeds] = result
    spreads = (_spread(list(group.values())) for group in groups.values() if len(group) > 1)
    return [spread for spread in spreads if spread["sets"]]


def _kind_and_seeds(record: Mapping[str, Any]) -> tuple[str, tuple[int, ...]]:
    """The seed also draws the negated forms, and shapes any fine-tuned model that the run goes on from."""
    given = {name: value for name, value in record["settings"].items() if value is not None}
    settings = {name: value for name, value in given.items() if name not in {*MAY_CHANGE, "seed"}}
    inputs, parent = (
        {name: value for name, value in record["inputs"].items() if name != FORMS},
        record["parent"]["run"],
    )
    earlier: tuple[int, ...] = ()
    if parent and "training file" in parent["inputs"]:
        inputs["model"], earlier = _kind_and_seeds(parent)
    return fingerprint([settings, inputs]), (*earlier, record["settings"]["seed"])


def _spread(runs: list[Mapping[str, Any]]) -> dict[str, Any]:
    def spread(values: list[float]) -> dict[str, float] | None:
        return (
            None
            if None in values
            else {"mean": statistics.mean(values), "sd": statistics.stdev(values)}
        )

    sets = {
        name: {
            measure: spread([run["sets"][name][measure] for run in runs])
            for measure in first["intervals"]
        }
        for name, first in runs[0]["sets"].items()
        if "intervals" in first
    }
    return {"models": [run["model"] for run in runs], "sets": sets}
