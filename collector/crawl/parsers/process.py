"""A parser process: batches of jobs come in on stdin, and results go out one by one.

With the first request that it is to send, it moves into an event loop (fetch_loop.py), and stays there.
"""

import gc
import io
import os
import pickle
import select
import signal
import struct
import sys
from functools import cache
from pkgutil import resolve_name
from typing import Any

from collector import posix
from collector.model import Failure
from collector.spider.regexes import SlowRegexError

LENGTH = struct.Struct("!Q")

STILL_WORKING = LENGTH.pack(0)  # an empty frame

_find_function = cache(resolve_name)


def frame(value: Any) -> bytes:
    try:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except RecursionError:  # pickle needs twice the stack that parsing a deep record did
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(3 * limit)
        try:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        finally:
            sys.setrecursionlimit(limit)
    return LENGTH.pack(len(data)) + data


def _receive(source: io.FileIO) -> Any:
    return pickle.loads(_read(source, LENGTH.unpack(_read(source, LENGTH.size))[0]))


def _read(source: io.FileIO, size: int) -> bytearray:
    """Nothing is read ahead, so the pipe is readable whenever a batch waits."""
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := source.readinto(rest)):
            os._exit(0)
        rest = rest[count:]
    return data


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    posix.exit_with_parent()  # an idle process sees stdin close, but a busy one does not
    gc.disable()
    import collector.crawl.parsers.jobs  # so that no page's time limit pays for it

    # A process that was started ahead of its parent has time to spare now, and none once the crawl is busy.
    if os.name == "posix" and not select.select([sys.stdin], [], [], 0)[0]:
        import collector.crawl.parsers.fetch_loop

    # Under PYTHONUNBUFFERED, sys.stdout would write only part of a frame when a signal arrives.
    source, sink = io.FileIO(sys.stdin.fileno()), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    spider, run_times = _receive(source)
    # What is parsed here must leave the main process room to decode and write it, further down its stack.
    sys.setrecursionlimit(sys.getrecursionlimit() - 100)

    def write(data: bytes) -> None:
        try:
            sink.write(data)
            sink.flush()
        except BrokenPipeError:
            os._exit(0)

    def extend_time() -> None:
        posix.die_after_cpu_seconds(spider.limits.extract_timeout + 5)
        write(STILL_WORKING)

    def run_batch() -> Any:
        """Returns its requests."""
        jobs, fetches = _receive(source)
        for function, arguments in jobs:
            posix.die_after_cpu_seconds(spider.limits.extract_timeout + 5)
            write(_run_job(function, spider, run_times, *arguments))
        posix.die_after_cpu_seconds(0)
        return fetches

    collector.crawl.parsers.jobs.progress_listeners.append(extend_time)
    gc.freeze()
    gc.enable()
    write(frame(None))
    while not (fetches := run_batch()):
        pass
    from collector.crawl.parsers.fetch_loop import FetchLoop

    FetchLoop(spider, run_times, source.fileno(), run_batch, lambda value: write(frame(value))).run(fetches)


def _run_job(function: str, *arguments: Any) -> bytes:
    try:
        return frame(_find_function(function)(*arguments))
    except SlowRegexError as error:  # the spider's fault, so the pool raises it again
        return frame(error)
    except Exception as error:
        message = f"Reading this page failed with {type(error).__name__}: {str(error)[:200]}."
        return frame(Failure("crash", message))
