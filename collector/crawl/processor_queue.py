"""Working one processor's queue."""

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
from collector.store.encoder import EncodedResult
from collector.store.work import Task, TaskOutcome, Verdict

READ_REPLY = "collector.crawl.parsers.jobs:read_reply"
AHEAD = 3  # tasks held per channel, so that a channel never waits for a commit


class ProcessorQueue:
    def __init__(
        self,
        spider: Spider,
        processor: Processor,
        run: int,
        readers: ParserPool,
        hand_over: Callable[[TaskOutcome], None],
    ) -> None:
        self.spider, self.processor, self.run = spider, processor, run
        self.readers, self.hand_over = readers, hand_over
        self.source = spider.processors.index(processor) + 1
        self.capacity = AHEAD * processor.channels
        self.add, self.waiting = trio.open_memory_channel[Task](self.capacity)
        self.held = 0

    def take(self, task: Task) -> None:
        self.held += 1
        self.add.send_nowait(task)

    def clear(self) -> None:
        for _ in range(self.waiting.statistics().current_buffer_used):
            self.finish(TaskOutcome(self.waiting.receive_nowait(), Verdict.RELEASED))

    def finish(self, outcome: TaskOutcome) -> None:
        self.held -= 1
        self.hand_over(outcome)

    async def work(self) -> None:
        async def channel() -> None:
            async for task in self.waiting:
                page = task.call
                body = decompress(task.body)
                call = Call(page.url, page.method, page.status, page.headers, body, page.duration, page.error)
                try:
                    reply = await opened.process(call)
                except ProcessorError as error:
                    self.fail(task, str(error))
                else:
                    arguments = (self.run, task.visit, page, self.source, reply.data, reply.urls)
                    self.readers.submit(partial(self.have_read, task), READ_REPLY, *arguments)

        async with open_processor(self.spider, self.processor) as opened, trio.open_nursery() as nursery:
            for _ in range(self.processor.channels):
                nursery.start_soon(channel)

    def have_read(self, task: Task, result: EncodedResult | Failure) -> None:
        if isinstance(result, Failure):
            self.fail(task, result.error)
        else:
            self.finish(TaskOutcome(task, Verdict.DONE, result))

    def fail(self, task: Task, error: str) -> None:
        logs.info("A processor failed", tag=task.tag, url=task.call.url, error=error)
        if task.attempts < self.spider.http.retries:
            self.finish(TaskOutcome(task, Verdict.RETRY, delay=backoff(self.spider.http, task.attempts + 1)))
        else:
            failure = Failure("processor", f'The processor "{task.tag}" failed. {error}', task.call.status)
            self.finish(TaskOutcome(task, Verdict.FAILED, failure=failure))
