"""How visits, requests and responses are spelled in the store. Values at their defaults are left out."""

import json
import threading
from typing import Any

import zstandard

from collector.model import Chain, Deferred, Failure, Pairs, Request, Response, Role, Visit

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
to_unicode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
compressors = threading.local()


def pairs(items: list[list[str]]) -> Pairs:
    return tuple((name, value) for name, value in items)


def request_details(request: Request) -> dict[str, Any]:
    """All but the URL."""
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
    if request.deferred:
        details["deferred"] = [(item.place, item.path, item.source, item.names) for item in request.deferred]
    return details


def request_from(url: str, details: dict[str, Any]) -> Request:
    for name in ("headers", "form"):
        if name in details:
            details[name] = pairs(details[name])
    if "deferred" in details:
        details["deferred"] = tuple(
            Deferred(place, tuple(path), source, names) for place, path, source, names in details["deferred"]
        )
    return Request(url, **details)


def encode_request(request: Request) -> str:
    return to_json([request.url, request_details(request)])


def decode_request(text: str) -> Request:
    return request_from(*json.loads(text))


def encode_visit(visit: Visit) -> str:
    """All but the URL and the role, which have columns of their own."""
    values: dict[str, Any] = {"type": visit.page_type}
    if details := request_details(visit.request):
        values["request"] = details
    if visit.carried:
        values["carried"] = visit.carried
    if visit.lineage:
        values["lineage"] = visit.lineage
    if chain := visit.chain:
        first = (chain.first_url, chain.first_base) if chain.first_url else ()
        values["chain"] = (chain.position, chain.n, chain.previous, *first)
    if visit.seed is not None:
        values["seed"] = visit.seed
    return to_json(values)


def decode_visit(url: str, role: str, text: str) -> Visit:
    values = json.loads(text)
    return Visit(
        request_from(url, values["request"]) if "request" in values else Request(url),
        values["type"],
        Role(role),
        values.get("carried", {}),
        values.get("lineage", ""),
        Chain(*values["chain"]) if "chain" in values else None,
        values.get("seed"),
    )


def encode_failure(failure: Failure) -> str:
    return to_json([failure.kind, failure.error, failure.status])


def decode_failure(text: str) -> Failure:
    return Failure(*json.loads(text))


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


def decompress(packed: bytes) -> bytes:
    return zstandard.decompress(packed)


def pack_response(response: Response) -> bytes:
    return compress(to_json([response.headers, response.duration]).encode() + b"\n" + response.body)


def unpack_response(url: str, status: int, fetched_at: float, packed: bytes) -> Response:
    head, _, body = decompress(packed).partition(b"\n")
    headers, duration = json.loads(head)
    return Response(url, status, pairs(headers), body, fetched_at, duration)
