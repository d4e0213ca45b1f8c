"""Redirects that are not statuses, `Vary`, and pauses, for a run and for `try` alike."""

import json
import sqlite3
import time

import pytest
from local_site import Reply, redirect

from collector.crawl.page_handler import announce_pause
from collector.store.codec import decompress

ITEMS = """
    seeds: [SITE/]
    follow: {links: a, page: item}
    pages: {item: {fields: {name: {css: h1, required: true}}}}
"""


def moved(content):
    return f'<meta http-equiv=REFRESH content="{content}"><title>Moved</title>'


def test_a_page_that_only_refreshes_is_a_redirect(project, site, other_site):
    site.pages |= {
        "/meta": moved("0;URL='/ash'"),
        "/header": Reply(headers={"Refresh": "0; url=/elm"}),
        "/full": moved("0; url=/never") + "<h1>Oak</h1>",
        "/away": moved(f"0; url={other_site.url}/"),
        "/app": moved("0; url=app://open"),
        "/mail": redirect("mailto:desk@example.com"),
    }
    site.pages["/"] = "".join(f"<a href={path}>.</a>" for path in site.pages if path != "/robots.txt")
    site.pages |= {"/ash": "<h1>Ash</h1>", "/elm": "<h1>Elm</h1>"}
    project.spider(ITEMS)
    for flags in ([], ["--offline"]):
        project.run("run", "spider.yaml", *flags)
        assert project.records() == [{"name": "Ash"}, {"name": "Elm"}, {"name": "Oak"}]
        assert project.report["stats"]["skipped"] == {"scope": 1, "not_http": 2}
    tried = project.run("try", "spider.yaml", f"{site.url}/meta", "--page", "item", "--json")
    assert json.loads(tried.stdout)["records"] == [{"name": "Ash", "source_url": f"{site.url}/ash"}]
    assert other_site.paths == []


def test_a_circle_of_refreshes_and_a_seed_that_leaves_the_web_fail(project, site):
    site.pages |= {"/a": moved("0;/b"), "/b": moved("0;/a"), "/mail": redirect("mailto:desk@example.com")}
    project.spider("seeds: [SITE/a, SITE/mail]\nfields: {name: h1}")
    project.run(exits=1)
    assert project.failures == {"/a": "redirects", "/mail": "redirects"}


def test_a_response_stands_only_for_the_headers_that_it_varies_by(project, site):
    def page(seen):
        headers = {"Vary": "accept-language, Authorization, User-Agent", "ETag": '"1"'}
        text = f"<h1>{seen.headers['Accept-Language']} {seen.headers['Authorization'][-1]}</h1>"
        return Reply(status=304) if "If-None-Match" in seen.headers else Reply(text, headers=headers)

    def run(*headers, token="first-token-1", flags=(), exits=0):
        settings = [word for header in headers for word in ("--set", f"http.headers.{header}")]
        site.log.clear()
        project.run("run", "spider.yaml", *settings, *flags, env={"TOKEN": token}, exits=exits)
        return project.records()[0]["t"], len(site.paths)

    site.pages["/"] = page
    project.spider("seeds: [SITE/]\nfields: {t: h1}\nrevisit: never\nauth: {bearer: '{{ env.TOKEN }}'}")
    assert run("Accept-Language=de") == ("de 1", 1)
    assert run("Accept-Language=de", "X-Other=1") == ("de 1", 0)
    assert run("Accept-Language=en") == ("en 1", 1)
    assert run("Accept-Language=en", token="other-token-2") == ("en 2", 1)
    run(flags=["--offline"], exits=1)
    assert project.failures == {"/": "not_cached"}
    db = sqlite3.connect(next(project.folder.glob("runs/spider/*.db")))
    ((packed,),) = db.execute("SELECT packed FROM responses").fetchall()
    db.close()
    assert b"token" not in decompress(packed)


def test_try_says_how_long_a_server_wants_to_be_left_alone(project, site):
    site.pages["/"] = Reply(status=429, headers={"Retry-After": str(int(time.time()) + 3 * 3600)})
    project.spider("seeds: [SITE/]\nfields: {t: h1}")
    done = project.run("try", "spider.yaml", exits=1)
    assert "3 hours" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(("seconds", "advises"), [(30, False), (7200, True)])
def test_a_long_pause_says_how_to_go_on_later(capsys, seconds, advises):
    announce_pause("shop.test", seconds)
    assert ("for 2 hours. To go on later" in capsys.readouterr().err) == advises
