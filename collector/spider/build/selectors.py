"""Builds selectors. A plain string becomes CSS, XPath, JMESPath, a column or a regex, by the row's kind."""

import re
from dataclasses import replace
from typing import Any

from collector.frozen import frozen
from collector.spider.build.context import BuildContext, SyntaxCheck, TemplateScope
from collector.spider.build.syntax import jmespath_problem, locale_problem, regex_problem, strptime_problem
from collector.spider.build.variables import LOOKS_TEMPLATED
from collector.spider.css import css_problem, xpath_problem
from collector.spider.definition import Selector, Selectors
from collector.spider.yaml.mistakes import quoted
from collector.spider.yaml.nodes import Node

# A language is named by the step that a bare string becomes, or is one of these.
MIXED = "mixed"  # the alternatives of `each` give rows of different kinds
UNKNOWN = "unknown"  # a mistake that is already reported hides it

CHECKS: dict[str, SyntaxCheck] = {
    "css": css_problem,
    "before": css_problem,
    "pairs": css_problem,
    "table": css_problem,
    "until": css_problem,
    "xpath": xpath_problem,
    "metadata": jmespath_problem,
    "jmespath": jmespath_problem,
    "regex": regex_problem,
    "pattern": strptime_problem,
    "locale": locale_problem,
    "column": lambda _: None,
    "label": lambda _: None,
    "attr": lambda _: None,
}
ATTRIBUTE_TEST = re.compile(r"[\w-]+[~|^$*]?=|(?:(?:data|aria)-[\w-]+|item(?:scope|prop|type)|href|src|id)$")
PLAIN_STEPS = ("split", "map", "type", "default", "required", "all", "join", "trim")
MARKUP_FINDERS = ("column", "css", "xpath", "before", "label", "pairs", "table")
CONFLICTS = {
    "css": ("xpath",),
    "value": ("from", *MARKUP_FINDERS, "metadata", "attr"),
    "metadata": (*MARKUP_FINDERS, "attr"),
    "pairs": ("attr",),
    "table": ("attr", "regex", "jmespath", "replace", "split", "map", "type", "join"),
    "fields": ("join",),
    "download": ("fields", "join", "pairs", "table"),
}


@frozen
class SelectorContext:
    """The selector languages and template names that apply to a selector."""

    row: str  # the row's language
    page: str  # the page's
    scope: TemplateScope


def build_selectors(
    build: BuildContext, node: Node, key: str, context: SelectorContext, *, is_field: bool = False
) -> Selectors:
    items = node.get_list(key)
    for item in items:
        if not is_field and isinstance(item.value, dict):
            build.forbid(item, ["download"], 'works only in a field or a seed. Move it under "fields".')
    if len(items) == 1 and context.row == "css" and _is_unquoted_attribute_test(items[0], node[key]):
        whole = quoted(f"[{items[0].value}]")
        build.problems.add(
            node[key], f"YAML reads these brackets as a list. Put quotes around them: {whole}."
        )
        return (Selector(),)
    return tuple(_selector(build, item, context) for item in items)


def _is_unquoted_attribute_test(item: Node, parent: Node) -> bool:
    """Whether it was typed as `[data-id]`, which as a list of one would look for a <data-id> element."""
    follows_bracket = item.position == parent.position._replace(column=parent.position.column + 1)
    return follows_bracket and isinstance(item.value, str) and bool(ATTRIBUTE_TEST.match(item.value))


def build_fields(build: BuildContext, node: Node, context: SelectorContext) -> dict[str, Selectors]:
    names = list(node.value)
    fields: dict[str, Selectors] = dict.fromkeys(node.invalid, ())
    for position, name in enumerate(names):
        scope = replace(context.scope.with_names(fields), later=tuple(names[position:]))
        fields[name] = build_selectors(build, node, name, replace(context, scope=scope), is_field=True)
        for item in node.get_list(name) if context.row == "css" else ():
            if isinstance(item.value, dict):
                build.forbid(item, ["column"], 'needs the rows of a table. Add "each: {table: ...}".')
    return fields


def language_of_rows(each: Selectors, page: str) -> str:
    languages = {"jmespath" if item.fields else _language_found(item, page, page) for item in each}
    return MIXED if len(languages) > 1 else next(iter(languages), page)


def _language_found(selector: Selector, row: str, page: str) -> str:
    """The language of what a selector's steps give, before any nested `fields`."""
    start = page if selector.from_page else row
    finds_markup = any((selector.css, selector.xpath, selector.before, selector.label))
    decodes_last = selector.jmespath and not (start == "jmespath" and (finds_markup or selector.regex))
    if selector.table:
        return "column"
    if decodes_last or selector.metadata or selector.pairs is not None or selector.value:
        return "jmespath"
    if selector.attr or selector.regex or selector.split:
        return "regex"
    if finds_markup or selector.column:
        return "xpath" if page == "xpath" else "css"
    return start


def _selector(build: BuildContext, node: Node, context: SelectorContext) -> Selector:
    if isinstance(node.value, str):
        return _shorthand(build, node, context)
    _check_steps(build, node)
    steps: dict[str, Any] = {"locale": build.locale}
    steps |= {key: build.checked(node[key], check) for key, check in CHECKS.items() if key in node}
    steps |= node.pick(*PLAIN_STEPS)
    steps["css"] = steps.get("css", "").strip() or None
    if "download" in node and steps.setdefault("type", "url") != "url":
        build.problems.add(node["type"], '"download" reads the value as a URL. Remove "type".')
    selector = Selector(
        **steps,
        download=build.download(node, context.scope),
        from_page="from" in node,
        value=build.optional(node, "value", context.scope),
        replace=tuple(_replacement(build, *entry) for entry in node.section("replace").entries()),
    )
    if "fields" not in node:
        return selector
    inner = replace(
        context, row=UNKNOWN if node.invalid else _language_found(selector, context.row, context.page)
    )
    return replace(selector, fields=build_fields(build, node["fields"], inner))


def _shorthand(build: BuildContext, node: Node, context: SelectorContext) -> Selector:
    if not node.value.strip() or context.row == UNKNOWN:
        return Selector(locale=build.locale)
    if LOOKS_TEMPLATED.search(node.value):
        message = "a selector cannot be a template. Write {value: ...} for a computed value"
        build.problems.add(node, f"{message}, or name the step, as in {{css: ...}}, to build it from vars.")
    elif context.row == MIXED:
        message = 'the selectors of "each" give different kinds of rows, so this could mean several things.'
        build.problems.add(node, f"{message} Name its step, as in {{css: ...}} or {{jmespath: ...}}.")
    else:
        step: dict[str, Any] = {context.row: build.checked(node, CHECKS[context.row])}
        return Selector(**step, locale=build.locale)
    return Selector()


def _replacement(build: BuildContext, pattern: str, node: Node) -> tuple[str, str]:
    if problem := regex_problem(pattern, node.value):
        build.problems.add(node.at_key, problem)
    return pattern, node.value


def _check_steps(build: BuildContext, node: Node) -> None:
    for key, others in CONFLICTS.items():
        if key in node:
            advice = "Remove one, or list two selectors to try them in turn."
            build.forbid(node, others, f'cannot be used with "{key}". {advice}')
    if not node.was_given("css"):
        build.forbid(node, ["until"], 'needs "css". Add the selector of the element that starts a row.')
    if node.get("type") not in ("date", "datetime") and "type" not in node.invalid:
        build.forbid(node, ["pattern"], 'reads dates. Add "type: date", or use "regex" to cut text.')
