"""Which processors get a page, and what they are sent."""

import time

from collector.model import Failure, PageCall, Response, Role, Visit
from collector.spider.definition import Processor, Spider
from collector.store.codec import compress
from collector.store.work import Outcome, ProcessorInput
from collector.urls import identity_in_chain


def _receives(processor: Processor, visit: Visit) -> bool:
    if visit.role is Role.PROBE:
        return processor.validate
    is_page = visit.role is not Role.SITEMAP and not visit.download
    return is_page and (processor.pages is None or visit.page_type in processor.pages)


def attach_processor_input(spider: Spider, outcome: Outcome, answer: Response | Failure) -> None:
    request = outcome.claim.request
    tags = tuple(each.tag for each in spider.processors if _receives(each, outcome.claim.visit))
    if not tags:
        return
    page = identity_in_chain(request, outcome.claim.visit.chain).hex()
    if isinstance(answer, Failure):
        call = PageCall(request.url, request.method, None, (), 0, answer.kind, time.time(), page, None)
        outcome.processor_input = ProcessorInput(call, compress(b""), tags)
    else:
        facts = (answer.status, answer.headers, answer.duration, None, answer.fetched_at)
        redirect = outcome.hop.url if outcome.hop else None
        call = PageCall(request.url, request.method, *facts, f"{page} {answer.status}", redirect)
        outcome.processor_input = ProcessorInput(call, compress(answer.body), tags)
