"""The one answer that an audit opens with: can the last model be shipped, as far as rows tell?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from electra_min.evaluation.intervals import Level, is_above, is_below
from electra_min.evaluation.scores import ModelScores
from electra_min.evaluation.scoring_set import NEGATED, PLAIN
from electra_min.evaluation.verdict import measure_name

LOWEST_SCORE = 0.8
HIGHEST_RATE = 0.1
LIMITS = (
    f"The headline's limits are ours, and your use may need others: with negation, a score above "
    f"{LOWEST_SCORE:.0%}, and under {HIGHEST_RATE:.0%} wrongly accepted. To pass or to fail, the "
    "whole interval must be on that side."
)

PASSES = "passes"
FAILS = "fails"
UNSURE = "cannot tell"


@dataclass(frozen=True)
class Headline:
    outcome: str
    answer: str
    reason: str


def changes_of(model: ModelScores, outcome: str) -> Iterator[str]:
    """Where the model is "better" or "worse" than the first, beyond the noise."""
    for name, scores in model.sets.items():
        verdict = scores.verdict
        if not (verdict and verdict.is_judged):
            continue
        changes = dict(verdict.changes or {})
        if verdict.costly_error:
            changes.update(verdict.costly_error.changes)
        yield from (f"{name}, {part}" for part in changes if changes[part].outcome == outcome)


def headline_of(models: Sequence[ModelScores]) -> Headline | None:
    model = models[-1]
    verdicts = [scores.verdict for scores in model.sets.values() if scores.verdict]
    if not verdicts:
        return None
    if any(verdict.better_order for verdict in verdicts):
        reason = "Its outputs seem to be named in the wrong order."
        return Headline(UNSURE, f"These scores say nothing of {model.model}.", reason)
    worse = list(changes_of(model, "worse"))
    if worse:
        reason = f"It is worse than {models[0].model} on {'; '.join(worse)}."
        return Headline(FAILS, f"Do not ship {model.model}.", reason)

    findings = list(_against_limits(model))
    comparison = ""
    if len(models) > 1:
        better = list(changes_of(model, "better"))
        comparison = f" It is not clearly better or worse than {models[0].model}."
        if better:
            comparison = f" Against {models[0].model} it is better on {better[0]}."
    if any(scores.cautions for scores in model.sets.values()):
        comparison += " Read the cautions below."
    answers = {
        FAILS: f"Do not rely on {model.model} where there is negation.",
        UNSURE: f"These rows cannot tell whether {model.model} is safe on negation.",
        PASSES: f"{model.model} passes on these rows.",
    }
    for outcome, answer in answers.items():
        reasons = [reason for found, reason in findings if found == outcome]
        if reasons:
            advice = " Test it on more rows before you rely on it." if outcome == UNSURE else ""
            return Headline(outcome, answer, reasons[0] + advice + comparison)
    return Headline(UNSURE, answers[UNSURE], f"They do not try that.{comparison}")


def _against_limits(model: ModelScores) -> Iterator[tuple[str, str]]:
    """An outcome and its reason, for each figure with negation. The costly error comes first."""
    for name, scores in model.sets.items():
        verdict = scores.verdict
        if not (verdict and verdict.has_limits):
            continue
        costly = verdict.costly_error
        rate = costly.rates.get(NEGATED) if costly else None
        if costly and rate:
            fails = is_above(rate.interval, HIGHEST_RATE)
            passes = is_below(rate.interval, HIGHEST_RATE)
            reason = f"it accepts {rate} of the {costly.refusable}s with negation"
            limit = f"{_without(costly.rates)}. Our limit is {HIGHEST_RATE:.0%}."
            yield _outcome(fails, passes), f"On {name}, {reason}{limit}"
        level = verdict.levels.get(NEGATED)
        if level and level.chance == 1 and not is_below(level.interval, LOWEST_SCORE):
            # To give one answer throughout would meet both limits.
            yield UNSURE, f"On {name}, the rows with negation all have one label."
        elif level and level.interval:
            fails = is_below(level.interval, LOWEST_SCORE)
            passes = is_above(level.interval, LOWEST_SCORE)
            reason = f"its {measure_name(verdict.measure)} is {level} with negation"
            limit = f"{_without(verdict.levels)}. We ask for {LOWEST_SCORE:.0%}."
            yield _outcome(fails, passes), f"On {name}, {reason}{limit}"


def _without(levels: dict[str, Level]) -> str:
    plain = levels.get(PLAIN)
    return f", and {plain.value:.1%} without" if plain and plain.interval else ""


def _outcome(fails: bool, passes: bool) -> str:
    if fails:
        return FAILS
    return PASSES if passes else UNSURE
