"""Starting a parser process. This imports little, so that one can start while the parent still loads."""

import json
import os
import subprocess
import sys
from typing import Any

from collector import posix

BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from collector.crawl.parsers.process import serve; serve()"
)
OPTIONS: dict[str, Any] = {
    "stdin": subprocess.PIPE,
    "stdout": subprocess.PIPE,
    **posix.OWN_PROCESS_GROUP,  # Ctrl-C is for the parent, which lets the pages in hand finish
}
PIPE_SIZE = 2**20  # so that a batch fits, and neither side waits for the other

spares: list["subprocess.Popen[bytes]"] = []


def parser_command() -> list[str]:
    return [sys.executable, "-P", "-c", BOOTSTRAP, json.dumps(sys.path)]


def launch_spare() -> None:
    """If it is never used, it ends when this process does. Only on POSIX can trio adopt its pipes."""
    if os.name == "posix":
        spares.append(subprocess.Popen(parser_command(), **OPTIONS))
