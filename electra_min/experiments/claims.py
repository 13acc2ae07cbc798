"""One answer for each of the RTD paper's claims, worked out from the numbers."""

from collections.abc import Iterator
from typing import Any

from electra_min.experiments.cue_shares import CueShare
from electra_min.experiments.report import PUBLISHED, Claim, Share
from electra_min.experiments.results import (
    PLACES,
    SetResults,
    StudyResults,
    TrialResults,
)
from electra_min.experiments.rtd_study import BASE, CONTROL, NEGATING, NLI, RTE
from electra_min.experiments.study import Arm


def claims(
    study: StudyResults, whole_tasks: list[TrialResults], cue_shares: dict[str, CueShare]
) -> Iterator[Claim]:
    """`whole_tasks` are the trials that keep their neutral rows."""
    yield _above_chance(whole_tasks)
    for results in whole_tasks:
        doubt = ""
        if not results.dev.above_chance(BASE):
            doubt = "Base is near chance here, so this shows little. "
        for claim in _gains(results):
            yield Claim(claim.question, doubt + claim.answer)
    for results in whole_tasks:
        if NEGATING in results.arms:
            yield _negating(results)
    yield _above_majority(whole_tasks)
    yield _standard_scores(whole_tasks)
    if "snli" in study.trials:
        yield from _divergence(study.trials["snli"])
    if "mnli" in study.trials:
        yield _without_neutral(study)
        yield _hardest_place(study.trials["mnli"].negated)
    yield _rarity(cue_shares)


def _listed(parts: list[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def _above_chance(trials: list[TrialResults]) -> Claim:
    scores = []
    weak = []
    for results in trials:
        accuracy = results.dev.mean(BASE)
        scores.append(f"{accuracy} on {results.title} (majority {results.dev.majority})")
        if not results.dev.above_chance(BASE):
            weak.append(results.title)
    which = f"on {_listed(weak)}, not every run" if weak else "every run"
    return Claim(
        "Is Base above chance?",
        f"On dev it scores {_listed(scores)}: {which} is clearly above the majority rate.",
    )


def _gains(results: TrialResults) -> Iterator[Claim]:
    negated = results.negated
    name = f"Negated {results.title}"
    published = PUBLISHED["accuracy"][results.trial.name]
    arms = [arm for arm in results.arms if arm.data and arm != CONTROL]
    arms.sort(key=lambda arm: arm == NLI)  # The paper's headline is +LAMA's, so +NLI comes last.
    for arm in arms:
        paper = ""
        if arm.paper_title:
            gain = published[arm.paper_title]["negated"] - published["Base"]["negated"]
            paper = f" (paper: {100 * gain:+.1f})"
        if results.trial != RTE:  # The paper finds no gain here, so there is none to take apart.
            yield Claim(f"Does {arm.title} help on {name}{paper}?", _change(negated, arm, BASE))
            continue
        change = negated.verdict(arm, BASE)
        yield Claim(
            f"Does {arm.title} raise accuracy on {name}{paper}?",
            f"It goes from {negated.mean(BASE)} to {negated.mean(arm)}, where "
            f"the majority rate is {negated.majority}: a change of {change}.",
        )
        auc = negated.verdict(arm, BASE, "auc")
        yield Claim(
            f"Has {arm.title} learned negation, beyond a shift of labels?",
            "Against a Base that gives each label as often, balanced accuracy moves by "
            f"{_without_shift(negated, arm, BASE)}; and AUC by {auc}.",
        )
        for over in (CONTROL, *arm.rivals):
            question = f"Does {arm.title} beat {over.title} on {name}?"
            yield Claim(question, _change(negated, arm, over))
    if results.trial == RTE:
        question = f"Does the background text alone help on {name}?"
        yield Claim(question, _change(negated, CONTROL, BASE))


def _without_shift(negated: SetResults, arm: Arm, over: Arm) -> str:
    return negated.verdict(arm, over, "balanced_accuracy", without_shift=True)


def _change(negated: SetResults, arm: Arm, over: Arm) -> str:
    return (
        f"Accuracy moves by {negated.verdict(arm, over)}; balanced accuracy, without the shift, "
        f"by {_without_shift(negated, arm, over)}."
    )


def _negating(results: TrialResults) -> Claim:
    balanced = results.negated.verdict(NEGATING, BASE, "balanced_accuracy")
    dev = results.dev.verdict(NEGATING, BASE)
    return Claim(
        f"Beyond the paper: does --negate help on Negated {results.title}?",
        f"Balanced accuracy moves by {balanced}; without the shift, by "
        f"{_without_shift(results.negated, NEGATING, BASE)}. Dev accuracy moves by {dev}.",
    )


def _above_majority(trials: list[TrialResults]) -> Claim:
    parts = []
    for results in trials:
        titles = [arm.title for arm in results.arms if results.negated.above_chance(arm)]
        winners = _listed(titles or ["none"])
        parts.append(f"on Negated {results.title} (majority {results.negated.majority}), {winners}")
    return Claim("Which models are clearly above the majority rate?", f"These: {'; '.join(parts)}.")


def _standard_scores(trials: list[TrialResults]) -> Claim:
    changes = {}
    falls = []
    for results in trials:
        for arm in results.arms:
            gain = results.dev.gain(arm, BASE)
            if gain and arm.data:
                change = results.dev.verdict(arm, BASE)
                sentence = f"{arm.title} on {results.title} moves by {change}"
                changes[sentence] = gain.value
                if gain.interval and gain.interval[1] < 0:
                    falls.append(sentence)
    worst = min(changes, key=changes.__getitem__)
    answer = "; ".join(falls) or f"No fall is beyond the noise of its set; at worst, {worst}"
    return Claim("Are the standard scores kept?", f"{answer}.")


def _divergence(results: TrialResults) -> Iterator[Claim]:
    negated = results.curve(BASE, "negated")
    dev = results.curve(BASE, "dev")
    if not negated:
        return
    lowest = min(negated, key=negated.__getitem__)
    last = max(negated)
    later = "that is the curve's last point"
    if lowest < last:
        later = (
            f"by step {last} it is {negated[last]:.2f}, while dev's goes from {dev[lowest]:.2f} "
            f"to {dev[last]:.2f}"
        )
    yield Claim(
        "Does the loss on Negated SNLI turn upward early?",
        f"Base's is lowest, {negated[lowest]:.2f}, at step {lowest}; {later}.",
    )


def _in_context(scored: SetResults) -> str:
    return f"(majority {scored.majority}, balanced {scored.mean(BASE, 'balanced_accuracy')})"


def _without_neutral(study: StudyResults) -> Claim:
    def scores(trial: str) -> str:
        negated = study.trials[trial].negated
        return f"{negated.mean(BASE)} {_in_context(negated)}"

    return Claim(
        "Is Negated MNLI easy without its neutral rows (paper: 61.0 to 88.9)?",
        f"Base scores {scores('mnli')} with them, {scores('mnli-copy')} by the paper's rule of "
        f"copying rows, and {scores('mnli-drop')} when they are simply dropped.",
    )


def _hardest_place(negated: SetResults) -> Claim:
    def total_accuracy(part: SetResults) -> Any:
        return sum(scores["accuracy"] for scores in part.scores[BASE])

    parts = []
    for part in sorted(map(negated.part, PLACES), key=total_accuracy):
        parts.append(f"{part.mean(BASE)} with {PLACES[part.name]} negated {_in_context(part)}")
    return Claim(
        "Is a negated premise the hardest case in Negated MNLI?",
        f"Base scores, lowest first, {_listed(parts)}.",
    )


def _rarity(cue_shares: dict[str, CueShare]) -> Claim:
    parts = []
    for corpus, paper in PUBLISHED["cue_shares"].items():
        parts.append(f"{Share(cue_shares[corpus].lexicon)}% of {corpus} (paper: {Share(paper)}%)")
    return Claim(
        "Is negation rare in the training data?", f"The lexicon finds a cue in {_listed(parts)}."
    )
