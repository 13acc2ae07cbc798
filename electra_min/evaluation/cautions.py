"""What a reader must know of a model and a set before she trusts the scores."""

from collections.abc import Iterator

from data_prep.files.storage import sha256
from electra_min.evaluation.candidate import Candidate
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import ScoringSet
from electra_min.evaluation.verdict import EXAMPLES, quote
from electra_min.repair.rows import SPARED_HASH
from electra_min.training.record import RunRecord

OTHER_INTERPRETATIONS = "These interpretations are not those that it was trained with."


def cautions_for(
    candidate: Candidate, name: str, scoring_set: ScoringSet, config: EvaluateConfig
) -> list[str]:
    """`name` is the set's."""
    cautions = list(_on_cut_rows(scoring_set, candidate.encoder.max_length))
    if candidate.record:
        cautions += _on_training(candidate.record, name, scoring_set, config)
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
    if config.file and name == config.file.name:
        file_hash = sha256(config.file)
        if file_hash == record.inputs.get("training file") and not config.only_tenth:
            yield "It was trained on this file, so these scores flatter it."
        elif file_hash == record.inputs.get("dev file"):
            yield from record.cautions or ()
    negated_own_file = record.settings.get("negate") and record.settings.get("train")
    if negated_own_file and scoring_set.cases[0].original and SPARED_HASH not in record.inputs:
        yield (
            "This set may not have been kept out of the rows that --negate added. If its training "
            "file has this task's pairs, the scores flatter it: --overlaps counts them."
        )
