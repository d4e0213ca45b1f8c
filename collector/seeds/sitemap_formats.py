"""The forms that a sitemap takes: XML, an index, a feed, robots.txt or a list of URLs."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import MAXYEAR
from xml.parsers import expat

from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn
from collector.seeds.url_lists import listed_urls
from collector.spider.definition import Limits
from collector.spider.templates.times import read_moment
from collector.text import timestamp

Entry = dict[str, str | None]

COLUMNS = ("loc", "lastmod", "changefreq", "priority")
SITEMAP_COLUMNS: dict[str, tuple[str, ...]] = {name: (name,) for name in COLUMNS}
FEED_COLUMNS = {"loc": ("link", "guid"), "lastmod": ("updated", "modified", "pubdate", "date", "published")}
# By the element of an entry: for each column, the children that can fill it, best first.
LAYOUTS: dict[str, dict[str, tuple[str, ...]]] = {
    "url": SITEMAP_COLUMNS,
    "sitemap": SITEMAP_COLUMNS,
    "item": FEED_COLUMNS,
    "entry": FEED_COLUMNS,
}
# By root element, the elements of its entries. Sites mix up the first two.
ROOTS = {
    "urlset": ("url", "sitemap"),
    "sitemapindex": ("url", "sitemap"),
    "rss": ("item",),
    "rdf": ("item",),
    "feed": ("entry",),
}
LOOSE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)
XML_ROOT = re.compile(rf"<(?:\w+:)?(?:{'|'.join(ROOTS)})[\s>]", re.IGNORECASE)
MAX_PREAMBLE = 1 << 16
ROBOTS_SITEMAP = re.compile(r"^[ \t]*site-?map[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)
ROBOTS_RULE = re.compile(r"^[ \t]*user-agent[ \t]*:", re.IGNORECASE | re.MULTILINE)
LISTED = re.compile(r"^[ \t]*https?://", re.IGNORECASE | re.MULTILINE)


@dataclass
class Sitemap:
    pages: list[Entry] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def max_sitemap_size(limits: Limits) -> int:
    """The protocol allows 50 MB. A `max_body` that was lowered holds for sitemaps too."""
    return limits.max_body if limits.max_body < Limits.max_body else max(limits.max_body, 50 * 1024 * 1024)


def parse_sitemap(text: str, warn: Warn) -> Sitemap:
    """Raises FormatError if it is no kind of sitemap."""
    text = text.lstrip("\ufeff \t\r\n")
    if text.startswith("<") or XML_ROOT.search(text, 0, MAX_PREAMBLE):
        return _read_xml(text, warn)
    text = text.replace("\r", "\n")
    if sitemaps := ROBOTS_SITEMAP.findall(text):
        return Sitemap(sitemaps=sitemaps)
    if ROBOTS_RULE.search(text):
        raise FormatError("This robots.txt names no sitemap. Give the sitemap's own URL.")
    if not LISTED.search(text):
        raise FormatError("It is not a sitemap, a robots.txt or a list of URLs.")
    return Sitemap([dict.fromkeys(COLUMNS) | {"loc": url} for _, url in listed_urls(text.split("\n"))])


def _read_xml(text: str, warn: Warn) -> Sitemap:
    """It is read as a stream. Only a sloppy one is repaired, as a page would be, which takes more memory."""
    # Sites often leave a URL's "&" unescaped. Escaping them also leaves no entity to resolve.
    text = LOOSE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text)
    try:
        return _XmlReader().read(text)
    except (expat.ExpatError, _ForeignRootError) as error:
        from collector.extract.formats.xml import parse_xml

        with suppress(FormatError, expat.ExpatError):
            if (
                XML_ROOT.search(text, 0, MAX_PREAMBLE)
                and (root := parse_xml(text, warn).tree.root) is not None
            ):
                return _XmlReader().read(f"<{root.tag}>{root.inner_xml}</{root.tag}>")
        raise (
            error if isinstance(error, FormatError) else FormatError(f"It is not well-formed XML ({error}).")
        ) from None


class _ForeignRootError(FormatError):
    """The first element is no sitemap's, though it may be a server's warning before one."""


class _XmlReader:
    def __init__(self) -> None:
        self._root = ""
        self._sitemap = Sitemap()
        self._depth = 0
        self._entry_depth = 0  # 0 outside an entry
        self._entry_name = ""
        self._prefix = ""  # the entry's, which tells its own children from those of extensions
        self._children: dict[str, list[str]] = {}
        self._child: str | None = None
        self._text: list[str] = []

    def read(self, text: str) -> Sitemap:
        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        parser.Parse(text, True)
        return self._sitemap

    def _doctype(self, name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise FormatError("It declares XML entities, which are never resolved.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        prefix, _, name = tag.lower().rpartition(":")
        self._depth += 1
        self._root = self._root or name
        if self._root not in ROOTS:
            raise _ForeignRootError(f"It is not a sitemap: its root element is <{name[:40]}>.")
        if not self._entry_depth and (name in ROOTS[self._root] or (name == "loc" and self._depth == 2)):
            self._entry_depth, self._entry_name, self._prefix, self._children = self._depth, name, prefix, {}
            self._child, self._text = "loc" if name == "loc" else None, []
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            is_own = prefix == self._prefix or name in FEED_COLUMNS["lastmod"]  # as dc:date is in RSS
            is_page = (
                attributes.get("rel", "alternate") == "alternate" and attributes.get("isPermaLink") != "false"
            )
            self._child = name if is_own and is_page else None
            self._text = [attributes.get("href", "")]

    def _characters(self, text: str) -> None:
        if self._child:
            self._text.append(text)

    def _end(self, tag: str) -> None:
        if self._child and (text := "".join(self._text).strip()):
            self._children.setdefault(self._child, []).append(text)
        self._child = None
        if self._depth == self._entry_depth:
            self._entry_depth = 0
            self._add_entry()
        self._depth -= 1

    def _add_entry(self) -> None:
        layout = LAYOUTS.get(self._entry_name, SITEMAP_COLUMNS)
        values = {
            column: next((self._children[name] for name in names if name in self._children), [])
            for column, names in layout.items()
        }
        if self._root == "sitemapindex" or self._entry_name == "sitemap":
            self._sitemap.sitemaps += values["loc"] or [""]
            return
        if layout is FEED_COLUMNS:  # an entry's further links are other forms of the same page
            values = {"loc": values["loc"][:1], "lastmod": [_in_iso(text) for text in values["lastmod"][:1]]}
        count = len(values["loc"]) or 1
        for position in range(count):
            entry: Entry = dict.fromkeys(COLUMNS)
            for column, texts in values.items():
                if texts:  # each loc has its own, or all share the first
                    entry[column] = texts[position if len(texts) == count else 0]
            self._sitemap.pages.append(entry)


def _in_iso(text: str) -> str:
    """RSS writes a date as mail does, which does not sort. It becomes ISO 8601, in UTC if it has a zone."""
    if re.match(r"\d{4}", text) or (time := read_moment(text)) is None:
        return text
    return timestamp(time.timestamp()) if time.tzinfo and time.year < MAXYEAR else time.isoformat()
