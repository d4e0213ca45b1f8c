"""HHY Collector configs, rewritten as spiders. Values keep their positions, so errors name their lines."""

import re
from typing import Any
from urllib.parse import quote

from collector.spider.schema import load_schema
from collector.spider.yaml.nodes import Node, Problems, node_of
from collector.spider.yaml.validate import Validator

TIMEOUT = 10
KEY_MAP: dict[str, list[tuple[str, ...]]] = {
    "project": [("description",)],
    "seeds": [("seeds",)],
    "parallelism": [("http", "concurrency"), ("http", "per_host")],
    "user_agent": [("http", "user_agent")],
    "root_selector": [("each", "css")],
    "max_results": [("max_results",)],
    "follow_selector": [("follow", "links", "css")],
    "allowed_domains": [("scope", "domains")],
    "allow_private_networks": [("scope", "private")],
    "max_depth": [("limits", "max_depth")],
    "max_pages": [("limits", "max_pages")],
}


def is_hhy(root: Node) -> bool:
    marks = {"project", "root_selector", "schema", "parallelism"} & root.value.keys()
    return "fields" not in root and "pages" not in root and (len(marks) > 1 or "schema" in marks)


def as_spider(root: Node, problems: Problems) -> Node:
    schema = load_schema("hhy")
    config = Validator(schema, problems).validate(root, schema, "the config")
    assert config is not None
    spider: dict[str, Any] = {"http": {"timeout": TIMEOUT}}
    for key, targets in KEY_MAP.items():
        for *sections, name in targets if config.get(key, "") not in ("", []) else ():
            section = spider
            for step in sections:
                section = section.setdefault(step, {})
            section[name] = config[key]
    if prefixes := config.get("allowed_path_prefixes"):
        encoded = (quote("/" + prefix.removeprefix("/"), safe="/%:@!$&'()*+,;=?[]|") for prefix in prefixes)
        paths = "|".join(map(re.escape, encoded))
        spider.setdefault("scope", {})["match"] = f"^https?://[^/]+(?:{paths})"
    if fields := config.section("schema").value:
        spider["fields"] = config["schema"].with_value(
            {name: _field(fields[name], problems) for name in fields}
        )
    for name in (name for name in fields if name.startswith("_")):
        problems.add(
            fields[name].at_key, f'"{name}" would not be written. Rename it without the leading "_".'
        )
    if "seeds" not in spider:
        problems.raise_any()
    return node_of(spider, root.position)


def _field(node: Node, problems: Problems) -> Node:
    steps = {key: node[key] for key in ("all", "required", "trim") if key in node}
    if "selector" in node:
        steps["css"] = node["selector"]
    if node.get("value") == "html":
        steps["type"] = node["value"]
    elif node.get("value") == "attr":
        if node.get("name"):
            steps["attr"] = node["name"]
        else:
            problems.add(node["value"], '"attr" needs a "name". Add the name of the attribute to read.')
    return node.with_value(steps)
