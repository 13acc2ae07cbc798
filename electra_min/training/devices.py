"""Which device to compute on, in which number format, and how many tokens at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from data_prep.files.console import InputError, tracked
from electra_min.flags import MachineConfig
from electra_min.processes import on_rank_zero, require_same, world_size
from electra_min.training import cpu
from electra_min.training.batching import Batch, Rows
from electra_min.training.gpu import FewWidths, compile_step, width_step_on
from electra_min.training.objectives import Objective

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# These layouts of `transformers` overflow in both of the half precisions. "deberta" is version 1.
FP32_ONLY = ("deberta",)
# These are all of CUDA's kernels but cuDNN's, whose gradient can be NaN when there is a mask.
SAFE_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class ContiguousAttention(TorchFunctionMode):
    """On MPS, torch 2.8 to 2.11 can attend wrongly over transposed tensors, and raises no error.

    Our own models see to this themselves. The context does it for the adapter's and for ports.
    """

    def __torch_function__(
        self, func: Any, types: Iterable[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is F.scaled_dot_product_attention:
            args, kwargs = tree_map_only(torch.Tensor, torch.Tensor.contiguous, (args, kwargs))
        return func(*args, **(kwargs or {}))


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    micro_batch_tokens: int
    compile: bool = False
    # The rest choose among the fast paths of `cpu.py`.
    fast_dropout: bool = False
    onednn: bool = False
    threads: int = 1
    packs: bool = False

    def for_serving(self) -> "Hardware":
        """The same, for a model whose weights will never change."""
        is_fast_cpu = self.fast_dropout and self.precision == "fp32"
        return replace(self, packs=is_fast_cpu and cpu.can_pack())

    def suited_to(self, model: nn.Module) -> "Hardware":
        """The same, but in fp32 if a part of the model cannot run in half precision."""
        if self.precision == "fp32":
            return self
        for module in model.modules():
            config = getattr(module, "config", None)
            if getattr(config, "model_type", None) in FP32_ONLY:
                return replace(self, precision="fp32")
        return self

    def in_few_widths(self, rows: Rows, model: nn.Module | None = None) -> Rows:
        """The same rows, to be padded to a multiple of 16 tokens if this is not a CPU.

        The padding stops at the most tokens that the model can read. If it does not state that
        number, the padding stops at the longest of all the rows.
        """
        widest = max(getattr(model, "longest", 0), int(rows.lengths.max(initial=0)))
        columns = (rows.per_token, rows.per_row, rows.starts, rows.lengths)
        return FewWidths(*columns, width_step_on(self.device), widest)

    def set_up(self, objective: Objective, rows: Rows, batch_size: int) -> Rows:
        """Move the objective here, and compile it if asked. Returns the rows to train on."""
        objective.to(self.device)
        rows = self.in_few_widths(rows, objective.model)
        if self.compile:
            return compile_step(objective, rows, batch_size, self.device, self.micro_batch_tokens)
        return rows

    def to_device(self, batch: Batch) -> Batch:
        is_cuda = self.device.type == "cuda"
        moved = {}
        for name, column in batch.items():
            if is_cuda:  # From pinned memory, we need not wait for the copy.
                column = column.pin_memory()
            moved[name] = column.to(self.device, non_blocking=is_cuda)
        return moved

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """The context of every forward pass: its precision, and the device's own kernels."""
        with ExitStack() as stack:
            if self.precision != "fp32":
                # Threads would clear each other's cache of cast weights. The gradient of a weight
                # that is used twice would then be rounded differently from run to run.
                caches = self.threads == 1 or not torch.is_grad_enabled()
                dtype = DTYPES[self.precision]
                stack.enter_context(torch.autocast(self.device.type, dtype, cache_enabled=caches))
            if self.onednn or self.packs or (self.fast_dropout and torch.is_grad_enabled()):
                stack.enter_context(cpu.FastKernels(self.onednn, self.packs))
            if self.device.type == "cuda":
                stack.enter_context(sdpa_kernel(SAFE_ATTENTION))
            if self.device.type == "mps":
                stack.enter_context(ContiguousAttention())
            yield

    def run_all(self, title: str, work: Callable[..., None], items: Sequence[object]) -> None:
        """Call `work` on each item, with a progress bar. A lone item gets all the cores."""
        calls: Iterator[None] = map(work, items)
        if self.threads > 1 and len(items) > 1:
            calls = cpu.thread_pool().map(work, items)
        for _ in tracked(title, items):
            next(calls)

    def __str__(self) -> str:
        description = f"{self.device} in {self.precision}"
        if self.onednn:
            description += " through oneDNN"
        if world_size() > 1:
            description += f", in {world_size()} processes"
        return description


def choose_hardware(config: MachineConfig) -> Hardware:
    """What the flags ask for. Each "auto" is decided by the device's features, and by no timing."""
    device = choose_device(config.device)
    require_same("kinds of device", device.type)
    precision = config.precision
    if precision == "auto":
        precision = on_rank_zero(_fastest_precision, device)
    is_cpu = device.type == "cpu"
    # On a CPU a pass should fit in the processor's cache, while a GPU wants all the work at once.
    tokens = config.micro_batch_tokens or (512 if is_cpu and not config.compile else 16_384)
    if not is_cpu or config.plain or config.compile:
        return Hardware(device, precision, tokens, config.compile)
    # Neither DDP nor fp16's loss scaler can be shared between threads.
    has_threads = cpu.can_halve_threads() and world_size() == 1 and precision != "fp16"
    return Hardware(
        device,
        precision,
        tokens,
        fast_dropout=True,
        onednn=precision == "fp32" and cpu.prefers_onednn(),
        threads=2 if has_threads else 1,
    )


def builder_hardware(config: MachineConfig) -> Hardware:
    """For a model that helps to build data. Only --device counts, so other flags change no row."""
    device = choose_device(config.device)
    if device.type != "cpu":
        return Hardware(device, "fp32", 16_384)
    threads = 2 if cpu.can_halve_threads() else 1
    return Hardware(device, _fastest_precision(device), 512, threads=threads)


def _fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        major_version, _ = torch.cuda.get_device_capability(device)
        return "bf16" if major_version >= 8 else "fp16"  # Ampere is the first with bf16.
    if device.type == "cpu" and cpu.has_bf16():
        return "bf16"
    return "fp32"


def choose_device(name: str) -> torch.device:
    is_distributed = world_size() > 1
    available = []
    if torch.cuda.is_available():
        available.append("cuda")
        available += [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available() and not is_distributed:  # Processes cannot share MPS.
        available.append("mps")
    available.append("cpu")

    if name == "auto":
        name = available[0]
    if name not in available:
        raise InputError(
            f"--device {name} is not available here. Choose from auto, {', '.join(available)}."
        )
    if name.startswith("cuda") and is_distributed:
        local_gpu = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
        if name != "cuda" or local_gpu not in available:
            raise InputError(
                "Under torchrun, start one process for each GPU, and choose the GPUs with "
                "CUDA_VISIBLE_DEVICES."
            )
        torch.cuda.set_device(local_gpu)
        return torch.device(local_gpu)
    return torch.device(name)
