"""The report's figures, as SVG. Only this file needs matplotlib, and it is imported only if that is there."""

import io

import matplotlib
from matplotlib.figure import Figure

from electra_min.experiments.results import DEV, NEGATED, Results
from electra_min.experiments.study import Trial

# The colour-blind can tell these apart too.
COLOURS = ("#000000", "#999999", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context(
        {"svg.hashsalt": "", "svg.fonttype": "none"}
    ):  # the same bytes each time
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def scores(results: Results) -> str:
    """Accuracy above balanced accuracy, with a dot for each seed."""
    trials = [trial for trial in results.study.trials if not trial.neutral]
    arms = results.study.arms_in(trials[0])
    figure = Figure((max(1 + 3 * len(trials), 6), 2.2 + 0.6 * len(arms)), layout="constrained")
    grid = figure.subplots(2, len(trials), sharey=True, squeeze=False)
    for column, trial in enumerate(trials):
        first = results.scores(arms[0], trial, NEGATED)[0]
        chance = 1 / sum(any(row.values()) for row in first["confusion"].values())
        for axes, measure, floor in zip(
            grid[:, column],
            ("accuracy", "balanced_accuracy"),
            (first["majority"], chance),
            strict=True,
        ):
            axes.axvline(100 * floor, color="#555555", linestyle="--", linewidth=1)
            for place, arm in enumerate(arms):
                every = results.scores(arm, trial, NEGATED)
                for number, found in enumerate(every):
                    height = place + 0.6 * ((number + 0.5) / len(every) - 0.5)
                    axes.plot(
                        [100 * end for end in found["intervals"][measure]],
                        [height] * 2,
                        color=COLOURS[place],
                        linewidth=1,
                    )
                    axes.plot(100 * found[measure], height, "o", color=COLOURS[place], markersize=4)
            axes.set(xlabel=measure.replace("_", " "), ylim=(len(arms) - 0.5, -0.5))
            axes.set_yticks(range(len(arms)), [arm.title for arm in arms])
        grid[0, column].set_title(f"Negated {trial.title}")
    figure.supxlabel(
        "A dot is a seed, with its 95% interval. Dashed: always the commonest label.", fontsize=9
    )
    return _svg(figure)


def curves(results: Results, trial: Trial) -> str:
    figure = Figure((9, 3), layout="constrained")
    figure.suptitle(trial.title)
    pair = figure.subplots(1, 2)
    for axes, kind in zip(pair, (DEV, NEGATED), strict=True):
        for arm, colour in zip(results.study.arms, COLOURS, strict=False):
            curve = results.curve(arm, trial, kind)
            axes.plot(
                list(curve), list(curve.values()), ".-", color=colour, label=arm.title, linewidth=1
            )
        axes.set(xlabel="step", ylabel=f"loss on the {kind} set")
    figure.legend(*pair[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return _svg(figure)
