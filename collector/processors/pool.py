"""A spider's processors as the runtime uses them: checked before the crawl, then called page by page."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import trio

from collector import logs, posix
from collector.errors import UsageError
from collector.fetch.secrets import Secrets
from collector.processors.builtins.registry import BUILT_INS, check_built_in
from collector.processors.checks import check_function, resolve_command
from collector.processors.messages import Call, Reply, encode_request, quoted
from collector.processors.transports.commands import CommandTransport
from collector.processors.transports.python_host import host_command
from collector.spider.definition import Processor, Spider
from collector.spider.templates.template import Template, TemplateError
from collector.text import printable


class Transport(Protocol):
    async def exchange(self, request: bytes) -> Reply: ...

    async def aclose(self) -> None: ...


@dataclass
class OpenProcessor:
    tag: str
    transport: Transport
    config: Any
    has_warned: bool = False

    async def process(self, call: Call) -> Reply:
        """Raises only ProcessorError. Calls may overlap, and may be cancelled."""
        reply = await self.transport.exchange(encode_request(call, self.config))
        if reply.ignored and not self.has_warned:
            self.has_warned = True
            logs.warning(
                'A reply has neither "data" nor "urls", so it gives nothing',
                tag=self.tag,
                reply=reply.ignored,
            )
        return reply


@dataclass(frozen=True)
class ProcessorSettings:
    """One processor's settings, with their templates filled in."""

    spider: Spider
    processor: Processor

    @property
    def owner(self) -> str:
        return f'the processor "{self.processor.tag}"'

    def render(self, template: Template | None) -> Any:
        try:
            return template.render({"vars": self.spider.vars}) if template else None
        except TemplateError as error:
            raise UsageError(f"A setting of {self.owner} cannot be worked out. {error}") from None

    def quote(self, output: bytes) -> str:
        return quoted(output, Secrets(self.spider).mask)

    def command(self) -> list[str]:
        if self.processor.use:
            return BUILT_INS[self.processor.use].command
        if self.processor.python:
            return host_command(self.processor.python)
        values = map(self.render, self.processor.command)
        words = [value if isinstance(value, str) else json.dumps(value) for value in values]
        return resolve_command(words, self.spider.path.parent, self.owner)

    def transport(self) -> Transport:
        """It holds nothing open until its first call."""
        processor = self.processor
        if not processor.url:
            folder, heartbeat = self.spider.path.parent, bool(processor.use)
            return CommandTransport(
                self.command(), folder, processor.timeout, self.quote, heartbeat=heartbeat
            )
        from collector.processors.transports.endpoints import (
            EndpointTransport,
            validate_headers,
            validate_url,
        )

        url = validate_url(self.render(processor.url), self.owner)
        headers = {name: self.render(value) for name, value in processor.headers.items()}
        return EndpointTransport(url, validate_headers(headers, self.owner), processor.timeout, self.quote)

    def check(self) -> None:
        processor, folder = self.processor, self.spider.path.parent
        if not processor.url and not posix.CAN_SUPERVISE:
            raise UsageError(
                f"This system cannot run {self.owner} as a program, since it has no process groups. "
                'Serve the processor over HTTP and give its "url" ("collector processor" serves a built-in).'
            )
        config = self.render(processor.config)
        if processor.use:
            check_built_in(processor.use, config, folder)
        if processor.python:
            check_function(processor.python, folder, processor.timeout, self.quote)
        self.transport()


def check_processors(spider: Spider, *, allow_programs: bool, only: Collection[str] | None = None) -> None:
    """Raise UsageError unless every processor, or those with the tags in `only`, can run here."""
    tags = [processor.tag for processor in spider.processors]
    if unknown := [tag for tag in only or () if tag not in tags]:
        raise UsageError(
            f'No processor has the tag "{unknown[0]}". The tags are: {", ".join(tags) or "none"}.'
        )
    chosen = [processor for processor in spider.processors if only is None or processor.tag in only]
    programs = [_command_line(processor) for processor in chosen if processor.command or processor.python]
    if programs and not allow_programs:
        raise UsageError(
            f"This spider runs programs on this machine: {printable('; '.join(programs))}. "
            "If you trust them, add --allow-programs."
        )
    for processor in chosen:
        ProcessorSettings(spider, processor).check()


def _command_line(processor: Processor) -> str:
    return processor.python or " ".join(str(word.source) for word in processor.command)


@asynccontextmanager
async def open_processor(spider: Spider, processor: Processor) -> AsyncIterator[OpenProcessor]:
    settings = ProcessorSettings(spider, processor)
    opened = OpenProcessor(processor.tag, settings.transport(), settings.render(processor.config))
    try:
        yield opened
    finally:
        with trio.CancelScope(shield=True):
            await opened.transport.aclose()
