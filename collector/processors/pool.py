"""Checks and opens a spider's processors.

What can be checked is checked before the first request, since a processor that cannot start would fail
every page. No program is run, not even to check it, without --allow-programs.
"""

import json
import os
import re
import shutil
import socket
import subprocess
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import trio

from collector import logs
from collector.errors import UsageError
from collector.fetch.auth.secrets import Secrets
from collector.processors.builtins.registry import BUILT_INS, check_built_in
from collector.processors.messages import Call, Quote, Reply, encode_request, quoted
from collector.processors.transports.child import supervised
from collector.processors.transports.commands import CommandTransport
from collector.processors.transports.python_host import host_command
from collector.spider.definition import Processor, Spider
from collector.spider.templates.template import Template, TemplateError
from collector.text import printable

SCRIPT_NAME = re.compile(r"[\w./][\w./-]*\.(?:py|pl|rb|m?js|sh|php|lua|R)")


class Transport(Protocol):
    async def exchange(self, request: bytes) -> Reply: ...

    async def aclose(self) -> None: ...


@dataclass
class OpenProcessor:
    tag: str
    transport: Transport
    config: Any
    _has_warned: bool = False

    async def process(self, call: Call) -> Reply:
        """Raises only ProcessorError. Calls may overlap, and may be cancelled."""
        reply = await self.transport.exchange(encode_request(call, self.config))
        if reply.ignored and not self._has_warned:
            self._has_warned = True
            message = 'A reply has neither "data" nor "urls", so it gives nothing'
            logs.warning(message, tag=self.tag, reply=reply.ignored)
        return reply


@dataclass(frozen=True)
class ProcessorSettings:
    """One processor's settings, with their templates filled in."""

    spider: Spider
    processor: Processor

    @property
    def _owner(self) -> str:
        return f'the processor "{self.processor.tag}"'

    @property
    def _folder(self) -> Path:
        return self.processor.folder or self.spider.path.parent

    def render(self, template: Template | None) -> Any:
        try:
            return template.render({"vars": self.spider.vars}) if template else None
        except TemplateError as error:
            raise UsageError(f"A setting of {self._owner} cannot be worked out. {error}") from None

    def _quote(self, output: bytes) -> str:
        return quoted(output, Secrets(self.spider).mask)

    def _command(self) -> list[str]:
        if self.processor.use:
            return BUILT_INS[self.processor.use].command
        if self.processor.python:
            return host_command(self.processor.python)
        values = map(self.render, self.processor.command)
        words = [value if isinstance(value, str) else json.dumps(value) for value in values]
        return _resolve_command(words, self._folder, self._owner)

    def transport(self) -> Transport:
        """A transport opens no process or connection until its first call."""
        processor = self.processor
        if not processor.url:
            command, folder, built_in = self._command(), self._folder, bool(processor.use)
            return CommandTransport(command, folder, processor.timeout, self._quote, heartbeat=built_in)
        from collector.processors.transports import endpoints

        url = endpoints.validate_url(self.render(processor.url), self._owner)
        rendered = {name: self.render(value) for name, value in processor.headers.items()}
        headers = endpoints.validate_headers(rendered, self._owner)
        return endpoints.EndpointTransport(url, headers, processor.timeout, self._quote)

    def check(self) -> None:
        processor, folder = self.processor, self._folder
        config = self.render(processor.config)
        self.transport()
        if processor.use:
            check_built_in(processor.use, config, folder)
        if processor.python:
            _check_function(processor.python, folder, processor.timeout, self._quote)


def check_processors(spider: Spider, *, allow_programs: bool, only: Collection[str] | None = None) -> None:
    """Raise UsageError unless every processor, or those with the tags in `only`, can run here."""
    tags = [processor.tag for processor in spider.processors]
    if unknown := [tag for tag in only or () if tag not in tags]:
        raise UsageError(
            f'No processor has the tag "{unknown[0]}". The tags are: {", ".join(tags) or "none"}.'
        )
    chosen = [processor for processor in spider.processors if only is None or processor.tag in only]
    local = [processor for processor in chosen if processor.command or processor.python]
    programs = [each.python or " ".join(str(word.source) for word in each.command) for each in local]
    if programs and not allow_programs:
        raise UsageError(
            f"This spider runs programs on this machine: {printable('; '.join(programs))}. "
            "If you trust them, add --allow-programs."
        )
    for processor in chosen:
        ProcessorSettings(spider, processor).check()


@asynccontextmanager
async def open_processor(spider: Spider, processor: Processor) -> AsyncIterator[OpenProcessor]:
    settings = ProcessorSettings(spider, processor)
    opened = OpenProcessor(processor.tag, settings.transport(), settings.render(processor.config))
    try:
        yield opened
    finally:
        with trio.CancelScope(shield=True):
            await opened.transport.aclose()


def _resolve_command(command: Sequence[str], folder: Path, owner: str) -> list[str]:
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


def _check_function(reference: str, folder: Path, timeout: float, quote: Quote) -> None:
    """Import the function in a child process, without calling it."""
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
