"""Files of named tensors, and how our parameters are made of theirs."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from data_prep.files.console import InputError, say
from data_prep.files.storage import atomic_path
from electra_min.checkpoint import hub

Tensors = dict[str, Tensor]
# Given one of our parameters' names, this lists the public tensors that are stacked to make it.
PublicNames = Callable[[str], list[str]]

# DDP, `torch.compile`, FSDP and activation checkpointing add these, to a model or to a part of it.
TORCH_WRAPPER = re.compile(
    r"\b(module|_orig_mod|_fsdp_wrapped_module|_checkpoint_wrapped_module)\."
)


def read_tensors(path: Path) -> Tensors:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        # With `weights_only`, the pickle cannot run code.
        tensors = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(
            f"{path} is unreadable, cut short, or holds more than tensors. Fetch it again."
        ) from error
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise InputError(f"{path} does not hold a model's tensors by name.")
    return tensors


def read_weights(path: Path, landmark: str) -> Tensors:
    """A model's tensors, from all its shards, under the names that it had outside any wrapper.

    DDP, Lightning and users' own modules each put a prefix before every name. `landmark` is a
    pattern for the name of one tensor that the model must have: what precedes it is the prefix.
    """
    tensors = {}
    for shard in hub.shards(path):
        for key, tensor in read_tensors(shard).items():
            tensors[TORCH_WRAPPER.sub("", key)] = tensor

    matches = [re.fullmatch(rf"(|.*?\.){landmark}", key) for key in tensors]
    prefixes = sorted({match[1] for match in matches if match})
    if not prefixes or "" in prefixes:
        return tensors
    if len(prefixes) > 1:
        raise InputError(
            f"{path} holds several models, under {' and '.join(prefixes)} Save one by itself."
        )
    # A wrapper's own head may have the name of the model's, and yet compute something else.
    [prefix] = prefixes
    outside = sorted(key for key in tensors if not key.startswith(prefix))
    if outside:
        say(f"{path}: left unused, since they are not part of {prefix[:-1]}: {', '.join(outside)}")
    return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}


def write_tensors(path: Path, tensors: Tensors, **metadata: str) -> None:
    copies = {}  # safetensors refuses tensors that share memory or are not contiguous.
    for name, tensor in tensors.items():
        copies[name] = tensor.detach().to("cpu", copy=True).contiguous()
    with atomic_path(path) as temporary:
        temporary.touch()
        usual_mode = temporary.stat().st_mode
        try:
            save_file(copies, temporary, {"format": "pt", **metadata})
        except SafetensorError as error:
            raise InputError(f"Cannot write {path}: {error}. Is the disk full?") from error
        temporary.chmod(usual_mode)  # safetensors leaves its file readable by the owner alone.


def hash_tensors(tensors: Iterable[Any]) -> str:
    """The hash of the bytes of some tensors or NumPy arrays."""
    digest = hashlib.sha256()
    for tensor in tensors:
        if torch.is_tensor(tensor):
            tensor = tensor.cpu().flatten().view(torch.uint8)
        digest.update(np.ascontiguousarray(tensor).data)
    return digest.hexdigest()


def fill(
    model: nn.Module,
    public_names: PublicNames,
    tensors: Tensors,
    path: Path,
    redundant: Collection[str],
) -> None:
    """Copy a file's tensors into the model, and name any left over that are not `redundant`."""
    unused = set(tensors) - set(redundant)
    for key, part in split_parameters(dict(model.named_parameters()), public_names).items():
        if key not in tensors:
            raise InputError(f"{path} lacks the tensor {key}.")
        if tensors[key].shape != part.shape:
            raise InputError(
                f"{path}: {key} has shape {list(tensors[key].shape)}, where config.json implies "
                f"{list(part.shape)}."
            )
        part.copy_(tensors[key])
        unused.discard(key)
    if unused:
        names = ", ".join(sorted(unused))
        say(f"{path}: left unused: {names}. If those are an old head's, that is expected.")


def split_parameters(tensors: Tensors, public_names: PublicNames) -> Tensors:
    """Views of our parameters, or of their gradients, as `transformers` names and splits them."""
    parts = {}
    for name, tensor in tensors.items():
        keys = public_names(name)
        for number, key in enumerate(keys):
            parts[key] = tensor.detach().chunk(len(keys))[number]
    return parts
