"""Logs go to stderr through structlog, which is imported at the first line that is shown."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from collector.passwords import mask_passwords
from collector.text import printable


class Settings:
    verbosity = 0  # 1 shows info lines, and 2 debug lines too
    as_json = False
    quiet = False  # show only what is wrong
    mask: Callable[[str], str] = str  # hides the vars that feed a credential


def configure(verbosity: int, as_json: bool, quiet: bool = False) -> None:
    Settings.verbosity = max(verbosity, 1) if as_json and not quiet else verbosity
    Settings.as_json, Settings.quiet, Settings.mask = as_json, quiet, str


@cache
def logger(as_json: bool) -> Any:
    import structlog

    renderer = structlog.processors.JSONRenderer() if as_json else structlog.dev.ConsoleRenderer(colors=False)
    stamp = structlog.processors.TimeStamper(fmt="iso" if as_json else "%H:%M:%S", utc=as_json)
    return structlog.wrap_logger(Stderr(), processors=[structlog.processors.add_log_level, stamp, renderer])


def silence(descriptor: int) -> None:
    """Send a broken or closed stream nowhere, so that no later write fails, nor Python's flush at exit."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    if nowhere != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    os.set_inheritable(descriptor, True)


def silence_stderr() -> None:
    silence(2)
    sys.stderr = os.fdopen(2, "w", errors="replace", closefd=False)


class Stderr:
    """Looks `sys.stderr` up for each line, since the progress display replaces it."""

    def msg(self, line: str) -> None:
        line = Settings.mask(mask_passwords(line))
        try:
            print(line if Settings.as_json else printable(line), file=sys.stderr, flush=True)
        except OSError:
            silence_stderr()  # as after `| head`: that nobody listens is no reason to stop a run

    debug = info = warning = error = msg


def debug(event: str, **details: Any) -> None:
    if Settings.verbosity >= 2:
        logger(Settings.as_json).debug(event, **details)


def info(event: str, **details: Any) -> None:
    if Settings.verbosity >= 1:
        logger(Settings.as_json).info(event, **details)


def warning(event: str, **details: Any) -> None:
    """A pause or a retry. The run deals with it, so --quiet leaves it out."""
    if not Settings.quiet:
        logger(Settings.as_json).warning(event, **details)


def say(text: str, level: str = "info", **details: Any) -> None:
    """Words for the person at the terminal. With --log-json they are a log line: stderr stays JSON."""
    if Settings.quiet and level == "info":
        return
    if Settings.as_json:
        getattr(logger(True), level)(text, **details)
    else:
        Stderr().msg(text)
