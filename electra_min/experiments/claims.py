"""One sentence for each of the paper's claims, worked out from the numbers."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from electra_min.experiments import published
from electra_min.experiments.results import DEV, NEGATED, Results, Share
from electra_min.experiments.study import BASE, CONTROL, NEGATING, Arm, Trial
from electra_min.experiments.tables import PLACES

STUDENT = (
    12.71,
    4.30,
    3.18,
    2.78,
    2.57,
    2.45,
    2.36,
    2.31,
    2.26,
)  # t at 97.5%, from one degree of freedom up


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
        doubt = (
            "Base is near chance here, so this shows little. "
            if _near_chance(results, trial)
            else ""
        )
        yield from (Claim(question, doubt + answer) for question, answer in _gains(results, trial))
    yield from (
        _recipe(results, trial) for trial in main if NEGATING in results.study.arms_in(trial)
    )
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
    yield Claim(
        "Is negation rare in the training data?", f"The lexicon finds a cue in {_listed(shares)}."
    )


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def _near_chance(results: Results, trial: Trial) -> bool:
    return not _beats_majority(results, BASE, trial, DEV)


def _beats_majority(results: Results, arm: Arm, trial: Trial, kind: str) -> bool:
    """In every seed, and with the whole of its interval."""
    return all(
        scores["intervals"]["accuracy"][0] > scores["majority"]
        for scores in results.scores(arm, trial, kind)
    )


def _above_chance(results: Results, trials: list[Trial]) -> Claim:
    weak = [trial.title for trial in trials if _near_chance(results, trial)]
    scores = _listed(
        f"{results.mean(BASE, t, DEV, 'accuracy')} on {t.title} (majority {results.majority(t, DEV)})"
        for t in trials
    )
    end = f"on {_listed(weak)}, not every run is" if weak else "every run is"
    return Claim(
        "Is Base above chance?",
        f"On dev it scores {scores}: {end} clearly above the majority rate.",
    )


def _gains(results: Results, trial: Trial) -> Iterator[Claim]:
    def judged(arm: Arm, over: Arm, measure: str, shifted: bool = False) -> str:
        return verdict(
            results.gain(arm, over, trial, NEGATED, measure, shifted),
            len(results.study.seeds(trial)),
        )

    def both(arm: Arm, over: Arm) -> str:
        left = judged(arm, over, "balanced_accuracy", shifted=True)
        return f"Accuracy moves by {judged(arm, over, 'accuracy')}; balanced accuracy, without the shift, by {left}."

    figures, name = published.ACCURACY[trial.name], f"Negated {trial.title}"
    for arm in sorted(
        results.study.arms[2:], key=lambda arm: arm.name == "nli"
    ):  # the headline is +LAMA's
        paper = (
            f" (paper: {100 * (figures[arm.paper][1] - figures['Base'][1]):+.1f})"
            if arm.paper
            else ""
        )
        if trial.task != "rte":  # the paper finds no gain here, so there is none to take apart
            yield Claim(f"Does {arm.title} help on {name}{paper}?", both(arm, BASE))
            continue
        before, after = (results.mean(each, trial, NEGATED, "accuracy") for each in (BASE, arm))
        yield Claim(
            f"Does {arm.title} raise accuracy on {name}{paper}?",
            f"It goes from {before} to {after}, where the majority rate is {results.majority(trial, NEGATED)}: a "
            f"change of {judged(arm, BASE, 'accuracy')}.",
        )
        yield Claim(
            f"Has {arm.title} learned negation, beyond a shift of labels?",
            f"Against a Base that gives each label as often, balanced accuracy moves by "
            f"{judged(arm, BASE, 'balanced_accuracy', shifted=True)}; and AUC by {judged(arm, BASE, 'auc')}.",
        )
        for over in (CONTROL, *arm.rivals):
            yield Claim(f"Does {arm.title} beat {over.title} on {name}?", both(arm, over))
    if trial.task == "rte":
        yield Claim(f"Does the background text alone help on {name}?", both(CONTROL, BASE))


def _recipe(results: Results, trial: Trial) -> Claim:
    def judged(kind: str, measure: str, shifted: bool = False) -> str:
        return verdict(
            results.gain(NEGATING, BASE, trial, kind, measure, shifted),
            len(results.study.seeds(trial)),
        )

    return Claim(
        f"Beyond the paper: does --negate help on Negated {trial.title}?",
        f"Balanced accuracy moves by {judged(NEGATED, 'balanced_accuracy')}; without the shift, by "
        f"{judged(NEGATED, 'balanced_accuracy', shifted=True)}. Dev accuracy moves by {judged(DEV, 'accuracy')}.",
    )


def _majority(results: Results, trials: list[Trial]) -> Claim:
    def winners(trial: Trial) -> str:
        arms = [
            arm.title
            for arm in results.study.arms_in(trial)
            if _beats_majority(results, arm, trial, NEGATED)
        ]
        return f"on Negated {trial.title} (majority {results.majority(trial, NEGATED)}), {_listed(arms or ['none'])}"

    return Claim(
        "Which models are clearly above the majority rate?",
        f"These: {'; '.join(map(winners, trials))}.",
    )


def _standard(results: Results, trials: list[Trial]) -> Claim:
    changes = [
        (
            gain,
            f"{arm.title} on {trial.title} moves by {verdict(gain, len(results.study.seeds(trial)))}",
        )
        for trial in trials
        for arm in results.study.arms[1:]
        if (gain := results.gain(arm, BASE, trial, DEV, "accuracy"))
    ]
    falls = [text for gain, text in changes if gain.interval and gain.interval[1] < 0]
    worst = min(changes, key=lambda change: change[0].value)[1]
    answer = "; ".join(falls) or f"No fall is beyond the noise of its set; at worst, {worst}"
    return Claim("Are the standard scores kept?", f"{answer}.")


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
        accuracy, balanced = (
            results.mean(BASE, trial, NEGATED, m) for m in ("accuracy", "balanced_accuracy")
        )
        return f"{accuracy} (majority {results.majority(trial, NEGATED)}, balanced {balanced})"

    return Claim(
        "Is Negated MNLI easy without its neutral rows (paper: 61.0 to 88.9)?",
        f"Base scores {scores('mnli')} with them, {scores('mnli-copy')} by the paper's rule of copying rows, and "
        f"{scores('mnli-drop')} when they are simply dropped.",
    )


def _place(results: Results, trial: Trial) -> Claim:
    def mean(place: str, measure: str) -> Share:
        return Share.over_seeds(
            [scores["by_cue"][place][measure] for scores in results.scores(BASE, trial, NEGATED)]
        )

    listed = _listed(
        f"{mean(place, 'accuracy')} with {PLACES[place]} negated (majority {mean(place, 'majority').value * 100:.1f}, "
        f"balanced {mean(place, 'balanced_accuracy')})"
        for place in sorted(PLACES, key=lambda place: mean(place, "accuracy").value)
    )
    return Claim(
        "Is a negated premise the hardest case in Negated MNLI?",
        f"Base scores, lowest first, {listed}.",
    )
