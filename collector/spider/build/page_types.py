"""Page types, with their pagination and follow rules."""

import math
from dataclasses import replace
from typing import Any

from collector.formats import FORMATS, HTML, XLSX, Format
from collector.spider.build.browser import build_browser
from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.build.selectors import (
    UNKNOWN,
    SelectorContext,
    build_fields,
    build_selectors,
    language_of_rows,
)
from collector.spider.build.syntax import encoding_problem
from collector.spider.css import css_problem
from collector.spider.definition import START, PageType, Pagination, Rule, Selectors
from collector.spider.yaml.nodes import Node
from collector.spider.yaml.scalars import seconds

# Each way to paginate: the key that chooses it, and the others that it takes. The first that fits counts.
PAGINATORS = {
    "next": ("next", ()),
    "link_header": ("link_header", ()),
    "url": ("url", ("start", "step")),
    "submit": ("submit", ("form", "click", "start", "step")),
    "cursor": ("cursor", ("param", "in", "start")),
    "counter": ("param", ("in", "start", "step")),
}
PAGINATION_OPTIONS = ("cursor", "in", "start", "step", "form", "click")


def build_page_type(build: BuildContext, name: str, node: Node) -> PageType:
    format = FORMATS[node.get("format", HTML.name)]
    language = UNKNOWN if "format" in node.invalid else format.language
    if format != XLSX and "format" not in node.invalid:
        build.forbid(node, ["sheet"], 'chooses a sheet of a workbook. Add "format: xlsx", or remove it.')
    if format.is_binary:
        build.forbid(node, ["encoding"], f'has no effect with "format: {format.name}". Remove it.')
    scope = TemplateScope("follow" if name == START else "pages", ("vars", "run", "page"), page_type=name)
    page = SelectorContext(language, language, scope)
    each = build_selectors(build, node, "each", page)
    row = replace(page, row=language_of_rows(each, language) if _is_valid(node, "each") else UNKNOWN)
    fields = _fields(build, node, row)
    whole_rows = fields is None and _rows_are_objects(format, each, row.row)
    scope = replace(scope.with_names(fields or ()), open_ended=whole_rows or "fields" in node.invalid)
    row = replace(row, scope=scope)
    is_one_row = not each and not format.rows_are_lines
    page = replace(page, scope=scope if is_one_row else replace(page.scope, in_rows=scope.own))
    prefix = "" if name == START else f"pages.{name}."
    rules = enumerate(node.get_list("follow"))
    revisit = math.inf if node.get("revisit") == "never" else node.get("revisit")
    return PageType(
        name=name,
        format=format,
        **node.pick("max_results", "dataset", "sheet", "unzip"),
        encoding=build.optional_text(node, "encoding", encoding_problem),
        each=each,
        fields=fields,
        whole_rows=whole_rows,
        where=build.condition(node, scope),
        key=tuple(dict.fromkeys(node.get("key", ()))),
        allow_status=frozenset(node.get("allow_status", ())),
        fail_if=build_selectors(build, node, "fail_if", page),
        retry_if=build_selectors(build, node, "retry_if", page),
        browser=build_browser(build, node, name, format),
        revisit=None if revisit is None else seconds(revisit),
        pagination=_pagination(build, node["pagination"], page) if "pagination" in node else None,
        follow=tuple(_rule(build, rule, f"{prefix}follow[{index}]", page, row) for index, rule in rules),
    )


def _is_valid(node: Node, key: str) -> bool:
    return key not in node.invalid and not any(item.invalid for item in node.get_list(key))


def _fields(build: BuildContext, node: Node, row: SelectorContext) -> dict[str, Selectors] | None:
    if "fields" not in node:
        return {} if "fields" in node.invalid else None
    build.forbid(node["fields"], ["source_url"], "is added to every record. Give this field another name.")
    return build_fields(build, node["fields"], row)


def _rows_are_objects(format: Format, each: Selectors, language: str) -> bool:
    if not each:
        return format.rows_are_lines or language == UNKNOWN
    return language in ("jmespath", "column", UNKNOWN)


def _rule(build: BuildContext, node: Node, name: str, page: SelectorContext, row: SelectorContext) -> Rule:
    merge = node.get("merge", False)
    carry = node.section("carry")
    context = row if merge or carry.value else page
    build.forbid(carry, ["source_url"], "is added to every record. Give this value another name.")
    if node.was_given("submit"):
        build.forbid(node, ["json"], 'cannot be sent with a form. Set its values with "form".')
    else:
        build.forbid(node, ["click"], 'presses a button of a form. Add "submit", or remove it.')
    own_type = "" if "page" in node.invalid else str(page.scope.page_type)
    return Rule(
        name=name,
        page=build.page_name(node["page"]) if "page" in node else own_type,
        links=build_selectors(build, node, "links", context),
        submit=build_selectors(build, node, "submit", context),
        click=build.optional_text(node, "click", css_problem),
        request=build.request(node, (row if node.was_given("url") else context).scope),
        filter=build.url_filter(node),
        merge=merge,
        carry=build.templates(carry, row.scope),
    )


def _pagination(build: BuildContext, node: Node, page: SelectorContext) -> Pagination | None:
    kind: Any = next((kind for kind, (key, _) in PAGINATORS.items() if node.was_given(key)), None)
    if kind is None:
        return None
    _check_pagination(build, node, kind)
    scope = page.scope.with_names(["n"])
    if scope.page_type == START:
        scope = replace(scope, section="pagination")
    url = build.optional(node, "url", scope)
    if url and build.is_valid(url) and "n" not in url.names:
        build.problems.add(
            node["url"], "this URL is the same for every page. Put {{ n }} where the number goes."
        )
    return Pagination(
        kind=kind,
        **node.pick("link_header", "param", "start", "step", "max_pages"),
        location=node.get("in", "query"),
        next=build_selectors(build, node, "next", page),
        cursor=build_selectors(build, node, "cursor", page),
        url=url,
        submit=build_selectors(build, node, "submit", page),
        form=build.templates(node.section("form"), replace(scope, env=True)),
        click=build.optional_text(node, "click", css_problem),
        while_=build_selectors(build, node, "while", page),
    )


def _check_pagination(build: BuildContext, node: Node, kind: str) -> None:
    key, options = PAGINATORS[kind]
    unused = (option for option in PAGINATION_OPTIONS if option not in (key, *options))
    build.forbid(node, unused, f'has no effect with "{key}". Remove it.')
    if kind != "cursor" and "start" in node and type(node.get("start")) is not int:
        build.problems.add(node["start"], '"start" is where the counter begins. Give it a whole number.')
    if node.get("step") == 0:
        build.problems.add(node["step"], '"step" cannot be 0. Give it what the counter grows by.')
    if node.get("in") == "header" and not node.get("param", "x").replace("-", "_").isidentifier():
        build.problems.add(node["param"], '"param" is not a header name. Give it one such as X-Page.')
