"""A chain's first request, and where its counter or cursor goes in a request."""

import json
from copy import deepcopy
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from collector.model import Chain, Request, Visit
from collector.spider.definition import Browser, Pagination, Spider
from collector.spider.requests import header_value, with_query
from collector.spider.templates.template import as_text
from collector.urls import digest


def open_chain(spider: Spider, visit: Visit, fragment: str = "") -> Visit:
    """The visit as the first page of its type's pagination, if any, and with its browser's digest."""
    page_type = spider.pages[visit.page_type]
    if page_type.browser:
        visit = replace(visit, browser=browser_digest(spider, page_type.browser, visit) + fragment)
    pagination = page_type.pagination
    if pagination is None or visit.chain is not None:
        return visit
    request, start = visit.request, pagination.start
    if pagination.kind == "counter":
        n = _counter_in(request, pagination) if start is None else int(start)
        return replace(visit, request=with_parameter(request, pagination, n), chain=Chain(n=n))
    if pagination.kind == "cursor" and start is not None:
        request = with_parameter(request, pagination, start)
    return replace(visit, request=request, chain=Chain())


def browser_digest(spider: Spider, browser: Browser, visit: Visit) -> str:
    """One URL is another page when something else is done there. Keys hold it, so it must not change."""
    names = {**(visit.seed_names or {}), **visit.carried, "vars": spider.vars}
    actions = []
    for action in browser.actions:
        reads = sorted(action.value.names) if action.value else []
        actions.append(
            [action.kind, action.target, action.value and action.value.source, [names.get(n) for n in reads]]
        )
    steps = [actions, browser.wait_for, browser.capture, browser.click, browser.scroll, browser.max_pages]
    return digest(json.dumps(steps, sort_keys=True, default=str)).hex()[:16]


def with_parameter(request: Request, pagination: Pagination, value: Any) -> Request:
    """The request with `param` set in its place, and all else as it was."""
    name, location = pagination.param or "", pagination.location
    if location == "query":
        return replace(request, url=with_query(request.url, [(name, as_text(value))]))
    if location == "header":
        kept = [pair for pair in request.headers if pair[0].lower() != name.lower()]
        return replace(request, headers=(*kept, (name, header_value(as_text(value)))))
    has_body = request.form is not None or request.json is not None
    method = "POST" if request.method == "GET" and not has_body else request.method
    if location == "json":
        return replace(request, method=method, json=_put(deepcopy(request.json), name.split("."), value))
    form = request.form or ()
    if name not in dict(form):
        form = (*form, (name, ""))
    return replace(
        request, method=method, form=tuple((k, as_text(value) if k == name else v) for k, v in form)
    )


def _counter_in(request: Request, pagination: Pagination) -> int:
    """The value that the request already has for the counter, else 1."""
    name = pagination.param or ""
    value: Any = request.json
    if pagination.location == "json":
        for key in name.split("."):
            value = _child(value, key)
    elif pagination.location == "header":
        value = next((text for key, text in request.headers if key.lower() == name.lower()), None)
    else:
        pairs = request.form if pagination.location == "form" else parse_qsl(request.url.partition("?")[2])
        value = dict(pairs or ()).get(name)
    return int(value) if str(value).isdecimal() and len(str(value)) < 19 else 1


def _child(body: Any, key: str) -> Any:
    if _is_index(body, key):
        return body[int(key)]
    return body.get(key) if isinstance(body, dict) else None


def _put(body: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    key, child = path[0], _put(_child(body, path[0]), path[1:], value)
    if _is_index(body, key):
        body[int(key)] = child
        return body
    return {**(body if isinstance(body, dict) else {}), key: child}


def _is_index(body: Any, key: str) -> bool:
    return isinstance(body, list) and key.isdecimal() and int(key) < len(body)
