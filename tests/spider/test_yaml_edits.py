import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.spider.yaml.in_place import (
    YamlEditError,
    entry_value,
    remove_entry,
    rename_entry,
    reorder_entries,
    set_entry,
)

TEXT = """\
# My spider.
seeds: [http://a.example/]   # the start

# What to read.
fields:
  # The name.
  name: h2  # kept
  price:
    css: .price
    required: true

http: {rate: 0.5, retries: 1}
"""


def test_a_changed_entry_keeps_its_comments_and_the_rest_of_the_text():
    assert set_entry(TEXT, ["fields", "name"], "h3 a") == TEXT.replace("name: h2", "name: h3 a")


def test_a_new_entry_goes_last_in_its_mapping():
    changed = set_entry(TEXT, ["fields", "url"], {"css": "a", "attr": "href"}, beside="e.g. /a")
    assert changed == TEXT.replace("true\n", "true\n  url: {css: a, attr: href}  # e.g. /a\n")
    assert set_entry(TEXT, ["schedule"], "0 6 * * *", above="Daily.").endswith(
        '1}\n\n# Daily.\nschedule: "0 6 * * *"\n'
    )


def test_missing_mappings_are_made_and_empty_ones_removed():
    changed = set_entry(TEXT, ["pages", "detail", "fields", "a"], "b")
    assert changed == TEXT + "pages:\n  detail:\n    fields:\n      a: b\n"
    assert remove_entry(changed, ["pages", "detail", "fields", "a"]) == TEXT


def test_values_in_braces_keep_their_meaning():
    assert set_entry(TEXT, ["http", "retries"], 3) == TEXT.replace("retries: 1", "retries: 3")
    price = entry_value(TEXT, ["fields", "price"])
    assert set_entry(TEXT, ["fields", "price"], price) == TEXT
    assert "  cost: {css: .price, required: true}\n" in set_entry(TEXT, ["fields", "cost"], price)
    assert reorder_entries(TEXT, ["http"], ["retries", "rate"]).endswith("{retries: 1, rate: 0.5}\n")
    assert remove_entry(TEXT, ["http", "rate"]).endswith("\nhttp: {retries: 1}\n")


def test_an_entry_moves_and_goes_with_the_comment_above_it():
    moved = reorder_entries(TEXT, ["fields"], ["price", "name"])
    assert "required: true\n  # The name.\n  name: h2  # kept\n\nhttp" in moved
    assert "The name" not in remove_entry(TEXT, ["fields", "name"])
    assert rename_entry(TEXT, ["fields", "name"], "no") == TEXT.replace("  name:", '  "no":')


def test_windows_line_ends_and_json_are_edited_too():
    assert set_entry("a: 1\r\nb: 2", ["c"], "d") == "a: 1\r\nb: 2\r\nc: d"
    assert set_entry('{"a": "1", "b": {"c": 2}}', ["b", "d"], "e") == '{"a": "1", "b": {"c": 2, "d": "e"}}'


def test_an_alias_is_written_out_to_be_changed_and_never_loses_its_anchor():
    text = "a: &a\n  x: 1\nb: *a\n"
    assert set_entry(text, ["b", "x"], 2) == "a: &a\n  x: 1\nb: {x: 2}\n"
    for keys in (["b", "x"], ["a"]):
        with pytest.raises(YamlEditError, match="shared"):
            remove_entry(text, keys)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(min_size=1, max_size=12), st.text(max_size=20))
def test_any_text_comes_back_as_it_was_set(key, value):
    expected = yaml.safe_load(TEXT)
    expected["fields"][key] = value
    assert yaml.safe_load(set_entry(TEXT, ["fields", key], value)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("flow_style", [True, False, None])
@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_entries_are_moved_renamed_and_removed_in_every_style(name, flow_style, newline):
    fields = {"a": "h1", "b": {"css": "p", "all": True}, "c": ["i", {"label": "x\ny"}]}
    style = {"default_flow_style": flow_style, "line_break": newline, "sort_keys": False}
    text = yaml.safe_dump({"fields": fields, "pages": {}}, **style)
    keys, others = ["fields", name], {key: fields[key] for key in fields if key != name}
    edits = {
        reorder_entries(text, ["fields"], [name, *others]): {name: fields[name], **others},
        rename_entry(text, keys, "z z"): {key.replace(name, "z z"): fields[key] for key in fields},
        remove_entry(text, keys): others,
        set_entry(text, keys, "q", beside="e.g. 1"): {**fields, name: "q"},
        set_entry(text, ["pages", "p", "each"], "q", above="Rows."): fields,
    }
    for edited, expected in edits.items():
        assert list(yaml.safe_load(edited)["fields"].items()) == list(expected.items())
        assert edited.count("\n") == edited.count(newline)
