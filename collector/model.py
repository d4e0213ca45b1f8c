"""The values that pass between the layers. They cross process boundaries, so all of them pickle."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

from collector.frozen import page_value

Record = dict[str, Any]
Pairs = tuple[tuple[str, str], ...]
Slot = tuple[str | int, ...]  # the way to a value in a record

FailureKind = Literal[
    "http_status",
    "timeout",
    "connection",
    "tls",
    "redirects",
    "too_large",
    "robots",
    "blocked_address",
    "not_cached",
    "parse",
    "required",
    "rejected",
    "processor",
    "crash",
    "host_down",
    "file",
    "browser",
]


@dataclass(frozen=True, slots=True)
class SecretTemplate:
    """A part of a request whose template reads `env`. It is rendered at send time, so no secret is stored."""

    location: Literal["headers", "form", "json"]
    path: tuple[str | int, ...]  # a header's or form field's name, or the way into the JSON body
    source: str
    names: Record  # the other values that the template reads


@dataclass(frozen=True, slots=True)
class Submission:
    """How a browser would send a page's form, beyond its entries. It is no part of a request's identity."""

    referrer: str  # the page's URL, or as much of it as the redirects so far were told
    null_origin: bool = False  # a redirect has changed the origin
    plain_text: bool = False  # send `form` as text/plain
    files: tuple[str, ...] = ()  # the names of its file inputs


@page_value
class Request:
    url: str  # absolute, as a browser would send it, without a fragment
    method: str = "GET"
    headers: Pairs = ()  # its own, without those of `http` and `auth`
    form: Pairs | None = None
    json: Any = None
    multipart: bool = False  # send `form` as multipart/form-data
    form_charset: str = "utf-8"
    secrets: tuple[SecretTemplate, ...] = ()
    submission: Submission | None = None
    body: bytes | None = None  # as a page's script gave it. Such a request is never stored


@page_value
class Response:
    """A whole answer to one request. The body is decompressed, and header names keep the server's casing."""

    url: str
    status: int
    headers: Pairs
    content: bytes | Path  # a file is not copied when the response goes to a parser process
    fetched_at: float  # seconds since the epoch
    duration: float = 0.0
    variant: Pairs | None = None  # digests of the spider's headers that its Vary names; None matches any

    @property
    def body(self) -> bytes:
        """The whole body. One that is in a file is read each time."""
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    @property
    def sha256(self) -> str:
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        with self.content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def header(self, name: str) -> str | None:
        """The values of a header, named in lower case, joined by commas."""
        values = [value for key, value in self.headers if key.lower() == name]
        return ", ".join(values) if values else None


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    error: str  # a sentence
    status: int | None = None
    causes: tuple[FailureKind, ...] = ()  # for `host_down`: how the host's other pages failed


class Role(StrEnum):
    """The values are stored, and are part of request keys, so they must not change."""

    PAGE = "page"
    SEED = "seed"  # named by the spider: scope does not apply, and a robots.txt ban is a failure
    SITEMAP = "sitemap"  # lists pages and is not one
    PROBE = "probe"  # a link out of scope, fetched only to see that it works
    DOWNLOAD = "download"  # a file that a field names. A seed that is downloaded is still a SEED.


class More(IntEnum):
    """Whether a pagination's `while` holds. The values are stored."""

    NO = 0
    IMPLIED = 1  # by a list or an element, which may only mean that this page has rows
    STATED = 2  # by a true flag


@dataclass(frozen=True, slots=True)
class Chain:
    """A page's place in its pagination."""

    position: int = 1  # the first page is 1
    n: int | None = None  # the counter that asked for this page
    previous: str = ""  # digests of the rows and links of earlier pages
    first_url: str = ""  # with its <base>: where a `url` template starts from on every page
    first_base: str = ""
    by_position: bool = False  # its cursor did not change, so only `position` tells the requests apart
    more: More = More.NO  # what `while` said on the page before
    empty_pages: int = 0  # in a row, just before this one
    alike_pages: int = 0  # likewise, those with the values of the page before them
    most_rows: int = 0  # on any earlier page, where a counter's `step` is over 1


@page_value
class Visit:
    """A request and how to parse it. A run dedups visits by request identity, page type and lineage."""

    request: Request
    page_type: str
    role: Role = Role.PAGE
    carried: Record = field(default_factory=dict)
    lineage: str = ""  # names the seed or merged row that `carried` came from; the same in every run
    chain: Chain | None = None
    seed: Record | None = None  # for a sitemap: what is needed to turn its entries into visits
    seed_names: Record | None = None  # its seed's `row` and `for` values, where a later template reads one
    session: str = ""  # names its seed's own session, by what the seed holds; "" is the shared one
    # If a browser loads it: a digest of what is done there, then the URL's fragment if it has one.
    browser: str = ""
    download: str = ""  # the path that its body is saved under, in place of being parsed


@dataclass(frozen=True, slots=True)
class RobotsFile:
    """An origin's robots.txt, or the state of the request for it."""

    url: str
    text: str | None = None
    failure: Failure | None = None
    attempts: int = 0
    hops: int = 0
    fetched_at: float = 0

    @property
    def pending(self) -> bool:
        return self.text is None and self.failure is None


class Origin(NamedTuple):
    """What is known of the origin that a request goes to."""

    seed_site: bool = False  # a seed names its host, with or without `www.`
    seed_origin: bool = False
    robots: RobotsFile | None = None  # None where robots.txt is ignored


@dataclass(slots=True)
class Attempt:
    """How far the fetching of a visit has got. It is all the state that the fetch policy reads."""

    visit: Visit
    request: Request  # the visit's own, or where its redirects have led
    hops: int = 0
    attempts: int = 0  # that have failed so far, over all hops
    origin: Origin = Origin()  # noqa: RUF009  (immutable)


class PageCall(NamedTuple):
    """What processors are told of one response or failed fetch."""

    url: str
    method: str
    status: int | None
    headers: Pairs
    duration: float
    error: str | None
    retrieved: float
    page: str  # names the page, however it was reached
    redirect: str | None  # where the crawl goes next by itself


@page_value
class Link:
    visit: Visit
    rule: str = ""  # where the spider asks for it, such as "pages.list.follow[0]"
    slot: Slot = ()  # for a download: where its row holds the path


@dataclass(frozen=True, slots=True)
class HeldRow:
    """A merged row, a `carry: row` seed or a row with downloads.

    Its `record` is written only if its links lead to no record, and once its downloads have ended.
    """

    record: Record
    dataset: str
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class ExtractWarning:
    """A warning. Those with one `message` are counted together, so what varies belongs in `sample`."""

    message: str
    field: str | None = None
    sample: str | None = None
    count: int = 1


@dataclass(slots=True)
class ExtractResult:
    """All that was extracted from one page. Records lack `source_url`, which is added on the way out."""

    rows: list[Record | HeldRow] = field(default_factory=list)
    dataset: str = "records"  # of the plain records in `rows`
    links: list[Link] = field(default_factory=list)  # in document order
    next: Visit | None = None
    failure: Failure | None = None  # with `required`, the other rows and the links stand
    retry: bool = False  # `retry_if` matched: `failure` counts only once the retries are spent
    empty: bool = False  # a page that should have had rows had none
    refresh: str | None = None  # the page gave nothing, and moves at once to this URL
    chain_end: str | None = None  # why pagination stops here
    skipped: Counter[str] = field(default_factory=Counter)  # skipped links and rows, by reason
    skipped_by_rule: Counter[str] = field(default_factory=Counter)  # links among those, by Link.rule
    warnings: list[ExtractWarning] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class RunTimes:
    """What templates see as `run`. `began` and `previous` are ISO 8601 UTC."""

    began: str
    previous: str | None = None
    watermark: str | float | None = None
