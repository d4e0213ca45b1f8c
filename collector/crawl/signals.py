"""Ctrl-C and SIGTERM: the first asks for an orderly stop, and the second does not wait for it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.exit_code = 128 + number


def give_up(interruption: Interrupted) -> None:
    raise interruption


class Signals:
    def __init__(self, on_second: Callable[[Interrupted], None] = give_up) -> None:
        self.on_first: Callable[[Interrupted], None] = give_up
        self.on_second = on_second
        self.received: Interrupted | None = None
        self.previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self.previous = {number: signal.signal(number, self.handle) for number in SIGNALS}
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self.previous.items():
            signal.signal(number, handler)

    def handle(self, number: int, frame: object) -> None:
        react = self.on_second if self.received else self.on_first
        self.received = Interrupted(number)
        react(self.received)

    @contextmanager
    def deferred(self, on_first: Callable[[], None]) -> Iterator[None]:
        """Inside, the first signal calls this and raises nothing."""
        self.on_first = lambda interruption: on_first()
        try:
            yield
        finally:
            self.on_first = give_up
