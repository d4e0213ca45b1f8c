"""A page type's `browser`, with its pagination by click or scroll."""

from dataclasses import replace

from collector.formats import Format
from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.build.syntax import regex_problem
from collector.spider.css import css_problem
from collector.spider.definition import Action, Browser
from collector.spider.yaml.nodes import Node

ACTIONS = ("click", "fill", "select", "press", "wait_for")


def pages_in_browser(pagination: Node) -> bool:
    return pagination.was_given("scroll") or (
        pagination.was_given("click") and not pagination.was_given("submit")
    )


def build_browser(build: BuildContext, page: Node, name: str, format: Format) -> Browser | None:
    pagination = page.section("pagination")
    if "browser" not in page or page["browser"].value is False:
        if pages_in_browser(pagination) and "browser" not in page.invalid:
            build.forbid(
                pagination, ["click", "scroll"], 'needs a browser. Add "browser: true" to this page type.'
            )
        return None
    node = page["browser"] if isinstance(page["browser"].value, dict) else page["browser"].with_value({})
    build.forbid(page, ["unzip"], 'cannot be used with "browser". Read the archive with another page type.')
    if (
        node.was_given("capture")
        and (format.is_binary or "format" not in page)
        and "format" not in page.invalid
    ):
        build.forbid(
            node, ["capture"], 'reads what the page fetched. Add "format: json", or another text format.'
        )
    elif not node.was_given("capture") and not format.is_html:
        build.forbid(
            page, ["format"], 'is not what a browser draws. Remove it, or add "capture" under "browser".'
        )
    scope = TemplateScope("browser", page_type=name, env=True)
    browser = Browser(
        actions=tuple(filter(None, (_action(build, item, scope) for item in node.get_list("actions")))),
        wait_for=build.optional_text(node, "wait_for", _element_problem),
        capture=build.optional_text(node, "capture", regex_problem),
    )
    if not pages_in_browser(pagination):
        return browser
    unused = ("cursor", "in", "start", "step", "form", "while")
    build.forbid(pagination, unused, 'has no effect with "click" or "scroll". Remove it.')
    return replace(
        browser,
        click=build.optional_text(pagination, "click", _element_problem),
        **pagination.pick("scroll", "max_pages"),
    )


def _action(build: BuildContext, node: Node, scope: TemplateScope) -> Action | None:
    kind = next((kind for kind in ACTIONS if kind in node), None)
    if kind is None:
        return None
    if kind not in ("fill", "select"):
        build.forbid(node, ["with"], f'has no effect with "{kind}". Remove it.')
    elif not node.was_given("with"):
        build.problems.add(node, f'"{kind}" has no value. Add "with".')
    if kind != "click":
        build.forbid(node, ["optional"], 'works only with "click". Remove it.')
    target = node.get(kind) if kind == "press" else build.checked(node[kind], _element_problem)
    return Action(kind, target, build.optional(node, "with", scope), **node.pick("optional"))


def _element_problem(css: str) -> str | None:
    if "::text" in css or "::attr" in css:
        return "this must select an element. Remove ::text or ::attr()."
    return css_problem(css)
