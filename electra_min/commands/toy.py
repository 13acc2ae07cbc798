"""Does replaced token detection (RTD) teach "not" better than masked language modelling (MLM)?

Three tiny ELECTRAs learn a made-up world from scratch, after Kassner and Schütze (2020). Some facts
are seen only in affirmative sentences, such as "Bako is hot". The test is their negations: a model
that has learned "not" prefers "Bako is not cold" to "Bako is not hot".
"""

import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.files.console import say
from data_prep.files.storage import new_folder, write_text
from electra_min.cli import Command
from electra_min.output import Column, Measures, Table, per_cent
from electra_min.processes import require_one_process
from electra_min.toy_world import FORMS, ToyConfig, make_world, train

TITLES = {
    "mlm": "MLM",
    "rtd_paper": "RTD with only false negations",
    "rtd_balanced": "RTD on balanced data",
}
TESTS = {
    "affirmative": "affirmative",
    "seen_negated": "negated in training",
    "unseen_negated": "never negated in training",
}


@dataclass(frozen=True)
class Toy:
    """Each objective's share of the facts whose true sentence it prefers. Chance is one half."""

    seed: int
    out: Path
    affirmative: Measures
    seen_negated: Measures
    unseen_negated: Measures
    plot: Path | None


def main(config: ToyConfig) -> Toy:
    require_one_process("toy")
    out = new_folder(config.out, "toy")
    facts = make_world(config.seed)
    scores = {}
    curves = {}
    for name in FORMS:
        say(f"\n{TITLES[name]}")
        scores[name], curves[TITLES[name]] = train(name, facts, config, out)

    plot = None
    if importlib.util.find_spec("matplotlib"):
        from electra_min.figures import toy_curves

        plot = out / "toy.svg"
        write_text(plot, toy_curves(curves))
    by_test = {}
    for test in TESTS:
        by_test[test] = {name: shares[test] for name, shares in scores.items()}
    return Toy(config.seed, out, plot=plot, **by_test)


def show(result: Toy) -> Iterator[str]:
    columns = [Column(title, per_cent) for title in TESTS.values()]
    table = Table([Column("", is_left=True), *columns])
    for name in result.unseen_negated:
        table.add(TITLES[name], *(getattr(result, test)[name] for test in TESTS))
    yield "\nHow often a fact's true sentence is preferred to its false one. Chance is 50%."
    yield table.text()
    yield (
        'The test is the last column: facts that were only ever affirmed, as in "Bako is hot".\n'
        'Is "Bako is not cold" then preferred to "Bako is not hot"?'
    )
    yield f"The plot is {result.plot}." if result.plot else "For a plot, pip install matplotlib."


COMMAND = Command(__doc__, ToyConfig, main, show)
