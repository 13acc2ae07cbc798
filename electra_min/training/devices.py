"""Which device to compute on, in which number format, with which kernel, and how much at a time."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from data_prep.console import InputError, say
from electra_min import processes
from electra_min.settings import Settings
from electra_min.training.kernels import OneDnn, fastest_on_cpu

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    micro_batch_tokens: int
    onednn: bool = False  # whether dense layers in fp32 go through oneDNN
    lanes: int = 1  # parts of a batch that this process runs side by side

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """The context of every forward pass."""
        with ExitStack() as stack:
            if self.precision != "fp32":
                stack.enter_context(torch.autocast(self.device.type, DTYPES[self.precision]))
            if self.onednn:
                stack.enter_context(OneDnn())
            yield

    @property
    def choices(self) -> dict[str, Any]:
        """What a trial may have decided, and a resumed run must therefore be told."""
        return {"precision": self.precision, "onednn": self.onednn}

    def __str__(self) -> str:
        several = f", in {processes.count()} processes" if processes.count() > 1 else ""
        return (
            f"{self.device} in {self.precision}{' through oneDNN' if self.onednn else ''}{several}"
        )


def choose_hardware(
    settings: Settings, earlier: Mapping[str, Any] | None = None, fp16: bool = True
) -> Hardware:
    """What the flags ask for, with each "auto" settled, or kept as an `earlier` run record has it."""
    device = choose_device(settings.device)
    processes.require_same("kinds of device", device.type)
    tuned = device.type == "cpu" and not (settings.plain or settings.compile)
    if earlier:
        precision, onednn = earlier["precision"], earlier.get("onednn", False)
    else:
        precision, onednn = processes.on_first(lambda: _fastest(device, settings.precision, tuned))
        precision = (
            "fp32" if precision == "fp16" and not fp16 else precision
        )  # for a model that overflows in it
    tokens = settings.micro_batch_tokens or _tokens(device)
    hardware = Hardware(device, precision, tokens, onednn and tuned, _lanes(device) if tuned else 1)
    if settings.precision == "auto":
        say(f"--precision auto {'keeps' if earlier else 'picks'} {precision}")
    return hardware


def builder_hardware(name: str) -> Hardware:
    """For a model that helps to build data. No trial decides, so that on one machine a seed gives the same bytes."""
    device = choose_device(name)
    native = (
        device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    )
    return Hardware(device, "bf16" if native else "fp32", _tokens(device), lanes=_lanes(device))


def _tokens(device: torch.device) -> int:
    """On the CPU a pass should fit in the cache; a GPU wants all the work at once."""
    return 512 if device.type == "cpu" else 16_384


def _lanes(device: torch.device) -> int:
    # Only under OpenMP can each lane have a number of threads of its own.
    halves = (
        torch.get_num_threads() % 2 == 0 and "backend: OpenMP" in torch.__config__.parallel_info()
    )
    return 2 if device.type == "cpu" and halves and processes.count() == 1 else 1


def choose_device(name: str) -> torch.device:
    available = (
        ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
        if torch.cuda.is_available()
        else []
    )
    # The processes cannot exchange tensors that lie on MPS.
    available += (
        ["mps", "cpu"] if torch.backends.mps.is_available() and processes.count() == 1 else ["cpu"]
    )
    name = available[0] if name == "auto" else name
    if name.startswith("cuda") and name in available and processes.count() > 1:
        own = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
        if name != "cuda" or own not in available:
            raise InputError(
                "Under torchrun, start one process for each GPU, and choose them by CUDA_VISIBLE_DEVICES."
            )
        torch.cuda.set_device(name := own)
    if name not in available:
        raise InputError(
            f"--device {name} is not available here. Choose from auto, {', '.join(available)}."
        )
    return torch.device(name)


def _fastest(device: torch.device, precision: str, may_use_onednn: bool) -> tuple[str, bool]:
    if device.type == "cpu":
        return fastest_on_cpu(precision, may_use_onednn)
    if precision == "auto" and device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16", False
    return "fp32" if precision == "auto" else precision, False
