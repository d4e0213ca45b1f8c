import json
import threading

import pytest
from local_site import Reply

import collector
from collector.errors import OutputError, StateError, UsageError

DOWN = Reply(status=503)


class Shop:
    """Ten pages of one record each, and a hook that hears of them."""

    def __init__(self, project, hook, state):
        self.project, self.hook, self.pages = project, hook, project.site.pages
        self.options = {"state": state} if state else {}
        hook.pages["*"] = "ok"
        self.restore()
        self.notify(f"{hook.url}/hook")

    def restore(self):
        self.pages.update({f"/{n}": f"<h1>item {n}</h1><p>{n}</p>" for n in range(10)})

    def notify(self, entry, more=""):
        self.path = self.project.spider(
            "seeds: {url: 'SITE/{{ n }}', for: {n: {from: 0, to: 9}}}\nkey: name\nallow_status: 410\n"
            "fields: {name: h1, price: {css: p, type: number}}\n"
            f"notify: {entry}\n{more}\nhttp: {{rate: 0, retries: 0}}\n"
        )

    def run(self, command=collector.run):
        self.report = command(collector.load(self.path), **self.options)
        return self.events()

    def events(self):
        self.bodies = [json.loads(seen.body) for seen in self.hook.log]
        self.hook.log.clear()
        return [body["event"] for body in self.bodies]


@pytest.fixture
def shop(request, project, other_site, monkeypatch):
    monkeypatch.chdir(project.folder)
    in_postgres = getattr(request, "param", None) == "postgres"
    return Shop(project, other_site, request.getfixturevalue("postgres_url") if in_postgres else None)


@pytest.mark.parametrize("shop", ["sqlite", "postgres"], indirect=True)
def test_an_outage_is_told_when_it_begins_worsens_and_ends(shop):
    assert shop.run() == []
    shop.pages["/1"] = DOWN
    assert shop.run() == ["broken"]
    assert "1 failure" in shop.bodies[0]["text"]
    assert "503" in shop.bodies[0]["text"]
    assert shop.run() == []
    shop.pages.update({f"/{n}": DOWN for n in range(10)})
    assert shop.run() == ["broken"]
    assert "withheld" in shop.bodies[0]["text"]
    assert shop.run() == []
    shop.restore()
    assert shop.run() == ["recovered"]
    assert (shop.bodies[0]["added"], shop.bodies[0]["removed"]) == (0, 0)


def test_changes_are_told_in_words_and_once(shop):
    shop.run()
    shop.pages.update({"/1": "<h1>item 1</h1><p>5</p>", "/2": "<h1>new</h1><p>2</p>"})
    assert shop.run() == ["changed"]
    assert shop.bodies[0] == {
        "event": "changed",
        "spider": "spider",
        "run": 2,
        "text": 'spider changed in run 2: 1 added, 1 removed, 1 changed.\nAdded name "new", price 2\n'
        'Removed name "item 2", price 2\nChanged name "item 1": price from 1 to 5',
        "added": 1,
        "removed": 1,
        "changed": 1,
    }
    assert shop.run(collector.resume) == []


def test_what_changed_behind_failed_pages_is_told_when_they_return(shop):
    shop.run()
    shop.pages.update({"/1": DOWN, "/2": DOWN, "/3": DOWN})
    assert shop.run() + shop.run() == ["broken"]
    shop.restore()
    shop.pages.update({"/1": "<h1>item 1</h1><p>5</p>", "/2": Reply(status=410)})
    assert shop.run() == ["recovered", "changed"]
    assert [shop.bodies[1][kind] for kind in ("added", "removed", "changed")] == [0, 1, 1]


def test_always_is_one_notice_a_run(shop):
    shop.notify(f"{{url: '{shop.hook.url}/', when: [always, broken]}}")
    assert shop.run() == ["always"]
    shop.pages["/1"] = DOWN
    assert shop.run() + shop.run() == ["broken", "always"]
    shop.restore()
    assert shop.run(collector.replay) == ["always"]
    assert "recovered" in shop.bodies[0]["text"]


def test_an_output_that_fails_is_broken_once(shop):
    shop.notify(f"{shop.hook.url}/", f"outputs: {{adapter: streamer, url: '{shop.project.site.url}/in'}}")
    for expected in (["broken"], []):
        with pytest.raises(OutputError):
            shop.run()
        assert shop.events() == expected
    shop.pages["/in"] = "ok"
    assert shop.run() == ["recovered"]


def test_a_refused_login_is_broken_once(shop):
    shop.pages["/login"] = Reply(status=403)
    shop.notify(f"{shop.hook.url}/", "login: {url: SITE/login, json: {user: a}, token: token}")
    for expected in (["broken"], []):
        shop.project.run(exits=3)
        assert shop.events() == expected


def test_damaged_state_is_broken_once_and_then_recovers(shop):
    shop.run()
    state = shop.project.folder / "runs/spider/state.db"
    backup = state.read_bytes()
    state.write_bytes(b"damaged")
    for expected in (["broken"], []):
        with pytest.raises(StateError):
            shop.run()
        assert shop.events() == expected
    state.write_bytes(backup)
    assert shop.run() + shop.run() == ["recovered"]


def test_unsent_notices_wait_in_order_and_the_url_stays_secret(shop, monkeypatch):
    monkeypatch.setenv("HOOK", f"{shop.hook.url}/s3cret")
    shop.notify("'{{ env.HOOK }}'")
    shop.hook.pages["*"] = shop.pages["/1"] = DOWN
    said = shop.project.run(exits=1).stderr
    assert "Warning: 1 notice could not be sent to the notify url that reads HOOK" in said
    assert "could not be sent" in shop.project.report["warnings"][-1]["message"]
    stored = b"".join(path.read_bytes() for path in shop.project.folder.glob("runs/*/*"))
    assert "s3cret" not in said
    assert b"s3cret" not in stored
    shop.restore()
    shop.hook.pages["/mended"] = "ok"
    shop.hook.log.clear()
    shop.notify(f"{shop.hook.url}/mended")
    assert shop.run() == ["broken", "recovered"]


def test_a_kill_while_sending_loses_nothing(shop):
    arrived, killed = threading.Event(), threading.Event()
    shop.hook.pages["*"] = [lambda seen: (arrived.set(), killed.wait(60), "late")[-1], "ok"]
    shop.pages["/1"] = DOWN
    with shop.project.start() as process:
        assert arrived.wait(60)
        process.kill()
    killed.set()
    key = shop.hook.log.pop().headers["Idempotency-Key"]
    shop.project.run(exits=1)
    assert [seen.headers["Idempotency-Key"] for seen in shop.hook.log] == [key]


def test_other_urls_go_through_apprise(shop):
    shop.notify("nosuch://x")
    with pytest.raises(UsageError, match="Apprise does not accept notify entry 1"):
        shop.run()
    shop.notify(f"{{url: '{shop.hook.url.replace('http', 'json')}/', when: always}}")
    collector.run(collector.load(shop.path))
    body = json.loads(shop.hook.log[0].body)
    assert (body["title"], body["message"]) == (
        "spider: always",
        "spider ran. Run 1 has 10 records from 10 pages.",
    )
