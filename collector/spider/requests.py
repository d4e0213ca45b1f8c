"""Builds a Request from a seed, rule or paginator. Requests are stored, so `env` is not rendered here."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import quote, unquote_plus

from collector.model import Pairs, Record, Request, SecretTemplate
from collector.spider.definition import RequestTemplate
from collector.spider.templates.template import Template, TemplateError, as_text
from collector.spider.templates.values import plain
from collector.text import with_crlf
from collector.urls import resolve

CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]+")

Names = Mapping[str, Any]
Values = dict[str, list[str]]  # a name with no values is left out of the request


def build_request(
    template: RequestTemplate,
    names: Names,
    *,
    url: str | None = None,
    base: str | None = None,
    onto: Request | None = None,
) -> Request | str:
    """The request, or why there is none: "null_url" or "bad_url". Raises TemplateError.

    `url` is a resolved URL to use in place of the template's, and `onto` a request, such as a
    submitted form, to lay the template over.
    """
    if url is None and template.url is not None:
        text = template.url.render_url(names)
        if not text or text.isspace():
            return "null_url"
        url = resolve(text, base)
    elif url is None and onto:
        url = onto.url
    if url is None:
        return "bad_url"
    if template.query:
        url = _set_query(url, _render(template.query, names))
    has_body = template.form is not None or template.json is not None
    if onto:
        request = replace(onto, url=url, method=template.method or onto.method)
    else:
        request = Request(url, template.method or ("POST" if has_body else "GET"))
    if template.headers:
        request = _with_headers(request, template.headers, names)
    if template.form is not None:
        request = _with_form(request, template.form, names, submitted=onto is not None)
    if template.json is not None:
        request = _with_json(request, template.json, names)
    return request


def fill_secrets(request: Request) -> Request:
    """The request as it is sent, with its secrets. It must not be stored or logged."""
    if not request.secrets:
        return request
    headers, form, body = request.headers, request.form, deepcopy(request.json)
    for item in request.secrets:
        value = Template(item.source).render(item.names)
        if item.location == "headers":
            headers = _set_headers(headers, {str(item.path[0]): _texts(value)})
        elif item.location == "form":
            form = _set_pairs(form or (), {str(item.path[0]): _texts(value)})
        else:
            body = _put(body, item.path, value)
    return replace(request, headers=headers, form=form, json=body, secrets=())


def with_query(url: str, pairs: Iterable[tuple[str, str]]) -> str:
    """Set parameters, each in its old position if it has one. The rest of the query keeps its spelling."""
    values: Values = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return _set_query(url, values)


def header_value(text: str) -> str:
    """Replace control characters, so that the text cannot end its header or begin another."""
    return CONTROLS.sub(" ", text).strip()


def _set_query(url: str, values: Values, charset: str = "utf-8") -> str:
    if not values:
        return url
    path, _, query = url.partition("?")
    parts = [(unquote_plus(part.partition("=")[0], charset), part) for part in query.split("&") if query]
    spelled = {
        name: [f"{_quote(name, charset)}={_quote(text, charset)}" for text in texts]
        for name, texts in values.items()
    }
    query = "&".join(part for _, part in _set_pairs(parts, spelled))
    return f"{path}?{query}" if query else path


def _quote(text: str, charset: str) -> str:
    errors = "replace" if charset == "utf-8" else "xmlcharrefreplace"  # as a browser sends what it lacks
    return quote(text, safe="", encoding=charset, errors=errors)


def _set_pairs(pairs: Iterable[tuple[str, str]], values: Values) -> Pairs:
    waiting = dict(values)
    result: list[tuple[str, str]] = []
    for name, old in pairs:
        result += [(name, new) for new in waiting.pop(name, ())] if name in values else [(name, old)]
    return (*result, *((name, text) for name, texts in waiting.items() for text in texts))


def _set_headers(headers: Pairs, values: Values) -> Pairs:
    replaced = {name.lower() for name in values}
    kept = (pair for pair in headers if pair[0].lower() not in replaced)
    return (*kept, *((name, header_value(", ".join(texts))) for name, texts in values.items() if texts))


def _texts(value: Any) -> list[str]:
    return [as_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _render(templates: Mapping[str, Template], names: Names) -> Values:
    """Render the templates, except those that read `env`, which are filled in at send time."""
    return {name: [] if item.env_names else _texts(item.render(names)) for name, item in templates.items()}


def _with_headers(request: Request, templates: Mapping[str, Template], names: Names) -> Request:
    headers = _set_headers(request.headers, _render(templates, names))
    return replace(request, headers=headers, secrets=_secrets(request, "headers", templates, names))


def _with_form(request: Request, templates: Mapping[str, Template], names: Names, submitted: bool) -> Request:
    values = _render(templates, names)
    if submitted and request.form is None and request.method == "GET":
        if any(item.env_names for item in templates.values()):
            raise TemplateError("The form is sent by GET, which would put a value from env in its URL.")
        values = {name: list(map(with_crlf, texts)) for name, texts in values.items()}
        return replace(request, url=_set_query(request.url, values, request.form_charset))
    form = _set_pairs(request.form or (), values)
    return replace(request, form=form, secrets=_secrets(request, "form", templates, names))


def _with_json(request: Request, template: Template, names: Names) -> Request:
    if not template.env_names:
        return replace(request, form=None, json=template.render(names))
    secrets = list(request.secrets)

    def render(source: Any, path: tuple[str | int, ...]) -> Any:
        if isinstance(source, dict):
            return {key: render(item, (*path, key)) for key, item in source.items()}
        if isinstance(source, list):
            return [render(item, (*path, index)) for index, item in enumerate(source)]
        leaf = Template(source)
        if not leaf.env_names:
            return leaf.render(names)
        secrets.append(SecretTemplate("json", path, source, _values_read(leaf, names)))
        return None

    body = render(template.source, ())
    return replace(request, form=None, json=body, secrets=tuple(secrets))


def _secrets(
    request: Request, location: Literal["headers", "form"], templates: Mapping[str, Template], names: Names
) -> tuple[SecretTemplate, ...]:
    kept = (item for item in request.secrets if item.location != location or item.path[0] not in templates)
    secret = ((name, item) for name, item in templates.items() if item.env_names)
    added = (
        SecretTemplate(location, (name,), item.source, _values_read(item, names)) for name, item in secret
    )
    return (*kept, *added)


def _values_read(template: Template, names: Names) -> Record:
    """The values that a template reads, and no others, since they become part of the request's key."""
    values: Record = {}
    for name in sorted((template.names & names.keys()) - {"env"}):
        value = names[name]
        keys = {key for owner, key in template.reads if owner == name}
        if None not in keys and isinstance(value, Mapping):
            value = {key: value[key] for key in sorted(map(str, keys)) if key in value}
        values[name] = plain(value)
    return values


def _put(body: Any, path: tuple[str | int, ...], value: Any) -> Any:
    if not path:
        return value
    body[path[0]] = _put(body[path[0]], path[1:], value)
    return body
