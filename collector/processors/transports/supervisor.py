"""Runs a command, and kills it and all that it started when collector lets go of a socket, or dies.

It leads a session of its own, so a Ctrl-C meant for collector does not reach the command. It is run by
path, as `keeper.py SOCKET COMMAND...`, and imports nothing of collector, so that it starts quickly.
"""

import os
import signal
import sys
import threading
from contextlib import suppress


def kill_when_let_go(lifeline: int, child: int) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)


def run(lifeline: int, command: list[str]) -> str:
    """How the command ended, in words."""
    os.set_inheritable(lifeline, False)
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    except OSError as error:
        return f"could not be started ({error.strerror})"
    os.closerange(0, 3)  # the pipes are the command's alone, so that their end is its end
    threading.Thread(target=kill_when_let_go, args=(lifeline, child), daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return f"exited with status {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})"


if __name__ == "__main__":
    try:
        os.write(int(sys.argv[1]), run(int(sys.argv[1]), sys.argv[2:]).encode())
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
