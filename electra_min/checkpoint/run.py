"""A run folder: the model, how it was made, its metrics, and the state to resume from (docs/formats.md)."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn

from data_prep.console import InputError, say
from data_prep.sources.files import check_writable, files_under, sha256, write_json, write_text
from data_prep.sources.reading import read_json, read_lines
from electra_min import __version__, processes
from electra_min.checkpoint import hub
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.t5_files import save_t5
from electra_min.checkpoint.tensors import read_tensors, write_tensors
from electra_min.checkpoint.vocabulary import save_tokenizer, vocabulary_hash
from electra_min.model.heads import Model
from electra_min.model.t5 import T5
from electra_min.settings import Settings, dashed
from electra_min.tokenizers import Tokenizer
from electra_min.tokenizers.sentencepiece import SentencePiece

FORMAT_VERSION = 1
FIRST_STAGE = (
    "first-stage"  # with --negate, the folder of the plain fine-tuning that the run goes on from
)
# Settings that a resumed run may change. The contents behind the paths are compared by their hashes.
MAY_CHANGE = {
    "model",
    "generator",
    "data",
    "facts",
    "train",
    "dev",
    "data_dir",
    "cache_dir",
    "device",
    "resume",
}
MAY_CHANGE |= {"eval_every", "save_every", "micro_batch_tokens", "plain", "compile"}
MAY_CHANGE |= {
    "corpus",
    "cue_tagger",
    "rte_labeller",
    "mnli_labeller",
    "snli_labeller",
    "affirm_model",
}
IN_STEP = {"eval_every", "save_every"}  # of those, the ones that all processes must still agree on


def read_record(folder: Path) -> dict[str, Any]:
    """A folder's `run.json`; empty if it has none."""
    path = folder.expanduser() / "run.json"
    record = read_json(path) if path.is_file() else {}
    if record and record.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {record.get('format_version')}. Upgrade electra-min to read it."
        )
    return record


def length_for(record: dict[str, Any], given: int | None) -> int:
    """The --max-length to read with: the one given, or else the one that the run was trained with."""
    return int(given or record.get("settings", {}).get("max_length") or Settings.max_length)


def check_finite(module: nn.Module) -> None:
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise InputError("The weights are no longer finite, and were not saved. Try a lower --lr.")


class Run:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        """Check that the folder may be used, before any long step. Nothing is written until `begin`."""
        self.folder, self.settings = folder, settings
        self.state_path, self.metrics_path = folder / "state.safetensors", folder / "metrics.jsonl"
        self.record = read_record(folder)
        if "result" not in self.record:
            check_writable(folder)
        own = files_under(folder / FIRST_STAGE) if settings.get("negate") else []
        if (self.record or own) and not settings["resume"]:
            advice = "" if "result" in self.record else " To continue it, add --resume."
            raise InputError(
                f"{folder} already holds a run. Choose another --out, or remove it.{advice}"
            )
        if not self.record and folder.is_dir() and files_under(folder) != own:
            raise InputError(
                f"{folder} is not empty, and is not a run folder. Choose another --out."
            )
        if not (self.state_path.exists() or "result" in self.record):
            self.record = {}  # it stopped before its first checkpoint, so it may start again with other settings
        before = self.record.get("settings", self.settings)
        self._refuse([
            f"{dashed(name)} was {before.get(name)}, not {value}"
            for name, value in self.settings.items()
            if name not in MAY_CHANGE and before.get(name) != value
        ])  # fmt: skip
        # Also a meeting point: nothing is written until every process has looked at the folder.
        fixed = {
            name: value for name, value in settings.items() if name not in MAY_CHANGE - IN_STEP
        }
        processes.require_same("settings or run folders", (fixed, self.record))

    def _refuse(self, differences: list[str]) -> None:
        if differences:
            raise InputError(f"Cannot resume {self.folder}: {'; '.join(differences)}.")

    def begin(
        self,
        model: Model | T5,
        tokenizer: Tokenizer | SentencePiece,
        files: dict[str, Path],
        generator: Model | None = None,
        hashes: dict[str, str] | None = None,
        **facts: Any,
    ) -> None:
        """Say what is to be saved, and record what it is made from: `files`, other inputs' `hashes`, and `facts`."""
        self.tokenizer = tokenizer
        self.models = {self.folder: model} | (
            {self.folder / "generator": generator} if generator else {}
        )
        names = ("model", "generator") if generator else ("model",)
        weights = {name: sha256(hub.resolve(self.settings[name], hub.WEIGHTS)) for name in names}
        self.describe(
            files, weights | {"vocabulary": vocabulary_hash(tokenizer)} | (hashes or {}), **facts
        )

    def describe(self, files: dict[str, Path], hashes: dict[str, str], **facts: Any) -> None:
        """Write `run.json`; or, when resuming, refuse inputs that differ from those in it."""
        paths = {name: str(path.absolute()) for name, path in files.items()}
        inputs = {name: sha256(path) for name, path in files.items()} | hashes
        before = self.record.get("inputs", inputs)
        self._refuse(
            [f"its {name} has changed" for name in inputs if before.get(name) != inputs[name]]
        )
        processes.require_same("models or data", inputs)
        if not self.record:
            versions = {
                "electra-min": __version__,
                "torch": version("torch"),
                "python": platform.python_version(),
            }
            parent = {
                "name": self.settings["model"],
                "run": read_record(Path(self.settings["model"])) or None,
            }
            self.record = {
                "format_version": FORMAT_VERSION,
                "settings": self.settings,
                "versions": versions,
            }
            self.record |= {"inputs": inputs, "files": paths, **facts, "parent": parent}
            processes.on_first(lambda: write_json(self.folder / "run.json", self.record))

    def log(self, row: dict[str, Any]) -> None:
        if processes.is_first():
            with self.metrics_path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(json.dumps(row) + "\n")

    def checkpoint(
        self,
        step: int,
        module: nn.Module,
        optimizer: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
    ) -> None:
        """One file holds all the state, weights included, so that its parts cannot come from different steps."""
        check_finite(module)
        tensors: dict[str, torch.Tensor] = {}
        for name, parameter in module.named_parameters():
            state = {"value": parameter, **optimizer.state.get(parameter, {})}
            tensors |= {f"{name}/{key}": tensor for key, tensor in state.items()}
        progress = {"step": step, "scaler": scaler.state_dict()}
        processes.on_first(
            lambda: write_tensors(self.state_path, tensors, {"progress": json.dumps(progress)})
        )
        processes.on_first(self._save_models)

    def restore(
        self, module: nn.Module, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler
    ) -> int:
        """Load the last checkpoint, if there is one, and return its step."""
        step = 0
        if self.state_path.exists():
            try:
                tensors = read_tensors(self.state_path)
            except InputError as error:
                raise InputError(
                    f"{self.state_path} is cut short or damaged. Put back a whole copy; or move the folder away and "
                    "start again, where it can still be the --model."
                ) from error
            with safe_open(self.state_path, "pt") as file:
                progress = json.loads(file.metadata()["progress"])
            for name, parameter in module.named_parameters():
                parameter.detach().copy_(tensors[f"{name}/value"])
                for key in ("step", "exp_avg", "exp_avg_sq"):
                    if f"{name}/{key}" in tensors:
                        optimizer.state[parameter][key] = tensors[f"{name}/{key}"].to(
                            parameter.device, copy=True
                        )
            scaler.load_state_dict(progress["scaler"])
            step = progress["step"]
            say(f"Resuming after step {step}")
        processes.on_first(lambda: self._tidy(step))
        return step

    def _tidy(self, step: int) -> None:
        """Later steps will be taken again. A kill may also have cut the last line short, or left half of a file."""
        for pattern in (".*.????????.tmp", ".tmp??????"):  # ours, and safetensors' own
            for path in [*self.folder.glob(pattern), *self.folder.glob(f"generator/{pattern}")]:
                path.unlink()
        lines = list(read_lines(self.metrics_path)) if self.metrics_path.exists() else []
        whole = (
            line for line in lines if line.endswith("}") and line.count("{") == line.count("}")
        )
        write_text(
            self.metrics_path,
            "".join(f"{line}\n" for line in whole if json.loads(line)["step"] <= step),
        )

    def finish(self, result: dict[str, Any]) -> dict[str, Any]:
        self.record["result"] = result
        processes.on_first(self._save_result)
        say(f"Saved {self.folder}")
        return result

    def _save_result(self) -> None:
        self._save_models()
        write_json(self.folder / "run.json", self.record)
        self.state_path.unlink(missing_ok=True)

    def _save_models(self) -> None:
        for folder, model in self.models.items():
            check_finite(model)
            save_tokenizer(self.tokenizer, folder, model.config.longest)
            if isinstance(model, T5):
                save_t5(model, folder)
            else:
                save_model(model, folder)
