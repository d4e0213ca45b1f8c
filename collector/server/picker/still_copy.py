"""A copy of a page that looks like it and does nothing.

Three things each keep it still: what could run, navigate or load is taken out here, its frame is sandboxed
without scripts, and its Content-Security-Policy allows no address but the draft's own route for files.

Every element carries its number in our tree. A browser may build another tree from the copy, as it does for
misnested tags, but the numbers stay with their elements, so a click always names the right one.
"""

import re
from html import escape
from urllib.parse import quote

from turbohtml import Comment, Element

from collector.infer.parsed_page import ParsedPage
from collector.infer.source_page import SourcePage
from collector.model import Response
from collector.server.picker.styles import Relink, relinked_css
from collector.urls import resolve

NUMBER = "data-collector"
FILE_ROUTE = "file"  # beside the copy's own route
MAX_SHOWN_TEXT = 50_000

REMOVED = """
    script, meta, base, template, title, noembed, noframes, frame, portal, fencedframe, source, track, param,
    area, animate, animateMotion, animateTransform, set, link:not([rel~=stylesheet i], [as=style i]), svg link
"""
EMBEDS = "iframe, object, embed, applet, video, audio"
DROPPED_ATTRIBUTES = re.compile(
    r"""on.*|form.*|action|method|target|ping|download|srcdoc|srcset|imagesrcset|sizes|poster|data|codebase
    |manifest|longdesc|lowsrc|dynsrc|usemap|attributionsrc|integrity|crossorigin|nonce|autofocus|accesskey
    |contenteditable|popovertarget|command.*|interest.*|xml:base|inert|disabled|name|data-collector.*
    |.*[^\w:.-].*""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
IMAGE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset")
FOCUSABLE = "a, button, input, select, textarea, summary, [tabindex]"


def content_policy(files: str) -> str:
    """`files` is the host and path of the route for the copy's files."""
    return (
        f"default-src 'none'; style-src 'unsafe-inline' {files}; img-src data: {files}; "
        f"font-src data: {files}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
        "sandbox allow-same-origin"
    )


def relinker(base: str) -> Relink:
    def relink(reference: str) -> str:
        if reference.lstrip().lower().startswith(("data:", "#")):
            return reference
        url = resolve(reference, base) if reference.strip() else None
        return f"{FILE_ROUTE}?url={quote(url, safe='')}" if url else "data:,"

    return relink


def style_sheet(response: Response) -> str:
    return relinked_css(response.body.decode("utf-8-sig", "replace"), relinker(response.url))


def still_copy(response: Response, *, rendered: bool = False) -> str:
    """`rendered`: the page's scripts have run, so what it shows without them is left out."""
    page = SourcePage(response)
    if page.format != "html":
        return f'<!doctype html><pre style="white-space: pre-wrap">{escape(page.text[:MAX_SHOWN_TEXT])}</pre>'
    parsed = ParsedPage(page)
    document, relink = parsed.document, relinker(parsed.base)
    for number, element in enumerate(document.select("*")):
        _disarm(element, relink)
        element.attrs[NUMBER] = str(number)
    comments = [node for node in document.descendants if isinstance(node, Comment)]
    for node in [*comments, *document.select(REMOVED)]:
        node.extract()
    for fallback in document.select("noscript") if rendered else ():
        if len(fallback.text) * 2 < len(document.text):  # else it was left open, and holds the page
            fallback.extract()
    for embed in document.select(EMBEDS):
        embed.replace_with(Element("span"))
    for style in document.select("style"):
        style.set_text(relinked_css(style.text, relink))
    for element in document.select(FOCUSABLE):
        element.attrs["tabindex"] = "-1"
    return document.html


def image_attribute(image: Element) -> str | None:
    """Where an image has its address. One that loads late holds a placeholder in `src`."""
    values = ((name, (image.attr(name) or "").strip()) for name in IMAGE_ATTRIBUTES)
    return next((name for name, value in values if value and not value.startswith("data:")), None)


def _disarm(element: Element, relink: Relink) -> None:
    attributes, tag = element.attrs, element.tag
    if tag == "img" and (name := image_attribute(element)):
        address = element.attr(name) or ""
        attributes["src"] = address.split()[0].rstrip(",") if name.endswith("srcset") else address
        attributes["loading"] = "lazy"
    elif tag == "link" and element.matches("[rel~=stylesheet i]:not([rel~=alternate i]), [as=style i]"):
        attributes["rel"] = "stylesheet"
        if "onload" in attributes:  # a style that loads late is for print until its handler has run
            attributes["media"] = "all"
    elif tag == "details":
        attributes["open"] = ""
    elif tag == "link":
        attributes["rel"] = ""
    for name in list(attributes):
        value = element.attr(name) or ""
        if DROPPED_ATTRIBUTES.fullmatch(name):
            del attributes[name]
        elif name == "style" and "(" in value:
            attributes[name] = relinked_css(value, relink)
        elif name in ("src", "background") or (name.endswith("href") and tag in ("link", "image", "use")):
            attributes[name] = relink(value)
        elif name.endswith("href"):
            attributes[name] = "#"  # so that it is still styled as a link
