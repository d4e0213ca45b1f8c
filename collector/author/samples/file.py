"""The samples file: JSON with each body as a list of lines, so that it diffs like the page.

Users commit this file, so every later release must read it. Its keys are spelled out here and do not follow
the names of Python fields.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import jsonschema

from collector.errors import UsageError
from collector.files import replacing
from collector.model import Chain, Record, Request, Response, RunTimes, Visit
from collector.spider.definition import Spider
from collector.text import shorten, timestamp

FORMAT = 1


def _object(**properties: Record) -> Record:
    return {"type": "object", "required": list(properties), "properties": properties}


def _list(items: Record) -> Record:
    return {"type": "array", "items": items}


TEXT, NUMBER, ANY_OBJECT = {"type": "string"}, {"type": "integer"}, {"type": "object"}
PAIRS = _list(_list(TEXT) | {"minItems": 2, "maxItems": 2})
NULLABLE = {"type": ["object", "null"]}
SAMPLE = _object(
    page=TEXT,
    url=TEXT,
    results=_object(
        dataset=TEXT,
        failure=_object(kind=TEXT) | NULLABLE,
        records=_list(ANY_OBJECT),
        links=_list(_object(url=TEXT)),
        next=_object(url=TEXT) | NULLABLE,
    ),
    began=TEXT,
    fetched_at=TEXT,
    request=_object(url=TEXT, method=TEXT, form=PAIRS | {"type": ["array", "null"]}, json={}),
    carried=ANY_OBJECT,
    chain=_object(position=NUMBER, n={"type": ["integer", "null"]}, first_url=TEXT, first_base=TEXT)
    | NULLABLE,
    status=NUMBER,
    headers=PAIRS,
    body_encoding={"enum": ["utf-8", "latin-1", "base64"]},
    body=_list(TEXT),
)
SAMPLE["properties"]["seed_names"] = ANY_OBJECT  # only where a page reads them


class NewerFormat(UsageError):
    """Recording over it would lose what this version cannot see."""


@dataclass(frozen=True)
class Sample:
    visit: Visit
    response: Response
    run: RunTimes
    results: Record


def path_for(spider: Spider) -> Path:
    return spider.path.with_name(f"{spider.path.stem}.samples.json")


def save(path: Path, samples: Sequence[Sample]) -> None:
    with replacing(path) as file:
        json.dump(
            {"format": FORMAT, "samples": list(map(_encoded, samples))}, file, indent=2, ensure_ascii=False
        )
        file.write("\n")


def load(path: Path) -> list[Sample]:
    """Raises UsageError for a file that is damaged or too new."""
    try:
        document = json.loads(path.read_bytes())
        jsonschema.validate(document, _object(format=NUMBER))
        if document["format"] > FORMAT:
            raise NewerFormat(
                f"{path.name} is in format {document['format']}, from a newer collector; "
                f"this one reads format {FORMAT}. Upgrade collector, or delete the file and record again."
            )
        jsonschema.validate(document, _object(samples=_list(SAMPLE) | {"minItems": 1}))
        return list(map(_decoded, document["samples"]))
    except jsonschema.ValidationError as error:
        cause = f"at {error.json_path}, {shorten(error.message)}"
    except (ValueError, RecursionError) as error:
        cause = shorten(str(error))
    raise UsageError(f"{path.name} is damaged: {cause}. Restore it, or replace it with --record.")


def _encoded(sample: Sample) -> Record:
    visit, response = sample.visit, sample.response
    request = visit.request
    encoding, lines = _lines(response.body)
    return {
        "page": visit.page_type,
        "url": response.url,
        "results": sample.results,
        "began": sample.run.began,
        "fetched_at": timestamp(response.fetched_at),
        "request": {"url": request.url, "method": request.method, "form": request.form, "json": request.json},
        "carried": visit.carried,
        **({"seed_names": visit.seed_names} if visit.seed_names else {}),
        "chain": _encoded_chain(visit.chain) if visit.chain else None,
        "status": response.status,
        "headers": response.headers,
        "body_encoding": encoding,
        "body": lines,
    }


def _decoded(entry: Record) -> Sample:
    sent, text, encoding = entry["request"], "".join(entry["body"]), entry["body_encoding"]
    chain = _decoded_chain(entry["chain"]) if entry["chain"] else None
    form = None if sent["form"] is None else tuple(map(tuple, sent["form"]))
    request = Request(url=sent["url"], method=sent["method"], form=form, json=sent["json"])
    visit = Visit(
        request, entry["page"], carried=entry["carried"], chain=chain, seed_names=entry.get("seed_names")
    )
    body = b64decode(text) if encoding == "base64" else text.encode(encoding)
    fetched_at = datetime.fromisoformat(entry["fetched_at"]).timestamp()
    response = Response(entry["url"], entry["status"], tuple(map(tuple, entry["headers"])), body, fetched_at)
    return Sample(visit, response, RunTimes(entry["began"]), entry["results"])


def _encoded_chain(chain: Chain) -> Record:
    return {
        "position": chain.position,
        "n": chain.n,
        "first_url": chain.first_url,
        "first_base": chain.first_base,
    }


def _decoded_chain(entry: Record) -> Chain:
    return Chain(
        position=entry["position"], n=entry["n"], first_url=entry["first_url"], first_base=entry["first_base"]
    )


def _lines(body: bytes) -> tuple[str, list[str]]:
    """Latin-1 gives every byte a character, so it keeps a page of any other charset exact and legible."""
    if b"\0" in body:
        return "base64", [b64encode(body).decode()]
    lines = body.splitlines(keepends=True)
    try:
        return "utf-8", [line.decode() for line in lines]
    except UnicodeDecodeError:
        return "latin-1", [line.decode("latin-1") for line in lines]
