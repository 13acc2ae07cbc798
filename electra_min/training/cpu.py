"""What only makes a CPU faster: a few kernels, and two worker threads (docs/contributing.md).

None of it changes the mathematics, and --plain turns off all but `multinomial`.
"""

import copy
import platform
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakTensorKeyDictionary

from data_prep.examples import Counts
from electra_min.training.batching import Array, Rows
from electra_min.training.objectives import Losses

TYPICAL_TOKENS = 32  # Weights are packed to suit a row of this length, and then serve any.
MOST_PACKED_TOKENS = 256  # With more at once, rearranging a weight is little of the work.

_this_thread = threading.local()
_packed = WeakTensorKeyDictionary()


def has_bf16() -> bool:
    """Whether the processor has instructions for bf16. Without them, bf16 is slower than fp32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


@cache
def prefers_onednn() -> bool:
    """In fp32, torch multiplies matrices with MKL, which leaves AMD's AVX-512 unused."""
    cpuinfo = Path("/proc/cpuinfo")
    description = cpuinfo.read_text() if cpuinfo.exists() else platform.processor()
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and "AuthenticAMD" in description


def can_halve_threads() -> bool:
    """Only under OpenMP can each worker thread have a number of torch's threads of its own."""
    return (
        torch.get_num_threads() % 2 == 0 and "backend: OpenMP" in torch.__config__.parallel_info()
    )


def _new_random_bits() -> np.random.BitGenerator:
    """A fast source of random bits. Torch draws its seed, so `torch.manual_seed` decides it."""
    return np.random.SFC64(int(torch.randint(2**62, ())))


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`F.dropout` from 16-bit random numbers. Torch's are slow, and threads race for them."""
    if inplace or not (training and 0 < p < 1):
        return F.dropout(input, p, training, inplace)
    bits = getattr(_this_thread, "bits", None) or _new_random_bits()
    count = input.numel()
    raw = bits.random_raw(count // 4 + 1)  # Each of these 64-bit numbers holds four draws.
    draws = raw.view(np.uint16)[:count]
    threshold = int(p * 2**16)
    kept = (draws >= threshold).view(np.uint8)  # Torch multiplies by bytes faster than by Booleans.
    output = input * torch.from_numpy(kept).view(input.shape)
    return output.mul_(2**16 / (2**16 - threshold))


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    **options: Any,
) -> Tensor:
    """`F.scaled_dot_product_attention`, which with dropout has no fast kernel on a CPU."""
    if not dropout_p or options.get("is_causal") or options.get("enable_gqa"):
        return F.scaled_dot_product_attention(query, key, value, attn_mask, dropout_p, **options)
    result_type = query.dtype
    # In half precision each new length compiles a kernel that is never freed, so odd ones use fp32.
    dtype = torch.float32 if key.shape[-2] % 64 else result_type
    scale = options.get("scale") or query.shape[-1] ** -0.5
    with torch.autocast("cpu", enabled=False):
        scores = (query.to(dtype) * scale) @ key.to(dtype).transpose(-1, -2)
        if attn_mask is not None:
            is_bias = attn_mask.is_floating_point()
            lowest = torch.finfo(dtype).min / 2  # With -inf, a row that is all masked gives NaN.
            scores += attn_mask if is_bias else torch.where(attn_mask, 0.0, lowest)
        attended = dropout(scores.softmax(-1), dropout_p) @ value.to(dtype)
    return attended.to(result_type)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None, *, onednn: bool) -> Tensor:
    """`F.linear`. For a few rows it is not worth compiling a kernel, so those use plain fp32."""
    if input.shape[:-1].numel() < 64:
        with torch.autocast("cpu", enabled=False):
            output = F.linear(input.float(), weight, bias)
        if torch.is_autocast_enabled("cpu"):  # DeBERTa needs the type that autocast would give.
            return output.to(torch.get_autocast_dtype("cpu"))
        return output
    if onednn:
        return F.linear(input.contiguous().to_mkldnn(), weight, bias).to_dense()
    return F.linear(input, weight, bias)


def can_pack() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]


def packed_linear(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, *, onednn: bool
) -> Tensor:
    """`F.linear` for a model that is only served, with a second copy of each weight.

    A product first rearranges its weight into blocks that fit the processor's registers. For one
    short row that is a third of the work, so we keep the result, as ONNX Runtime does.
    """
    if input.shape[:-1].numel() > MOST_PACKED_TOKENS:
        return linear(input, weight, bias, onednn=onednn)
    if weight not in _packed:
        _packed[weight] = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), TYPICAL_TOKENS)
    multiply = torch.ops.mkldnn._linear_pointwise
    output: Tensor = multiply(input.contiguous(), _packed[weight], bias, "none", [], "")
    return output


def pick(weights: Tensor, draws: Tensor) -> Tensor:
    """Choose a place in each row of weights, in proportion to them, by a number from [0, 1)."""
    running = weights.cumsum(-1)
    # Each goal is above 0, so the first sum to reach it has just grown: its weight is not 0.
    goals = (1 - draws[:, None]) * running[:, -1:]
    return torch.searchsorted(running, goals).squeeze(-1)


def multinomial(weights: Tensor) -> Tensor:
    """One draw for each row. Torch's is slow on a CPU, and on MPS it can draw a weight of zero."""
    if weights.is_cpu or weights.is_mps:
        return pick(weights.cpu(), torch.rand(len(weights))).to(weights.device)
    return torch.multinomial(weights, 1).squeeze(-1)


class FastKernels(TorchFunctionMode):
    """Inside this context, `dropout`, `attention` and `linear` run in the place of torch's own."""

    def __init__(self, onednn: bool, packs: bool = False) -> None:
        self.kernels: dict[object, Callable[..., Tensor]] = {
            F.dropout: dropout,
            F.scaled_dot_product_attention: attention,
            F.linear: partial(packed_linear if packs else linear, onednn=onednn),
        }

    def __torch_function__(
        self, func: Any, types: Iterable[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        return self.kernels.get(func, func)(*args, **(kwargs or {}))


@cache
def thread_pool() -> ThreadPoolExecutor:
    """Two worker threads, each with half of torch's threads.

    On small layers that is faster than having all the threads meet after every operation.
    """
    half = max(torch.get_num_threads() // 2, 1)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Until then it hands
    # each layer's activations back to the system, and pays to get them again.
    torch.empty(2**24, dtype=torch.uint8)

    def limit_threads() -> None:
        torch.get_num_threads()  # A new thread's first call resets its count, so this comes first.
        torch.set_num_threads(half)

    return ThreadPoolExecutor(2, initializer=limit_threads)


def _replica_of(objective: nn.Module) -> nn.Module:
    """A copy that has the very same weights in memory, but gradients of its own."""
    shared = {}  # `deepcopy` takes these parameters in the place of copies.
    for parameter in objective.parameters():
        shared[id(parameter)] = nn.Parameter(parameter.detach(), parameter.requires_grad)
    replica = copy.deepcopy(objective, shared)
    for module in replica.modules():
        if isinstance(module, nn.Embedding):
            module.sparse = True  # Otherwise each micro-batch fills a gradient for every word.
    return replica.train()


class WorkerThreads:
    def __init__(self, objective: nn.Module) -> None:
        self.objective = objective
        self.replicas = [_replica_of(objective), _replica_of(objective)]

    def run(
        self,
        accumulate: Callable[[nn.Module, Array, Counts], Losses],
        halves: list[Array],
        counts: Counts,
    ) -> Losses:
        """Call `accumulate` in each thread, and give the objective the sum of the gradients."""

        def work(replica: nn.Module, half: Array, bits: object) -> Losses:
            _this_thread.bits = bits
            return accumulate(replica, half, counts)

        bits = [_new_random_bits(), _new_random_bits()]
        first, second = thread_pool().map(work, self.replicas, halves, bits)
        # The gradients are added in a fixed order, so that a run repeats to the last bit.
        for replica in self.replicas:
            pairs = zip(self.objective.parameters(), replica.parameters())
            for parameter, replicated in pairs:
                if replicated.grad is None:
                    continue
                if parameter.grad is None:
                    parameter.grad = replicated.grad.to_dense()
                else:
                    parameter.grad += replicated.grad
            replica.zero_grad()
        return {name: first[name] + second[name] for name in first}


@torch.no_grad()
def start_threads(objective: Any, rows: Rows) -> WorkerThreads | None:
    """None if the objective draws from torch's one random generator, as joint training does.

    The threads would then draw in an order that no seed decides.
    """
    _this_thread.bits = _new_random_bits()
    state = torch.get_rng_state()
    with FastKernels(onednn=False):
        objective.train()(objective.prepare(rows.batch(np.arange(1))))
    _this_thread.bits = None
    return WorkerThreads(objective) if torch.equal(state, torch.get_rng_state()) else None
