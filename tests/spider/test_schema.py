"""The loader walks the schemas itself. These tests hold it to what the jsonschema library makes of them."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from collector.cli.check import check
from collector.errors import SpiderError
from collector.spider.schema import load_schema
from collector.spider.yaml.nodes import Position, Problems
from collector.spider.yaml.reader import read_yaml
from collector.spider.yaml.validate import CONSTRAINTS, Validator, check_with_jsonschema

STRUCTURE = {"$ref", "type", "anyOf", "oneOf", "required", "properties", "propertyNames", "items"}
NOTES = {"$schema", "$defs", "$comment", "title", "description", "default", "x-read", "x-template"}
SCHEMA = load_schema("spider")


def subschemas(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    children += schema.get("anyOf", [])
    children += [schema.get(key) for key in ("items", "additionalProperties", "propertyNames")]
    for child in filter(None, children):
        yield from subschemas(child)


@pytest.mark.parametrize("name", ["spider", "hhy"])
def test_a_schema_is_valid_described_and_within_what_the_loader_knows(name):
    Draft202012Validator.check_schema(load_schema(name))
    whole = dict(load_schema(name))
    if name == "spider":
        assert (whole.pop("if"), whole.pop("else")) == ({"required": ["extends"]}, {"required": ["seeds"]})
    for schema in subschemas(whole):
        assert set(schema) <= {*STRUCTURE, *NOTES, *CONSTRAINTS, "additionalProperties"}
        for option in schema.get("oneOf", ()):
            assert set(option) - {"not"} == set(option.get("not", ["required"])) == {"required"}
        assert all(child.get("description") for child in schema.get("properties", {}).values())


def loader_accepts(data):
    problems = Problems()
    root = read_yaml(json.dumps(data), Position("shop.json"), problems)
    typed = Validator(SCHEMA, problems).validate(root, SCHEMA, "the spider")
    try:
        problems.raise_any()
    except SpiderError:
        return False
    check_with_jsonschema(typed, SCHEMA)
    return True


SCALARS = st.sampled_from(
    [None, True, -1, 0, 1, 404, 0.5, "", "a", "a b", "7d", "1MB", "row", "page", "json"]
)


@st.composite
def near(draw, schema, depth=0):
    """A value that mostly has the schema's shape."""
    while "$ref" in schema or "anyOf" in schema:
        if "anyOf" in schema:
            schema = draw(st.sampled_from(schema["anyOf"]))
        else:
            _, group, name = schema["$ref"].split("/")
            schema = SCHEMA[group][name]
    if depth > 4 or draw(st.integers(0, 9)) == 9:
        return draw(SCALARS | st.sampled_from([[], {}, {"odd": 1}, [[]]]))
    if "properties" in schema:
        keys = draw(
            st.lists(st.sampled_from(list(schema["properties"])), min_size=1, max_size=1 + (depth > 0))
        )
        return {key: draw(near(schema["properties"][key], depth + 1)) for key in keys}
    if "items" in schema:
        return draw(st.lists(near(schema["items"], depth + 1), max_size=2))
    if schema.get("additionalProperties"):
        return {"a": draw(near(schema["additionalProperties"], depth + 1))}
    return draw(SCALARS)


# These keys take text that an editor wants in quotes. The loader reads it as typed.
READ_AS_TEXT = {"sheet": (True, 0.5), "max_body": (0.5,), "max_download": (0.5,), "method": (True,)}


def as_read(value, key=None):
    if isinstance(value, dict):
        return {name: as_read(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(as_read, value))
    return json.dumps(value) if repr(value) in map(repr, READ_AS_TEXT.get(key, ())) else value


@settings(max_examples=600)
@given(near(SCHEMA))
def test_the_loader_and_jsonschema_agree(part):
    data = {"seeds": "https://a.example/"} | (part if isinstance(part, dict) else {})
    assert loader_accepts(data) == Draft202012Validator(SCHEMA).is_valid(as_read(data))


def test_only_a_file_that_extends_another_may_lack_seeds():
    assert Draft202012Validator(SCHEMA).is_valid({"extends": "_base.yaml", "each": "li"})
    assert not Draft202012Validator(SCHEMA).is_valid({"each": "li"})
    assert not loader_accepts({"each": "li"})


def test_check_gives_the_published_schema_the_last_word(tmp_path, monkeypatch):
    path = tmp_path / "shop.yaml"
    path.write_text("seeds: https://a.example/\nkeep_runs: 3\n")
    monkeypatch.setitem(SCHEMA["properties"]["keep_runs"], "multipleOf", 2)  # unknown to the loader
    error = CliRunner().invoke(check, [str(path)]).exception
    assert str(error).startswith(f"{path}:2:12: the schema does not allow this: 3 is not a multiple of 2.")


def test_loading_for_a_run_does_not_import_jsonschema():
    code = (
        "import sys; from collector.spider.load import parse_spider; "
        "parse_spider('seeds: https://a.example/', 'a.yaml'); assert 'jsonschema' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
