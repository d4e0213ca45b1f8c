"""How values are written in the store.

Every key and position is spelled out, so that renaming a class or reordering its fields cannot change what is
stored. The same holds for runs (runs.py), outlinks (outlinks.py) and cookies (fetch/cookies.py).
"""

import io
import json
import re
import threading
from functools import lru_cache
from typing import Any

import zstandard

from collector.model import (
    Chain,
    ExtractResult,
    Failure,
    More,
    PageCall,
    Pairs,
    Request,
    Response,
    RobotsFile,
    Role,
    SecretTemplate,
    Submission,
    Visit,
)

EMPTY_NOTES = '{"empty":true'  # how the notes of a page without rows begin
BROWSER_VISIT = '{"browser":'  # how a visit that needs a browser begins
BARE_VISIT = re.compile(r'\{"type":"([\w-]+)"}')  # one that has only its page type, as most have
ROLES = {
    "page": Role.PAGE,
    "seed": Role.SEED,
    "sitemap": Role.SITEMAP,
    "probe": Role.PROBE,
    "download": Role.DOWNLOAD,
}

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
to_unicode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
compressors = threading.local()
decompress = zstandard.decompress


def pairs(items: list[list[str]]) -> Pairs:
    return tuple((name, value) for name, value in items)


def request_details(request: Request) -> dict[str, Any]:
    """All but the URL. Values at their defaults are left out."""
    details: dict[str, Any] = {}
    if request.method != "GET":
        details["method"] = request.method
    if request.headers:
        details["headers"] = request.headers
    if request.form is not None:
        details |= {
            "form": request.form,
            "multipart": request.multipart,
            "form_charset": request.form_charset,
        }
    if request.json is not None:
        details["json"] = request.json
    if request.secrets:
        details["deferred"] = [
            (item.location, item.path, item.source, item.names) for item in request.secrets
        ]
    if sent := request.submission:
        details["submission"] = (sent.referrer, sent.null_origin, sent.plain_text, sent.files)
    return details


def request_from(url: str, details: dict[str, Any]) -> Request:
    return Request(
        url=url,
        method=details.get("method", "GET"),
        headers=pairs(details["headers"]) if "headers" in details else (),
        form=pairs(details["form"]) if "form" in details else None,
        json=details.get("json"),
        multipart=details.get("multipart", False),
        form_charset=details.get("form_charset", "utf-8"),
        secrets=secrets_from(details["deferred"]) if "deferred" in details else (),
        submission=submission_from(details["submission"]) if "submission" in details else None,
    )


def submission_from(values: list[Any]) -> Submission:
    referrer, null_origin, plain_text, files = values
    return Submission(referrer=referrer, null_origin=null_origin, plain_text=plain_text, files=tuple(files))


def secrets_from(items: list[list[Any]]) -> tuple[SecretTemplate, ...]:
    return tuple(
        SecretTemplate(location=location, path=tuple(path), source=source, names=names)
        for location, path, source, names in items
    )


def encode_request(request: Request) -> str:
    return to_json([request.url, request_details(request)])


def decode_request(text: str) -> Request:
    url, details = json.loads(text)
    return request_from(url, details)


def encode_visit(visit: Visit) -> str:
    """All but the URL and the role, which have columns of their own."""
    values: dict[str, Any] = {"type": visit.page_type}
    if visit.browser:  # first, because a query looks for BROWSER_VISIT at the start of the text
        values = {"browser": visit.browser, **values}
    if details := request_details(visit.request):
        values["request"] = details
    if visit.carried:
        values["carried"] = visit.carried
    if visit.session:
        values["session"] = visit.session
    if visit.download:
        values["download"] = visit.download
    if visit.lineage:
        values["lineage"] = visit.lineage
    if chain := visit.chain:
        first = (chain.first_url, chain.first_base) if chain.first_url else ()
        values["chain"] = (chain.position, chain.n, chain.previous, *first)
        progress = (chain.by_position, chain.more, chain.empty_pages, chain.alike_pages, chain.most_rows)
        if any(progress):
            values["progress"] = progress
    if visit.seed is not None:
        values["seed"] = visit.seed
    if visit.seed_names:
        values["seed_names"] = visit.seed_names
    return to_json(values) if len(values) > 1 else _encode_bare_visit(visit.page_type)


@lru_cache(maxsize=256)
def _encode_bare_visit(page_type: str) -> str:
    return to_json({"type": page_type})


def decode_visit(url: str, role: str, text: str) -> Visit:
    if bare := BARE_VISIT.fullmatch(text):
        return Visit(Request(url), bare[1], ROLES[role])
    values = json.loads(text)
    return Visit(
        request=request_from(url, values["request"]) if "request" in values else Request(url),
        page_type=values["type"],
        role=ROLES[role],
        carried=values.get("carried", {}),
        lineage=values.get("lineage", ""),
        session=values.get("session", ""),
        download=values.get("download", ""),
        browser=values.get("browser", ""),
        chain=chain_from(values["chain"], values.get("progress")) if "chain" in values else None,
        seed=values.get("seed"),
        seed_names=values.get("seed_names"),
    )


def chain_from(values: list[Any], progress: list[Any] | None) -> Chain:
    position, n, previous, *first = values
    first_url, first_base = first or ("", "")
    by_position, more, empty_pages, alike_pages, most_rows = progress or (False, 0, 0, 0, 0)
    return Chain(
        position=position,
        n=n,
        previous=previous,
        first_url=first_url,
        first_base=first_base,
        by_position=bool(by_position),
        more=More(more),
        empty_pages=empty_pages,
        alike_pages=alike_pages,
        most_rows=most_rows,
    )


def failure_values(failure: Failure) -> list[Any]:
    return [failure.kind, failure.error, failure.status, *failure.causes]


def failure_from(values: list[Any]) -> Failure:
    kind, error, status, *causes = values
    return Failure(kind=kind, error=error, status=status, causes=tuple(causes))


def encode_failure(failure: Failure) -> str:
    return to_json(failure_values(failure))


def decode_failure(text: str) -> Failure:
    return failure_from(json.loads(text))


def encode_call(call: PageCall) -> str:
    answer = [call.status, call.headers, call.duration, call.error, call.retrieved]
    return to_json([call.url, call.method, *answer, call.page, call.redirect])


def decode_call(text: str) -> PageCall:
    url, method, status, headers, duration, error, retrieved, page, redirect = json.loads(text)
    return PageCall(
        url=url,
        method=method,
        status=status,
        headers=pairs(headers),
        duration=duration,
        error=error,
        retrieved=retrieved,
        page=page,
        redirect=redirect,
    )


def encode_robots(file: RobotsFile) -> str:
    failure = failure_values(file.failure) if file.failure else None
    return to_json([file.url, file.text, failure, file.attempts, file.hops, file.fetched_at])


def decode_robots(text: str) -> RobotsFile:
    url, rules, failure, attempts, hops, fetched_at = json.loads(text)
    return RobotsFile(
        url=url,
        text=rules,
        failure=failure_from(failure) if failure else None,
        attempts=attempts,
        hops=hops,
        fetched_at=fetched_at,
    )


def encode_notes(extracted: ExtractResult, **more: Any) -> str | None:
    warnings = [(item.message, item.field, item.sample, item.count) for item in extracted.warnings]
    notes = {
        "empty": extracted.empty,  # first, because a query looks for EMPTY_NOTES at the start of the text
        "chain_end": extracted.chain_end,
        "skipped": extracted.skipped,
        "skipped_by_rule": extracted.skipped_by_rule,
        "warnings": warnings,
    }
    kept = {name: value for name, value in notes.items() if value} | more
    return to_json(kept) if kept else None


def encode_lines(records: list[dict[str, Any]]) -> bytes:
    """JSON lines. A lone surrogate becomes its JSON escape."""
    return "\n".join(map(to_unicode_json, records)).encode("utf-8", "backslashreplace")


def decode_lines(records: bytes) -> list[str]:
    return records.decode().split("\n") if records else []


def compress(data: bytes) -> bytes:
    if not hasattr(compressors, "zstd"):
        compressors.zstd = zstandard.ZstdCompressor(level=-1)
    packed: bytes = compressors.zstd.compress(data)
    return packed


def pack_response(response: Response) -> bytes:
    """A body that is in a file is left out, and is stored in parts (see large.py)."""
    body = response.content if isinstance(response.content, bytes) else b""
    variant = [] if response.variant is None else [response.variant]
    return compress(to_json([response.headers, response.duration, *variant]).encode() + b"\n" + body)


def unpack_variant(packed: bytes) -> tuple[Pairs, Pairs | None]:
    """A packed response's headers and variant, without unpacking its body."""
    head = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(packed)).readline()
    headers, _, *variant = json.loads(head)
    return pairs(headers), pairs(variant[0]) if variant else None


def unpack_response(url: str, status: int, fetched_at: float, packed: bytes) -> Response:
    head, _, body = decompress(packed).partition(b"\n")
    headers, duration, *variant = json.loads(head)
    return Response(
        url=url,
        status=status,
        headers=pairs(headers),
        content=body,
        fetched_at=fetched_at,
        duration=duration,
        variant=pairs(variant[0]) if variant else None,
    )
