"""One answer for each of the RTD paper's claims, worked out from the numbers."""

from collections.abc import Iterator

from electra_min.experiments.cue_shares import CueShare
from electra_min.experiments.report import PUBLISHED, Claim, Share
from electra_min.experiments.results import DEV, NEGATED, PLACES, StudyResults, TrialResults
from electra_min.experiments.rtd_study import BASE, CONTROL, NEGATING, NLI, RTE
from electra_min.experiments.study import Arm


def claims(
    study: StudyResults, whole_tasks: list[TrialResults], cue_shares: dict[str, CueShare]
) -> Iterator[Claim]:
    """`whole_tasks` are the trials that keep their neutral rows."""
    yield _above_chance(whole_tasks)
    for results in whole_tasks:
        doubt = ""
        if not results.above_chance(BASE, DEV):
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
        yield _hardest_place(study.trials["mnli"])
    yield _rarity(cue_shares)


def _listed(parts: list[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def _above_chance(trials: list[TrialResults]) -> Claim:
    scores = []
    weak = []
    for results in trials:
        accuracy = results.mean(BASE, DEV)
        scores.append(f"{accuracy} on {results.title} (majority {results.majority(DEV)})")
        if not results.above_chance(BASE, DEV):
            weak.append(results.title)
    which = f"on {_listed(weak)}, not every run" if weak else "every run"
    return Claim(
        "Is Base above chance?",
        f"On dev it scores {_listed(scores)}: {which} is clearly above the majority rate.",
    )


def _gains(results: TrialResults) -> Iterator[Claim]:
    name = f"Negated {results.title}"
    published = PUBLISHED["accuracy"][results.trial.name]
    arms = [arm for arm in results.arms if arm.data and arm != CONTROL]
    arms.sort(key=lambda arm: arm == NLI)  # The paper's headline is +LAMA's, so +NLI comes last.
    for arm in arms:
        paper = ""
        if arm.paper_title:
            gain = published[arm.paper_title][NEGATED] - published["Base"][NEGATED]
            paper = f" (paper: {100 * gain:+.1f})"
        if results.trial != RTE:  # The paper finds no gain here, so there is none to take apart.
            yield Claim(f"Does {arm.title} help on {name}{paper}?", _change(results, arm, BASE))
            continue
        change = results.verdict(arm, BASE, NEGATED, "accuracy")
        yield Claim(
            f"Does {arm.title} raise accuracy on {name}{paper}?",
            f"It goes from {results.mean(BASE, NEGATED)} to {results.mean(arm, NEGATED)}, where "
            f"the majority rate is {results.majority(NEGATED)}: a change of {change}.",
        )
        auc = results.verdict(arm, BASE, NEGATED, "auc")
        yield Claim(
            f"Has {arm.title} learned negation, beyond a shift of labels?",
            "Against a Base that gives each label as often, balanced accuracy moves by "
            f"{_without_shift(results, arm, BASE)}; and AUC by {auc}.",
        )
        for over in (CONTROL, *arm.rivals):
            question = f"Does {arm.title} beat {over.title} on {name}?"
            yield Claim(question, _change(results, arm, over))
    if results.trial == RTE:
        question = f"Does the background text alone help on {name}?"
        yield Claim(question, _change(results, CONTROL, BASE))


def _without_shift(results: TrialResults, arm: Arm, over: Arm) -> str:
    return results.verdict(arm, over, NEGATED, "balanced_accuracy", without_shift=True)


def _change(results: TrialResults, arm: Arm, over: Arm) -> str:
    return (
        f"Accuracy moves by {results.verdict(arm, over, NEGATED, 'accuracy')}; balanced accuracy, "
        f"without the shift, by {_without_shift(results, arm, over)}."
    )


def _negating(results: TrialResults) -> Claim:
    balanced = results.verdict(NEGATING, BASE, NEGATED, "balanced_accuracy")
    dev = results.verdict(NEGATING, BASE, DEV, "accuracy")
    return Claim(
        f"Beyond the paper: does --negate help on Negated {results.title}?",
        f"Balanced accuracy moves by {balanced}; without the shift, by "
        f"{_without_shift(results, NEGATING, BASE)}. Dev accuracy moves by {dev}.",
    )


def _above_majority(trials: list[TrialResults]) -> Claim:
    parts = []
    for results in trials:
        titles = [arm.title for arm in results.arms if results.above_chance(arm, NEGATED)]
        winners = _listed(titles or ["none"])
        parts.append(
            f"on Negated {results.title} (majority {results.majority(NEGATED)}), {winners}"
        )
    return Claim("Which models are clearly above the majority rate?", f"These: {'; '.join(parts)}.")


def _standard_scores(trials: list[TrialResults]) -> Claim:
    changes = {}
    falls = []
    for results in trials:
        for arm in results.arms:
            gain = results.gain(arm, BASE, DEV, "accuracy")
            if gain and arm.data:
                change = results.verdict(arm, BASE, DEV, "accuracy")
                sentence = f"{arm.title} on {results.title} moves by {change}"
                changes[sentence] = gain.value
                if gain.interval and gain.interval[1] < 0:
                    falls.append(sentence)
    worst = min(changes, key=changes.__getitem__)
    answer = "; ".join(falls) or f"No fall is beyond the noise of its set; at worst, {worst}"
    return Claim("Are the standard scores kept?", f"{answer}.")


def _divergence(results: TrialResults) -> Iterator[Claim]:
    negated = results.curve(BASE, NEGATED)
    dev = results.curve(BASE, DEV)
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


def _in_context(results: TrialResults, part: str) -> str:
    balanced = results.mean(BASE, part, "balanced_accuracy")
    return f"(majority {results.majority(part)}, balanced {balanced})"


def _without_neutral(study: StudyResults) -> Claim:
    def scores(trial: str) -> str:
        results = study.trials[trial]
        return f"{results.mean(BASE, NEGATED)} {_in_context(results, NEGATED)}"

    return Claim(
        "Is Negated MNLI easy without its neutral rows (paper: 61.0 to 88.9)?",
        f"Base scores {scores('mnli')} with them, {scores('mnli-copy')} by the paper's rule of "
        f"copying rows, and {scores('mnli-drop')} when they are simply dropped.",
    )


def _hardest_place(results: TrialResults) -> Claim:
    def total_accuracy(place: str) -> float:
        return float(sum(scores["accuracy"] for scores in results.scores(BASE, place)))

    parts = []
    for place in sorted(PLACES, key=total_accuracy):
        accuracy = results.mean(BASE, place)
        parts.append(f"{accuracy} with {PLACES[place]} negated {_in_context(results, place)}")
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
