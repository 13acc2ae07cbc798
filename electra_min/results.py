"""What train.py and finetune.py return. The fields are the keys of their --json output."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.examples import Counts
from data_prep.sources.pairs import Labels
from data_prep.sources.rtd_files import read_manifest
from electra_min.output import Column, Table, inline, number, per_cent, table
from electra_min.training.config import TrainingConfig
from electra_min.training.record import RunResult
from electra_min.training.run import Run

BEFORE_AND_AFTER = ("accuracy before", "accuracy after", "balanced before", "balanced after")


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
    # A repair has sentences on each set. They quote the user's rows, so no run folder keeps them.
    verdict: dict[str, list[str]] | None = None

    @staticmethod
    def of(
        run: Run[TrainingConfig],
        rows: int,
        result: RunResult,
        labels: Labels | None = None,
        verdict: dict[str, list[str]] | None = None,
    ) -> "Finetuning":
        cautions = run.record.cautions
        return Finetuning(run.folder, run.config.model, rows, result, labels, cautions, verdict)

    def show(self) -> Iterator[str]:
        yield self._table()
        for name, sentences in (self.verdict or {}).items():
            yield f"\nOn {name}"
            yield from (f"  {sentence}" for sentence in sentences)
        yield from self.cautions or ()

    def _table(self) -> str:
        before = self.result.before
        if not before or "accuracy" not in before.get("dev", ()):
            return table(self.result.evaluation, "set")
        scores = Table([Column("set", is_left=True), Column("rows", number)])
        for title in ("majority", *BEFORE_AND_AFTER):
            scores.columns.append(Column(title, per_cent))
        for name, after in self.result.evaluation.items():
            row = [name, after["rows"], after["majority"]]
            for measure in ("accuracy", "balanced_accuracy"):
                row += [before[name][measure], after[measure]]
            scores.add(*row)
        return scores.text()
