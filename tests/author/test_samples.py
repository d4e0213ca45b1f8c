from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.author.samples import file
from collector.author.samples.checking import differences
from collector.errors import UsageError
from collector.model import Chain, Request, Response, RunTimes, Visit

SAMPLES = "spider.samples.json"
SHOP = """
    seeds: [SITE/]
    pagination: {next: a.next}
    follow: {links: a.item, page: item}
    pages:
      item:
        fields: {name: h1, seen: {value: "{{ run.began }} {{ page.fetched_at }}"}}
"""
RESULTS = {"dataset": "records", "failure": None, "records": [], "links": [], "next": None}


@pytest.fixture
def recorded(project, site):
    links = "".join(f"<a class=item href=/{n}>.</a>" for n in range(9))
    site.pages |= {"/": f"{links}<a class=next href=/more>.</a>", "/more": "<p>End"}
    site.pages["*"] = lambda seen: f"<h1>Item {seen.path[1:]}</h1>\n<h2>Other</h2>"
    project.spider(SHOP)
    project.run("test", "spider.yaml", "--record")
    return project


def test_a_few_pages_of_each_type_are_checked_offline_whatever_the_time(recorded, site):
    assert site.paths == ["/", "/more", "/0", "/8", "/4"]
    sample = recorded.json(SAMPLES)["samples"][2]
    assert sample["body"] == ["<h1>Item 0</h1>\n", "<h2>Other</h2>"]
    path = recorded.folder / SAMPLES
    path.write_text(path.read_text().replace(sample["began"][:5], "1999-"))
    site.log.clear()
    assert recorded.run("test", "spider.yaml").stdout.count("ok ") == 5
    assert site.log == []
    assert sorted(path.name for path in recorded.folder.iterdir()) == [SAMPLES, "spider.yaml"]


def test_each_difference_is_named(recorded, site):
    recorded.spider(
        SHOP.replace("h1", "h2").replace("a.next", "a.on").replace("item}", "item, exclude: /7$}")
    )
    shown = recorded.run("test", "spider.yaml", exits=1).stdout
    assert 'name: was "Item 0", now "Other"' in shown
    assert f"link gone: {site.url}/7" in shown
    assert f"next page: was {site.url}/more" in shown
    recorded.spider("seeds: [SITE/]")
    assert 'no longer has the page type "item"' in recorded.run("test", "spider.yaml", exits=1).stdout


def test_a_site_that_is_down_costs_no_samples(recorded, site):
    before = recorded.json(SAMPLES)
    site.pages["*"] = Reply(status=403)
    assert "earlier samples were kept" in recorded.run("test", "spider.yaml", "--record", exits=1).stderr
    assert recorded.json(SAMPLES)["samples"][2:] == before["samples"][2:]
    before = recorded.json(SAMPLES)
    site.pages["/"] = Reply(status=403)
    assert "was not written" in recorded.run("test", "spider.yaml", "--record", exits=1).stderr
    assert recorded.json(SAMPLES) == before


def test_samples_hold_no_secret_or_cookie_and_need_no_environment(project, site):
    def echo(seen):
        headers = {"Set-Cookie": "sid=session-0123; Path=/", "X-Total": "7", "X-Account": "private-detail"}
        body = f"<h1>{seen.headers['X-Pin']} {seen.path}</h1><a href='/b?sid=session-0123'>.</a>"
        return Reply(body, headers=headers)

    site.pages["*"] = echo
    project.spider("""
        seeds: [{url: SITE/a, headers: {X-Pin: "{{ env.PIN }}"}, form: {password: "{{ env.PIN }}"}}]
        auth: {query: {key: "{{ env.KEY }}"}}
        fields: {name: h1, total: {value: "{{ page.headers['X-Total'] }}"}}
        follow: {links: a}
    """)
    project.run("test", "spider.yaml", "--record", env={"PIN": "s3cret", "KEY": "key/with+signs"})
    text = (project.folder / SAMPLES).read_text()
    assert [
        word for word in ("s3cret", "signs", "session-0123", "Cookie", "private-detail") if word in text
    ] == []
    assert project.json(SAMPLES)["samples"][0]["results"]["records"][0]["total"] == "7"
    project.run("test", "spider.yaml")


def test_a_runaway_regex_is_a_difference(project, site):
    site.pages["/"] = "<p>" + "a" * 60 + "!"
    project.spider("seeds: [SITE/]\nfields: {x: p}")
    project.run("test", "spider.yaml", "--record")
    project.spider("seeds: [SITE/]\nfields: {x: {css: p, regex: '^(a+)+$'}}\nlimits: {extract_timeout: 1}")
    assert "limits.extract_timeout" in project.run("test", "spider.yaml", exits=1).stdout


def test_samples_of_format_1_still_pass(project):
    """They must never be recorded again: they stand for what earlier releases left beside spiders."""
    spider = Path(__file__).parent / "samples_1/spider.yaml"
    assert project.run("test", str(spider)).stdout.count("ok ") == 3


def test_a_missing_file_says_how_to_record_and_a_newer_one_is_left_alone(project):
    project.spider(SHOP)
    assert "--record" in project.run("test", "spider.yaml", exits=2).stderr
    (project.folder / SAMPLES).write_text('{"format": 2}')
    for options in ([], ["--record"]):
        assert "newer collector" in project.run("test", "spider.yaml", *options, exits=2).stderr
    assert project.json(SAMPLES) == {"format": 2}


@pytest.mark.parametrize(
    "text",
    ["", "<<<<<<< HEAD", "[]", '{"format": 1, "samples": []}', '{"format": 1, "samples": [{"page": 1}]}'],
)
def test_a_damaged_file_is_refused(tmp_path, text):
    (tmp_path / SAMPLES).write_text(text)
    with pytest.raises(UsageError, match="is damaged"):
        file.load(tmp_path / SAMPLES)


@given(body=st.binary() | st.text().map(str.encode))
def test_any_page_is_kept_exactly_even_if_an_editor_saves_the_file_again(tmp_path, body):
    visit = Visit(Request("https://a.example/", "POST", form=(("q", "é"),)), "start", chain=Chain(2, 50))
    response = Response("https://a.example/b", 200, (("Link", "</c>"),), body, 86400)
    samples = [file.Sample(visit, response, RunTimes("2026-01-01T00:00:00Z"), RESULTS)]
    path = tmp_path / SAMPLES
    file.save(path, samples)
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert file.load(path) == samples


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            [{"a": 1}, {"a": 2}, {"a": 3}],
            [{"a": 2}, {"a": 3}],
            ["records: were 3, now 2", 'record 1 is gone: {"a": 1}'],
        ),
        ([{"a": 1}, {"a": 0}], [{"a": True}, {"a": False}], ["a: was 1, now true (record 1 and 1 more)"]),
        (
            [{"a": None}],
            [{"b": None}],
            ["a: was null, now absent (record 1)", "b: was absent, now null (record 1)"],
        ),
    ],
)
def test_records_are_lined_up_and_compared_strictly(before, after, expected):
    assert list(differences(RESULTS | {"records": before}, RESULTS | {"records": after})) == expected


def test_long_values_are_shown_where_they_part():
    before, after = (RESULTS | {"records": [{"a": "x" * 500 + end}]} for end in ("oak", "elm"))
    (line,) = differences(before, after)
    assert 'xoak", now …' in line
    assert len(line) < 120
