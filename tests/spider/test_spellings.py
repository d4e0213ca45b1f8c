"""Spiders as people type and save them, and as Python data."""

from pathlib import Path

import pytest

import collector
from collector.errors import SpiderError
from collector.spider.load import load_spider, parse_spider

SEEDS = "seeds: https://a.example/\n"


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        *(
            (f"limits:\n  max_pages: {n}", "limits: {max_pages: 1200}")
            for n in ('"1200"', "1,200", "1_200", "1 200")
        ),
        (
            "http: {rate: '0.5', timeout: 2 minutes, robots: Ignore}",
            "http: {rate: 0.5, timeout: 120, robots: ignore}",
        ),
        ("limits: {max_time: 1 hour 30 min}\nrevisit: Never", "limits: {max_time: 90m}\nrevisit: never"),
        ("cache: False\nallow_status: ['404']", "cache: false\nallow_status: 404"),
        (
            "format: JSON\nfields: {a: {type: Number, all: 'true'}}",
            "format: json\nfields: {a: {type: number, all: true}}",
        ),
        ("expect: {max_empty: 10%}", "expect: {max_empty: 0.1}"),
        ("name:\ndescription:\nfollow:\n# - links: a\npagination:\noutputs:", ""),
    ],
)
def test_a_value_with_one_reading_is_taken(typed, clean):
    assert summary(parse_spider(SEEDS + typed, "a.yaml")) == summary(parse_spider(SEEDS + clean, "a.yaml"))


def summary(spider):
    return (
        spider.fingerprint,
        spider.limits,
        spider.expect,
        spider.http.rate,
        spider.http.timeout,
        spider.http.obey_robots,
    )


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("charsets", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_of_two_charsets_names_a_garbled_line(tmp_path, capsys, start, charsets):
    lines = ["description: Café".encode(charsets[0]), "vars: {town: Zürich}".encode(charsets[1])]
    (tmp_path / "a.yaml").write_bytes(start + SEEDS.encode() + b"\r\n".join(lines))
    spider = load_spider(tmp_path / "a.yaml")
    garbled = 2 if spider.description != "Café" else 3
    assert f"a.yaml:{garbled}: this line may be garbled" in capsys.readouterr().err


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_one_charset_is_read_quietly(tmp_path, capsys, charset):
    (tmp_path / "a.yaml").write_text(SEEDS + "description: Café in Zürich, £5", encoding=charset)
    assert load_spider(tmp_path / "a.yaml").description == "Café in Zürich, £5"
    assert not capsys.readouterr().err


def test_a_dict_runs_with_settings_of_any_scalar(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.pages["/7"] = "<h1>Oak</h1>"
    Path("in.txt").write_text(f"{site.url}/7")
    data = {
        "vars": {"n": 1},
        "seeds": ({"urls_from": Path("in.txt")},),
        "fields": {
            "name": "h1",
            "code": {"value": "007"},
            "n": {"value": "{{ vars.n }}"},
            "on": {"value": True},
        },
        "limits": {"max_pages": 1},
    }
    spider = collector.load(
        data, vars={"n": 7}, settings={"http.rate": 0, "cache": False, "limits.max_pages": None}
    )
    assert (spider.name, spider.cache, spider.limits.max_pages) == ("spider", False, None)
    assert collector.run(spider)["ok"]
    [record] = collector.records(spider)
    assert record == {"name": "Oak", "code": "007", "n": "7", "on": True, "source_url": f"{site.url}/7"}


def test_each_mistake_in_a_dict_is_named_by_its_keys():
    with pytest.raises(SpiderError, match=r"(?s)fields\.a\.ccs: unknown key.*http\.rate: "):
        collector.load({"seeds": "https://a.example/", "fields": {"a": {"ccs": "p"}}, "http": {"rate": -1}})
