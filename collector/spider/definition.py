"""A spider as the runtime sees it: checked, with defaults filled in and shorthands written out.

It is sent to the parser processes, so it is frozen and must pickle: regexes and selectors stay source text.
"""

import re
from dataclasses import field
from pathlib import Path
from typing import Any, Literal

from collector.formats import HTML, Format
from collector.frozen import frozen
from collector.spider.local_files import matching_files
from collector.spider.templates.template import Template
from collector.version import VERSION

START = "start"
RECORDS = "records"
FILE = "file"  # the field of the record that a downloaded seed makes


@frozen
class Selector:
    """One way to find a value. A bare string has become `css`, `xpath`, `jmespath` or `column`."""

    from_page: bool = False
    column: str | None = None
    css: str | None = None
    xpath: str | None = None
    before: str | None = None
    label: str | None = None
    pairs: str | None = None
    table: str | None = None
    until: str | None = None
    metadata: str | None = None
    value: Template | None = None
    attr: str | None = None
    regex: str | None = None
    jmespath: str | None = None
    replace: tuple[tuple[str, str], ...] = ()
    split: str | None = None
    map: dict[str, Any] | None = None  # keys are text, as typed
    type: str | None = None
    pattern: str | None = None
    locale: str | None = None  # the field's, else the spider's; None if neither names one
    default: Any = None
    required: bool = False
    all: bool = False
    join: str | None = None
    trim: bool = True
    fields: "dict[str, Selectors] | None" = None
    download: Template | None = None


Selectors = tuple[Selector, ...]  # alternatives: the first that finds something counts


@frozen
class RequestTemplate:
    url: Template | None = None
    method: str | None = None
    query: dict[str, Template] = field(default_factory=dict)
    headers: dict[str, Template] = field(default_factory=dict)
    form: dict[str, Template] | None = None
    json: Template | None = None

    @property
    def templates(self) -> list[Template]:
        parts = [
            self.url,
            self.json,
            *self.query.values(),
            *self.headers.values(),
            *(self.form or {}).values(),
        ]
        return [part for part in parts if part is not None]


@frozen
class UrlFilter:
    """Regexes searched for in a URL: one of `match`, if there are any, and none of `exclude`."""

    match: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def allows(self, url: str) -> bool:
        if self.match and not any(re.search(pattern, url) for pattern in self.match):
            return False
        return not (self.exclude and any(re.search(pattern, url) for pattern in self.exclude))


@frozen
class Range:
    start: int | str  # an integer or an ISO date
    stop: int | str  # included
    step: int = 1


@frozen
class Seed:
    request: RequestTemplate
    page: str = START
    combinations: dict[str, tuple[Any, ...] | Range] = field(default_factory=dict)
    urls_from: Path | None = None
    rows_from: Path | None = None
    sheet: str | int | None = None  # of `rows_from`
    files: tuple[Path, str] | None = None  # a folder, and a glob from there
    sitemap: Template | None = None
    filter: UrlFilter = UrlFilter()
    where: Template | None = None
    carry: dict[str, Template] = field(default_factory=dict)
    carry_row: bool = False
    download: Template | None = None
    session: Literal["own", "shared"] | None = None  # None is shared too, and may be warned of
    later_names: frozenset[str] = frozenset()  # of `row` and its `for` names, those that later pages read
    shares_pages: bool = True  # false where later pages are read once for each of its seeds

    @property
    def names(self) -> set[str]:
        """What it gives to templates."""
        has_rows = self.urls_from or self.rows_from or self.sitemap or self.files
        return {*self.combinations, *(["row"] if has_rows else [])}

    def local_files(self) -> list[Path]:
        return matching_files(*self.files) if self.files else []


@frozen
class Pagination:
    kind: Literal["next", "link_header", "counter", "cursor", "url", "submit"]
    next: Selectors = ()
    link_header: str | None = None
    param: str | None = None
    location: Literal["query", "json", "form", "header"] = "query"
    start: Any = None  # None where the spider gives none
    step: int = 1
    cursor: Selectors = ()
    url: Template | None = None
    submit: Selectors = ()
    form: dict[str, Template] = field(default_factory=dict)
    click: str | None = None
    while_: Selectors = ()
    max_pages: int | None = None


@frozen
class Rule:
    """A follow rule. It has `links`, `submit` or `request.url`."""

    name: str  # its place in the spider, such as "pages.list.follow[0]"
    page: str
    links: Selectors = ()
    submit: Selectors = ()
    click: str | None = None
    request: RequestTemplate = field(default_factory=RequestTemplate)
    filter: UrlFilter = UrlFilter()
    merge: bool = False
    carry: dict[str, Template] = field(default_factory=dict)


@frozen
class Action:
    kind: str  # click, fill, select, press or wait_for
    target: str  # CSS, or the key to press
    value: Template | None = None
    optional: bool = False


@frozen
class Browser:
    """How a page is loaded in a browser. Pagination by click or scroll is here, as it stays on one page."""

    actions: tuple[Action, ...] = ()
    wait_for: str | None = None
    capture: str | None = None
    click: str | None = None
    scroll: bool = False
    max_pages: int | None = None


@frozen
class PageType:
    name: str
    format: Format = HTML
    encoding: str | None = None
    sheet: str | int | None = None
    unzip: str | None = None
    each: Selectors = ()
    fields: dict[str, Selectors] | None = None
    whole_rows: bool = False  # it has no `fields`, and its rows are objects that are kept as they are
    where: Template | None = None
    max_results: int = 1_000_000
    key: tuple[str, ...] = ()
    dataset: str = RECORDS
    allow_status: frozenset[int] = frozenset()
    fail_if: Selectors = ()
    retry_if: Selectors = ()
    revisit: float | None = None  # seconds for which a stored response is reused; `never` is infinity
    pagination: Pagination | None = None
    follow: tuple[Rule, ...] = ()
    browser: Browser | None = None

    @property
    def has_rows(self) -> bool:
        return self.fields is not None or self.whole_rows

    @property
    def merges(self) -> bool:
        return any(rule.merge for rule in self.follow)

    @property
    def reads_body(self) -> bool:
        return bool(self.has_rows or self.follow or self.pagination or self.fail_if or self.retry_if)


@frozen
class Scope:
    # As URLs spell hosts (lower case, punycode), or "*". None of them means the seeds' hosts.
    domains: tuple[str, ...] = ()
    filter: UrlFilter = UrlFilter()
    private: bool = False
    ignore_params: frozenset[str] = frozenset()
    public_only: bool = False  # `private: never`


@frozen
class Http:
    user_agent: Template = field(default_factory=lambda: Template(f"collector/{VERSION}"))
    concurrency: int = 16
    per_host: int = 2
    rate: float = 2
    timeout: float = 30
    retries: int = 2
    backoff: float = 0.5
    obey_robots: bool = True
    headers: dict[str, Template] = field(default_factory=dict)
    proxy: Template | None = None
    ca_bundle: Template | None = None  # relative to `ca_folder`
    ca_folder: Path = Path()  # of the file that names the bundle
    max_redirects: int = 10
    legacy_tls: bool = False
    give_up_after: int = 50  # 0: never


@frozen
class Auth:
    kind: Literal["bearer", "basic", "headers", "query", "oauth2"] | None = None
    values: dict[str, Template] = field(default_factory=dict)  # the kind's mapping; bearer's has "token"
    origins: tuple[str, ...] = ()  # as urls.origin_of spells them; none: the seeds' origins


@frozen
class Login:
    url: Template
    request: RequestTemplate  # its values: `form` or `json`, and `headers`
    submit: Selectors = ()
    click: str | None = None
    # By the language of the answer that they are tried on.
    success: dict[str, Selectors] = field(default_factory=dict)
    token: dict[str, Selectors] = field(default_factory=dict)
    expired_if: dict[str, Selectors] = field(default_factory=dict)
    browser: bool = False


@frozen
class Limits:
    max_pages: int | None = None
    max_depth: int | None = None
    max_time: float | None = None
    max_body: int = 32 * 1024 * 1024
    max_download: int = 2 * 1024**3
    extract_timeout: float = 30


@frozen
class Expect:
    min_records: int | None = None
    max_empty: float | None = None
    filled: dict[str, float] = field(default_factory=dict)  # "field" or "dataset.field" to a share
    max_drop: float | None = None


@frozen
class Watermark:
    field: str
    lookback: float = 0  # seconds


@frozen
class CronSchedule:
    cron: str  # five parts
    zone: str | None = None  # None: the server's own


@frozen
class Processor:
    """Exactly one of `use`, `url`, `command` and `python` is set."""

    tag: str
    use: str | None = None
    url: Template | None = None
    command: tuple[Template, ...] = ()
    python: str | None = None
    headers: dict[str, Template] = field(default_factory=dict)
    config: Template | None = None
    channels: int = 1
    timeout: float = 30
    pages: frozenset[str] | None = None
    validate: bool = False  # crawler-html's `config.validate`
    folder: Path | None = None  # of the file that holds it, where its program is looked for and runs


@frozen
class Recipient:
    """An entry of `notify`."""

    url: Template
    when: frozenset[str] = frozenset({"changed", "broken", "recovered"})


@frozen
class DatasetLayout:
    key: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # those known before the run: carried ones first, no helpers, no source_url


@frozen
class Spider:
    name: str
    path: Path  # absolute
    seeds: tuple[Seed, ...]
    pages: dict[str, PageType]  # START is always there
    description: str = ""
    vars: dict[str, Any] = field(default_factory=dict)
    scope: Scope = Scope()
    http: Http = field(default_factory=Http)
    auth: Auth = field(default_factory=Auth)
    login: Login | None = None
    limits: Limits = Limits()
    cache: bool = True
    keep_runs: int = 5
    incremental: bool = False
    watermark: Watermark | None = None
    reads_previous: bool = False  # what it collects depends on `run.previous`
    expect: Expect = field(default_factory=Expect)
    processors: tuple[Processor, ...] = ()
    outputs: tuple[Template, ...] = ()  # each renders to a path, a URL or {adapter, ...options}
    notify: tuple[Recipient, ...] = ()
    schedule: CronSchedule | None = None
    bases: tuple[Path, ...] = ()  # the files that it extends, nearest first; absolute
    datasets: dict[str, DatasetLayout] = field(default_factory=dict)  # all that it can write, processors' too
    env_names: dict[str, frozenset[str]] = field(default_factory=dict)  # `env` names by top-level key
    fingerprint: str = ""  # of everything that may not change during a run
    parts: dict[str, str] = field(default_factory=dict)  # a digest of each of those things, by dotted name
    seeds_digest: str = ""  # of `seeds` as written
    vars_digest: str = ""

    @property
    def uses_browser(self) -> bool:
        return bool(self.login and self.login.browser) or any(page.browser for page in self.pages.values())
