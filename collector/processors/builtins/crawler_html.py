"""The built-in `crawler-html`: how each page was fetched, and the links that may be followed from it."""

import re
from collections.abc import Iterator
from typing import Any

from turbohtml import Element

from collector.extract.formats.html import select_elements
from collector.processors.builtins.requests import Request, header, html_document
from collector.urls import absolute

REDIRECTS = frozenset({301, 302, 303, 307, 308})
NO_FOLLOWING = frozenset({"nofollow", "none"})
RULES_WITH_VALUES = frozenset({"max-image-preview", "max-snippet", "max-video-preview", "unavailable_after"})
ROBOT_NAME = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)")
OUR_NAMES = frozenset({"robots", "collector"})


def process(request: Request) -> dict[str, Any]:
    meta = request["meta"]
    data = {
        "duration": meta.get("duration"),
        "error": meta.get("error"),
        "header": request["header"],
        "method": meta.get("method"),
        "status": meta.get("status"),
    }
    return {"data": data, "urls": sorted(set(_links(request)))}


def _links(request: Request) -> Iterator[str]:
    """An href that is not a URL is passed on as it is, so that the crawl counts it as a bad link."""
    url = request["meta"]["url"]
    if request["meta"].get("status") in REDIRECTS and (location := header(request, "location")):
        yield from filter(None, [absolute(location, url)])  # a bad one has failed the page
        return
    if _forbids_following(header(request, "x-robots-tag")) or (document := html_document(request)) is None:
        return
    for meta in select_elements(document, "meta[name][content]"):
        name, rules = _attribute(meta, "name").strip().lower(), _attribute(meta, "content")
        if name in OUR_NAMES and _forbids_following(rules):
            return
    for base in select_elements(document, "base[href]")[:1]:
        url = absolute(_attribute(base, "href"), url) or url
    for link in select_elements(document, "a[href]"):
        if "nofollow" not in _attribute(link, "rel").lower().replace(",", " ").split():
            yield absolute(href := _attribute(link, "href"), url) or href


def _attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def _forbids_following(rules: str) -> bool:
    """Rules after another robot's name, as in "otherbot: noindex, nofollow", are not for us."""
    agent = "robots"
    for rule in rules.lower().split(","):
        if named := ROBOT_NAME.match(rule):
            if named[1] in RULES_WITH_VALUES:
                continue
            agent, rule = named.groups()
        if agent in OUR_NAMES and not NO_FOLLOWING.isdisjoint(rule.replace(";", " ").split()):
            return True
    return False
