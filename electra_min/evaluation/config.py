"""The settings of scoring."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import cached_property
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.storage import check_replaceable, sha256
from data_prep.sources import cd_sco
from data_prep.sources.benchmarks import BENCHMARKS, TRUE_FALSE
from data_prep.sources.negated_nli import SPLITS
from data_prep.sources.own_pairs import PairReader, plain_value, split_at_commas
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.load import check_has_head
from electra_min.flags import (
    AffirmFlags,
    FlagValues,
    JudgeFlags,
    MachineConfig,
    OutputFlags,
    PairFlags,
    PortFlags,
    dashed,
    flag,
)
from electra_min.inference.matcher import predictor_for
from electra_min.inference.predictor import Predictor
from electra_min.inference.zero_shot import ZeroShot
from electra_min.repair.rows import DEFAULT_TEXT, ORDINARY_TEXT
from electra_min.rtd.cue_tagger import is_cue_tagger
from electra_min.tasks.matching import PUBLIC_SETS
from electra_min.tasks.table import T5_TASKS, TASKS
from electra_min.training.devices import Hardware
from electra_min.training.record import read_record

# These flags are only for a classifier or a discriminator.
OF_AN_AUDIT = ("contrast", "probes", "overlaps", "predictions", "html", "fail_if_worse", "by")
OF_OWN_MODELS = ("columns", "labels", "port", "threshold", "candidates")


def scored_tasks() -> list[str]:
    """The statements of true-false are for a discriminator that has not been fine-tuned."""
    return [*TASKS, *PUBLIC_SETS, cd_sco.NAME, TRUE_FALSE, BENCHMARKS]


@dataclass(frozen=True, kw_only=True)
class ModelsConfig(PortFlags, OutputFlags, MachineConfig):
    """The flags of a command that only reads models."""

    models: Sequence[str] = flag(
        MISSING,
        "a run, or a hub name or folder; repeat it to compare others with the first",
        names=["--model"],
        action="append",
        metavar="MODEL",
    )
    max_length: int | None = flag(
        None, "the most tokens in a row (default: the run's own, else the model's)", least=5
    )
    file: Path | None = flag(None, "your own file of rows")
    candidates: str | None = flag(
        None, "use a model of NLI to choose among these labels, zero-shot", metavar="LABEL,LABEL"
    )
    template: str = flag("This example is {}.", "the hypothesis that is made of each candidate")

    def predictor(self, backbone: Backbone, hardware: Hardware) -> Predictor:
        if self.candidates is None:
            if self.template != ModelsConfig.template:
                raise InputError("--template needs --candidates.")
            return predictor_for(backbone, hardware, self.max_length)
        candidates = split_at_commas(self.candidates)
        return ZeroShot(backbone, hardware, self.max_length, candidates, self.template)

    @cached_property
    def reader(self) -> PairReader:
        """It reads --file as the first model needs it, with that run's flags where they fit."""
        if self.candidates:
            return PairReader(self.columns, self.labels, single=True)
        record = read_record(self.models[0])
        if not (record and "training file" in record.files):
            return PairReader(self.columns, self.labels)
        reader = PairReader(self.columns, self.labels, bool(record.single_sentences))
        if not self.file:
            return reader
        trained = record.config(PairFlags)
        columns = self.columns
        if trained.columns and not columns:
            columns = _columns_that_fit(self.file, trained.columns, reader)
            if columns:
                say(f"{self.file} is read with --columns {columns}, as the run's own files were")
        if trained.labels and not self.labels:
            as_trained = reader.with_flags(columns, trained.labels)
            written = set(map(plain_value, as_trained.written_labels(self.file)))
            if written & as_trained.label_names.keys():
                say(f"{self.file} is read with --labels {trained.labels}, as the run's own were")
                return as_trained
        return reader.with_flags(columns, self.labels)


@dataclass(frozen=True, kw_only=True)
class EvaluateConfig(JudgeFlags, AffirmFlags, ModelsConfig):
    task: str | None = flag(None, f"one of {', '.join(scored_tasks())}", type=str.lower)
    file: Path | None = flag(None, "score your own file; rows without labels get predictions")
    split: str = flag(
        "held-out",
        "which rows of the negated set to score; selection also gives an "
        "embedder or a reranker the rows to choose settings on",
        choices=SPLITS,
    )
    test: bool = flag(False, "score CondaQA's or AFIN's test set, in the place of its dev set")
    probes: bool = flag(False, "also score the written corpus's test part, by kind of negation")
    dev_rows: int | None = flag(
        None, "score at most this many rows of the dev set or the file", least=1
    )
    half: str | None = flag(
        None,
        "score half of each set but the negated one, to choose on one half and report the other",
        choices=("first", "second"),
    )
    neutral: str = flag(
        "keep",
        "keep the neutral rows, or remove them as finetune.py does",
        choices=("keep", "copy", "drop"),
    )
    predictions: Path | None = flag(None, "write each row's prediction to this .jsonl or .csv file")
    overlaps: bool = flag(False, "count the rows that occur in each run's training data")
    contrast: bool = flag(False, "also score contrast sets made of the file's own sentences")
    cues: str | None = flag(
        None, "more words or phrases that count as negation in your field", metavar="CUE,CUE"
    )
    threshold: float | None = flag(
        None,
        "accept a claim only if entailment is this likely; or a pair, only if it scores this much",
        least=-math.inf,
    )
    by: Sequence[str] = flag(
        (), "split the scores by this column of your file", action="append", metavar="COLUMN"
    )
    details: bool = flag(False, "after the verdict, print the full tables")
    html: Path | None = flag(None, "write the verdict and the tables as one page", metavar="FILE")
    fail_if_worse: bool = flag(
        False, "exit with 1 if a later model is worse than the first beyond the noise"
    )
    only_tenth: bool = flag(False, "score only the tenth of the file that --train held out")
    of_repair: bool = flag(False, "the file is a repair's, in which only some rows may have labels")

    @property
    def own_cues(self) -> tuple[str, ...]:
        cues = [cue.strip() for cue in (self.cues or "").split(",")]
        return tuple(dict.fromkeys(filter(None, cues)))

    @property
    def scores_taggers(self) -> bool:
        return self.task == cd_sco.NAME or is_cue_tagger(self.models[0])

    @property
    def scores_t5s(self) -> bool:
        return self.task in T5_TASKS

    def check(self) -> None:
        """Flags that make no sense together are refused here, before any long step."""
        if self.file and self.test:
            raise InputError("Give either --file or --test.")
        if self.scores_taggers:
            self.refuse(
                "a cue tagger", *OF_AN_AUDIT, *OF_OWN_MODELS, "file", "test", "affirm", "dev_rows"
            )
            if self.task not in (None, cd_sco.NAME):
                raise InputError("A cue tagger is scored on cd-sco alone.")
        elif self.scores_t5s:
            self.refuse("a T5", *OF_AN_AUDIT, *OF_OWN_MODELS, "affirm_model", "affirm_file")
            if self.affirm == "none":
                raise InputError("--affirm none is not for a T5.")
        else:
            self._check_audit()

    def refuse(self, what: str, *names: str) -> None:
        for name in names:
            if getattr(self, name):
                raise InputError(f"{dashed(name)} is not for {what}.")

    def _check_audit(self) -> None:
        is_nli = self.task in (None, *NLI_TASKS, TRUE_FALSE, BENCHMARKS, *PUBLIC_SETS)
        if self.candidates:
            self.refuse("--candidates", "task", "probes", "contrast", "overlaps", "affirm")
            if not self.file:
                raise InputError("--candidates needs a --file of texts.")
        if self.probes and not is_nli:
            raise InputError(f"--probes are pairs of NLI, and this model's task is {self.task}.")
        if self.contrast and not (self.file or self.task in NLI_TASKS):
            raise InputError("--contrast builds on the sentences of --file, or of a task of NLI.")
        if self.fail_if_worse and len(self.models) < 2:
            raise InputError(
                "--fail-if-worse compares models. Give --model twice, the old one first."
            )
        if self.predictions and self.predictions.suffix not in (".jsonl", ".json", ".csv"):
            raise InputError(
                "--predictions writes JSON Lines or CSV: name a file that ends in .jsonl or .csv."
            )
        if self.html and self.html.suffix.lower() not in (".html", ".htm"):
            raise InputError("--html writes a page: name a file that ends in .html.")
        for output in filter(None, (self.predictions, self.html)):
            check_replaceable(output, self.file, self.affirm_file)
        has_own_format = self.task in TASKS and TASKS[self.task].columns is not None
        has_own_pairs = self.file is not None and not has_own_format
        self.check_pair_flags(has_own_pairs)
        if self.file and has_own_pairs:  # A wrong header is found before a model is downloaded.
            self.reader.check_header(self.file)
        for name in self.models:
            check_has_head(name)
        records = filter(None, map(read_record, self.models))
        self.check_affirm_flags(any(run.config(AffirmFlags).is_affirmed for run in records))
        if self.judge != EvaluateConfig.judge:
            say("--judge is for the interpretations of a T5, and none is scored here")

    @classmethod
    def from_flags(cls, given: FlagValues) -> "EvaluateConfig":
        """Where the flags are silent, the first model's run decides."""
        if given.get("task") and given.get("file"):
            raise InputError("Give either --task or --file.")
        if given.get("task") not in (None, *scored_tasks()):
            raise InputError(f"--task must be one of {', '.join(scored_tasks())}.")
        # An old model from the hub may come before its repaired run, which knows the dev set.
        name = given["models"][0]
        if "file" not in given and "task" not in given:
            name = next(filter(read_record, given["models"]), name)
        record = read_record(name)
        if not record or given.get("candidates"):
            return super().from_flags(given)
        trained = record.settings
        defaults = {"task": trained.get("task"), "neutral": trained.get("neutral")}
        if trained.get("negate") and not (trained.get("task") or trained.get("train")):
            defaults["task"] = DEFAULT_TEXT
        for folder in ("data_dir", "cache_dir"):
            if trained.get(folder) and Path(str(trained[folder])).is_dir():
                defaults[folder] = trained[folder]
        if ORDINARY_TEXT in record.files:  # An embedder or a reranker is scored on the corpus.
            return super().from_flags({**defaults, "task": None, **given})
        if trained.get("model") == given["models"][0]:  # The first model is the run's parent.
            defaults["model_labels"] = trained.get("model_labels")
        if trained.get("train") and not given.keys() & {"file", "task", "test"}:
            path = Path(str(trained.get("dev") or trained["train"]))
            if not path.is_file():
                raise InputError(
                    f"{name}'s dev set was in {path}, which is gone. Name a file with --file."
                )
            if sha256(path) != record.inputs["dev file"]:
                raise InputError(
                    f"{name}'s dev set was in {path}, which has changed since, so its held-out "
                    "rows cannot be found. Name a file with --file."
                )
            defaults.update(file=str(path), only_tenth=not trained.get("dev"))
            defaults.update(of_repair=trained.get("negate"))
            defaults.update(columns=trained.get("columns"), labels=trained.get("labels"))
        return super().from_flags({**defaults, **given})


def _columns_that_fit(path: Path, trained: str, reader: PairReader) -> str | None:
    """A run's --columns, if the file has them. The file may lack the label."""
    choices: list[str | None] = [trained]
    if len(split_at_commas(trained)) == (2 if reader.single else 3):
        choices.append(trained.rpartition(",")[0])
    if trained.replace(",", "").isdecimal():  # Numbers fit any file, so the usual names go first.
        choices.insert(0, None)
    for columns in choices:
        with suppress(InputError):
            reader.with_flags(columns, None).check_header(path)
            return columns
    return None
