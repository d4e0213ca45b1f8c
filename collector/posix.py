"""Every call that only POSIX has. The module itself imports anywhere.

Timers, limits and pipe sizes do nothing where the system lacks them. Supervising a program has no
fallback, so callers check CAN_SUPERVISE first. The supervisor is this file run by its path, so it must
import nothing of collector.
"""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

CAN_SUPERVISE = hasattr(os, "killpg")
OWN_PROCESS_GROUP = {"process_group": 0} if CAN_SUPERVISE else {}  # for Popen: out of reach of Ctrl-C
LONGEST_TIMER = 365 * 86400


def open_file_limit() -> int | None:
    """How many files and sockets this process may have open, or None if the system sets no limit."""
    try:
        import resource
    except ImportError:
        return None
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def set_pipe_size(pipe: int, size: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, PermissionError):  # each user has only so much room for pipes
            import fcntl

            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)


def has_unread_bytes(pipe: int) -> bool:
    import fcntl
    import termios

    return any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))


def exit_with_parent() -> None:
    """Poll from a signal handler, which runs even in the middle of a regex."""
    parent = os.getppid()

    def check(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(0)

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, check)
        signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
        # Python drops its handlers as it exits, and the next signal would then kill the process.
        atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)


def die_after_cpu_seconds(seconds: float) -> None:
    """Native code that spins runs no signal handler, so have the system end the process. 0: never."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, LONGEST_TIMER))


@contextmanager
def cpu_time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError in the block, even in the middle of a regex. Only the main thread gets signals."""

    def expire(*_: object) -> None:
        raise TimeoutError

    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous or signal.SIG_DFL)


def kill_process_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def supervisor_options(command: Sequence[str], control: int) -> dict[str, object]:
    """Popen's arguments for a command that is killed, with its children, when the socket `control` closes.

    That happens even if collector is killed. The supervisor writes to the socket how the command ended.
    """
    arguments = [sys.executable, "-I", "-S", __file__, str(control), *command]
    return {"args": arguments, "pass_fds": [control], "start_new_session": True}


def _supervise(control: int, command: list[str]) -> str:
    def kill_on_close() -> None:
        with suppress(OSError):
            os.read(control, 1)
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)

    os.set_inheritable(control, False)
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    except OSError as error:
        return f"could not be started ({error.strerror})"
    os.closerange(0, 3)  # only the command holds the pipes, so they close when it ends
    threading.Thread(target=kill_on_close, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return f"exited with status {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})"


if __name__ == "__main__":
    try:
        os.write(int(sys.argv[1]), _supervise(int(sys.argv[1]), sys.argv[2:]).encode())
    finally:
        kill_process_group(os.getpid())
