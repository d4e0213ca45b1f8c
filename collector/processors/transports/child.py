"""A processor's child process, which reads one line of JSON and writes one.

Replies carry no id, so a late or extra line would be stored as the next page's data. To prevent that,
a request is sent only once the program is reading again, and what it wrote before then is an error.
"""

import os
import socket
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, cast

import trio

from collector import posix
from collector.processors.messages import MAX_REPLY

CHUNK = 64 * 1024
STDERR_TAIL = 16 * 1024
GRACE_PERIOD = 2  # seconds in which a program may end by itself
POLL_INTERVALS = (0,) * 10 + (0.001,) * 10  # seconds; after these, MAX_POLL_INTERVAL
MAX_POLL_INTERVAL = 0.01


class ProgramError(Exception):
    """The program must be restarted. The message completes "The program ..."."""


class ProgramExitedError(ProgramError):
    """It closed a pipe, most likely by ending."""


@contextmanager
def supervised(command: Sequence[str], folder: Path, control: socket.socket) -> Iterator[dict[str, Any]]:
    """Popen's arguments for a command that is killed when the other end of `control` closes."""
    with control:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        yield {**posix.supervisor_options(command, control.fileno()), **pipes, "cwd": folder}


def _read_now(descriptor: int) -> bytes | None:
    """None if nothing is waiting, and empty at the end."""
    try:
        return os.read(descriptor, CHUNK)
    except BlockingIOError:
        return None


class ChildProcess:
    def __init__(self, process: trio.Process, control: socket.socket) -> None:
        streams = process.stdin, process.stdout, process.stderr
        self._stdin, self._stdout, self._stderr = cast("tuple[trio.lowlevel.FdStream, ...]", streams)
        self._process = process
        self._control = control
        self.has_answered = False
        self.stderr = b""  # the tail of it since the last reply

    @classmethod
    async def start(cls, command: Sequence[str], folder: Path) -> Self:
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        try:
            with supervised(command, folder, theirs) as options, trio.CancelScope(shield=True):
                process = await trio.lowlevel.open_process(options.pop("args"), **options)
        except BaseException:
            ours.close()
            raise
        return cls(process, ours)

    async def begin_request(self) -> None:
        """Send the "{" that opens a request, and wait until the program has read it."""
        await self._send(b"{")
        intervals = iter(POLL_INTERVALS)
        while True:
            unread = posix.has_unread_bytes(self._stdin.fileno())
            self._record_stderr(_read_now(self._stderr.fileno()))
            stray = _read_now(self._stdout.fileno())
            if stray == b"":
                raise ProgramExitedError
            if stray and self.has_answered:  # before that, it is a greeting
                raise ProgramError("wrote more than one line for a page")
            if not unread and not stray:
                return
            await trio.sleep(next(intervals, MAX_POLL_INTERVAL))

    async def finish_request(self, request: bytes, on_stderr: Callable[[], None]) -> bytes:
        """Send the rest of the request, and return the reply."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._drain_stderr, on_stderr)
            async with trio.open_nursery() as exchange:
                exchange.start_soon(self._send, request[1:] + b"\n")
                received = await self._receive_line()
                if b"\n" not in received:
                    exchange.cancel_scope.cancel()
            nursery.cancel_scope.cancel()
        line, end, rest = received.partition(b"\n")
        if not end and len(line) > MAX_REPLY:
            raise ProgramError(f"wrote more than {MAX_REPLY >> 20} MB without ending its line")
        if not end:
            raise ProgramExitedError
        self.has_answered = True
        return line + end + rest if rest.strip() else line

    async def _send(self, data: bytes) -> None:
        with suppress(trio.BrokenResourceError):  # reading will find that it has ended
            await self._stdin.send_all(data)

    async def _receive_line(self) -> bytes:
        received = bytearray()
        while len(received) <= MAX_REPLY and (chunk := await self._stdout.receive_some(CHUNK)):
            received += chunk
            if b"\n" in chunk:
                break
        return bytes(received)

    async def _drain_stderr(self, on_stderr: Callable[[], None] = lambda: None) -> None:
        while chunk := await self._stderr.receive_some(CHUNK):
            self._record_stderr(chunk)
            on_stderr()

    def _record_stderr(self, chunk: bytes | None) -> None:
        self.stderr = (self.stderr + (chunk or b""))[-STDERR_TAIL:]

    async def stop(self, *, graceful: bool = False) -> str:
        """End the program and return how it ended. If `graceful`, first close its stdin and wait."""
        with trio.CancelScope(shield=True):
            if graceful:
                await self._stdin.aclose()
                await self._wait()
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_WR)
            await self._wait()
            posix.kill_process_group(self._process.pid)  # in case the supervisor was stopped or killed
            await self._process.wait()
            for stream in (self._stdin, self._stdout, self._stderr):
                await stream.aclose()
        with self._control:
            return (_read_now(self._control.fileno()) or b"was killed").decode()

    async def _wait(self) -> None:
        with trio.move_on_after(GRACE_PERIOD):
            await self._drain_stderr()
            await self._process.wait()
