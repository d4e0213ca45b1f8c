"""HTML built so that text cannot become markup: only `element` makes SafeHtml, and it escapes all else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from collector.text import printable, shorten
from collector.urls import WEB_SCHEMES

VOID_ELEMENTS = frozenset({"meta"})


@dataclass(frozen=True, slots=True)
class SafeHtml:
    html: str


Content = SafeHtml | str | Iterable["Content"] | None


def element(tag: str, *content: Content, **attributes: object) -> SafeHtml:
    """In an attribute's name, `_` stands for `-`, and a trailing one is dropped. None leaves it out."""
    pairs = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return SafeHtml(f"<{tag}{pairs}>" if tag in VOID_ELEMENTS else f"<{tag}{pairs}>{_html(content)}</{tag}>")


def link(url: str, text: str | None = None) -> SafeHtml:
    """A link if it leads to a web page, else its text."""
    text = text or shorten(url, 120)
    if not url.startswith(WEB_SCHEMES):
        return element("span", text)
    return element("a", text, href=url, rel="noreferrer")


def table(headings: Sequence[str], rows: Iterable[Iterable[SafeHtml]], kind: str) -> SafeHtml:
    """`rows` holds `td` elements. A table that is too wide scrolls by itself."""
    head = element("tr", (element("th", heading, scope="col") for heading in headings))
    body = (element("tr", cells) for cells in rows)
    whole = element("table", element("thead", head), element("tbody", body), class_=kind)
    return element("div", whole, class_="scroll", tabindex=0)


def section(title: str, *content: Content, name: str) -> SafeHtml:
    return element("section", element("h2", title), content, id=name)


def note(*content: Content) -> SafeHtml:
    return element("p", content, class_="note")


def _html(content: Content) -> str:
    if isinstance(content, SafeHtml):
        return content.html
    if isinstance(content, str):
        return _escaped(content)
    return "".join(map(_html, content or ()))


def _escaped(text: str) -> str:
    return escape(printable(text))
