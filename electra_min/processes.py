"""The processes that `torchrun` starts. Each runs the whole script; the first alone builds, writes and speaks.

Without `torchrun` there is one process, and nothing here has any effect.
"""

import gc
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from datetime import timedelta
from typing import Any, TypeVar, cast

import torch.distributed as dist

from data_prep.console import InputError

T = TypeVar("T")

PATIENCE = timedelta(
    days=7
)  # the others wait while the first builds data, which can take a day on a CPU


def count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def number() -> int:
    return dist.get_rank() if count() > 1 else 0


def is_first() -> bool:
    return number() == 0


@contextmanager
def joined() -> Iterator[None]:
    """Connect to the other processes, and silence all but the first."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "RANK" not in os.environ:
        yield
        return
    # Imported later, as torch would, it keeps the group in default arguments. The group's threads then outlive
    # `destroy_process_group`, and can abort Python as it exits.
    importlib.import_module("torch.distributed.nn")
    dist.init_process_group("gloo", timeout=PATIENCE)
    with (
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        redirect_stderr(sys.stderr if is_first() else nowhere),
    ):
        yield
    gc.collect()  # nor may a finished run's objects hold the group
    dist.destroy_process_group()  # not after an error: it could wait for the others, and hold back the message


def gather(value: T) -> list[T]:
    """Every process's value, in their order. Each must make this call."""
    values: list[Any] = [value] * count()
    if count() > 1:
        dist.all_gather_object(values, value)
    return values


@contextmanager
def first_goes_first() -> Iterator[None]:
    """The others run this block after the first process, and find in place what it downloaded; or share its error."""
    if not is_first() and (failure := gather(None)[0]):
        raise failure
    try:
        yield
    except (InputError, OSError) as error:
        if is_first():
            gather(error)
        raise
    if is_first():
        gather(None)


def on_first(work: Callable[[], T]) -> T:
    """Do the work in the first process alone, and give them all its result."""
    with first_goes_first():
        result = work() if is_first() else None
    return cast(T, gather(result)[0])


def require_same(what: str, value: object) -> None:
    if any(other != value for other in gather(value)):
        raise InputError(
            f"The processes see different {what}. Give each the same flags, and shared folders."
        )


def require_one(command: str) -> None:
    if count() > 1:
        raise InputError(f"{command} runs in one process. Start it without torchrun.")
