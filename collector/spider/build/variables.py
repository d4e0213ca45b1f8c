"""`vars`, the command line's overrides, and templates that are filled in as the file is loaded."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from collector.spider.hints import as_clause, did_you_mean
from collector.spider.templates.template import Template, TemplateError
from collector.spider.yaml.nodes import Node, Position, Problems, node_of
from collector.spider.yaml.reader import read_yaml

# Narrower than is_template, since a regex or a JMESPath may hold doubled braces of its own.
LOOKS_TEMPLATED = re.compile(r"\{\{[-\s(]*(?:[A-Za-z_]|.*\b(?:vars|env)\b)|\{%-?\s*(?:if|for|set|raw)\b")


def with_setting(root: Node, setting: str, text: str, problems: Problems) -> Node:
    """A copy with `--set setting=text` applied."""
    position = Position(root.position.file, option=f"--set {setting}")
    steps = re.sub(r"\[(\d+)\]", r".\1", setting).split(".")
    try:
        return _set_path(root, steps, read_yaml(text, position, problems))
    except LookupError as error:
        problems.add(position, error.args[0])
        return root


def _set_path(node: Node, steps: list[str], value: Node) -> Node:
    if not steps:
        return value
    step, *rest = steps
    if step.isdecimal() and (isinstance(node.value, list) or (step == "0" and node.value)):
        items = list(node.value) if isinstance(node.value, list) else [node]
        if len(step) > 9 or int(step) >= len(items):
            raise LookupError(f"there is no item {step}. Give a position from 0 to {len(items) - 1}.")
        items[int(step)] = _set_path(items[int(step)], rest, value)
        return node.with_value(items)
    if isinstance(node.value, list):
        raise LookupError(f'"{step}" is looked for in a list. Put the position of an item before it, from 0.')
    if not isinstance(node.value, dict):
        if node.value:
            raise LookupError(f'"{step}" is looked for in a single value. Set that whole value instead.')
        node = Node({}, node.position)
    child = node.value.get(step, Node({}, value.position))
    return node.with_value(node.value | {step: _set_path(child, rest, value)})


def read_vars(declared: Node, overrides: Mapping[str, str], problems: Problems) -> dict[str, Any]:
    values: dict[str, Any] = dict.fromkeys(declared.invalid) | declared.data
    for scalar in declared.scalars():
        if isinstance(scalar.value, str) and LOOKS_TEMPLATED.search(scalar.value):
            problems.add(
                scalar, "a var is a plain value, not a template. Move the template to where it is used."
            )
    for name in overrides.keys() - values.keys():
        hint = did_you_mean(name, values) or ' Declare it under "vars".'
        option = Position(declared.position.file, option=f"--var {name}")
        problems.add(option, f"the spider has no such var.{hint}")
    return values | dict(overrides)


def render_at_load(node: Node, variables: Mapping[str, Any], problems: Problems, *, env: bool) -> Node | None:
    """Fill in a template that stands for a number, a selector or another value that is needed at once."""
    if not LOOKS_TEMPLATED.search(node.value):
        return node
    template = Template(node.value)
    try:
        if others := sorted(template.names - ({"vars", "env"} if env else {"vars"})):
            raise TemplateError(f'"{others[0]}" cannot be used here. This value may read only "vars".')
        value = template.render({"vars": variables})
    except TemplateError as error:
        problems.add(node, as_clause(str(error)))
        return None
    if isinstance(value, str):  # as if it had been typed here, so that `--var pages=5` can be a number
        return replace(node, value=value, plain=bool(value))
    return replace(node_of(value, node.position), key_position=node.key_position)
