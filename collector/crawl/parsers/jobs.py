"""The jobs of parser processes: from a response, or a processor's reply, to a result ready to commit."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from collector.extract.batches import BatchSink
from collector.extract.extractor import extract
from collector.extract.merging import helper_names, without
from collector.extract.pagination.requests import open_chain
from collector.files import FileWriter
from collector.model import (
    ExtractResult,
    ExtractWarning,
    Failure,
    Link,
    PageCall,
    Record,
    Request,
    Response,
    Role,
    RunTimes,
    Visit,
)
from collector.spider.definition import Spider
from collector.store.codec import pack_response
from collector.store.results.encoder import EncodedResult, ResultEncoder, key_of
from collector.store.results.large import append_batch
from collector.store.work import ParseResult
from collector.urls import WEB_SCHEMES, absolute, canonical, digest, without_parameters

BATCHES_PER_TIMEOUT = 32  # about 8 MB of text
progress_listeners: list[Callable[[], None]] = []  # told whenever a large page has got further


def read_page(
    spider: Spider,
    times: RunTimes,
    run: int,
    visit: Visit,
    hop: Request | None,
    response: Response,
    pack: bool,
    warnings: list[str],
    folder: Path | None = None,
) -> ParseResult:
    """`folder` is for temporary files, and lets a large page be read in batches."""
    batches = folder and BatchFile(
        folder, ResultEncoder(run, spider.scope), visit, _page_key(run, visit, hop, response), response
    )
    extracted = _extract_visit(spider, times, visit, response, batches.sink if batches else None)
    batch_file = batches.path if batches and batches.path.exists() else None
    if extracted.refresh:
        return ParseResult(
            None, None, packed=pack_response(response) if pack else None, refresh=extracted.refresh
        )
    extracted.warnings += map(ExtractWarning, warnings)
    encoded = None
    if extracted.failure is None or extracted.failure.kind == "required":
        page = _page_key(run, visit, hop, response)
        page_type = spider.pages[visit.page_type]
        has_rows = page_type.has_rows and bool(
            extracted.rows or extracted.empty or extracted.skipped or batch_file
        )
        notes = {"rows": True} if has_rows and visit.role in (Role.PAGE, Role.SEED) else {}
        if extracted.next and extracted.next.chain and extracted.next.chain.more:
            notes["more"] = True
        encoder = ResultEncoder(run, spider.scope)
        encoded = encoder.page(extracted, visit, page, response.url, response.fetched_at, **notes)
        if batch_file:
            encoded = encoded._replace(batches=batch_file)
    packed = pack_response(response) if pack else None
    empty = encoded is not None and not batch_file and _gave_nothing(spider, visit, extracted)
    return ParseResult(encoded, extracted.failure, extracted.retry, packed, empty)


class BatchFile:
    """A large page's rows and links, encoded, until they are committed with the page."""

    def __init__(
        self, folder: Path, encoder: ResultEncoder, visit: Visit, key: bytes, response: Response
    ) -> None:
        self.path, self.sink = folder / "rows", BatchSink(self._keep, self._append, self._discard)
        self._encoder, self._about = encoder, (visit, key, response.url, response.fetched_at)
        self._files = self._batches = 0
        self._discard()  # a parser process may have died on it

    def _discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _keep(self, blocks: Iterable[bytes]) -> Path:
        self._files += 1
        path = self.path.with_name(f"unpacked-{self._files}")
        with closing(FileWriter(path)) as file:
            for block in blocks:
                file.write(block)
                report_progress()
        return path

    def _append(self, batch: ExtractResult) -> None:
        if batch.rows or batch.links:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            append_batch(self.path, self._encoder.page(batch, *self._about))
        self._batches += 1
        if not self._batches % BATCHES_PER_TIMEOUT:
            report_progress()


def report_progress() -> None:
    for listener in progress_listeners:
        listener()


def _gave_nothing(spider: Spider, visit: Visit, extracted: ExtractResult) -> bool:
    """Whether a page that should give rows or links gave neither, as a challenge page does."""
    page_type = spider.pages[visit.page_type]
    if extracted.links or extracted.skipped:
        return False
    if not page_type.has_rows:
        return bool(page_type.follow or page_type.pagination) and not spider.processors
    if page_type.each or not page_type.fields or len(extracted.rows) != 1:
        return not extracted.rows
    # A page that is one row always has that row, so it is the values that count.
    row = extracted.rows[0]
    return isinstance(row, dict) and all(row.get(name) in (None, "", []) for name in page_type.fields)


def _extract_visit(
    spider: Spider, times: RunTimes, visit: Visit, response: Response, sink: BatchSink | None
) -> ExtractResult:
    if visit.page_type not in spider.pages:
        error = f'The spider no longer has the page type "{visit.page_type}". Put it back, or use --restart.'
        return ExtractResult(failure=Failure("parse", error, response.status))
    if visit.role is Role.SITEMAP:
        from collector.seeds.sitemaps import read_sitemap

        return read_sitemap(spider, visit, response, times)
    if visit.role is Role.PROBE:
        error = f"The server answered with status {response.status}."
        failure = Failure("http_status", error, response.status) if response.status >= 400 else None
        return ExtractResult(failure=failure)
    return extract(spider, visit, response, times, sink=sink)


def _page_key(run: int, visit: Visit, hop: Request | None, response: Response) -> bytes:
    if hop is None:
        return key_of(run, visit)
    key = key_of(run, replace(visit, request=hop))
    if visit.request.method == "GET":
        return key
    body = response.content
    # Different forms often redirect to one URL that shows each its own answer.
    return key + digest(body.decode("latin-1") if isinstance(body, bytes) else response.sha256)


def read_reply(
    spider: Spider,
    times: RunTimes,
    run: int,
    visit: Visit,
    call: PageCall,
    source: int,
    data: Any,
    urls: tuple[str, ...],
) -> EncodedResult:
    processor = spider.processors[source - 1]
    carried = without(visit.carried, helper_names(spider))
    items = [] if data is None else data if isinstance(data, list) else [data]
    records = [item if isinstance(item, dict) else {"data": item} for item in items]
    extracted = ExtractResult(dataset=processor.tag)
    extracted.rows.extend(carried | _rename_source_url(record, extracted) for record in records)
    if visit.role is not Role.PROBE:
        _add_links(extracted, spider, visit, call, urls)
    notes = {} if extracted.rows == data else {"sole": True} if extracted.rows == [data] else {"data": data}
    encoder = ResultEncoder(run, spider.scope)
    page = digest(call.page, processor.tag, visit.lineage + visit.session)
    encoded = encoder.page(extracted, visit, page, call.url, call.retrieved, **notes)._replace(source=source)
    if processor.validate:
        linked = [link.visit for link in extracted.links]
        if call.redirect and visit.role is Role.PAGE:  # the store may yet find it out of scope
            linked.append(Visit(Request(call.redirect), visit.page_type))
        encoded.links.extend(filter(None, map(encoder.probe, linked)))
    return encoded


def _rename_source_url(record: Record, extracted: ExtractResult) -> Record:
    if "source_url" not in record:
        return record
    warning = ExtractWarning("A processor's own source_url was kept as source_url_2.", "source_url")
    extracted.warnings.append(warning)
    return {"source_url_2" if name == "source_url" else name: value for name, value in record.items()}


def _add_links(
    extracted: ExtractResult, spider: Spider, visit: Visit, call: PageCall, urls: tuple[str, ...]
) -> None:
    secret = frozenset(spider.auth.values if spider.auth.kind == "query" else ())
    # The crawl follows a redirect by itself, so the page it leads to is not asked for twice.
    seen = {canonical(call.redirect)} if call.redirect else set()
    for reference in urls:
        url = absolute(reference, call.url)
        if url is None or not url.startswith(WEB_SCHEMES):
            extracted.skipped["not_http" if url else "bad_url"] += 1
            continue
        url = without_parameters(url.partition("#")[0], secret)
        if canonical(url) not in seen:
            seen.add(canonical(url))
            linked = Visit(
                Request(url),
                visit.page_type,
                carried=visit.carried,
                lineage=visit.lineage,
                seed_names=visit.seed_names,
                session=visit.session,
            )
            extracted.links.append(Link(open_chain(spider, linked)))
