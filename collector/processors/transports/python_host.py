"""Serves a Python function as a command. Run it with `python -m` and the argument `module:function`."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from inspect import iscoroutinefunction
from typing import Any

Function = Callable[[dict[str, Any]], Any]


def host_command(reference: str) -> list[str]:
    return [sys.executable, "-P", "-m", "collector.processors.transports.python_host", reference]


def load(reference: str) -> Function:
    module, _, name = reference.partition(":")
    if not module.startswith("collector."):  # a file beside the spider must not stand in for a built-in's
        sys.path.insert(0, os.getcwd())
    function: object = reduce(getattr, name.split("."), import_module(module))
    if not callable(function):
        raise TypeError(f"{name} is not a function")
    return _blocking(function) if iscoroutinefunction(function) else function


def _blocking(function: Function) -> Function:
    """One event loop serves every call, so that the function's connections outlive a page."""
    import asyncio

    runner = asyncio.Runner()
    return lambda request: runner.run(function(request))


def describe_error(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = frame.filename == __file__ or frame.filename.startswith("<")
    location = "" if is_ours else f" ({os.path.basename(frame.filename)}:{frame.lineno})"
    return f"{type(error).__name__}: {error}{location}"


def handle_line(function: Function, line: bytes) -> str:
    try:
        reply = function(json.loads(line))
        return json.dumps({} if reply is None else reply, allow_nan=False)
    except Exception as error:
        return json.dumps({"error": describe_error(error)})


def main(reference: str) -> None:
    # The protocol moves to descriptors of its own, out of reach of print(), C libraries and subprocesses.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "w", encoding="ascii") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        try:
            function = load(reference)
        except Exception as error:
            sys.exit(describe_error(error))
        for line in requests:
            print(handle_line(function, line), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
