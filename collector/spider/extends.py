"""`extends`: a spider file laid over the file that it starts from.

Files are merged as nodes, before validation. So each value keeps the file and line where it was written, and
everything after this step, the fingerprint included, sees one spider.
"""

import os
from collections.abc import Callable
from pathlib import Path

from collector.errors import UsageError
from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import read_yaml
from collector.spider.yaml.validate import NULLS

MAX_FILES = 20
NOT_INHERITED = ("name",)


def with_bases(
    root: Node, read: Callable[[Path], str], problems: Problems, within: Path | None = None
) -> tuple[Node, list[Path]]:
    """The merged spider, and the files that it extends, nearest first. No file outside `within` is read."""
    layers, paths = [root], [Path(root.position.file)]
    while (named := layers[-1].value.get("extends")) is not None and not _is_null(named):
        path = _base_path(named, paths, problems, within)
        try:
            text = read(path)
        except UsageError as error:
            message = str(error).replace("Cannot read the spider", '"extends" cannot read', 1)
            raise problems.fatal(named.position, message) from None
        base = read_yaml(text, Position(str(path)), problems)
        if base.value and not isinstance(base.value, dict):
            raise problems.fatal(
                base.position, 'this is not a mapping of keys to values. Give it keys such as "http".'
            )
        layers.append(_without(base, *NOT_INHERITED) if base.value else base.with_value({}))
        paths.append(path)
    merged = layers.pop()
    for layer in reversed(layers):
        merged = _merged(merged, layer)
    return _without(merged, "extends"), [Path(os.path.abspath(path)) for path in paths[1:]]


def _base_path(named: Node, paths: list[Path], problems: Problems, within: Path | None) -> Path:
    if not isinstance(named.value, str) or "{{" in named.value or "\0" in named.value:
        advice = 'Give it the path of one file, without a template, as in "extends: _base.yaml".'
        raise problems.fatal(named.position, f'"extends" is not a path. {advice}')
    path = paths[-1].parent / named.value
    real = os.path.realpath(path)
    if within and not Path(real).is_relative_to(os.path.realpath(within)):
        raise problems.fatal(named.position, '"extends" names a file outside the folder. Name one inside it.')
    if real in map(os.path.realpath, paths):
        circle = " extends ".join(each.name for each in (*paths, path))
        raise problems.fatal(named.position, f'"extends" goes in a circle: {circle}. Remove one of them.')
    if len(paths) >= MAX_FILES:
        raise problems.fatal(named.position, f'"extends" joins over {MAX_FILES} files. Merge some of them.')
    return path


def _merged(base: Node, own: Node, declares: bool = False) -> Node:
    """Under `vars`, a null for a name that the base lacks `declares` that var."""
    if not (isinstance(base.value, dict) and isinstance(own.value, dict)):
        return own
    entries = dict(base.value)
    for key, node in own.entries():
        if _is_null(node) and (key in entries or not declares):
            entries.pop(key, None)
        else:
            entries[key] = _merged(entries[key], node, key == "vars") if key in entries else node
    return own.with_value(entries)


def _is_null(node: Node) -> bool:
    """`css: #id` is left for the validator to explain."""
    return node.value is None or (node.plain and node.value in NULLS and not node.comment)


def _without(node: Node, *keys: str) -> Node:
    return node.with_value({key: value for key, value in node.entries() if key not in keys})
