"""Put a scoring set to a model: the task, its answers, and what a reader must know of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from data_prep.files.console import InputError
from data_prep.files.storage import sha256
from data_prep.negation.connectors import as_inference
from data_prep.sources.benchmarks import BENCHMARKS, TRUE_FALSE
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS, Pair, three_way_names
from electra_min.evaluation.acceptance import Acceptance
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.changes import EXAMPLES, on_old_index
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.rankings import CREDITS, of_pairs, of_queries
from electra_min.evaluation.scoring_set import ScoringSet, quote
from electra_min.evaluation.verdict import Verdict
from electra_min.inference.matcher import Matcher
from electra_min.inference.predictor import Predictor
from electra_min.inference.zero_shot import ZeroShot
from electra_min.repair.rows import SPARED_HASH
from electra_min.tasks.matching import PUBLIC_SETS, Matching
from electra_min.tasks.own_files import check_form, own_task
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
from electra_min.training.batching import Array
from electra_min.training.encoding import NO_LABEL
from electra_min.training.record import RunRecord

OTHER_INTERPRETATIONS = "These interpretations are not those that it was trained with."


def answer(predictor: Predictor, scoring_set: ScoringSet, task: Task) -> Answers:
    """The model's answers, with its logits put in the order of the set's labels."""
    units = np.array([case.unit for case in scoring_set.cases])
    if isinstance(predictor, Matcher):
        return match(predictor, scoring_set)
    if predictor.is_discriminator:
        gold = [int(pair.label != scoring_set.labels[0]) for pair in scoring_set.pairs]
        return Answers(np.array(gold), _logits_of_truth(predictor, scoring_set.pairs), units)
    check_form("The set to score", scoring_set.pairs, predictor.reads_single)
    task = task.in_order_of(scoring_set.labels or task.labels)
    if isinstance(predictor, ZeroShot):
        numbers = {label: number for number, label in enumerate(task.labels)}
        gold = [numbers.get(pair.label, NO_LABEL) for pair in scoring_set.pairs]
        logits = predictor.logits(scoring_set.pairs, predictor.encoder)
        return Answers(np.array(gold), logits.double().numpy(), units)
    rows = task.encode(scoring_set.pairs, predictor.encoder)
    answers = Answers.of(task.objective(predictor.model), rows, predictor.hardware)
    if not task.outputs:
        answers = answers.in_labels(task.labels, predictor.labels)
    return replace(answers, units=units, is_multi_label=predictor.is_multi_label)


def match(matcher: Matcher, scoring_set: ScoringSet, index: Matcher | None = None) -> Answers:
    """An embedder's or a reranker's answers. `index` is another embedder, for the texts alone."""
    queries = scoring_set.queries
    units = np.array([case.unit for case in scoring_set.cases])
    scores = matcher.scores(queries, index)
    matcher.count_cuts(queries)
    if scoring_set.measure in CREDITS:
        return of_queries(queries, scores, units, scoring_set.measure)
    labels = [query.label for query in queries]
    return of_pairs(labels, np.concatenate(scores), units, scoring_set.measure)


def at_threshold(answers: Answers, labels: Sequence[str], threshold: float | None) -> Answers:
    """A set on which nothing is accepted or refused, such as a ranking, stays as it is."""
    if threshold is None or not Acceptance.of(answers, labels):
        return answers
    if labels and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability here, from 0 to 1, and not {threshold}.")
    return answers.with_threshold(threshold, labels)


def with_old_index(
    verdict: Verdict,
    scoring_set: ScoringSet,
    new: Predictor,
    old: Predictor,
    base: Answers,
    threshold: float | None,
) -> Verdict:
    """For a later embedder, add whether it can search the vectors of the first."""
    if not (isinstance(new, Matcher) and isinstance(old, Matcher) and new.is_embedder):
        return verdict
    if new.embed([""]).shape != old.embed([""]).shape:
        return verdict
    mixed = at_threshold(match(new, scoring_set, index=old), (), threshold)
    renewed = at_threshold(match(new, scoring_set), (), threshold)
    change, sentence = on_old_index(scoring_set, mixed, base, renewed)
    return replace(verdict, sentences=[*verdict.sentences, sentence], old_index=change)


def _logits_of_truth(discriminator: Predictor, pairs: Sequence[Pair]) -> Array:
    """A row is false, or not entailed, if any token is marked replaced. That is label 1."""
    texts = []
    for pair in pairs:
        text = pair.premise  # A statement has no hypothesis.
        if pair.hypothesis:
            text, _ = as_inference(pair.premise, pair.hypothesis)
        texts.append(text)
    logits = np.zeros((len(pairs), 2))
    encodings = map(discriminator.encoder.encode, texts)
    for row, by_token in enumerate(discriminator.detect(encodings)):
        logits[row, 1] = max(by_token.tolist()[1:-1], default=0)  # [CLS] and [SEP] are no words.
    return logits


def common_task(predictors: Sequence[Predictor], config: EvaluateConfig) -> Task:
    """The task that all the models are scored on. Their labels are matched by name."""
    first = predictors[0]
    if any(other.is_discriminator != first.is_discriminator for other in predictors):
        raise InputError(
            "A pretrained and a fine-tuned model answer different questions. Score them one by one."
        )
    if first.is_discriminator:  # It tells only whether a hypothesis is entailed, as in RTE.
        return TASKS.get(config.task or "", TASKS["rte"])
    if isinstance(first, Matcher):
        return _matching(first, predictors, config)
    if config.task in PUBLIC_SETS:
        raise InputError(
            f"--task {config.task} is for an embedder or a reranker, and {first.name} is neither."
        )
    if config.task == TRUE_FALSE:
        raise InputError(
            f"--task {TRUE_FALSE} is for a discriminator, and {first.name} is not one."
        )
    is_nli = bool(three_way_names(first.labels))
    if config.task == BENCHMARKS and not is_nli:
        raise InputError(
            f"--task {BENCHMARKS} needs a model of NLI. {first.name} has the labels "
            f"{', '.join(first.labels)}."
        )
    if not (config.task or config.file):
        raise InputError(
            f"{first.name} does not say what it was fine-tuned on. Give --task or --file."
        )
    for other in predictors[1:]:
        if sorted(other.labels) != sorted(first.labels):
            raise InputError(
                f"{other.name} and {first.name} have different labels, so they cannot be compared."
            )
    if not config.task or config.task == BENCHMARKS:
        if len(first.labels) == 1:
            raise InputError(
                f"{first.name} has one output, and no run.json to say how to read a file for it."
            )
        return own_task(first.labels, PairReader())
    task = TASKS[config.task]
    # A model of NLI is scored on any task of NLI. Its sets say which labels they are scored in.
    if is_nli and config.task in NLI_TASKS:
        return task.in_order_of(first.labels)
    if sorted(first.labels) != sorted(task.output_names):
        raise InputError(
            f"The model's labels are {', '.join(first.labels)}, but {task.name}'s are "
            f"{', '.join(task.output_names)}. Fine-tune it on {task.name}; or, if these are the "
            "same labels under other names, correct id2label in its config.json."
        )
    return task.in_order_of(first.labels)


def _matching(first: Matcher, predictors: Sequence[Predictor], config: EvaluateConfig) -> Task:
    kind = "an embedder" if first.is_embedder else "a reranker"
    for other in predictors:
        if other.labels != first.labels:
            raise InputError(f"{first.name} is {kind} and {other.name} is not. Score each alone.")
    if config.task not in (None, "stsb", *PUBLIC_SETS):
        raise InputError(
            f"{first.name} is {kind}, whose tasks are stsb, {', '.join(PUBLIC_SETS)}. For "
            f"{config.task}, fine-tune it first."
        )
    config.refuse(kind, "contrast", "overlaps", "half", "test", "affirm", "affirm_file")
    return Matching(matcher=first.backbone)


def cautions_for(
    predictor: Predictor, name: str, scoring_set: ScoringSet, config: EvaluateConfig
) -> list[str]:
    """`name` is the set's."""
    cautions = [*scoring_set.cautions, *_on_cut_rows(scoring_set, predictor.encoder.max_length)]
    if predictor.record:
        cautions += _on_training(predictor.record, name, scoring_set, config)
    return cautions


def _on_cut_rows(scoring_set: ScoringSet, max_length: int) -> Iterator[str]:
    cut = [case for case in scoring_set.cases if case.was_cut]
    if cut:
        rows = "1 row is" if len(cut) == 1 else f"{len(cut):,} rows are"
        yield (
            f"{rows} longer than the {max_length} tokens that it reads, so it may have missed a "
            "negation. --predictions marks each as truncated."
        )
    for case in cut[:EXAMPLES]:
        yield f"Too long: {quote(case)}"


def _on_training(
    record: RunRecord, name: str, scoring_set: ScoringSet, config: EvaluateConfig
) -> Iterator[str]:
    if not record.result:
        yield "Its run is not finished: this is its last checkpoint."
    if config.file and name.removesuffix(", by query") == config.file.name:
        file_hash = sha256(config.file)
        if _was_trained_on(record, file_hash, config.only_tenth):
            yield "It was trained on this file, so these scores flatter it."
        elif file_hash == record.inputs.get("dev file"):
            yield from record.cautions or ()
    negated_own_file = record.settings.get("negate") and record.settings.get("train")
    if negated_own_file and scoring_set.cases[0].original and SPARED_HASH not in record.inputs:
        yield (
            "This set may not have been kept out of the rows that --negate added. If its training "
            "file has this task's pairs, the scores flatter it: --overlaps counts them."
        )


def _was_trained_on(record: RunRecord | None, file_hash: str, only_tenth: bool) -> bool:
    """In this run or in one before it. A run without --dev holds out the file's tenth."""
    if not record:
        return False
    was_held_out = only_tenth and not record.settings.get("dev")
    if file_hash == record.inputs.get("training file") and not was_held_out:
        return True
    return _was_trained_on(record.parent.run, file_hash, only_tenth)
