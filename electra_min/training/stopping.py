"""Ctrl-C and SIGTERM. Outside the loop they stop a command at once; inside it, after the step has been saved."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from electra_min import processes

ECHO = 1.0  # seconds; `timeout` and other launchers can deliver one request twice


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    """Only the main thread can handle a signal, and one that the caller ignores stays ignored."""
    numbers = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    heard = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, lambda caught, _: handler(caught)) for number in heard}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def stop_at_once() -> Iterator[None]:
    """By an exception, so that half-written files are removed."""

    def stop(number: int) -> None:
        raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def stop_when_asked() -> Iterator[Callable[[], int]]:
    """Gives a function that tells the signal that any process has had, or 0. All processes must call it together."""
    first: list[tuple[int, float]] = []

    def note(number: int) -> None:
        if not first:
            first.append((number, time.monotonic()))
            if processes.is_first():  # not `say`: the signal may have come in the middle of one
                os.write(
                    2, b"\nSaving after this step. Press Ctrl-C again to stop without saving.\n"
                )
        elif time.monotonic() - first[0][1] > ECHO:
            raise Stopped(number)

    with _handled(note):
        yield lambda: max(processes.gather(first[0][0] if first else 0))
    if first:  # it came too late for the last question
        raise Stopped(first[0][0])
