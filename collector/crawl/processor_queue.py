"""Runs one processor's tasks, `channels` at a time."""

from collections.abc import Callable
from functools import partial

import trio

from collector import logs
from collector.crawl.parsers.pool import ParserPool
from collector.fetch.retries import backoff
from collector.model import Failure
from collector.processors.messages import Call, ProcessorError
from collector.processors.pool import open_processor
from collector.spider.definition import Processor, Spider
from collector.store.codec import decompress
from collector.store.results.encoder import EncodedResult
from collector.store.work import Task, TaskOutcome, Verdict

READ_REPLY = "collector.crawl.parsers.jobs:read_reply"
PREFETCH = 3  # tasks held per channel, so that a channel never waits for a commit


class ProcessorQueue:
    def __init__(
        self,
        spider: Spider,
        processor: Processor,
        run: int,
        parsers: ParserPool,
        on_outcome: Callable[[TaskOutcome], None],
    ) -> None:
        self._spider, self.processor, self._run = spider, processor, run
        self._parsers, self._on_outcome = parsers, on_outcome
        self._source = spider.processors.index(processor) + 1
        self.capacity = PREFETCH * processor.channels
        self._sender, self._waiting = trio.open_memory_channel[Task](self.capacity)
        self.held = 0

    def put(self, task: Task) -> None:
        self.held += 1
        self._sender.send_nowait(task)

    def clear(self) -> None:
        for _ in range(self._waiting.statistics().current_buffer_used):
            self._finish(TaskOutcome(self._waiting.receive_nowait(), Verdict.RELEASED))

    def _finish(self, outcome: TaskOutcome) -> None:
        self.held -= 1
        self._on_outcome(outcome)

    async def work(self) -> None:
        async def channel() -> None:
            async for task in self._waiting:
                page = task.call
                body = decompress(task.body)
                call = Call(page.url, page.method, page.status, page.headers, body, page.duration, page.error)
                try:
                    reply = await opened.process(call)
                except ProcessorError as error:
                    self._fail(task, str(error))
                else:
                    arguments = (self._run, task.visit, page, self._source, reply.data, reply.urls)
                    self._parsers.submit(partial(self._on_parsed, task), READ_REPLY, *arguments)

        async with open_processor(self._spider, self.processor) as opened, trio.open_nursery() as nursery:
            for _ in range(self.processor.channels):
                nursery.start_soon(channel)

    def _on_parsed(self, task: Task, result: EncodedResult | Failure) -> None:
        if isinstance(result, Failure):
            self._fail(task, result.error)
        else:
            self._finish(TaskOutcome(task, Verdict.DONE, result))

    def _fail(self, task: Task, error: str) -> None:
        logs.info("A processor failed", tag=task.tag, url=task.call.url, error=error)
        if task.attempts < self._spider.http.retries:
            self._finish(
                TaskOutcome(task, Verdict.RETRY, delay=backoff(self._spider.http, task.attempts + 1))
            )
        else:
            failure = Failure("processor", f'The processor "{task.tag}" failed. {error}', task.call.status)
            self._finish(TaskOutcome(task, Verdict.FAILED, failure=failure))
