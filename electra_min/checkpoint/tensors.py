"""Files of named tensors."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from data_prep.console import InputError
from data_prep.sources.files import atomic_path


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        tensors = torch.load(
            path, map_location="cpu", weights_only=True
        )  # so the pickle cannot run code
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{path} is unreadable, cut short, or holds more than tensors. Fetch it again."
        ) from error
    if not isinstance(tensors, dict) or not all(
        isinstance(tensor, Tensor) for tensor in tensors.values()
    ):
        raise InputError(f"{path} does not hold a model's tensors by name.")
    return tensors


def write_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    # Copied, since safetensors refuses tensors that share memory or are not contiguous.
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    with atomic_path(path) as temporary:
        temporary.touch()
        mode = temporary.stat().st_mode
        try:
            save_file(copies, temporary, metadata)
        except SafetensorError as error:
            raise InputError(f"Cannot write {path}: {error}") from error
        temporary.chmod(mode)  # safetensors leaves its file readable by the owner alone


def fill(parameter: Tensor, names: Sequence[str], tensors: dict[str, Tensor], path: Path) -> None:
    """Copy the tensors of these names into the parameter, one below another."""
    for key, part in zip(names, parameter.detach().chunk(len(names)), strict=True):
        if key not in tensors:
            raise InputError(f"{path} lacks the tensor {key}.")
        if tensors[key].shape != part.shape:
            found, wanted = list(tensors[key].shape), list(part.shape)
            raise InputError(
                f"{path}: {key} has shape {found}, where config.json implies {wanted}."
            )
        part.copy_(tensors[key])
