"""What the three scripts return. The fields are the keys of their --json output."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.examples import Counts
from data_prep.sources.pairs import Labels
from data_prep.sources.rtd_files import read_manifest
from electra_min.evaluation.predictions import Prediction
from electra_min.evaluation.scores import ModelScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.output import inline, table, unlisted
from electra_min.training.config import TrainingConfig
from electra_min.training.record import RunResult
from electra_min.training.run import Run


@dataclass(frozen=True)
class Pretraining:
    out: Path
    model: str
    data: Path
    rows: int
    # These two count the data's rows by source. They are None for a file without a manifest.
    counts: Counts | None
    wanted: Counts | None
    result: RunResult = inline()

    @staticmethod
    def of(config: TrainingConfig, data: Path, rows: int, result: RunResult) -> "Pretraining":
        manifest = read_manifest(data)
        counts = manifest.counts or None
        wanted = counts and manifest.wanted
        return Pretraining(config.out, config.model, data, rows, counts, wanted, result)

    def show(self) -> Iterator[str]:
        yield table(self.result.evaluation, "held out")


@dataclass(frozen=True)
class Finetuning:
    out: Path
    model: str
    rows: int
    result: RunResult = inline()
    labels: Labels | None = None  # A T5 has none.
    cautions: list[str] | None = None

    @staticmethod
    def of(run: Run, rows: int, result: RunResult, labels: Labels | None = None) -> "Finetuning":
        return Finetuning(run.folder, run.config.model, rows, result, labels, run.record.cautions)

    def show(self) -> Iterator[str]:
        yield self._table()
        yield from self.cautions or ()

    def _table(self) -> str:
        before = self.result.before
        if not before or "accuracy" not in before["dev"]:
            return table(self.result.evaluation, "set")
        rows = {}
        for name, after in self.result.evaluation.items():
            rows[name] = {"rows": after["rows"], "majority": after["majority"]}
            for title, measure in (("accuracy", "accuracy"), ("balanced", "balanced_accuracy")):
                rows[name][f"{title} before"] = before[name][measure]
                rows[name][f"{title} after"] = after[measure]
        return table(rows, "set")


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    first: ModelScores = inline()
    precision: str
    split: str | None  # It is the negated set's, if one was scored.
    neutral: str
    cues: tuple[str, ...] | None = None  # These are the user's own, from --cues.
    predictions: list[Prediction] | None = None  # These are for a file that has no labels.
    compared: list[ModelScores]  # These are the models after the first.
    seeds: list[SeedGroup]
    details: bool = unlisted(False)
    fail_if_worse: bool = unlisted(False)

    @property
    def worse(self) -> list[str]:
        """Where a later model is worse than the first beyond the noise."""
        places = []
        for model in self.compared:
            for name, scores in model.sets.items():
                changes = scores.verdict.changes if scores.verdict else None
                for part, change in (changes or {}).items():
                    if change.outcome == "worse":
                        places.append(f"{model.model} on {name}, {part}")
        return places

    @property
    def exit_status(self) -> int:
        return int(self.fail_if_worse and bool(self.worse))
