"""`try` and `run` send the same requests and come to the same end."""

from dataclasses import replace

import pytest
from local_site import Reply, redirect

from collector.fetch.http.client import Client
from collector.fetch.policy import FetchPolicy
from collector.model import Attempt, Origin, Request, Response, Role, Visit
from collector.spider.definition import Browser, PageType

BUSY, PAGE = Reply(status=503), "<p>here</p>"


@pytest.mark.parametrize(
    ("answers", "keys", "paths", "error"),
    [
        ([BUSY, BUSY, redirect("/b"), BUSY, PAGE], "", "aaab", "It had been redirected to"),
        ([BUSY, redirect("/b"), BUSY, PAGE], "", "aabb", None),
        ([BUSY, "<b>wait</b>", BUSY, PAGE], "retry_if: b", "aaa", "503"),
        ([BUSY, PAGE], "allow_status: [503]\nexpect: {min_records: 0}", "a", None),
        ([redirect("/a")], "", "a" * 11, "more than 10 redirects"),
    ],
)
def test_try_and_run_agree(project, site, answers, keys, paths, error):
    project.spider(f"seeds: SITE/a\nfields: {{text: p}}\n{keys}")
    for command in ("try", "run"):
        site.log.clear()
        site.pages["*"] = list(answers)
        done = project.run(command, "spider.yaml", exits=1 if error else 0)
        assert site.paths == [f"/{letter}" for letter in paths], command
        if error and command == "try":
            assert error in " ".join((done.stdout + done.stderr).split())
    assert [error in failure["error"] for failure in project.json("runs/spider/failures.json")] == (
        [True] if error else []
    )


async def test_a_page_goes_to_the_fetcher_of_its_type_and_a_sitemap_does_not(spider_with, site):
    class Canned:
        async def send_for(self, attempt, stored):
            return Response(attempt.request.url, 200, (), b"canned", 0)

    site.pages["/"] = "served"
    spider, request = spider_with(), Request(site.url + "/")
    spider = replace(spider, pages={"start": PageType("start", browser=Browser())})
    async with Client(spider) as client:
        policy = FetchPolicy(spider, client)
        policy.browser = Canned()
        for role, body in {Role.SEED: b"canned", Role.SITEMAP: b"served"}.items():
            attempt = Attempt(Visit(request, "start", role), request, origin=Origin(seed_site=True))
            assert (await policy.send(attempt)).body == body
