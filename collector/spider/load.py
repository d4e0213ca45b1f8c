"""Loads a spider: read the YAML, apply overrides, validate against the schema, and build the Spider.

Each stage records a mistake and carries on without that value, so the user sees all of them at once,
before any request. A Spider that is returned needs no further checks.
"""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from collector import logs
from collector.errors import UsageError
from collector.spider.build import hhy
from collector.spider.build.assemble import assemble
from collector.spider.build.variables import read_vars, render_at_load, with_setting
from collector.spider.definition import Spider
from collector.spider.encodings import open_text
from collector.spider.extends import with_bases
from collector.spider.hints import closest_file
from collector.spider.schema import load_schema
from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import MAX_CHARACTERS, read_yaml
from collector.spider.yaml.validate import Validator, check_with_jsonschema

ENV_SECTIONS = frozenset({"auth", "login", "http", "outputs", "processors", "notify"})
SUFFIXES = (".yaml", ".yml", ".json")

Overrides = Mapping[str, str] | None


def load_spider(path: str | Path, **options: Any) -> Spider:
    """`parse_spider` for a file. Raises UsageError if it cannot be read."""
    return parse_spider(read_spider_text(path), path, **options)


def read_spider_text(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:  # perhaps a pipe, or far too large: a character has up to 4 bytes
            decoded, garbling = open_text(io.BytesIO(file.read(4 * (MAX_CHARACTERS + 2))))
    except OSError as error:
        hint = "Give the path of a YAML or JSON file."
        if match := closest_file(Path(path), SUFFIXES):
            hint = f"Did you mean {Path(path).with_name(match)}?"
        raise UsageError(f"Cannot read the spider {path}: {error.strerror}. {hint}") from None
    if garbling:
        logs.say(f"Warning: {path}:{garbling.line}: this line {garbling.message}.", "warning")
    return decoded.read()


def parse_spider(
    text: str | Node,
    path: str | Path,
    *,
    vars: Overrides = None,
    settings: Overrides = None,
    reads_seeds: bool = True,
    run_jsonschema: bool = False,
    within: Path | None = None,
) -> Spider:
    """Raises SpiderError with every mistake. The path names the spider and locates its input files.

    `vars` are text. `settings` map dotted keys, such as "http.rate", to YAML. Unless the caller
    `reads_seeds`, seed files need not exist. `run_jsonschema` is optional because its import is slow.
    `extends` may name no file outside the folder `within`.
    """
    problems = Problems()
    root = text if isinstance(text, Node) else read_yaml(text, Position(str(path)), problems)
    if not isinstance(root.value, dict):
        found = "is not a mapping of keys to values" if root.value else "is empty"
        raise problems.fatal(
            root.position, f'the spider {found}. Start it with "seeds: [https://example.com/]".'
        )
    if hhy.is_hhy(root):
        root = hhy.as_spider(root, problems)
    settings = dict(settings or {})
    if "extends" in settings:
        root = with_setting(root, "extends", settings.pop("extends"), problems)
    root, bases = with_bases(root, read_spider_text, problems, within)
    for setting, value in settings.items():
        root = with_setting(root, setting, value, problems)

    schema = load_schema("spider")
    variables = read_vars(_declared_vars(root), vars or {}, problems)

    def render(node: Node, section: str) -> Node | None:
        return render_at_load(node, variables, problems, env=section in ENV_SECTIONS)

    typed = Validator(schema, problems, render).validate(root, schema, "the spider")
    assert typed is not None
    spider = assemble(typed, Path(os.path.abspath(path)), variables, problems, reads_seeds)
    problems.raise_any()
    if run_jsonschema:
        check_with_jsonschema(typed, schema)
    return replace(spider, bases=tuple(bases))


def require_env(spider: Spider, sections: Iterable[str] | None = None) -> None:
    """Raise UsageError unless every variable that these top-level sections read (by default, all) is set."""
    chosen = spider.env_names if sections is None else sections
    needed = {name for section in chosen for name in spider.env_names.get(section, ())}
    unset = sorted(name for name in needed if name not in os.environ)
    if unset:
        advice = "{0} reads the environment variable {1}, which is not set. Set it with: export {1}=..."
        raise UsageError("\n".join(advice.format(spider.path.name, name) for name in unset))


def _declared_vars(root: Node) -> Node:
    """Vars are needed to validate the rest. Their own mistakes are reported in the full pass."""
    schema = load_schema("spider")
    typed = Validator(schema, Problems()).validate(root.section("vars"), schema["properties"]["vars"], "")
    return typed if typed is not None and typed.value else Node({}, root.position)
