"""One sentence for each of the paper's claims, worked out from the numbers."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from electra_min.experiments import published
from electra_min.experiments.results import DEV, NEGATED, Results, Share
from electra_min.experiments.study import BASE, CONTROL, Arm, Trial
from electra_min.experiments.tables import PLACES

STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26)  # t at 97.5%, from one degree of freedom up


class Claim(NamedTuple):
    question: str
    answer: str


def verdict(gain: Share | None, seeds: int) -> str:
    """A difference is clear only if neither another draw of the set nor other seeds would be likely to undo it."""
    if gain is None or gain.interval is None:
        return "not defined on this set"
    if gain.interval[0] <= 0 <= gain.interval[1]:
        return f"{gain}, which is within the noise of the set"
    way = "rise" if gain.value > 0 else "fall"
    if gain.sd is None:
        return f"{gain}, a {way} in the one seed that ran"
    if abs(gain.value) <= STUDENT[min(seeds - 2, len(STUDENT) - 1)] * gain.sd / math.sqrt(seeds):
        return f"{gain}, which is within the spread of {seeds} seeds"
    return f"{gain}, a clear {way}"


def claims(results: Results) -> Iterator[Claim]:
    main = [trial for trial in results.study.trials if not trial.neutral]
    yield _above_chance(results, main)
    for trial in main:
        for arm in reversed(results.study.arms[2:]):
            yield from _gain(results, arm, trial)
    yield _majority(results, main)
    yield _standard(results, main)
    if snli := results.trials.get("snli"):
        yield from _divergence(results, snli)
    if mnli := results.trials.get("mnli"):
        yield _neutral(results)
        yield _place(results, mnli)
    shares = (
        f"{Share(results.cue_shares[n]['lexicon'])}% of {n} (paper: {Share(p)}%)"
        for n, p in published.CUE_SHARES.items()
    )
    yield Claim("Is negation rare in the training data?", f"The lexicon finds a cue in {_listed(shares)}.")


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def _above_chance(results: Results, trials: list[Trial]) -> Claim:
    weak = [
        trial.title
        for trial in trials
        if any(s["intervals"]["accuracy"][0] <= s["majority"] for s in results.scores(BASE, trial, DEV))
    ]
    scores = _listed(
        f"{results.mean(BASE, t, DEV, 'accuracy')} on {t.title} (majority {results.majority(t, DEV)})" for t in trials
    )
    end = f"it is not clearly above chance on {_listed(weak)}, so comparisons there show nothing" if weak else ""
    return Claim("Is Base above chance?", f"On dev it scores {scores}: {end or 'every run is clearly above chance'}.")


def _gain(results: Results, arm: Arm, trial: Trial) -> Iterator[Claim]:
    def judged(over: Arm, measure: str, shifted: bool = False) -> str:
        return verdict(results.gain(arm, over, trial, NEGATED, measure, shifted), len(results.study.seeds(trial)))

    figures, name = published.ACCURACY[trial.name], f"Negated {trial.title}"
    paper = f" (paper: {100 * (figures[arm.paper][1] - figures['Base'][1]):+.1f})" if arm.paper else ""
    if trial.task != "rte":  # the paper finds no gain here, so there is none to take apart
        answer = (
            f"Accuracy moves by {judged(BASE, 'accuracy')}; balanced accuracy by {judged(BASE, 'balanced_accuracy')}."
        )
        yield Claim(f"Does {arm.title} help on {name}{paper}?", answer)
        return
    before, after = (results.mean(each, trial, NEGATED, "accuracy") for each in (BASE, arm))
    yield Claim(
        f"Does {arm.title} raise accuracy on {name}{paper}?",
        f"It goes from {before} to {after}, where the majority rate is {results.majority(trial, NEGATED)}: a change of "
        f"{judged(BASE, 'accuracy')}.",
    )
    yield Claim(
        f"Has {arm.title} learned negation, beyond a shift of labels?",
        f"Against a Base that gives each label as often, balanced accuracy moves by "
        f"{judged(BASE, 'balanced_accuracy', shifted=True)}; and AUC by {judged(BASE, 'auc')}.",
    )
    yield Claim(
        f"Does {arm.title} add anything to its background text?",
        f"Against the background alone, accuracy moves by {judged(CONTROL, 'accuracy')}; balanced accuracy by "
        f"{judged(CONTROL, 'balanced_accuracy')}.",
    )


def _majority(results: Results, trials: list[Trial]) -> Claim:
    def winners(trial: Trial) -> str:
        majority = results.majority(trial, NEGATED)
        arms = [
            a.title for a in results.study.arms if results.mean(a, trial, NEGATED, "accuracy").value > majority.value
        ]
        return f"{_listed(arms) if arms else 'none'} on Negated {trial.title} ({majority})"

    return Claim("Which models score above the majority rate?", f"These: {'; '.join(map(winners, trials))}.")


def _standard(results: Results, trials: list[Trial]) -> Claim:
    changes = [
        (gain, arm, trial)
        for trial in trials
        for arm in results.study.arms[1:]
        if (gain := results.gain(arm, BASE, trial, DEV, "accuracy"))
    ]
    gain, arm, trial = min(changes, key=lambda change: change[0].value)
    answer = f"The worst change is {arm.title}'s on {trial.title}: {verdict(gain, len(results.study.seeds(trial)))}."
    return Claim("Are the standard scores kept?", answer)


def _divergence(results: Results, trial: Trial) -> Iterator[Claim]:
    negated, dev = (results.curve(BASE, trial, kind) for kind in (NEGATED, DEV))
    if negated:
        lowest, last = min(negated, key=negated.__getitem__), max(negated)
        then = f"by step {last} it is {negated[last]:.2f}, while dev's goes from {dev[lowest]:.2f} to {dev[last]:.2f}"
        end = then if lowest < last else "that is the curve's last point"
        answer = f"Base's is lowest, {negated[lowest]:.2f}, at step {lowest}; {end}."
        yield Claim("Does the loss on Negated SNLI turn upward early?", answer)


def _neutral(results: Results) -> Claim:
    def scores(name: str) -> str:
        trial = results.trials[name]
        accuracy, balanced = (results.mean(BASE, trial, NEGATED, m) for m in ("accuracy", "balanced_accuracy"))
        return f"{accuracy} (majority {results.majority(trial, NEGATED)}, balanced {balanced})"

    return Claim(
        "Is Negated MNLI easy without its neutral rows (paper: 61.0 to 88.9)?",
        f"Base scores {scores('mnli')} with them, {scores('mnli-copy')} by the paper's rule of copying rows, and "
        f"{scores('mnli-drop')} when they are simply dropped.",
    )


def _place(results: Results, trial: Trial) -> Claim:
    every = results.scores(BASE, trial, NEGATED)
    accuracy = {place: Share.over_seeds([s["by_cue"][place]["accuracy"] for s in every]) for place in PLACES}
    order = sorted(accuracy, key=lambda place: accuracy[place].value)
    listed = _listed(f"{accuracy[place]} ({PLACES[place]} negated)" for place in order)
    return Claim("Is a negated premise the hardest case in Negated MNLI?", f"Base scores, lowest first, {listed}.")
