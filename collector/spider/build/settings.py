"""The sections that apply to a whole spider: scope, http, auth, limits and processors."""

import re
from dataclasses import replace
from typing import Any

from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.definition import RECORDS, Auth, Http, Limits, Processor, Scope
from collector.spider.hints import one_of
from collector.spider.templates.template import Template
from collector.spider.yaml.nodes import Node
from collector.spider.yaml.scalars import byte_count, seconds
from collector.urls import hostname_of, origin_of, resolve

AUTH_KINDS = ("bearer", "basic", "headers", "query", "oauth2")


def _env_scope(section: str) -> TemplateScope:
    return TemplateScope(section, built_in=("vars",), env=True)


def _durations(build: BuildContext, node: Node, *keys: str) -> dict[str, Any]:
    durations = {key: seconds(value) for key, value in node.pick(*keys).items() if value is not None}
    zero = (key for key, value in durations.items() if not value)
    build.forbid(node, zero, "cannot be 0. Give it a duration such as 30s, or leave it out.")
    return durations


def build_scope(build: BuildContext, node: Node) -> Scope:
    domains = tuple(_domain(build, item) for item in node.get_list("domains"))
    ignored = frozenset(item.value for item in node.get_list("ignore_params"))
    private = node.get("private")
    return Scope(domains, build.url_filter(node), private is True, ignored, public_only=private == "never")


def _domain(build: BuildContext, node: Node) -> str:
    if node.value == "*":
        return "*"
    host = re.sub(r"^(https?://|\*?\.)|/$", "", node.value.strip())
    url = resolve(f"http://[{host}]/" if host.count(":") > 1 and "[" not in host else f"http://{host}/")
    if url is None or re.search(r"[/*?#@,\s]", host):
        advice = 'Give one such as example.com, and use "match" for paths.'
        build.problems.add(node, f'"{node.value}" is not a host name. {advice}')
    return hostname_of(url) if url else host


def build_http(build: BuildContext, node: Node) -> Http:
    scope = _env_scope("http")
    texts = (key for key in ("user_agent", "proxy", "ca_bundle") if key in node)
    values = node.pick(
        "concurrency", "per_host", "rate", "retries", "max_redirects", "legacy_tls", "give_up_after"
    )
    values |= {key: build.template(node[key], scope) for key in texts}
    if "ca_bundle" in node:
        values["ca_folder"] = build.folder_of(node["ca_bundle"])
    return Http(
        **values,
        **_durations(build, node, "timeout"),
        backoff=seconds(node.get("backoff", Http.backoff)),
        obey_robots=node.get("robots") != "ignore",
        headers=build.templates(node.section("headers"), scope),
    )


def build_auth(build: BuildContext, node: Node) -> Auth:
    origins = tuple(_origin(build, item) for item in node.get_list("origins"))
    kinds: list[Any] = [key for key in node.value if key in AUTH_KINDS]
    if not kinds:
        return Auth(origins=origins)
    kind, *others = kinds
    build.forbid(node, others, f'and "{kind}" cannot be used together. Keep one of {one_of(AUTH_KINDS)}.')
    given = node.with_value({"token": node[kind]}) if kind == "bearer" else node[kind]
    if kind == "oauth2":
        given = _oauth2_values(build, given)
    values = build.templates(given, _env_scope("auth"))
    if kind == "oauth2" and "scope" in values:
        values["scope"] = Template(" ".join(values["scope"].source))
    return Auth(kind, values, origins)


def _oauth2_values(build: BuildContext, node: Node) -> Node:
    """Each of `params` stands beside the other values, as `params.NAME`."""
    if not (node.was_given("client_secret") or node.was_given("refresh_token")):
        build.problems.add(node, '"oauth2" needs "client_secret" or "refresh_token". Add one, from env.')
    params = {f"params.{name}": value for name, value in node.section("params").entries()}
    return node.with_value({name: value for name, value in node.entries() if name != "params"} | params)


def _origin(build: BuildContext, node: Node) -> str:
    url = resolve(node.value)
    if url is None or url != f"{origin_of(url)}/":
        build.problems.add(node, f'"{node.value}" is not an origin. Write it as https://api.example.com.')
    return origin_of(url) if url else ""


def build_limits(build: BuildContext, node: Node) -> Limits:
    sizes = {key: byte_count(node.get(key, getattr(Limits, key))) for key in ("max_body", "max_download")}
    for key in (key for key, size in sizes.items() if not size):
        build.problems.add(node[key], f'"{key}" cannot be 0. Give it a size such as 32MB.')
    durations = _durations(build, node, "max_time", "extract_timeout")
    return Limits(**node.pick("max_pages", "max_depth"), **durations, **sizes)


def build_processors(
    build: BuildContext, nodes: list[Node], own_datasets: list[str]
) -> tuple[Processor, ...]:
    untagged = RECORDS if len(nodes) == 1 and not own_datasets else ""
    taken = {name.casefold(): "the spider's own records" for name in own_datasets}
    processors = []
    for node in nodes:
        tag = node.get("tag") or node.get("use") or untagged
        if not tag and not node.invalid:
            build.problems.add(
                node, 'this processor has no "tag". Add one, to name the dataset for its data.'
            )
        elif tag and tag.casefold() in taken:
            message = f'the dataset "{tag}" already takes {taken[tag.casefold()]}. Give this another "tag".'
            build.problems.add(node.value.get("tag", node), message)
        taken[tag.casefold()] = "another processor's data"
        processors.append(_processor(build, node, tag))
    return tuple(processors)


def _processor(build: BuildContext, node: Node, tag: str) -> Processor:
    scope = _env_scope("processors")
    if not node.was_given("url"):
        build.forbid(node, ["headers"], 'are sent only to a processor that has a "url". Remove them.')
    processor = Processor(
        tag=tag,
        folder=build.folder_of(node.value.get("command") or node.value.get("python") or node),
        **node.pick("use", "python", "channels"),
        **_durations(build, node, "timeout"),
        url=build.optional(node, "url", scope),
        command=tuple(build.template(word, scope) for word in node.get_list("command")),
        headers=build.templates(node.section("headers"), scope),
        config=build.optional(node, "config", scope),
        pages=frozenset(map(build.page_name, node.get_list("pages"))) if "pages" in node else None,
    )
    config = node.section("config")
    if processor.use == "crawler-html" and isinstance(config.value, dict) and "validate" in config:
        if not isinstance(config.get("validate"), bool):
            build.problems.add(config["validate"], '"validate" is not true or false. Give it one of them.')
        return replace(processor, validate=config.get("validate") is True)
    return processor
