"""Which matrix product is fastest depends on the processor, by several times either way, so a short trial decides."""

import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

MARGIN = 1.5  # how much faster a rival must be: enough to pay for its conversions, and to be no accident of timing


def onednn_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` in fp32 calls MKL, which leaves AVX-512 unused on AMD's processors. oneDNN does not."""
    if (
        input.numel() < 64 * input.shape[-1]
    ):  # too few rows to be worth a kernel, which oneDNN compiles and keeps
        return F.linear(input, weight, bias)
    return F.linear(input.contiguous().to_mkldnn(), weight, bias).to_dense()


class OneDnn(TorchFunctionMode):
    """Within this context, every dense layer and its gradient go through oneDNN."""

    def __torch_function__(
        self, func: Any, types: Iterable[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        return (onednn_linear if func is F.linear else func)(*args, **(kwargs or {}))


def fastest_on_cpu(precision: str, may_use_onednn: bool) -> tuple[str, bool]:
    """The precision, which may be "auto", settled; and whether to go through oneDNN."""
    if precision not in ("auto", "fp32"):
        return precision, False
    seconds = trial()
    onednn = may_use_onednn and MARGIN * seconds.get("onednn", seconds["fp32"]) < seconds["fp32"]
    if precision == "auto" and MARGIN * seconds["bf16"] < seconds["onednn" if onednn else "fp32"]:
        return "bf16", False
    return "fp32", onednn


@cache
def trial() -> dict[str, float]:
    """The best time of each kernel on one dense layer, taken turn about."""
    x, weight = torch.ones(512, 256), torch.ones(512, 256)
    half = x.bfloat16(), weight.bfloat16()
    kernels: dict[str, Callable[[], Tensor]] = {
        "fp32": lambda: F.linear(x, weight),
        "bf16": lambda: F.linear(*half),
    }
    if torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        kernels["onednn"] = lambda: onednn_linear(x, weight)
    best, spent = dict.fromkeys(kernels, float("inf")), dict.fromkeys(kernels, 0.0)
    for turn in range(30):
        for name, kernel in kernels.items():
            if turn < 2 or spent[name] < 0.1:  # a first call also compiles
                started = time.perf_counter()
                kernel()
                seconds = time.perf_counter() - started
                best[name], spent[name] = (
                    min(best[name], seconds),
                    spent[name] + seconds * (turn > 0),
                )
    return best
