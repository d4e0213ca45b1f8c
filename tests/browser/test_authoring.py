"""`check`, `try` and `test` on browser pages, and a real scripted site: the search of Python's manual."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from programs import require

from collector.errors import SpiderError
from collector.spider.load import parse_spider

MANUAL = Path("/usr/share/doc/python3.11/html")
LIST = """<ul id=l></ul><button id=b>Next</button><script>let n = 0;
    (b.onclick = () => { l.innerHTML = `<li>row ${++n}`; b.hidden = n == 2 })()</script>"""


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("pagination: {click: button}", "needs a browser"),
        ("browser: false\npagination: {scroll: true}", "needs a browser"),
        ("browser: true\npagination: {click: a, scroll: true}", "cannot be used together"),
        ("browser: true\npagination: {scroll: true, while: a}", "has no effect"),
        ("browser: {capture: /api}", "format: json"),
        ("browser: true\nformat: json", 'add "capture"'),
        ("browser: {actions: {fill: input}}", 'Add "with"'),
        ("browser: {actions: {click: a, with: x}}", "has no effect"),
        ("browser: {actions: {fill: a, with: '{{ word }}'}}", '"word" is not defined'),
        ("browser: {wait_for: 'a::text'}", "must select an element"),
        ("browser: {actions: {press: Enter, optional: true}}", 'only with "click"'),
        ("browser: {wait: a}", 'Did you mean "wait_for"'),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(SpiderError, match=message):
        parse_spider(f"seeds: http://127.0.0.1/\n{keys}", "spider.yaml")


@pytest.mark.parametrize("command", ["run", "try"])
def test_a_missing_browser_is_named_before_any_request(project, site, command):
    project.spider("seeds: SITE/\nbrowser: true")
    said = project.run(command, "spider.yaml", exits=2, env={"COLLECTOR_BROWSER": "./none"}).stderr
    assert ("./none" in said, site.log) == (True, [])


def test_a_program_that_is_no_browser_is_named(project, site):
    site.pages["/"] = LIST
    project.spider("seeds: SITE/\nbrowser: true")
    assert "did not start" in project.run(exits=2, env={"COLLECTOR_BROWSER": "false"}).stderr


def test_a_plain_page_that_scripts_draw_points_to_the_browser(project, site):
    site.pages["/"] = f"<p>{'The shop is open. ' * 10}</p>{LIST}"
    project.spider("seeds: SITE/\neach: li\nfields: {t: ''}")
    assert "`browser: true`" in project.run(exits=1).stderr
    assert "`browser: true`" in project.run("try", "spider.yaml").stderr


def test_try_and_test(project, site):
    site.pages["/"] = LIST
    spider = "seeds: SITE/\nbrowser: true\neach: li\nfields: {t: '', u: b}\npagination: {click: '#b'}"
    project.spider(spider)
    tried = project.run("try", "spider.yaml", "--json", "--screenshot", "saw.png")
    assert [record["t"] for record in json.loads(tried.stdout)["records"]] == ["row 1", "row 2"]
    assert "found nothing" in tried.stderr
    assert (project.folder / "saw.png").read_bytes().startswith(b"\x89PNG")
    project.run("test", "spider.yaml", "--record")
    requests, no_browser = len(site.log), {"COLLECTOR_BROWSER": "./none"}
    project.run("test", "spider.yaml", env=no_browser)
    project.spider(spider.replace("each: li", "each: ol"))
    changed = project.run("test", "spider.yaml", exits=1, env=no_browser)
    assert "were 2, now 0" in changed.stdout + changed.stderr
    assert len(site.log) == requests


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        """Nothing is logged."""


def test_the_search_of_pythons_manual(project):
    """Sphinx searches in the browser, and adds its results one by one on a timer."""
    require((MANUAL / "search.html").exists(), "python3.11-doc")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=MANUAL)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        project.spider(f"""
            seeds: http://127.0.0.1:{server.server_port}/search.html
            browser: {{actions: [{{fill: ".body input[name=q]", with: heapq}}, {{press: Enter}}]}}
            each: ul.search > li
            fields: {{title: a, said: {{from: page, css: .search-summary, type: integer}}}}
        """)
        try:
            project.run()
        finally:
            server.shutdown()
    records = project.records()
    assert len(records) == records[0]["said"] > 10
    assert "heapq.heappush" in [record["title"] for record in records]
