"""A password in a URL, and a var that feeds a credential, are sent and never shown."""

import json
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.fetch.auth.secret_vars import SecretVars
from collector.passwords import PasswordFilter, map_text, mask_passwords
from collector.spider.load import parse_spider
from collector.urls import resolve

PASSWORD = "plum-tree-77"
MANUAL = "postgres://demo:example@db/shop"
SPIDER = """
vars: {base: "BASE"}
seeds: "{{ vars.base }}/"
each: li
fields:
  link: {css: a, attr: href, type: url}
  here: {value: "{{ page.url }}"}
  home: {value: "{{ vars.base }}"}
follow: {url: "{{ link }}", page: item, merge: true}
pages: {item: {fields: {text: p, size: {value: "{{ page.url }}", type: date}}}}
outputs: [out.json, {path: stream.jsonl, ordered: false}]
"""


def test_requests_carry_a_password_that_nothing_shows(project, site):
    site.pages |= {"/": "<li><a href=/a>.</a><li><a href=/gone>.</a><li>", "/a": f"<p>{MANUAL}</p>"}
    project.spider(SPIDER.replace("BASE", site.url.replace("://", f"://bob:{PASSWORD}@")))
    results = [project.run("run", "spider.yaml", "-vv", exits=1)]
    for command in ("try", "try --json", "try --page item", "status --json", "test --record", "test"):
        name, *options = command.split()
        results.append(project.run(name, "spider.yaml", *options))
    results.append(project.run("replay", "spider.yaml", "--log-json", exits=1))
    basic = f"Basic {b64encode(f'bob:{PASSWORD}'.encode()).decode()}"
    assert {seen.headers["Authorization"] for seen in site.log if seen.path != "/robots.txt"} == {basic}
    for result in results:
        assert PASSWORD not in result.stdout + result.stderr, result.args
    for path in project.folder.rglob("*"):
        if path.suffix in (".json", ".jsonl", ".html"):
            assert PASSWORD not in path.read_text(encoding="utf-8"), path
    first = project.json("out.json")[0]
    assert (first["link"], first["source_url"], first["text"]) == (f"{site.url}/a", f"{site.url}/a", MANUAL)


def test_text_is_changed_at_any_depth_in_a_copy():
    given = {"a": ["x", 1, None, ("y",)]}
    assert (map_text(given, str.upper), given["a"][0]) == ({"a": ["X", 1, None, ("Y",)]}, "x")
    deep = "x"
    for _ in range(5000):
        deep = [deep]
    deep = map_text(deep, str.upper)
    while isinstance(deep, list):
        [deep] = deep
    assert deep == "X"


@given(st.text(min_size=1).filter(str.isprintable).filter(lambda text: not set(text) & set("/?#\\")))
def test_any_password_is_taken_out(password):
    url = resolve(f"https://bob:{password}@shop.example/a@b")
    passwords = PasswordFilter()
    assert passwords.requested(url) == "https://shop.example/a@b"
    assert passwords.text(json.dumps([resolve("c", url)])) == '["https://shop.example/c"]'
    assert mask_passwords(f"See {url}.") == "See https://bob:***@shop.example/a@b."


@pytest.mark.parametrize(
    "url", ["https://a.example:8080/@bob", "https://a.example/?to=a:b@c", "http://bob@a/"]
)
def test_a_url_without_a_password_stays(url):
    assert PasswordFilter().requested(url) == mask_passwords(url) == url


@pytest.mark.parametrize(
    ("use", "is_secret"),
    [
        ('auth: {bearer: "{{ vars.x }}"}', True),
        ('auth: {query: {k: "{{ vars.x }}"}}', True),
        ('auth: {basic: {user: "{{ vars.x }}", password: p}}', False),
        ("http: {headers: {X-Api-Key: \"{{ vars['x'] }}\"}}", True),
        ('http: {headers: {Accept-Language: "{{ vars.x }}"}}', False),
        ('follow: {url: "/a?q=1&apikey={{ vars.x }}"}', True),
        ('follow: {url: "/a?keyword={{ vars.x }}", query: {author: "{{ vars.x }}"}}', False),
        ('follow: {url: "https://bob:{{ vars.x }}@a.example/"}', True),
        ('follow: {url: "https://a.example:{{ vars.x }}/@bob"}', False),
        ('follow: {url: /a, json: {user: {password: "{{ vars.x }}"}}}', True),
        ("description: vars.x", False),
    ],
)
def test_a_var_is_secret_by_its_use(tmp_path, use, is_secret):
    text = "vars: {x: abc}\nseeds: https://a.example/\nfields: {token: {value: '{{ vars.x }}'}}\n" + use
    secret = SecretVars(parse_spider(text, tmp_path / "a.yaml"))
    assert secret.mask("abc /?k=abc&j=abcd") == f"abc /?k={'***' if is_secret else 'abc'}&j=abcd"


def test_the_summary_and_the_report_mask_such_a_var_and_no_other(project, site):
    site.pages["*"] = lambda seen: Reply("<h1>A</h1>", status=200 if seen.path.startswith("/a") else 404)
    project.spider(
        """
        vars: {k: none, town: York}
        seeds: {url: "SITE/{{ p }}", for: {p: [a, b]}, query: {api_key: "{{ vars.k }}", q: "{{ vars.town }}"}}
        fields: {t: h1}
        """
    )
    given = ("--var", f"k={PASSWORD}", "--var", "town=Leeds")
    said = project.run("run", "spider.yaml", "-v", *given, exits=1).stderr
    assert project.failures == {"/b?api_key=***&q=Leeds": "http_status"}
    assert f"/a?api_key={PASSWORD}&q=Leeds" in site.paths
    assert "town=Leeds" in said
    assert PASSWORD not in said + (project.folder / "runs/spider/report.html").read_text(encoding="utf-8")
