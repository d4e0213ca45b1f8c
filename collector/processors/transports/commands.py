"""The transport for long-lived commands: one program for each channel, replaced when it misbehaves."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import trio

from collector import logs, posix
from collector.errors import UsageError
from collector.processors.messages import ProcessorError, Quote, Reply, ReportedError, decode_reply
from collector.processors.transports.child import ChildProcess, ProgramError, ProgramExitedError


class CommandTransport:
    """Programs are started when calls need them, so there are as many as there were calls at once.

    With `heartbeat`, any output on standard error restarts the timeout.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        timeout: float,
        quote: Quote,
        *,
        heartbeat: bool = False,
    ) -> None:
        if not posix.CAN_SUPERVISE:
            raise UsageError(
                "This system has no process groups, which built-in, command and python processors need. "
                'Use a POSIX system, or a processor with a "url".'
            )
        self._heartbeat = heartbeat
        self._command = command
        self._folder = folder
        self._timeout = timeout
        self._quote = quote
        self._idle: list[ChildProcess] = []

    async def exchange(self, request: bytes) -> Reply:
        child = await self._ready_child()
        try:
            with trio.fail_after(self._timeout) as scope:
                line = await child.finish_request(request, partial(self._note_progress, scope))
            reply = self._decode(line)
        except ReportedError:
            self._release(child)
            raise
        except (ProgramError, trio.TooSlowError) as error:
            raise await self._stop_and_explain(child, error) from None
        except BaseException:
            await child.stop()
            raise
        self._release(child)
        return reply

    async def aclose(self) -> None:
        async with trio.open_nursery() as nursery:
            while self._idle:
                nursery.start_soon(partial(self._idle.pop().stop, graceful=True))

    def _note_progress(self, scope: trio.CancelScope) -> None:
        if self._heartbeat:
            scope.deadline = trio.current_time() + self._timeout

    def _decode(self, line: bytes) -> Reply:
        if b"\n" in line:
            raise ProcessorError(
                f"The program wrote more than one line for a page: {self._quote(line)}. "
                "Write the reply on one line, and anything else to standard error."
            )
        return decode_reply(line, self._quote)

    def _release(self, child: ChildProcess) -> None:
        if child.stderr.strip():
            logs.info("A processor wrote to standard error", text=self._quote(child.stderr))
        child.stderr = b""
        self._idle.append(child)

    async def _ready_child(self) -> ChildProcess:
        """Replace a program that failed since its last reply, so that this page does not fail for it."""
        while True:
            child = self._idle.pop() if self._idle else await self._start()
            try:
                with trio.fail_after(self._timeout):
                    await child.begin_request()
            except (ProgramError, trio.TooSlowError) as error:
                failure = await self._stop_and_explain(child, error)
                if not child.has_answered:
                    raise failure from None
                logs.warning("A processor was restarted", reason=str(failure))
            except BaseException:
                await child.stop()
                raise
            else:
                return child

    async def _start(self) -> ChildProcess:
        try:
            return await ChildProcess.start(self._command, self._folder)
        except OSError as error:
            raise ProcessorError(f"The program could not be started: {error.strerror}.") from None

    async def _stop_and_explain(self, child: ChildProcess, error: Exception) -> ProcessorError:
        exit_reason = await child.stop(graceful=isinstance(error, ProgramExitedError))
        if isinstance(error, trio.TooSlowError):
            message = (
                f"The program did not answer within {self._timeout:g} s. "
                "See that it flushes each reply, or raise the processor's timeout."
            )
        else:
            message = f"The program {str(error) or f'{exit_reason} without answering'}."
        if last_lines := child.stderr.strip().splitlines()[-2:]:
            message += f" Its standard error ended with {self._quote(b' '.join(last_lines))}."
        return ProcessorError(message)
