import json
import math
import pickle
import textwrap

import pytest
import yaml

from collector.errors import SpiderError, UsageError
from collector.spider.definition import DatasetLayout, Range, Selector
from collector.spider.load import load_spider, parse_spider, require_env
from collector.spider.yaml import reader

SEEDS = "seeds: https://a.example/\n"


def load(text, **overrides):
    text = textwrap.dedent(text)
    return parse_spider(text if "seeds:" in text else SEEDS + text, "shop.yaml", **overrides)


def field(spider, name="a"):
    [selector] = spider.pages["start"].fields[name]
    return selector


def test_defaults():
    spider = load("fields: {a: h1}")
    assert (spider.name, spider.http.rate, spider.limits.max_body) == ("shop", 2, 32 << 20)
    assert spider.datasets == {"records": DatasetLayout((), ("a",))}
    assert pickle.loads(pickle.dumps(spider)) == spider


@pytest.mark.parametrize("text", ["NO", "on", "12:30", "0123", "1.10", "2024-02-29", "1e3", "0x1F", "1_000"])
def test_scalars_stay_as_typed(text):
    spider = load(f"""
        vars: {{v: {text}}}
        seeds: {{url: https://a.example/?q, for: {{x: [{text}]}}, query: {{q: {text}}}, form: {{f: {text}}}}}
        fields:
          {text}: {{label: {text}, map: {{{text}: x}}}}
    """)
    [seed] = spider.seeds
    request, selector = seed.request, field(spider, text)
    found = [spider.vars["v"], *seed.combinations["x"], request.query["q"].source, request.form["f"].source]
    assert [*found, selector.label, *selector.map] == [text] * 6


def test_data_has_real_numbers():
    spider = load("""
        vars: {n: 5, on: true}
        seeds: {url: https://a.example/, json: {a: 1.10, b: [2, NO, null, "3", 0123]}}
        fields: {a: {css: p, default: 0, map: {true: 1.50}}}
    """)
    assert spider.vars == {"n": 5, "on": True}
    assert spider.seeds[0].request.json.source == {"a": 1.1, "b": [2, "NO", None, "3", "0123"]}
    assert (field(spider).default, field(spider).map) == (0, {"true": 1.5})


def test_durations_and_sizes():
    spider = load("""
        revisit: never
        pages: {a: {revisit: 7d}, b: }
        http: {timeout: 1m30s, backoff: 250ms}
        limits: {max_time: 2h, max_body: 1.5MB, extract_timeout: 2.5, max_pages: null}
    """)
    assert [page.revisit for page in spider.pages.values()] == [math.inf, 604800, None]
    assert (spider.http.timeout, spider.http.backoff) == (90, 0.25)
    limits = spider.limits
    assert (limits.max_time, limits.max_body, limits.extract_timeout) == (7200, 3 << 19, 2.5)


@pytest.mark.parametrize(
    ("page", "step", "whole"),
    [
        ("each: li", "css", False),
        ("format: xml\neach: //item", "xpath", False),
        ("format: json", "jmespath", False),
        ("format: json\neach: items", "jmespath", True),
        ("format: jsonl", "jmespath", True),
        ("format: csv", "column", True),
        ("format: text", "regex", False),
        ("each: {table: table}", "column", True),
        ("each: {css: script, jmespath: items}", "jmespath", True),
        ("each: {metadata: jsonld}", "jmespath", True),
        ("each: {css: dl, fields: {a: dt}}", "jmespath", True),
        ("format: json\neach: {jmespath: html, css: li}", "css", False),
        ("each: {css: pre, split: ';'}", "regex", False),
    ],
)
def test_a_bare_string_is_in_the_rows_language(page, step, whole):
    assert field(load(f"{page}\nfields: {{a: x}}")) == Selector(**{step: "x"})
    assert load(page).pages["start"].whole_rows is whole


def test_the_language_of_nested_fields_links_and_page_level_selectors():
    start = load("""
        each: {table: table}
        fields:
          a: {column: c, css: li, fields: {b: x}}
          c: {from: page, css: script, jmespath: d, fields: {b: x}}
          d: ""
        pagination: {next: x}
        follow: [{links: x, page: p}, {links: x, page: p, merge: true}]
        pages: {p: {}}
    """).pages["start"]
    css, jmespath = (Selector(css="x"),), (Selector(jmespath="x"),)
    assert [start.fields[name][0].fields["b"] for name in "ac"] == [css, jmespath]
    assert start.fields["d"] == (Selector(),)
    assert start.pagination.next == start.follow[0].links == css
    assert start.follow[1].links == (Selector(column="x"),)


def test_columns_come_through_carry_and_merge_chains():
    spider = load("""
        seeds: {url: https://a.example/, carry: {source: x}}
        key: ref
        fields: {ref: b, _help: i}
        follow: [{links: a, page: hop, merge: true}, {links: a.w, page: writer}]
        pages:
          detail: {fields: {title: {value: "{{ _help }} {{ source }}"}, ref: b}}
          hop: {follow: {links: a, page: detail}}
          writer: {dataset: writers, fields: {name: h1}}
        processors: {use: spellchecker}
    """)
    assert spider.datasets == {
        "records": DatasetLayout(("ref",), ("source", "ref", "title")),
        "writers": DatasetLayout((), ("source", "name")),
        "spellchecker": DatasetLayout(),
    }


def test_rows_that_merge_into_nothing_keep_their_dataset():
    spider = load("dataset: rows\nfields: {a: b}\nfollow: {links: a, page: p, merge: true}\npages: {p: {}}")
    assert list(spider.datasets) == ["rows"]


def test_a_sole_processor_writes_records():
    assert [item.tag for item in load("processors: {url: http://127.0.0.1:1/}").processors] == ["records"]


def test_vars_are_text_and_can_stand_for_numbers_and_selectors():
    spider = load(
        """
        vars: {id: 1, last: 3, box: .a, towns: [Ayr, NO]}
        seeds: {url: https://a.example/, for: {n: {from: 1, to: "{{ vars.last }}"}, town: "{{ vars.towns }}"}}
        fields: {a: {css: "{{ vars.box }} p", regex: "x{{2}}"}}
        limits: {max_pages: "{{ vars.last | int * 2 }}"}
        """,
        vars={"id": "007", "last": "9"},
    )
    assert (spider.vars["id"], spider.limits.max_pages) == ("007", 18)
    assert spider.seeds[0].combinations == {"n": Range(1, 9), "town": ("Ayr", "NO")}
    assert (field(spider).css, field(spider).regex) == (".a p", "x{{2}}")


def test_set_overrides_anything_and_leaves_aliases_alone():
    settings = {"http.rate": "5", "fields.a.css": "h2", "seeds[0]": "https://b.example/", "key": "[a, b]"}
    spider = load(
        "fields: {a: &shared {css: h1}, b: *shared, c: {<<: *shared, all: true}}", settings=settings
    )
    assert (spider.http.rate, spider.seeds[0].request.url.source) == (5, "https://b.example/")
    assert [field(spider, name).css for name in "abc"] == ["h2", "h1", "h1"]
    assert spider.pages["start"].key == ("a", "b")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"vars": {"bsae": "x"}}, '--var bsae: .* Did you mean "base"'),
        ({"settings": {"http.rat": "5"}}, '--set http.rat: unknown key "rat". Did you mean "rate"'),
        ({"settings": {"http.rate": "fast"}}, '--set http.rate: "rate" cannot be "fast"'),
        ({"settings": {"outputs.3": "a.csv"}}, "--set outputs.3: there is no item 3"),
        ({"settings": {"outputs.path": "a.csv"}}, "--set outputs.path: .* in a list"),
        ({"settings": {"key": "[a"}}, "--set key: this is not valid YAML"),
    ],
)
def test_a_bad_override_is_named(overrides, message):
    with pytest.raises(SpiderError, match=message):
        load("vars: {base: a}\noutputs: [b.csv]", **overrides)


def test_the_fingerprint_ignores_layout_and_what_may_change():
    plain = load("vars: {a: x}\nfields: {a: h1, b: h2}").fingerprint
    assert plain == "4bda06f2800a18f631de50c7101f92e3"
    same = "# note\nfields:\n  a: ['h1']\n  b: h2\nhttp: {rate: 1}\ndescription: d\nvars: {a: y}\n" + SEEDS
    assert load(same, vars={"a": "x"}, settings={"limits.max_pages": "3"}).fingerprint == plain
    assert load(same).fingerprint != plain
    assert load("vars: {a: x}\nfields: {b: h2, a: h1}").fingerprint != plain


def test_env_is_required_by_section(monkeypatch):
    monkeypatch.setenv("SHOP_RATE", "7")
    spider = load("""
        auth: {bearer: "{{ env.SHOP_TOKEN }}"}
        http: {rate: "{{ env.SHOP_RATE }}"}
        outputs: "{{ env.SHOP_DB }}"
    """)
    assert spider.http.rate == 7
    with pytest.raises(UsageError, match=r"(?s)SHOP_DB.*SHOP_TOKEN"):
        require_env(spider)
    monkeypatch.setenv("SHOP_DB", "a.db")
    require_env(spider, ["outputs"])


def test_hosts_and_origins_are_spelled_as_in_urls():
    spider = load("""
        scope: {domains: [Bücher.example, "*.a.example", "https://b.example:8/", "::1"]}
        auth: {basic: {user: a, password: 0123}, origins: "HTTPS://A.example:443"}
    """)
    assert spider.scope.domains == ("xn--bcher-kva.example", "a.example", "b.example", "[::1]")
    assert (spider.auth.origins, spider.auth.values["password"].source) == (("https://a.example",), "0123")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_editors_save_them(tmp_path, encoding, ending):
    path = tmp_path / "shop.yaml"
    path.write_bytes(f"{SEEDS}fields:\n  année: {{label: Prix €}}\n".replace("\n", ending).encode(encoding))
    assert field(load_spider(path), "année").label == "Prix €"


def test_western_symbols_are_not_taken_for_another_alphabet(tmp_path):
    path = tmp_path / "shop.yaml"
    path.write_bytes(f'{SEEDS}fields: {{a: {{label: "é£"}}}}'.encode("cp1252"))
    assert field(load_spider(path), "a").label == "é£"


def test_json_with_tabs_and_escapes():
    text = json.dumps({"seeds": "https://a.example/", "fields": {"a": {"label": "🌳\\ud83c"}}}, indent="\t")
    assert field(parse_spider(text, "shop.json")).label == "🌳\\ud83c"


def test_pyyaml_without_libyaml_will_do(monkeypatch):
    text = "fields:\n  a: {css: h1, required: true}"
    expected = load(text)
    monkeypatch.setattr(reader, "LOADER", yaml.SafeLoader)
    assert load(text) == expected


@pytest.mark.parametrize(("file", "name"), [("my shop (2).yaml", "my shop -2"), ("...yaml", "spider")])
def test_the_default_name_is_safe(file, name):
    assert parse_spider(SEEDS, file).name == name


def test_a_missing_spider_is_named_with_its_neighbour(tmp_path):
    (tmp_path / "books.yaml").touch()
    with pytest.raises(UsageError, match=r"Did you mean .*books\.yaml"):
        load_spider(tmp_path / "books.yml")
    with pytest.raises(UsageError, match="Is a directory"):
        load_spider(tmp_path)


def test_an_hhy_config():
    config = {
        "project": "Docs",
        "seeds": ["https://a.example/"],
        "parallelism": 3,
        "root_selector": "main h2",
        "max_results": 5,
        "schema": {
            "a": {"selector": "", "value": "attr", "name": "id"},
            "b": {"selector": "b", "value": "html"},
        },
        "follow_selector": "a",
        "allowed_domains": ["a.example"],
        "allowed_path_prefixes": ["/docs/"],
        "max_depth": 0,
    }
    spider = parse_spider(json.dumps(config), "docs.json")
    start, http = spider.pages["start"], spider.http
    assert (field(spider), field(spider, "b")) == (Selector(attr="id"), Selector(css="b", type="html"))
    assert (start.each, start.follow[0].links) == ((Selector(css="main h2"),), (Selector(css="a"),))
    assert (http.concurrency, http.per_host, http.timeout, spider.limits.max_depth) == (3, 3, 10, 0)
    assert spider.scope.filter.allows("https://a.example/docs/1")
    assert not spider.scope.filter.allows("https://a.example/blog/docs/")
