"""The child's side of Readers: batches of jobs come in on stdin, and results go out one by one."""

import gc
import os
import pickle
import signal
import struct
import sys
from functools import cache
from pkgutil import resolve_name
from typing import Any, BinaryIO

from collector.model import Failure

LENGTH = struct.Struct("!Q")
YEAR = 365 * 86400

find_function = cache(resolve_name)


def frame(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def receive(source: BinaryIO) -> Any:
    head = source.read(LENGTH.size)
    size = LENGTH.unpack(head)[0] if len(head) == LENGTH.size else 0
    data = source.read(size)
    if not size or len(data) < size:
        os._exit(0)
    return pickle.loads(data)


def die_with(parent: int) -> None:
    """An idle reader sees stdin close. A signal reaches a busy one, even in the middle of a regex."""

    def check(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(0)

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, check)
        signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)


def die_after_cpu_seconds(seconds: float) -> None:
    """Native code that spins runs no signal handler. If the parent is gone too, the system ends it."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, YEAR))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    die_with(os.getppid())
    gc.disable()
    import collector.crawl.parsers.jobs  # noqa: F401  (so that no page's time limit pays for it)

    # Under PYTHONUNBUFFERED, sys.stdout would write only part of a frame when a signal arrives.
    source, sink = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    spider, run_times = receive(source)
    gc.freeze()
    gc.enable()
    try:
        sink.write(frame(None))
        sink.flush()
        while batch := receive(source):
            for function, arguments in batch:
                die_after_cpu_seconds(spider.limits.extract_timeout + 5)
                sink.write(attempt(function, spider, run_times, *arguments))
                sink.flush()
    except BrokenPipeError:
        os._exit(0)


def attempt(function: str, *arguments: Any) -> bytes:
    try:
        return frame(find_function(function)(*arguments))
    except Exception as error:
        return frame(
            Failure("crash", f"Reading this page failed with {type(error).__name__}: {str(error)[:200]}.")
        )
