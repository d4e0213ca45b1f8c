"""Checks on what is sent over HTTP: a spider's text, and a run's vars. Each raises SpiderError.

Bounds are checked before any file that the spider names is looked at, so that no message tells of one.
"""

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from collector.confinement import CURE, YAML, Confinement, confined, env_objection
from collector.errors import SpiderError, UsageError
from collector.model import RunTimes
from collector.results.outputs.destinations import open_adapters
from collector.server.catalog import Catalog, SpiderFile, base_of, env_names_in, read_nodes
from collector.server.places import grants_of, named_places, refused_places
from collector.spider.definition import Spider
from collector.spider.hints import as_clause
from collector.spider.load import load_spider, parse_spider
from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import read_yaml
from collector.text import timestamp


def vet_text(catalog: Catalog, name: str, text: str, allow_programs: bool) -> Spider:
    """The spider that the text would be under this name. It may keep what the file there already has."""
    path, old = catalog.path_of(name), catalog.get(name)
    confinement, problems = catalog.confinement(old), Problems()
    root = read_yaml(text, Position(str(path)), Problems())
    with confined(confinement):
        _check_base(catalog, root, path, problems)
        for scalar in root.scalars():
            if objection := env_objection(env_names_in(scalar)):
                problems.add(scalar, as_clause(objection))
        problems.raise_any()
        spider = parse_spider(text, path, reads_seeds=False)
        _check_bounds(spider, confinement, root, problems)
        if any(map(confinement.objection, grants_of(spider, confinement))):
            problems.add(root, f"a path leads out of the served folder once a var changes. {CURE}")
        if not allow_programs and _programs(spider) - (_programs(old.spider) if old else set()):
            advice = "Start the server with --allow-programs, or use a processor that has a url."
            problems.add(_position(root, "processors"), f"this server runs no programs. {advice}")
        for other in catalog.all():
            if other.name != name:
                _check_neighbour(spider, old, other, root, problems)
        problems.raise_any()
        return parse_spider(text, path)


def vet_vars(catalog: Catalog, file: SpiderFile, variables: Mapping[str, str]) -> Spider:
    """The spider as a run with these vars would have it."""
    confinement, root, problems = catalog.confinement(file), read_nodes(file.path), Problems()
    if catalog.leads_outside(file.path):
        raise SpiderError([root.position.problem(file.error or "")])
    with confined(confinement):
        spider = load_spider(file.path, vars=variables, reads_seeds=False)
        if spider.name != file.spider.name:
            problems.add(_position(root, "name"), "these vars change the name. Make another spider for them.")
        _check_bounds(spider, confinement, root, problems)
    return spider


def _check_base(catalog: Catalog, root: Node, path: Path, problems: Problems) -> None:
    if not isinstance(root.value, dict) or "extends" not in root:
        return
    base = base_of(root)
    if base is not None and base == base_of(read_nodes(path)):
        return
    if base and "\0" not in base and not base.startswith("~") and "{" not in base:
        real = Path(os.path.realpath(path.parent / base))
        is_spider = real.parent == path.parent and not real.name.startswith("_")
        if real.name.endswith(YAML) and not is_spider and not catalog.leads_outside(real):
            return
    problems.add(
        root["extends"],
        '"extends" must name a YAML file in the served folder that is not itself a spider. '
        "Put what is shared in a file such as _base.yaml.",
    )


def _check_bounds(spider: Spider, confinement: Confinement, root: Node, problems: Problems) -> None:
    for key, objection in refused_places(spider, confinement):
        problems.add(_position(root, key), f"{objection}. {CURE}")
    if unknown := env_objection(set().union(*spider.env_names.values())):
        problems.add(root, as_clause(unknown))
    problems.raise_any()
    if spider.outputs and all(name in os.environ for name in spider.env_names.get("outputs", ())):
        try:
            open_adapters(spider, None, Path(), run=RunTimes(timestamp(time.time())))
        except UsageError as error:
            raise problems.fatal(_position(root, "outputs"), as_clause(str(error))) from None


def _check_neighbour(
    spider: Spider, old: SpiderFile | None, other: SpiderFile, root: Node, problems: Problems
) -> None:
    if other.spider.name.casefold() == spider.name.casefold():
        message = f"{other.path.name} has the same name, and the two would share their runs. Choose another."
        problems.add(_position(root, "name"), message)
    changes_vars = spider.vars != (old.spider.vars if old else {})
    if changes_vars and spider.path in other.bases and (other.error or any(named_places(other.spider))):
        message = f"{other.path.name} extends this spider, and may build paths from its vars."
        problems.add(_position(root, "vars"), f"{message} Change them in the file on the server.")


def _programs(spider: Spider) -> set[str]:
    return {repr((each.command, each.python)) for each in spider.processors if each.command or each.python}


def _position(root: Node, key: str) -> Position:
    """Of the first use of the key, or else of the file."""

    def uses(node: Node) -> Iterator[Position]:
        if isinstance(node.value, dict) and key in node:
            yield node[key].position
        if isinstance(node.value, dict | list):
            for child in node.value.values() if isinstance(node.value, dict) else node.value:
                yield from uses(child)

    return next(uses(root), root.position)
