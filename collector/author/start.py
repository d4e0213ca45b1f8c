"""What `new` starts from: a URL or a local file, and the settings of another spider."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from collector.errors import UsageError
from collector.infer.spider_text import no_template
from collector.spider.definition import Spider
from collector.spider.extends import with_bases
from collector.spider.load import load_spider, parse_spider, read_spider_text, require_env
from collector.spider.yaml.in_place import typed_data
from collector.spider.yaml.nodes import Position, Problems
from collector.spider.yaml.reader import read_yaml
from collector.spider.yaml.writing import flow
from collector.urls import resolve

COPIED = ("http", "auth", "login")


@dataclass(frozen=True)
class Start:
    url: str  # a file's is `file:`
    spider: Spider  # has the seed and the settings, and reads nothing
    file_seed: dict[str, str] | None = None
    sections: dict[str, Any] = field(default_factory=dict)  # to be written, as they were typed


def start_from(address: str, folder: Path, like: Path | None, settings: Mapping[str, str] | None) -> Start:
    """`folder` is where the spider will be, since its paths are relative to that."""
    url = resolve(address.strip())
    file = Path() if url else _local_file(address)
    if like:
        load_spider(like, reads_seeds=False)  # reports its mistakes
    seed = no_template(url) if url else {"files": file.as_posix()}
    text = flow({"seeds": [seed], **_sections_of(like, Path())})  # `folder` may not exist yet
    spider = parse_spider(text, "new.yaml", settings=settings)
    require_env(spider, COPIED)
    file_seed = None if url else {"files": _relative(file, folder)}
    return Start(url or file.as_uri(), spider, file_seed, _sections_of(like, folder))


def _local_file(address: str) -> Path:
    name = url2pathname(urlsplit(address).path) if address.startswith("file:") else address
    if os.path.isfile(name):
        return Path(os.path.abspath(name))
    if os.path.isdir(name):
        raise UsageError(
            f"{address} is a folder. Name one file in it, and widen `files` in the spider later."
        )
    is_host = re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S*)?", address)
    is_file = re.fullmatch(
        r"[^/]*\.(?:html?|xlsx?|ods|pdf|zip|[ct]sv|txt|jsonl?|xml)", address, re.IGNORECASE
    )
    meant = f" Did you mean https://{address}?" if is_host and not is_file else ""
    raise UsageError(f'"{address}" is neither an http or https URL nor a file.{meant}')


def _sections_of(like: Path | None, folder: Path) -> dict[str, Any]:
    """With the `vars` that they read. A secret stays a reference to the environment."""
    if like is None:
        return {}
    root = read_yaml(read_spider_text(like), Position(str(like)), Problems())
    root, _ = with_bases(root, read_spider_text, Problems())
    sections = {name: typed_data(root[name]) for name in COPIED if name in root and root[name].value}
    bundle = root.section("http").value.get("ca_bundle") if "http" in sections else None
    if bundle and "{{" not in bundle.value:
        sections["http"]["ca_bundle"] = _relative(Path(bundle.position.file).parent / bundle.value, folder)
    variables = typed_data(root["vars"]) if "vars" in root and root["vars"].value else {}
    read = {name: value for name, value in variables.items() if _reads_var(flow(sections), name)}
    return {"vars": read, **sections} if read else sections


def _reads_var(text: str, name: str) -> bool:
    return bool(re.search(rf"vars\W{{1,4}}{re.escape(name)}\b", text))


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()
