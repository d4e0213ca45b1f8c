"""Builds a Spider from validated nodes, and runs the checks that span its sections."""

import json
import re
from hashlib import blake2b
from pathlib import Path
from typing import Any

from collector.spider.build import datasets as flow
from collector.spider.build import settings
from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.build.login import build_login
from collector.spider.build.notify import build_recipients
from collector.spider.build.page_types import build_page_type
from collector.spider.build.schedule import build_schedule
from collector.spider.build.seeds import build_seed
from collector.spider.build.syntax import locale_problem
from collector.spider.changes import part_digests
from collector.spider.definition import START, Expect, Spider
from collector.spider.templates.template import Template
from collector.spider.yaml.nodes import Node, Problems

MAY_CHANGE = frozenset(
    {"http", "auth", "login", "limits", "expect", "outputs", "description", "notify", "schedule"}
)
ORDER_MATTERS = frozenset({"fields", "for", "replace", "carry", "query", "form"})
MAX_NAME_BYTES = 63  # of a PostgreSQL identifier


def assemble(
    root: Node, path: Path, variables: dict[str, Any], problems: Problems, reads_seeds: bool
) -> Spider:
    """The result is usable only if `problems` is still empty."""
    named = root.section("pages")
    nodes = {START: root} | {name: named.section(name) for name in named.value if name != START}
    build = BuildContext(path, problems, variables, [*nodes, *named.invalid], reads_seeds)
    build.forbid(named, [START], "is the page type at the top level. Move its keys there, or rename it.")
    build.locale = build.optional_text(root, "locale", locale_problem)
    seeds = tuple(build_seed(build, node) for node in root.get_list("seeds"))
    pages = {name: build_page_type(build, name, node) for name, node in nodes.items()}

    seeds = tuple(flow.with_later_names(build, seed, pages) for seed in seeds)
    flow.check_merge_cycles(build, pages, nodes)
    carried = flow.carried_values(seeds, pages)
    datasets = flow.plan_datasets(seeds, pages, carried)
    flow.assign_keys(build, datasets, pages, nodes)
    flow.check_dataset_names(build, pages, nodes, datasets)
    flow.check_incremental(build, root, datasets)
    processors = settings.build_processors(build, root.get_list("processors"), list(datasets))
    for processor in processors:
        datasets.setdefault(processor.tag, flow.DatasetColumns(open_ended=True))
    flow.check_filled(build, root.section("expect").section("filled"), datasets)

    fixed = _fixed_settings(root, variables)
    spider = Spider(
        name=_name(build, root),
        path=path,
        seeds=seeds,
        pages=pages,
        **root.pick("description", "cache", "keep_runs"),
        incremental=bool(root.get("incremental")),
        watermark=flow.build_watermark(build, root, datasets),
        reads_previous=build.reads_previous(),
        vars=variables,
        scope=settings.build_scope(build, root.section("scope")),
        http=settings.build_http(build, root.section("http")),
        auth=settings.build_auth(build, root.section("auth")),
        login=build_login(build, root.section("login")),
        limits=settings.build_limits(build, root.section("limits")),
        expect=Expect(**root.section("expect").data),
        processors=processors,
        schedule=build_schedule(build, root),
        outputs=tuple(_output(build, node) for node in root.get_list("outputs")),
        notify=build_recipients(build, root.get_list("notify")),
        datasets={name: columns.layout for name, columns in datasets.items()},
        env_names=build.env_names,
        fingerprint=_digest(fixed),
        parts=part_digests(_canonical(fixed)),
        seeds_digest=_digest([node.data for node in root.get_list("seeds")]),
        vars_digest=_digest(variables),
    )
    if not spider.watermark and "incremental" not in root.invalid and not root.section("incremental").invalid:
        build.forbid_watermark()
    build.check_names(carried, flow.seed_names_by_page(seeds, pages))
    return spider


def _name(build: BuildContext, root: Node) -> str:
    if "name" not in root:
        stem = re.sub(r"(?<=.)\.[^.]+$", "", build.path.name)  # Path.stem differs between Pythons
        name = re.sub(r"[^\w. -]+", "-", stem).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        return name.strip(". -") or "spider"
    if len(root.get("name").encode()) > MAX_NAME_BYTES:
        build.problems.add(root["name"], f"this name is longer than {MAX_NAME_BYTES} bytes. Shorten it.")
    return str(root.get("name"))


def _output(build: BuildContext, node: Node) -> Template:
    if isinstance(node.value, dict) and not any(map(node.was_given, ("adapter", "path", "url"))):
        build.problems.add(node, 'this output does not say where it goes. Add "path", "url" or "adapter".')
    return build.template(node, TemplateScope("outputs", env=True))


def _fixed_settings(root: Node, variables: dict[str, Any]) -> dict[str, Any]:
    """Unfinished runs store their digest, so it must stay the same for the same file in later versions."""
    return {key: value for key, value in root.data.items() if key not in MAY_CHANGE} | {"vars": variables}


def _digest(value: Any) -> str:
    return blake2b(json.dumps(_canonical(value)).encode(), digest_size=16).hexdigest()


def _canonical(value: Any, ordered: bool = False) -> Any:
    if isinstance(value, dict):
        keys = value if ordered else sorted(value)
        return {key: _canonical(value[key], not ordered and key in ORDER_MATTERS) for key in keys}
    return [_canonical(item) for item in value] if isinstance(value, list) else value
