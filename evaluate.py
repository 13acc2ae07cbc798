"""Score fine-tuned models on a dev set and a negated set (Bhattarai and Erk, Tables 6 and 7).

python evaluate.py --model runs/lama-rte
python evaluate.py --model runs/base-rte --model runs/lama-rte
python evaluate.py --model MODEL --file mine.csv --contrast

It prints a verdict in plain sentences (docs/audit.md). --task, --neutral and the data and cache
folders default to those that the first model was fine-tuned with. --max-length and the --affirm
flags default to each model's own.

An embedder or a reranker needs no file. It is scored on the written corpus, or on --task nevir,
semantoneg, stsb, wikiqa or scifact.

A run of train.py is scored as it is, with no fine-tuning: a statement is false, or a pair is not
entailed, if the model marks a word of it as replaced (docs/training.md).

python evaluate.py --model runs/balanced

A T5 of --task afin is scored on its interpretations (docs/affirmative.md), and a cue tagger of
--data cd-sco on the cues that it finds.
"""

from data_prep.files.console import InputError, say
from data_prep.sources.pairs import ENTAILMENT, Labels
from electra_min.affirmative.interpretations import interpreter_for
from electra_min.affirmative.reports import T5Scores, score_t5s
from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.load import loader_for, name_outputs
from electra_min.cli import Command
from electra_min.evaluation.answering import (
    OTHER_INTERPRETATIONS,
    answer,
    at_threshold,
    cautions_for,
    common_task,
    with_old_index,
)
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.detection import TaggerScores, score_taggers
from electra_min.evaluation.headline import headline_of
from electra_min.evaluation.overlaps import count_overlaps
from electra_min.evaluation.page import write_page
from electra_min.evaluation.predictions import Prediction, predictions_for, write_predictions
from electra_min.evaluation.report import Evaluation
from electra_min.evaluation.scores import ModelScores, score_set
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.evaluation.seeds import over_seeds
from electra_min.evaluation.sets import read_scoring_sets
from electra_min.processes import on_rank_zero
from electra_min.training.devices import choose_hardware


def main(
    config: EvaluateConfig, load: Loader | None = None
) -> Evaluation | TaggerScores | T5Scores:
    config.check()
    if config.scores_taggers:
        return on_rank_zero(score_taggers, config.models, config)
    if config.scores_t5s:
        return score_t5s(config)
    return audit(config, load or loader_for(config.port))


def audit(config: EvaluateConfig, load: Loader) -> Evaluation:
    """Score classifiers, embedders, rerankers, or discriminators as they are."""
    hardware = choose_hardware(config)

    # Load the models, and read the pairs.
    backbones = [load(name) for name in config.models]
    name_outputs(backbones, config)
    predictors = [config.predictor(backbone, hardware) for backbone in backbones]
    task = common_task(predictors, config)
    sets = read_scoring_sets(config, task, predictors[0])
    sets = {name: sets[name].split_by(config.by) for name in sets}
    check_sets(config, list(sets.values()), task.labels)
    interpreters = [interpreter_for(config, config, predictor.record) for predictor in predictors]

    # Score each model on each set, and compare it with the first model.
    results: list[ModelScores] = []
    predictions: list[Prediction] = []
    first_answers: dict[str, Answers] = {}
    for model, predictor, interpreter in zip(config.models, predictors, interpreters):
        result = ModelScores(model, interpreter.kind if interpreter else None, sets={})
        for name, scoring_set in sets.items():
            if interpreter:
                scoring_set = scoring_set.with_pairs(interpreter.add_to(scoring_set.pairs))
            labels = scoring_set.labels or task.labels
            answers = at_threshold(answer(predictor, scoring_set, task), labels, config.threshold)
            scoring_set = scoring_set.with_cuts(predictor.encoder.were_cut)
            scores = score_set(scoring_set, answers, labels, first_answers.get(name))
            scores.truncated = predictor.encoder.report(name)
            if scores.verdict and name in first_answers:
                base = first_answers[name]
                scores.verdict = with_old_index(
                    scores.verdict, scoring_set, predictor, predictors[0], base, config.threshold
                )
            cautions = cautions_for(predictor, name, scoring_set, config)
            if interpreter and not interpreter.is_as_trained:
                cautions.append(OTHER_INTERPRETATIONS)
            scores.cautions = cautions or None
            result.sets[name] = scores
            first_answers.setdefault(name, answers)
            if config.predictions or not scoring_set.is_labelled:
                predictions += predictions_for(model, name, scoring_set, answers, labels)
        if config.overlaps:
            overlaps = on_rank_zero(count_overlaps, predictor.name, predictor.record, sets)
            for name, counts in overlaps.items():
                result.sets[name].overlaps = counts
        results.append(result)

    if config.predictions:
        on_rank_zero(write_predictions, config.predictions, predictions)
        predictions = []
    evaluation = Evaluation(
        first=results[0],
        precision=" and ".join(sorted({predictor.hardware.precision for predictor in predictors})),
        split=config.split if f"negated-{task.name}" in sets else None,
        neutral=config.neutral,
        cues=config.own_cues or None,
        predictions=predictions or None,
        compared=results[1:],
        seeds=over_seeds([predictor.record for predictor in predictors], results),
        headline=headline_of(results),
        threshold=config.threshold,
        by=config.by,
        details=config.details,
        fail_if_worse=config.fail_if_worse,
    )
    if config.html:
        on_rank_zero(write_page, evaluation, config.html)
    return evaluation


def check_sets(config: EvaluateConfig, sets: list[ScoringSet], labels: Labels) -> None:
    has_labels = any(scoring_set.is_labelled for scoring_set in sets)
    if (config.fail_if_worse or config.html) and not has_labels:
        raise InputError("--fail-if-worse and --html need a file with labels, or --contrast.")
    for column in config.by:
        if not any(column.lower() in map(str.lower, scoring_set.by) for scoring_set in sets):
            columns = ", ".join(sets[0].cases[0].record or ["none: give --file"])
            raise InputError(f"--by {column} is no column of these rows. They have {columns}.")
    has_pairs = any(scoring_set.measure == "auc" for scoring_set in sets)
    if config.threshold is not None and not (ENTAILMENT in labels or has_pairs):
        raise InputError(
            "--threshold is for a model of NLI, or an embedder or a reranker on a file."
        )
    has_split = any(scoring_set.cases[0].place or scoring_set.measure for scoring_set in sets)
    if config.split != EvaluateConfig.split and not has_split and config.neutral != "copy":
        say("--split chooses rows of a task's negated set, and none is scored here")


COMMAND = Command(
    __doc__, EvaluateConfig, main, lambda result: result.show(), without=["only_tenth", "of_repair"]
)

if __name__ == "__main__":
    raise SystemExit(COMMAND.execute())
