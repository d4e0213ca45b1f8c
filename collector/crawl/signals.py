"""Ctrl-C and SIGTERM: the first asks for an orderly stop, and the second does not wait for it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from collector.crawl.handle import RunHandle

STOPPING = "Stopping. The pages in flight get a moment to finish; Ctrl-C again stops at once."


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.exit_code = 128 + number


@contextmanager
def stop_on_signals(handle: RunHandle, on_second: Callable[[Interrupted], None]) -> Iterator[None]:
    """Raises Interrupted if a signal stopped the run. Outside the main thread it does nothing."""
    received: Interrupted | None = None

    def on_signal(number: int, frame: object) -> None:
        nonlocal received
        is_second, received = received is not None, Interrupted(number)
        if is_second:
            on_second(received)
        if is_second or not handle.busy:
            raise received
        handle.stop(STOPPING)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received and handle.interrupted:
        raise received
