"""Finding out before the crawl that a processor's program can run."""

import os
import re
import shutil
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from collector.errors import UsageError
from collector.processors.messages import Quote
from collector.processors.transports.child import supervised
from collector.processors.transports.python_host import host_command

SCRIPT_NAME = re.compile(r"[\w./][\w./-]*\.(?:py|pl|rb|m?js|sh|php|lua|R)")


def resolve_command(command: Sequence[str], folder: Path, owner: str) -> list[str]:
    """A path is relative to the spider. A bare name is looked for on the PATH, then beside the spider."""
    name, *arguments = command
    if any("\0" in part for part in command):
        raise UsageError(f"The command of {owner} holds a NUL character. Remove it.")
    beside = folder / os.path.expanduser(name)
    program = (None if os.sep in name else shutil.which(name)) or shutil.which(beside)
    if not program and beside.is_file():
        raise UsageError(f"{beside} is not executable, so {owner} cannot run. Run: chmod +x {beside}")
    if not program and " " in name and not arguments:
        raise UsageError(
            f"No shell runs the command of {owner}. Write it as a list: [{', '.join(name.split())}]"
        )
    if not program:
        raise UsageError(
            f'The program "{name}" of {owner} is neither on the PATH nor in {folder}. '
            "Install it, or give its path."
        )
    script = arguments[0] if arguments else ""
    if SCRIPT_NAME.fullmatch(script) and not (folder / script).exists():
        raise UsageError(f'The script "{script}" of {owner} is not there. Its path is relative to {folder}.')
    return [os.path.abspath(program), *arguments]


def check_function(reference: str, folder: Path, timeout: float, quote: Quote) -> None:
    """Load it in a process of its own, and give it no page."""
    ours, theirs = socket.socketpair()
    with ours:
        with supervised(host_command(reference), folder, theirs) as options:
            process = subprocess.Popen(**options)
        try:
            stderr = process.communicate(timeout=timeout)[1]
        except subprocess.TimeoutExpired:
            ours.close()
            process.communicate()
            raise UsageError(
                f"Importing {reference} took more than {timeout:g} s. Raise the processor's timeout."
            ) from None
        exit_reason = ours.recv(256).decode()
    if exit_reason != "exited with status 0":
        reason = quote(stderr.strip().rpartition(b"\n")[2]) if stderr.strip() else f"Python {exit_reason}"
        raise UsageError(
            f"The function {reference} cannot be loaded: {reason}. Its module must be in {folder}, "
            "or installed where collector is."
        )
