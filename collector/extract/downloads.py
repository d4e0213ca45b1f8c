"""A field's `download`: its URL becomes a path, and the row that holds the path asks for the file."""

from typing import Any

from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.links.references import web_url
from collector.model import Link, Record, Request, Role, Slot, Visit
from collector.spider.paths import download_path
from collector.spider.templates.template import Template, TemplateError

NOT_HTTP = "A file was not downloaded, since its address is not an http or https URL."
NULL_IN_PATH = "A file was not downloaded, since a value in its path is null. Give that value a `default`."


class PlannedFile(str):
    """A path that knows its download. Templates and the stored record see only the text."""

    __slots__ = ("visit",)
    visit: Visit


def plan_download(value: Any, template: Template, context: RowContext, field: str) -> Any:
    """The path for a URL, or the paths for a list of them."""
    if isinstance(value, list):
        return [plan_download(item, template, context, field) for item in value]
    if not value:
        return None
    page = context.page
    url, _ = web_url(value, page)
    if url is None:
        page.warn(NOT_HTTP, value, field)
        return None
    request, visit = Request(url), page.visit
    try:
        path = download_path(template, context.names, request, visit.session)
    except TemplateError as error:
        raise SelectorError(f"The template {template.source} cannot be evaluated.", str(error)) from None
    if path is None:
        page.warn(NULL_IN_PATH, url, field)
        return None
    planned = PlannedFile(path)
    planned.visit = Visit(request, visit.page_type, Role.DOWNLOAD, session=visit.session, download=path)
    return planned


def take_downloads(values: Record, links: list[Link]) -> Record:
    """A row's values with plain text for its paths. Their downloads are added to `links`."""

    def plain(value: Any, slot: Slot) -> Any:
        if isinstance(value, PlannedFile):
            links.append(Link(value.visit, slot=slot))
            return str(value)
        if isinstance(value, dict):
            return {key: plain(item, (*slot, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item, (*slot, index)) for index, item in enumerate(value)]
        return value

    return {name: plain(value, (name,)) for name, value in values.items()}
