"""The forms that a sitemap takes: XML, an index, a feed, robots.txt or a list of URLs."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from collector.extract.errors import FormatError
from collector.seeds.url_lists import listed_urls

Entry = dict[str, str | None]

COLUMNS = ("loc", "lastmod", "changefreq", "priority")
# By root element: the element of an entry, and its children that fill columns.
LAYOUTS = {
    "urlset": ("url", {name: name for name in COLUMNS}),
    "sitemapindex": ("sitemap", {"loc": "loc"}),
    "rss": ("item", {"link": "loc"}),
    "feed": ("entry", {"link": "loc", "updated": "lastmod"}),
}
LOOSE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)
ROBOTS_SITEMAP = re.compile(r"^[ \t]*site-?map[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)
ROBOTS_RULE = re.compile(r"^[ \t]*user-agent[ \t]*:", re.IGNORECASE | re.MULTILINE)
LISTED = re.compile(r"^[ \t]*https?://", re.IGNORECASE | re.MULTILINE)


@dataclass
class Sitemap:
    pages: list[Entry] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def parse_sitemap(text: str) -> Sitemap:
    """Raises FormatError if it is no kind of sitemap."""
    text = text.lstrip("\ufeff \t\r\n")
    if text.startswith("<"):
        return _XmlReader().read(text)
    text = text.replace("\r", "\n")
    if sitemaps := ROBOTS_SITEMAP.findall(text):
        return Sitemap(sitemaps=sitemaps)
    if ROBOTS_RULE.search(text):
        raise FormatError("This robots.txt names no sitemap. Give the sitemap's own URL.")
    if not LISTED.search(text):
        raise FormatError("It is not a sitemap, a robots.txt or a list of URLs.")
    return Sitemap([dict.fromkeys(COLUMNS) | {"loc": url} for _, url in listed_urls(text.split("\n"))])


class _XmlReader:
    def __init__(self) -> None:
        self._root = ""
        self._entries: list[Entry] = []
        self._depth = 0
        self._entry_depth = 0  # 0 outside an entry
        self._prefix = ""  # the entry's, which tells its own children from those of extensions
        self._column: str | None = None
        self._text: list[str] = []

    def read(self, text: str) -> Sitemap:
        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        try:
            # Sites often leave a URL's "&" unescaped. Escaping them also leaves no entity to resolve.
            parser.Parse(LOOSE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text), True)
        except expat.ExpatError as error:
            raise FormatError(f"It is not well-formed XML ({error}).") from None
        if self._root == "sitemapindex":
            return Sitemap(sitemaps=[entry["loc"] or "" for entry in self._entries])
        return Sitemap(pages=self._entries)

    def _doctype(self, name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise FormatError("It declares XML entities, which are never resolved.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        prefix, _, name = tag.lower().rpartition(":")
        self._depth += 1
        self._root = self._root or name
        if self._root not in LAYOUTS:
            raise FormatError(f"It is not a sitemap: its root element is <{name[:40]}>.")
        entry_name, columns = LAYOUTS[self._root]
        if not self._entry_depth and name == entry_name:
            self._entries.append(dict.fromkeys(COLUMNS))
            self._entry_depth, self._prefix = self._depth, prefix
        elif self._entry_depth and self._depth == self._entry_depth + 1 and prefix == self._prefix:
            self._column = columns.get(name) if attributes.get("rel", "alternate") == "alternate" else None
            self._text = [attributes.get("href", "")]

    def _characters(self, text: str) -> None:
        if self._column:
            self._text.append(text)

    def _end(self, tag: str) -> None:
        if self._column:
            entry = self._entries[-1]
            entry[self._column] = entry[self._column] or "".join(self._text).strip() or None
            self._column = None
        if self._depth == self._entry_depth:
            self._entry_depth = 0
        self._depth -= 1
