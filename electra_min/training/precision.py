"""Which device to compute on, in which number format, and how many tokens at a time."""

import time
from dataclasses import dataclass

import torch
import torch.nn.functional as F

from data_prep.console import InputError
from electra_min.settings import Settings

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    micro_batch_tokens: int

    def autocast(self) -> torch.autocast:
        enabled = self.precision != "fp32"
        return torch.autocast(self.device.type, DTYPES[self.precision] if enabled else None, enabled)


def choose_hardware(settings: Settings, precision: str | None = None) -> Hardware:
    """What the flags ask for, with each "auto" settled. `precision` overrides its flag."""
    device = _device(settings.device)
    precision = precision or settings.precision
    # On the CPU a pass should fit in the cache; a GPU wants all the work at once.
    tokens = settings.micro_batch_tokens or (1024 if device.type == "cpu" else 16_384)
    return Hardware(device, _fastest_precision(device) if precision == "auto" else precision, tokens)


def _device(name: str) -> torch.device:
    available = ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))] if torch.cuda.is_available() else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name not in ("auto", *available):
        raise InputError(f"--device {name} is not available here. Choose from auto, {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


def _fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"
    # bf16 is several times faster than fp32 on some processors, and several times slower on the rest.
    if device.type == "cpu" and 1.5 * _product_seconds(torch.bfloat16) < _product_seconds(torch.float32):
        return "bf16"
    return "fp32"


def _product_seconds(dtype: torch.dtype) -> float:
    x, seconds = torch.ones(384, 384, dtype=dtype), []
    for _ in range(5):
        started = time.perf_counter()
        F.linear(x, x)
        seconds.append(time.perf_counter() - started)
    return min(seconds)
