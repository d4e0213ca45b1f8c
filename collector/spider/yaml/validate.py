"""Checks nodes against a JSON Schema, and types each scalar by what the schema expects there.

A validator cannot do the second: `1.10` is text as a label and a number as a rate. So this walks the
schema itself. `collector check` then gives the typed document to jsonschema, which has the last word.
"""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

from collector.spider.hints import as_clause, closest, did_you_mean, one_of
from collector.spider.schema import Schema
from collector.spider.templates.template import as_text
from collector.spider.yaml.mistakes import quoted
from collector.spider.yaml.nodes import Node, Problems
from collector.spider.yaml.scalars import as_json, as_verbatim, grouped_integer, respellings
from collector.text import shorten

MAX_NUMBER = 2**53
TYPES: dict[type, tuple[str, ...]] = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    type(None): ("null",),
}
CONSTRAINTS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], Any]]] = {
    "enum": ((str,), lambda value, allowed: value in allowed),
    # Patterns admit "{{" for the sake of editors. By now each such template has been filled in.
    "pattern": ((str,), lambda value, pattern: re.search(pattern, value) and not re.search("{{|\n", value)),
    "minLength": ((str,), lambda value, least: len(value) >= least),
    "maxLength": ((str,), lambda value, most: len(value) <= most),
    "minimum": ((int, float), lambda value, least: least <= value <= MAX_NUMBER),
    "maximum": ((int, float), lambda value, most: value <= most),
    "minItems": ((list,), lambda value, least: len(value) >= least),
    "minProperties": ((dict,), lambda value, least: len(value) >= least),
}
NULLS = ("", "null", "~")
# Keys that are left behind, with nothing after them, when their text is deleted or commented out.
MAY_BE_EMPTY = frozenset(
    {"description", "name", "locale", "outputs", "processors", "follow", "pagination", "headers", "query"}
    | {"carry", "exclude", "allow_status", "notify"}
)
INHERITED = ("x-read", "x-template")

Renderer = Callable[[Node, str], Node | None]  # given a node and the top-level key that it lies under


def comment_error(node: Node) -> str:
    whole = shorten(f"{node.value or ''} {node.comment}")
    return (
        f'YAML reads "{shorten(node.comment)}" as a comment. Put quotes around the value: {quoted(whole)}. '
        'If it is a comment, put a space after the "#".'
    )


class Validator:
    """`render` evaluates a template where the schema needs a constant, or reports it and returns None."""

    def __init__(self, root: Schema, problems: Problems, render: Renderer = lambda node, _: node) -> None:
        self._root = root
        self._problems = problems
        self._render = render
        self._section = ""

    def validate(self, node: Node, schema: Schema, name: str) -> Node | None:
        """A typed copy, without the parts that were reported. None if nothing of it can be used."""
        schema = self._resolved(schema)
        if isinstance(node.value, str) and not self._takes_template(node, schema):
            rendered = self._render(node, self._section)
            if rendered is None:
                return None
            node = rendered
        if "anyOf" in schema:
            return self._alternative(node, schema, name)
        typed = node if isinstance(node.value, dict | list) else node.with_value(_fitted(node, schema))
        if not _satisfies(typed.value, schema) or (_is_blank(node) and node.comment):
            self._problems.add(node, _error_message(node, schema, name))
            return None
        if isinstance(node.value, dict):
            return self._mapping(node, schema, name)
        if isinstance(node.value, list):
            each = schema.get("items") or _any_json(schema)
            items = (self.validate(item, each, name) for item in node.value)
            return node.with_value([item for item in items if item is not None])
        return typed

    def _resolved(self, schema: Schema) -> Schema:
        while "$ref" in schema:
            target: Schema = reduce(dict.__getitem__, schema["$ref"].split("/")[1:], self._root)
            schema = target | {key: value for key, value in schema.items() if key != "$ref"}
        return schema

    def _takes_template(self, node: Node, schema: Schema) -> bool:
        branch = self._branch(node, schema) if "anyOf" in schema else None
        return self._takes_template(node, branch) if branch else bool(schema.get("x-template"))

    def _branch(self, node: Node, schema: Schema) -> Schema | None:
        shape = type(node.value) if isinstance(node.value, dict | list) else str
        for branch in map(self._resolved, schema["anyOf"]):
            if self._branch(node, branch) if "anyOf" in branch else TYPES[shape][0] in _types(branch):
                return branch
        return None

    def _alternative(self, node: Node, schema: Schema, name: str) -> Node | None:
        """Validate against `anyOf`. Where a list is allowed, a single item is returned as a list."""
        first, *_, last = schema["anyOf"]
        if last.get("items") == first and not isinstance(node.value, list):
            item = self.validate(node, first, name)
            return None if item is None else node.with_value([item])
        if branch := self._branch(node, schema):
            wording = {"title": schema.get("title", "at least one item")}
            return self.validate(node, branch | wording, name)
        self._problems.add(node, _error_message(node, schema, name))
        return None

    def _mapping(self, node: Node, schema: Schema, name: str) -> Node:
        result = node.with_value({})
        properties = schema.get("properties", {})
        others = schema.get("additionalProperties", _any_json(schema))
        for key, child in node.entries():
            if schema is self._root:
                self._section = key
            if key not in properties and others is False:
                self._problems.add(child.at_key, self._unknown(key, schema))
                result.invalid.add(closest(key, properties) or key)
            elif not _satisfies(key, names := schema.get("propertyNames", {})):
                self._problems.add(child.at_key, f'"{key}" is not {names["title"]}. Change it.')
            elif key in MAY_BE_EMPTY and key in properties and _is_blank(child) and not child.comment:
                continue
            elif (typed := self.validate(child, properties.get(key, others), f'"{key}"')) is not None:
                result.value[key] = typed
            else:
                result.invalid.add(key)
        self._check_presence(result, schema, name)
        return result

    def _check_presence(self, node: Node, schema: Schema, name: str) -> None:
        # The one `if` is for a file that has `extends`, which by now has been merged with its base.
        for key in schema.get("else", schema).get("required", ()):
            if not node.was_given(key):
                about = schema["properties"][key]["description"]
                self._problems.add(node, f'{name} has no "{key}". Add it: {as_clause(about)}')
        choices = [
            option["required"][0]
            for option in schema.get("oneOf", ())
            if not any(map(node.was_given, option.get("not", {}).get("required", ())))
        ]
        chosen = [key for key in node.value if key in choices]
        if choices and not any(map(node.was_given, choices)):
            self._problems.add(node, f"{name} is incomplete. Give it one of {one_of(choices)}.")
        elif len(chosen) > 1:
            message = f"{one_of(chosen, 'and')} cannot be used together. Keep one of them."
            self._problems.add(node[chosen[1]].at_key, message)

    def _unknown(self, key: str, schema: Schema) -> str:
        known = schema["properties"]
        sections = [
            section
            for section, inner in self._root["properties"].items()
            if key in self._resolved(inner).get("properties", ())
        ]
        if schema["properties"] is self._root["properties"] and sections:
            return f'unknown key "{key}" at the top level. Put it under {one_of(sections)}.'
        if key in self._root["properties"] and not closest(key, known):
            return f'unknown key "{key}" here. It belongs at the top level: check its indentation.'
        hint = did_you_mean(key, known) or " Remove it, or see `collector schema` for the keys."
        return f'unknown key "{shorten(key)}".{hint}'


def check_with_jsonschema(typed: Node, schema: Schema) -> None:
    """Raises SpiderError for what the published schema refuses and the Validator let through."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    problems = Problems()
    for error in Draft202012Validator(schema).iter_errors(typed.data):
        cause = best_match([error])
        node = reduce(lambda parent, key: parent.value[key], cause.absolute_path, typed)
        reason = shorten(cause.message, 200)
        problems.add(node, f"the schema does not allow this: {reason}. See `collector schema`.")
    problems.raise_any()


def _types(schema: Schema) -> list[str]:
    types = schema["type"]
    return [types] if isinstance(types, str) else list(types)


def _any_json(schema: Schema) -> Schema:
    """The schema for what lies inside a value that may be any JSON."""
    types = sorted({name for names in TYPES.values() for name in names})
    return {"type": types} | {key: schema[key] for key in INHERITED if key in schema}


def _is_blank(node: Node) -> bool:
    return node.plain and node.value == ""


def _fitted(node: Node, schema: Schema) -> Any:
    """The typed value or, if that does not fit, the one plainly meant: "1200", JSON, 5 minutes."""
    value = _typed(node, schema)
    if not isinstance(value, str) or "x-read" in schema or _satisfies(value, schema):
        return value
    meant = list(respellings(value))
    if "number" not in _types(schema) and (grouped := grouped_integer(value)):  # else 1,200 may be 1.2
        meant.append(grouped)
    return next((other for other in meant if _satisfies(other, schema)), value)


def _typed(node: Node, schema: Schema) -> Any:
    read = schema.get("x-read")
    if node.value is None or (node.plain and node.value in NULLS):
        return None
    if read == "text":
        return as_text(node.value)
    if not node.plain:
        return node.value
    value = as_verbatim(node.value) if read == "verbatim" else as_json(node.value)
    if isinstance(value, float) and value.is_integer() and "integer" in _types(schema):
        if re.fullmatch(r"[1-9]\d{0,2}\.000", node.value):  # a thousand, to many who would type it
            return node.value
        return int(value)
    return value if _satisfies(value, {"type": schema["type"]}) else node.value


def _satisfies(value: Any, schema: Schema) -> bool:
    if "type" in schema and not any(name in _types(schema) for name in TYPES[type(value)]):
        return False
    return all(
        holds(value, schema[keyword])
        for keyword, (kinds, holds) in CONSTRAINTS.items()
        if keyword in schema and type(value) in kinds
    )


def _error_message(node: Node, schema: Schema, name: str) -> str:
    if _is_blank(node) and node.comment:
        return comment_error(node)
    if "enum" in schema and isinstance(node.value, str) and node.value:
        return f'{name} cannot be "{node.value[:80]}".{did_you_mean(node.value, schema["enum"])}'
    expected = one_of(schema["enum"]) if "enum" in schema else schema.get("title")
    expected = expected or ("a mapping of keys to values" if "object" in _types(schema) else "a value")
    if node.value in ("", [], {}, None):
        return f"{name} is empty. Give it {expected}."
    if isinstance(node.value, list):
        hint = " If the brackets are part of the text, put quotes around it all."
        return f"{name} cannot be a list. Give it {expected}.{hint if expected.startswith('text') else ''}"
    if isinstance(node.value, dict):
        return f"{name} cannot be a mapping. Give it {expected}."
    if node.plain and node.value in NULLS:
        advice = f' If you mean the text, write "{node.value}".' if "x-read" in schema else ""
        return f"{name} cannot be null. Give it {expected}.{advice}"
    return f'{name} cannot be "{shorten(as_text(node.value))}". Give it {expected}.'
