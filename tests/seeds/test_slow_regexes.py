"""A regex that backtracks is stopped and named, wherever it runs."""

import pytest
from local_site import Reply

from collector.spider.load import parse_spider
from collector.spider.regexes import slow_page_advice

PATTERN = r"/(\w+-?)+$"
PATH = "/" + "a" * 60 + ".pdf"


@pytest.mark.parametrize("command", ["run", "try"])
@pytest.mark.parametrize("key", ["match", "exclude"])
def test_a_seeds_filter(project, command, key):
    project.spider(f"seeds: {{url: SITE{PATH}, {key}: '{PATTERN}'}}")
    assert f"'{PATTERN}' of seeds[0].{key}" in project.run(command, "spider.yaml", exits=2).stderr


@pytest.mark.parametrize("command", ["run", "try"])
def test_the_scopes_filter_on_a_redirect(project, site, command):
    site.pages["/"] = Reply(status=302, headers={"Location": PATH})
    project.spider(f"seeds: SITE/\nscope: {{exclude: '{PATTERN}'}}")
    assert "of scope.exclude" in project.run(command, "spider.yaml", exits=2).stderr


@pytest.mark.parametrize("command", ["run", "try"])
def test_a_sitemaps_filter(project, site, command):
    site.pages["/map"] = site.url + PATH
    project.spider(f"seeds: {{sitemap: SITE/map, match: '{PATTERN}'}}")
    assert "seeds[0].match" in project.run(command, "spider.yaml", exits=2).stderr


def test_a_slow_page_names_only_regexes_that_the_spider_has():
    def advice(text):
        return slow_page_advice(parse_spider(f"seeds: https://a.example/\n{text}", "a.yaml"))

    assert advice("fields: {a: h1}") == "Raise limits.extract_timeout."
    assert "(exclude: (a+)+, regex: b)" in advice(
        "fields: {a: {regex: b}}\nfollow: {links: a, exclude: (a+)+}"
    )
    assert "(match: c)" in advice("scope: {match: c}")
