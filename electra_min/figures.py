"""The plots, as SVG. This file is imported only if matplotlib is installed."""

import io
import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib
from matplotlib.figure import Figure

Curve = dict[int, float]  # It has a value for each of some steps.

# A colour-blind reader can tell these apart too.
COLOURS = ("#000000", "#999999", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
PANELS_IN_A_ROW = 3


def loss_curve(losses: Curve) -> str:
    figure = Figure((7, 3))
    axes = figure.subplots(gridspec_kw={"bottom": 0.16})
    axes.plot(list(losses), list(losses.values()), linewidth=0.8)
    axes.set(xlabel="step", ylabel="training loss")
    return as_svg(figure)


def toy_curves(curves: dict[str, Curve]) -> str:
    """Each objective's score on the toy world's unseen negations, step by step."""
    figure = Figure((7, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.axhline(50, color="#555555", linestyle="--", linewidth=1, label="chance")
    for (title, curve), colour in zip(curves.items(), COLOURS[1:]):
        percentages = [100 * share for share in curve.values()]
        axes.plot(list(curve), percentages, color=colour, label=title)
    axes.set(xlabel="step", ylabel="true negation preferred, %", ylim=(0, 102))
    axes.set_title("Facts that were never negated in training")
    axes.legend(loc="lower left", frameon=False)
    return as_svg(figure)


@matplotlib.rc_context({"text.parse_math": False, "font.size": 9})  # A name may have a $ in it.
def study_plot(
    scores: Mapping[str, Mapping[str, Sequence[float]]],
    chances: Mapping[str, float | None],
    curves: Mapping[str, Mapping[str, Sequence[Curve]]],
) -> str:
    """Scores and curves are by panel, then by arm, and then by seed."""
    panels = len(scores) + len(curves)
    columns = min(panels, PANELS_IN_A_ROW)
    rows = math.ceil(panels / columns)
    figure = Figure((4.5 * columns, 2.8 * rows), layout="constrained")
    grid = (figure.add_subplot(rows, columns, place + 1) for place in range(panels))
    for (title, by_arm), axes in zip(scores.items(), grid):
        chance = chances[title]
        if chance is not None:
            axes.axvline(100 * chance, color="#555555", linestyle="--", linewidth=1)
        for row, by_seed in enumerate(by_arm.values()):
            for score in by_seed:
                axes.plot(100 * score, row, "o", color=COLOURS[2], alpha=0.6)
        axes.set_yticks(range(len(by_arm)), list(by_arm))
        axes.set(title=title, xlabel="a dot is a seed; dashed: chance", ylim=(len(by_arm), -1))
    for (title, curves_by_arm), axes in zip(curves.items(), grid):
        for (arm, seeds_curves), colour in zip(curves_by_arm.items(), cycle(COLOURS)):
            for curve in seeds_curves:
                [line] = axes.plot(list(curve), list(curve.values()), ".-", color=colour)
            line.set_label(arm)
        axes.set(title=title, xlabel="step")
        axes.legend(frameon=False)
    return as_svg(figure)


def as_svg(figure: Figure) -> str:
    """With no date and no random names in it, the same figure has the same bytes each time."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
