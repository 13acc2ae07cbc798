"""The processes that `torchrun` starts. Each runs the whole script, and only the first one writes.

Without `torchrun` there is one process, and nothing here has any effect.
"""

import gc
import importlib
import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, ParamSpec, TypeVar, cast

import torch
import torch.distributed as dist

from data_prep.files.console import InputError

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE = timedelta(days=7)  # The others wait while the first builds data, which can take a day.
_working_alone = ContextVar("working_alone", default=False)


def world_size() -> int:
    if dist.is_available() and dist.is_initialized() and not _working_alone.get():
        return dist.get_world_size()
    return 1


def rank() -> int:
    return dist.get_rank() if world_size() > 1 else 0


@contextmanager
def joined() -> Iterator[None]:
    """Connect to the other processes, and silence all but the first."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        yield
        return
    # If torch imported this later, it would keep the process group in default arguments. The
    # group's threads would then outlive `destroy_process_group`, and could abort Python's exit.
    importlib.import_module("torch.distributed.nn")
    has_nccl = torch.cuda.is_available() and dist.is_nccl_available()
    dist.init_process_group("cpu:gloo,cuda:nccl" if has_nccl else "gloo", timeout=PATIENCE)
    with redirect_stderr(io.StringIO()) if rank() else nullcontext():
        yield
    # This is skipped after an error, since it could wait for the others and hold back the message.
    gc.collect()  # A finished run's objects must not keep the group alive either.
    # Gloo's threads need the GIL to free their last tensors, but torch 2.6 holds it while it waits
    # for them to end. Sleeping releases it, so that they can finish first.
    time.sleep(0.2)
    dist.destroy_process_group()


def gather(value: T) -> list[T]:
    """Every process's value, in the order of their ranks. All of them must make this call."""
    values: list[Any] = [value] * world_size()
    if world_size() > 1:
        dist.all_gather_object(values, value)
    return values


@contextmanager
def rank_zero_first() -> Iterator[None]:
    """The others run this block after the first process, and so find what it downloaded.

    If the first process fails, they all raise its error. Inside the block, each works alone.
    """
    is_first = rank() == 0
    failure: Exception | None = None if is_first else gather(None)[0]
    if not failure:
        token = _working_alone.set(True)
        try:
            yield
        except (InputError, OSError) as error:
            failure = error
        finally:
            _working_alone.reset(token)
    if is_first:
        gather(failure)
    if failure:
        raise failure


def on_rank_zero(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do the work in the first process alone, and give all the processes its result."""
    is_first = rank() == 0
    with rank_zero_first():
        result = work(*args, **kwargs) if is_first else None
    return cast(T, gather(result)[0])


def require_same(what: str, value: object) -> None:
    if gather(value).count(value) < world_size():
        raise InputError(
            f"The processes see different {what}. Give each the same flags, and shared folders."
        )


def require_one_process(command: str) -> None:
    if world_size() > 1:
        raise InputError(f"{command} runs in one process. Start it without torchrun.")
