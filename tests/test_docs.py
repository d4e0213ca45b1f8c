"""The README and the docs: each YAML block is a valid spider, each key is named, and links work."""

import re
import textwrap
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from collector.spider.load import parse_spider
from collector.spider.schema import load_schema

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```ya?ml\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INPUT_FILE = re.compile(r"""(?:extends|urls_from|rows_from|files): ["']?([\w./-]+)""")


def blocks():
    for path in PAGES:
        page = path.read_text(encoding="utf-8")
        for block in BLOCK.finditer(page):
            line = page.count("\n", 0, block.start()) + 1
            yield pytest.param(textwrap.dedent(block[1]), id=f"{path.name}:{line}")


@pytest.mark.parametrize("text", list(blocks()))
def test_an_example_is_valid(text, tmp_path):
    if not re.search("^seeds:", text, re.MULTILINE):
        text += "seeds: https://example.com/\n"
    for name in INPUT_FILE.findall(text.replace("*", "x")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert parse_spider(text, tmp_path / "example.yaml").seeds
    Draft202012Validator(load_schema("spider")).validate(yaml.load(text, EditorLoader))


class EditorLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """Reads as editors do, by YAML 1.2: a date or `NO` is text."""


EditorLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
EditorLoader.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, node: {"true": True, "false": False}.get(node.value, node.value)
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*\.md)?(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = (page.parent / (name or page.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", target.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings)]


def test_the_docs_name_every_key():
    docs = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    keys = set(keys_in(load_schema("spider")))
    assert [key for key in sorted(keys) if not re.search(rf"[`.{{ ]{key}[`:]", docs)] == []


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    if isinstance(schema, dict | list):
        for child in schema.values() if isinstance(schema, dict) else schema:
            yield from keys_in(child)
