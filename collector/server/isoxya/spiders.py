"""The spider that a crawl stands for."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from collector.fetch.addresses import is_public
from collector.processors.builtins.crawler_html import REDIRECTS
from collector.server.isoxya.hrefs import crawl_href, format_time
from collector.server.isoxya.resources import Crawl, Plugin, Site
from collector.spider.templates.template import is_template
from collector.urls import hostname_of, origin_of, resolve

LIST_FILE = "pages.jsonl"
LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".home.arpa")


def spider_of(
    crawl: Crawl, site: Site, processors: Sequence[Plugin], streamers: Sequence[Plugin], public_only: bool
) -> dict[str, Any]:
    asked, home = crawl.asked, resolve(site.url) or site.url
    # Two processors may share a tag, and a tag need not be fit to name a dataset.
    datasets = {f"processor_{number}": each for number, each in enumerate(processors, 1)}
    own = {"began": format_time(crawl.created), "href": crawl_href(site.url, crawl.created)}
    overrides = {
        name: {"crawl": own, "processor": {"href": each.href, "tag": each.tag}}
        for name, each in datasets.items()
    }
    limits = {"max_pages": asked["pages_max"], "max_depth": asked["depth_max"] and asked["depth_max"] - 1}
    spider = {
        "name": spider_name(crawl),
        "seeds": home,
        # A redirect is a page like any other: it is followed if a processor returns its target.
        "allow_status": sorted(REDIRECTS),
        "scope": {
            "domains": hostname_of(home),
            "exclude": f"^(?!{re.escape(origin_of(home))}/)",  # unlike `match`, it holds for seeds too
            "private": "never" if public_only else False,
        },
        "http": {
            "user_agent": asked["agent"],
            "rate": site.rate_limit,
            "per_host": site.channels,
            "concurrency": site.channels,
            "give_up_after": 0,
        },
        "limits": {name: value for name, value in limits.items() if value is not None},
        "cache": False,
        "processors": [
            {"url": each.url, "tag": name, "channels": each.channels, **_config(asked, each)}
            for name, each in datasets.items()
        ],
        "outputs": [
            {"adapter": "streamer", "url": each.url, "channels": each.channels, "overrides": overrides}
            for each in streamers
        ],
    }
    seeds = {"seeds": {"rows_from": LIST_FILE, "url": "{{ row.url }}"}} if asked["list"] else {}
    return dict(literal(spider)) | seeds


def spider_name(crawl: Crawl) -> str:
    return f"isoxya-{crawl.created}"


def _config(asked: dict[str, Any], processor: Plugin) -> dict[str, Any]:
    config = asked["processor_config"].get(processor.tag)
    return {} if config is None else {"config": config}


def literal(value: Any) -> Any:
    """The value as a spider must spell it, so that a client's text is never taken for a template."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(literal, value))
    return f"{{{{ {json.dumps(value, ensure_ascii=False)} }}}}" if is_template(value) else value


def is_local(site: str) -> bool:
    """Whether its name alone shows that it is no public site. A lookup's answer is up to the name's owner."""
    hostname = hostname_of(f"{site}/").strip("[]")
    with suppress(ValueError):
        return not is_public(hostname)
    return "." not in hostname or hostname.endswith(LOCAL_SUFFIXES)
