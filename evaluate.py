"""Score fine-tuned models on a dev set and a negated set (Bhattarai and Erk, Tables 6 and 7).

python evaluate.py --model runs/lama-rte
python evaluate.py --model runs/base-rte --model runs/lama-rte
python evaluate.py --model MODEL --file mine.csv --contrast

It prints a verdict in plain sentences (docs/audit.md). --task, --neutral and the data and cache
folders default to those that the first model was fine-tuned with. --max-length and the --affirm
flags default to each model's own.

A run of train.py is scored as it is, with no fine-tuning: a statement is false, or a pair is not
entailed, if the model marks a word of it as replaced (docs/training.md).

python evaluate.py --model runs/balanced
"""

from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.load import load_backbone, name_outputs
from electra_min.cli import Command
from electra_min.commands.checks import check_evaluate_flags, check_scoring_sets
from electra_min.commands.routes import interpreter_for, route_evaluate
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.candidate import Candidate, common_task
from electra_min.evaluation.cautions import OTHER_INTERPRETATIONS, cautions_for
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.discriminator_sets import read_discriminator_sets
from electra_min.evaluation.overlaps import count_overlaps
from electra_min.evaluation.predictions import Prediction, predictions_for, write_predictions
from electra_min.evaluation.report import Evaluation, show_evaluation, write_page
from electra_min.evaluation.scores import ModelScores, score_set
from electra_min.evaluation.seeds import over_seeds
from electra_min.evaluation.sets import read_scoring_sets
from electra_min.processes import on_rank_zero
from electra_min.training.devices import choose_hardware


def main(config: EvaluateConfig, load: Loader = load_backbone) -> Evaluation:
    check_evaluate_flags(config)
    hardware = choose_hardware(config)

    # Load the models, and read the pairs.
    backbones = [load(name) for name in config.models]
    name_outputs(backbones, config)
    candidates = []
    for name, backbone in zip(config.models, backbones):
        candidates.append(Candidate(backbone, name, config, hardware))
    task = common_task(candidates, config)
    if candidates[0].is_discriminator:
        sets = read_discriminator_sets(config, task, candidates[0].record)
    else:
        sets = read_scoring_sets(config, task)
    check_scoring_sets(config, sets)
    interpreters = [interpreter_for(config, config, candidate.record) for candidate in candidates]

    # Score each model on each set, and compare it with the first model.
    results: list[ModelScores] = []
    predictions: list[Prediction] = []
    first_answers: dict[str, Answers] = {}
    for candidate, interpreter in zip(candidates, interpreters):
        result = ModelScores(candidate.name, interpreter.kind if interpreter else None, sets={})
        for name, scoring_set in sets.items():
            if interpreter:
                scoring_set = scoring_set.with_pairs(interpreter.add_to(scoring_set.pairs))
            answers = candidate.answer(scoring_set, task)
            scoring_set = scoring_set.with_cuts(candidate.encoder.were_cut)
            labels = scoring_set.labels or task.labels
            scores = score_set(scoring_set, answers, labels, first_answers.get(name))
            scores.truncated = candidate.encoder.report(name)
            cautions = cautions_for(candidate, name, scoring_set, config)
            if interpreter and not interpreter.is_as_trained:
                cautions.append(OTHER_INTERPRETATIONS)
            scores.cautions = cautions or None
            result.sets[name] = scores
            first_answers.setdefault(name, answers)
            if config.predictions or not scoring_set.is_labelled:
                predictions += predictions_for(result.model, name, scoring_set, answers, labels)
        if config.overlaps:
            overlaps = on_rank_zero(count_overlaps, candidate.name, candidate.record, sets)
            for name, counts in overlaps.items():
                result.sets[name].overlaps = counts
        results.append(result)

    if config.predictions:
        on_rank_zero(write_predictions, config.predictions, predictions)
        predictions = []
    evaluation = Evaluation(
        first=results[0],
        precision=" and ".join(sorted({candidate.hardware.precision for candidate in candidates})),
        split=config.split if f"negated-{task.name}" in sets else None,
        neutral=config.neutral,
        cues=config.own_cues or None,
        predictions=predictions or None,
        compared=results[1:],
        seeds=over_seeds([candidate.record for candidate in candidates], results),
        details=config.details,
        fail_if_worse=config.fail_if_worse,
    )
    if config.html:
        on_rank_zero(write_page, evaluation, config.html)
    return evaluation


COMMAND = Command(
    __doc__,
    EvaluateConfig,
    main,
    show_evaluation,
    without=["only_tenth", "of_repair"],
    route=route_evaluate,
)

if __name__ == "__main__":
    raise SystemExit(COMMAND.execute())
