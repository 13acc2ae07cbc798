"""A run folder: the model, its record, its metrics, and the state to resume from."""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

import torch
from torch import nn

from data_prep.examples import Counts
from data_prep.files.console import InputError, say
from data_prep.files.reading import Json, read_lines
from data_prep.files.storage import (
    TEMPORARY_FILES,
    check_writable,
    claimed,
    files_under,
    sha256,
    write_json,
    write_text,
)
from electra_min import __version__
from electra_min.checkpoint.backbone import Pretrained
from electra_min.checkpoint.tensors import hash_tensors
from electra_min.flags import KEPT_ON_RESUME, MAY_CHANGE, PATH_FLAGS, WHERE_AND_WHEN, dashed
from electra_min.output import to_json
from electra_min.processes import on_rank_zero, rank, rank_zero_first, require_same
from electra_min.training.batching import Rows
from electra_min.training.card import write_card
from electra_min.training.config import TrainingConfig
from electra_min.training.devices import choose_hardware
from electra_min.training.record import (
    Parent,
    RunRecord,
    RunResult,
    read_record,
    settings_of,
)
from electra_min.training.state import TrainingState

T = TypeVar("T", bound=TrainingConfig, covariant=True)


class CannotResumeError(InputError):
    pass


@contextmanager
def sole_run(folder: Path) -> Iterator[None]:
    """Refuse a second run in this folder. Under torchrun, the first process claims it for all."""
    is_first = rank() == 0
    with ExitStack() as stack:
        with rank_zero_first():
            if is_first:
                stack.enter_context(claimed(folder))
        yield


class Run(Generic[T]):
    record: RunRecord  # `begin` sets it.
    scores_first = False  # Set this to have the model scored before its first step.
    may_keep_start = True  # Unset this if --keep-best must not end on the model of step 0.
    scoring_length: int | None = None  # Set this if the model can read more than it is trained on.

    def __init__(self, config: T, inner_run: Path | None = None) -> None:
        """Check that --out may be used, before any long step. Nothing is written until `begin`.

        `inner_run` is a folder inside --out that may hold an earlier stage of training.
        """
        self.config = config
        self.folder = config.out
        self.settings = settings_of(config)
        self.keeps_best = bool(self.settings.get("keep_best"))
        self.state_path = self.folder / "state.safetensors"
        self.metrics_path = self.folder / "metrics.jsonl"
        self.models: dict[str, tuple[Pretrained, nn.Module]] = {}
        self.changed: set[str] = set()  # These settings differ from those of the resumed run.
        self.earlier = self._record_to_resume(inner_run)
        if self.earlier:
            self._go_on_from(settings_of(self.earlier.config(type(config))))
        # This also makes every process look at the folder before any of them writes to it.
        shared = [self.settings[name] for name in self.settings if name not in MAY_CHANGE]
        shared += [config.precision, config.eval_every, config.save_every, self.earlier]
        require_same("settings or run folders", shared)
        self.hardware = choose_hardware(config)
        if self.hardware.device.type == "mps" and self.hardware.precision == "fp16":
            raise InputError("On MPS, AdamW can miss an overflow in fp16. Use --precision fp32.")

    def _record_to_resume(self, inner_run: Path | None) -> RunRecord | None:
        """A run that stopped before its first checkpoint starts again, with any settings."""
        folder = self.folder
        record = read_record(folder)
        is_finished = record and record.result
        if not is_finished:
            check_writable(folder)
        inner_files = files_under(inner_run) if inner_run else []
        if (record or inner_files) and not self.config.resume:
            advice = "" if is_finished else " To continue it, add --resume."
            raise InputError(
                f"{folder} already holds a run. Choose another --out, or remove it.{advice}"
            )
        if not record and files_under(folder) != inner_files:
            raise InputError(
                f"{folder} is not empty, and is not a run folder. Choose another --out."
            )
        return record if is_finished or self.state_path.exists() else None

    def _go_on_from(self, before: Json) -> None:
        """Compare the settings with the resumed run's. A file may move, but not come or go."""
        for name in KEPT_ON_RESUME:
            if name in before and not self.settings[name]:
                self.settings[name] = before[name]
                self.config = replace(self.config, **{name: before[name]})
        self.changed = {name for name in before if before[name] != self.settings[name]}
        for name in sorted(self.changed):
            came_or_went = name in PATH_FLAGS and None in (before[name], self.settings[name])
            if came_or_went or name not in MAY_CHANGE:
                self.refuse(f"{dashed(name)} was {before[name]}, not {self.settings[name]}")

    def refuse(self, difference: str) -> NoReturn:
        raise CannotResumeError(f"Cannot resume {self.folder}: {difference}.")

    def resumed_data_path(self) -> Path | None:
        """The RTD file that a stopped run began on, if it is still there and no setting changed."""
        if not self.earlier or self.earlier.result or self.changed - WHERE_AND_WHEN:
            return None
        path = Path(self.earlier.files["data"])
        is_intact = path.is_file() and sha256(path) == self.earlier.inputs["data"]
        return path if is_intact else None

    def row_length(self, source: Pretrained) -> int:
        """--max-length, or else as many tokens as the model can read."""
        max_length = self.config.max_length or source.longest
        self.settings["max_length"] = max_length
        self.config = replace(self.config, max_length=max_length)
        return max_length

    def add_model(self, source: Pretrained, model: nn.Module, role: str = "model") -> None:
        """Have this model saved with the run. Any role but "model" gets a folder of that name."""
        self.models[role] = (source, model)
        self.hardware = self.hardware.suited_to(model)

    def begin(
        self,
        rows: Rows,
        files: Mapping[str, Path],
        truncated: Counts,
        hashes: Mapping[str, str] = {},
        unlabelled: int | None = None,
        single_sentences: bool = False,
        cautions: Sequence[str] = (),
    ) -> None:
        """Record what the run is made from. When resuming, refuse any input that has changed."""
        inputs = {name: sha256(path) for name, path in files.items()}
        for role, (source, model) in self.models.items():
            inputs[role] = source.weights_hash(model)
        # A tokenizer that has no hash of its own is known by the ids that it gave.
        vocabulary = self.models["model"][0].vocabulary_hash
        inputs["vocabulary"] = vocabulary or hash_tensors([rows.per_token["ids"], rows.lengths])
        inputs.update(hashes)
        require_same("models or data", inputs)
        if self.earlier:
            for name, old_hash in self.earlier.inputs.items():
                if name in inputs and inputs[name] != old_hash:
                    self.refuse(f"its {name} has changed")
            self.record = self.earlier
            self._note_new_precision()
            return
        self.record = RunRecord(
            settings=self.settings,
            versions={
                "electra-min": __version__,
                "torch": str(torch.__version__),
                "python": platform.python_version(),
            },
            inputs=inputs,
            files={name: str(path.absolute()) for name, path in files.items()},
            precision=self.hardware.precision,
            truncated=truncated,
            unlabelled=unlabelled,
            single_sentences=single_sentences or None,
            scoring_length=self.scoring_length,
            cautions=list(cautions) or None,
            parent=Parent(self.config.model, read_record(self.config.model)),
        )
        on_rank_zero(self._save_record)

    def _note_new_precision(self) -> None:
        """A resumed run computes as its new device and flags say. Its record keeps both facts."""
        old = self.record.precision
        new = self.hardware.precision
        if new != old and not self.record.result:
            say(f"This run was in {old}, and goes on in {new}")
            earlier = [*(self.record.earlier_precisions or []), old]
            self.record = replace(self.record, precision=new, earlier_precisions=earlier)
            on_rank_zero(self._save_record)

    def log(self, step: int, **values: object) -> None:
        if rank() == 0:
            with self.metrics_path.open("a", encoding="utf-8", newline="\n") as file:
                print(json.dumps({"step": step, **values}), file=file)

    def checkpoint(self, state: TrainingState, step: int) -> None:
        _check_finite(state.module)
        on_rank_zero(state.save, self.state_path, step)
        on_rank_zero(self._save_models)

    def forget_after(self, step: int) -> None:
        """Remove the metrics of later steps, and any line or file that a kill left half written."""
        for pattern in (TEMPORARY_FILES, ".tmp??????"):  # The second is safetensors' own.
            for path in [*self.folder.glob(pattern), *self.folder.glob(f"generator/{pattern}")]:
                path.unlink()
        self.metrics_path.touch()
        kept = ""
        for line in read_lines(self.metrics_path):
            is_whole = line.endswith("}") and line.count("{") == line.count("}")
            if is_whole and step and json.loads(line)["step"] <= step:
                kept += line + "\n"
        write_text(self.metrics_path, kept)

    def finish(self, result: RunResult) -> RunResult:
        self.record = replace(self.record, result=result)
        on_rank_zero(self._save_models)
        on_rank_zero(write_card, self.config, self.record, self.metrics_path)
        on_rank_zero(self._save_record)
        on_rank_zero(self.state_path.unlink, missing_ok=True)
        say(f"Saved {self.folder}")
        return result

    def _save_record(self) -> None:
        write_json(self.folder / "run.json", to_json(self.record))

    def _save_models(self) -> None:
        for role, (source, model) in self.models.items():
            _check_finite(model)
            source.save(model, self.folder if role == "model" else self.folder / role)


def _check_finite(module: nn.Module) -> None:
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise InputError("The weights are no longer finite, and were not saved. Try a lower --lr.")
