"""The entries of `notify`."""

import re

from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.definition import Recipient
from collector.spider.yaml.nodes import Node

URL_START = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]*://|\{[{%])")


def build_recipients(build: BuildContext, nodes: list[Node]) -> tuple[Recipient, ...]:
    entries = (node.with_value({"url": node}) if isinstance(node.value, str) else node for node in nodes)
    return tuple(_recipient(build, entry) for entry in entries if "url" in entry)


def _recipient(build: BuildContext, node: Node) -> Recipient:
    if not URL_START.match(node.get("url")):
        advice = "Start it with https://, or with a service of Apprise's such as mailto:// or slack://."
        build.problems.add(node["url"], f"this is not a URL to send notices to. {advice}")
    url = build.template(node["url"], TemplateScope("notify", built_in=("vars",), env=True))
    return Recipient(url, frozenset(node.get("when", Recipient.when)))
