"""What `evaluate.py` does with a cue tagger, which is a run that was trained on cd-sco."""

from collections.abc import Iterator
from dataclasses import dataclass

from data_prep.files.console import InputError
from data_prep.sources import cd_sco
from electra_min.cli import Command
from electra_min.commands.checks import check_pair_flags, refuse_verdict_flags
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.detection import score_taggers
from electra_min.output import table
from electra_min.processes import on_rank_zero
from electra_min.training.record import Scores


@dataclass(frozen=True)
class TaggerScores:
    taggers: Scores

    def show(self) -> Iterator[str]:
        yield table(self.taggers, "cue words of CD-SCO's dev set")


def main(config: EvaluateConfig) -> TaggerScores:
    refuse_verdict_flags(config)
    check_pair_flags(config, has_own_pairs=False)
    for_pairs = (config.file, config.predictions, config.overlaps, config.test, config.affirm)
    if any(for_pairs) or config.probes or config.dev_rows or config.task not in (None, cd_sco.NAME):
        raise InputError(
            "A cue tagger is scored on cd-sco alone, without --file, --predictions, --overlaps or "
            "the like."
        )
    return TaggerScores(on_rank_zero(score_taggers, config.models, config))


SCORE = Command(__doc__, EvaluateConfig, main, TaggerScores.show)
