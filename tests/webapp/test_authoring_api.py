"""The routes behind the editor, the settings, the repair and the changes."""

import httpx
import pytest

from collector.server.authoring.settings_text import copy_of, read_settings, with_settings
from collector.spider.load import parse_spider

SEEDS = "seeds: [https://example.com/]\n"
DAILY = {"cron": "0 7 * * *", "zone": None}


def test_a_trial_stays_within_the_folder_and_survives_a_runaway_page(app, project, site, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes.html"
    outside.write_text("<h1>private</h1>")
    site.pages["/"] = f"<h1>{'a' * 60}!</h1>"
    typed = project.spider("seeds: [SITE/]\nfields: {title: h1}").read_text()

    def trial(**body):
        return app.api.post("/api/spiders/spider/trial", json={"yaml": typed, **body})

    assert trial().json()["records"] == [{"title": f"{'a' * 60}!"}]
    assert "404" in trial(url=f"{site.url}/gone").json()["error"]
    assert 'no page type "item"' in trial(page="item").json()["msg"]
    for wrong in ({"url": str(outside)}, {"url": outside.as_uri()}, {"url": 7}, {"yaml": None}, {"x": 1}):
        assert trial(**wrong).status_code == 400
    for text in (
        f"seeds: {{files: '{outside}'}}\nfields: {{title: h1}}",
        f"{typed}auth: {{bearer: '{{{{ env.HOME }}}}'}}",
    ):
        assert trial(yaml=text).status_code == 422
    runaway = typed.replace("h1}", "{css: h1, regex: '(a+)+$'}}") + "limits: {extract_timeout: 1}"
    assert "took more than 1 s" in trial(yaml=runaway).json()["error"]
    assert (project.folder / "spider.yaml").read_text() == typed
    assert not (project.folder / "runs/spider").exists()


def test_settings_are_vetted_and_a_repair_needs_a_good_run(app, project):
    spider = project.spider("seeds: [SITE/]\nfields: {title: h1}")
    address = "/api/spiders/spider"
    etag = app.api.get(f"{address}/settings").json()["etag"]
    spider.write_text(typed := f"{spider.read_text()}# changed on disk\n")
    stale = app.api.put(f"{address}/settings", json={"schedule": DAILY}, headers={"If-Match": etag})
    assert stale.status_code == 412
    for body in ({"schedule": {"cron": "often"}}, {"notify": [{"url": "https://a.example/{{ env.HOME }}"}]}):
        assert app.api.put(f"{address}/settings", json=body).status_code == 422
    assert spider.read_text() == typed
    assert "has not run yet" in app.api.post(f"{address}/repair").json()["msg"]
    assert httpx.post(f"{app.url}{address}/repair", trust_env=False).status_code == 401
    assert (
        "script-src 'self';"
        in app.api.get("/", headers={"Accept": "text/html"}).headers["Content-Security-Policy"]
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_change_only_what_differs(tmp_path, newline):
    text = (
        f"# About.\nschedule: '0 6 * * *'  # early\n{SEEDS}vars: {{hook: 'https://a.example/'}}\n"
        "notify:\n  - '{{ vars.hook }}'  # the desk\n"
    ).replace("\n", newline)
    spider = parse_spider(text, tmp_path / "a.yaml")
    old = read_settings(text, spider)
    assert old["notify"] == [{"url": "{{ vars.hook }}", "when": ["changed", "broken", "recovered"]}]
    assert with_settings(text, spider, **old) == text
    assert with_settings(text, spider, DAILY, old["notify"]) == text.replace("'0 6 * * *'", '"0 7 * * *"')
    more = with_settings(text, spider, old["schedule"], [*old["notify"], {"url": "https://b.example/"}])
    assert more == f'{text}  - "https://b.example/"{newline}'
    bare = with_settings(text, spider, None, [])
    assert all(comment in bare for comment in ("# About.", "# early", "# the desk"))
    assert read_settings(bare, parse_spider(bare, tmp_path / "a.yaml")) == {"schedule": None, "notify": []}


def test_what_is_inherited_is_shown_can_be_removed_and_is_not_copied(tmp_path):
    (tmp_path / "_base.yaml").write_text("schedule: 0 7 * * *\nnotify: https://a.example/\noutputs: a.csv\n")
    text = f"name: first\nextends: _base.yaml\n{SEEDS}"
    spider = parse_spider(text, tmp_path / "a.yaml")
    old = read_settings(text, spider)
    assert (old["schedule"], old["notify"][0]["url"]) == (DAILY, "https://a.example/")
    assert with_settings(text, spider, None, old["notify"]) == f"{text}schedule: null\n"
    copy = parse_spider(copy_of(text), tmp_path / "b.yaml")
    assert (copy.name, copy.schedule, copy.notify, list(copy.outputs)) == ("b", None, (), [])
