"""One run over many kinds of scripted page, each with a page type and a dataset of its own."""

import json
from dataclasses import dataclass, field

from local_site import Reply, json_reply

ADD = "const add = rows => l.insertAdjacentHTML('beforeend', rows.map(t => `<li>${t}</li>`).join(''));"
MORE = {"click": "#b"}


def page(script, html=""):
    return f"<!doctype html><ul id=l></ul>{html}<script>{ADD}{script}</script>"


def with_button(script):
    return page(script, "<button id=b>More</button>")


@dataclass
class Case:
    html: str | Reply
    rows: str
    keys: dict = field(default_factory=dict)
    warning: str | None = None


CASES = {
    "timer": Case(page("add(['a']); setTimeout(() => add(['b']), 400)"), "a b"),
    "long_timer": Case(page("setTimeout(() => add(['a']), 2500)"), "a"),
    "module": Case(page("import('/module.js').then(m => add(m.rows))"), "a b"),
    "worker": Case(page("add(['a']); new Worker('/worker.js').onmessage = e => add(e.data)"), "a w"),
    "xhr": Case(
        page("x = new XMLHttpRequest; x.open('GET', '/text', false); x.send(); add([x.response])"), "t"
    ),
    "retried": Case(page("fetch('/flaky').then(r => r.text()).then(t => add([t]))"), "ok"),
    "moves": Case(page("location = '/moved'"), "there"),
    "frame": Case(page("onmessage = e => add([e.data])", "<iframe src=/inner></iframe>"), "t"),
    "latin": Case(Reply("<meta charset=latin1><li>café".encode("latin-1")), "café"),
    "undeclared": Case(Reply("<li>naïve"), "naïve"),
    "polls": Case(page("add(['a']); setInterval(() => fetch('/poll?_=' + Date.now()), 100)"), "a"),
    "polls_in_turn": Case(page("add(['a']); (async () => { for (;;) await fetch('/poll') })()"), "a"),
    "polls_by_count": Case(
        page("add(['a']); let n = 0; setInterval(() => fetch('/poll?n=' + n++), 100)"),
        "a",
        warning="still loading",
    ),
    "clock": Case(
        page(
            "add(['a']); (function f() { c.innerText = performance.now(); requestAnimationFrame(f) })()",
            "<p id=c>",
        ),
        "a",
    ),
    "shadow": Case(
        page(
            "h.attachShadow({mode: 'open'}).innerHTML = '<li><slot></slot></li><li><x-in></x-in></li>';"
            "h.shadowRoot.querySelector('x-in').attachShadow({mode: 'open'}).innerHTML = '<b>deep</b>'",
            "<div id=h>slotted</div>",
        ),
        "slotted deep",
        {"each": "#h > li", "browser": {"wait_for": "li b"}},
    ),
    "keys": Case(
        page("f.onsubmit = e => { e.preventDefault(); add([q.value]) }", "<form id=f><input id=q></form>"),
        "oak",
        {"browser": {"actions": [{"fill": "#q", "with": "oak"}, {"press": "Enter"}, {"wait_for": "li"}]}},
    ),
    "optional": Case(
        with_button("b.onclick = () => add(['a'])"),
        "a",
        {"browser": {"actions": [{"click": "#banner", "optional": True}, {"click": "#b", "optional": True}]}},
    ),
    "more": Case(
        with_button(
            "add(['a']); let n = 0; b.onclick = async () =>"
            " { add(await (await fetch('/more/' + ++n)).json()); b.hidden = n == 2 }"
        ),
        "a b a c",
        {"pagination": MORE},
    ),
    "more_by_text": Case(
        with_button("add(['a']); b.onclick = () => { add(['b']); b.className = 'disabled' }"),
        "a b",
        {"pagination": {"click": "button:contains('More')"}},
    ),
    "covered": Case(
        with_button("add(['a']); b.onclick = () => { add(['b']); b.remove() }")
        + "<p style='position:fixed;inset:0'>",
        "a b",
        {"pagination": MORE},
    ),
    "button_returns": Case(
        with_button(
            "add([0]); let n = 0; b.onclick = () => { add([++n]); b.hidden = true;"
            " if (n < 2) setTimeout(() => b.hidden = false, 2500) }"
        ),
        "0 1 2",
        {"pagination": MORE},
    ),
    "button_fades_in": Case(
        with_button(
            "add([0]); let n = 0; b.onclick = () => { add([++n]); b.disabled = true;"
            " if (n < 2) b.animate({opacity: [0, 1]}, 1500).finished.then(() => b.disabled = false) }"
        ),
        "0 1 2",
        {"pagination": MORE},
    ),
    "rows_change": Case(
        with_button(
            "let n = 0; (b.onclick = () => { add([`<b>${++n}</b><i></i>`]); b.hidden = n == 3;"
            " for (const i of l.querySelectorAll('i')) i.innerText = 'of ' + n })();"
            " add(['<b>x</b><i>of 1</i>'])"
        ),
        "1 x 2 3",
        {"pagination": MORE, "fields": {"t": "b"}},
    ),
    "stuck": Case(with_button("add(['a'])"), "a", {"pagination": MORE}, "still there"),
    "broken": Case(
        with_button("add(['a']); b.onclick = () => { fetch('/error'); b.remove() }"),
        "a",
        {"pagination": MORE},
        "after a request of the page had failed",
    ),
    "limited": Case(
        with_button("let n = 0; add([n]); b.onclick = () => add([++n])"),
        "0 1 2",
        {"pagination": {**MORE, "max_pages": 3}},
        "max_pages of 3",
    ),
    "replaced": Case(
        with_button(
            "p = ['ab', 'bc', 'd']; (b.onclick = () => { l.innerHTML = ''; add([...p.shift()]);"
            " b.disabled = !p.length })()"
        ),
        "a b b c d",
        {"pagination": MORE},
    ),
    "circle": Case(
        with_button("let n = 0; (b.onclick = () => { l.innerHTML = ''; add([n++ % 3]) })()"),
        "0 1 2",
        {"pagination": MORE},
        "came back",
    ),
    "links": Case("<li>a</li><a id=b href=/second>Next</a>", "a b", {"pagination": MORE}),
    "scroll": Case(
        page(
            "add([0]); let n = 0; new IntersectionObserver(([e]) =>"
            " e.isIntersecting && n < 3 && add([++n])).observe(s)",
            "<style>li {height: 1500px}</style><p id=s>.</p><footer style='height: 3000px'></footer>",
        ),
        "0 1 2 3",
        {"pagination": {"scroll": True}},
    ),
    "lazy_images": Case(
        page(
            "add([0, 1, 2].map(n => `<b>${n}</b><img src=/blank data-src=/${n} style='display:block'>`));"
            "const watcher = new IntersectionObserver(seen => seen.forEach(({isIntersecting, target}) =>"
            " isIntersecting && (target.lastChild.src = target.lastChild.dataset.src)));"
            "for (const row of l.children) watcher.observe(row)",
            "<style>li {height: 1000px}</style>",
        ),
        "/0 /1 /2",
        {"pagination": {"scroll": True, "max_pages": 2}, "fields": {"t": "img::attr(src)"}},
    ),
    "empty_batch": Case(
        page(
            "add(['a']); p = ['', 'b']; new IntersectionObserver(([e]) => e.isIntersecting && p.length &&"
            " fetch('/batch/' + p.length).then(() => add([...p.shift()]))).observe(s)",
            "<style>li {height: 1500px}</style><p id=s>.</p>",
        ),
        "a b",
        {"pagination": {"scroll": True}},
    ),
    "live_prices": Case(
        page(
            "add(['<a href=/a>a</a><i></i>', '<a href=/b>b</a><i></i>']); setInterval(() => fetch('/poll')"
            ".then(() => l.querySelector('i').innerText = performance.now()), 200)"
        ),
        "a b",
        {"pagination": {"scroll": True}, "fields": {"t": "a"}},
    ),
    "window": Case(
        page(
            "(v.onscroll = () => { const top = Math.floor(v.scrollTop / 50);"
            " w.innerHTML = [...Array(40).keys()]"
            ".slice(top, top + 6).map(n => `<li style='position:absolute;top:${n * 50}px'>${n}`)"
            ".join('') })()",
            "<div id=v style='height:200px;overflow:auto'>"
            "<div id=w style='height:2000px;position:relative'></div></div>",
        ),
        " ".join(map(str, range(40))),
        {"pagination": {"scroll": True}},
    ),
    "capture": Case(
        with_button(
            "fetch('/api/slow'); fetch('/api/fast'); fetch('/api/fast'); b.onclick = () =>"
            " { fetch('/api/last'); b.remove() }"
        ),
        "slow fast last",
        {"browser": {"capture": "/api/"}, "format": "json", "each": "items", "pagination": MORE},
    ),
}
OTHER_PAGES = {
    "/module.js": Reply("export const rows = ['a', 'b']", headers={"Content-Type": "text/javascript"}),
    "/worker.js": Reply(
        "fetch('/text').then(() => postMessage(['w']))", headers={"Content-Type": "text/javascript"}
    ),
    "/text": "t",
    "/flaky": [Reply(status=500), "ok"],
    "/error": Reply(status=500),
    "/moved": "<li>there",
    "/second": "<li>b",
    "/inner": "<script>fetch('/text').then(r => r.text()).then(t => parent.postMessage(t))</script>",
    "/more/1": json_reply(["b", "a"], delay=1.5),
    "/more/2": json_reply(["c"]),
    "/api/slow": json_reply({"items": ["slow"]}, delay=0.3),
    "/api/fast": json_reply({"items": ["fast"]}),
    "/api/last": json_reply({"items": ["last"]}),
    "*": "",
}


def test_scripted_pages(project, site):
    """One test, since each process of a parallel test run would repeat a shared fixture's crawl."""
    site.pages |= OTHER_PAGES | {f"/{name}": case.html for name, case in CASES.items()}
    usual = {"browser": True, "each": "li", "fields": {"t": ""}}
    spider = {
        "seeds": [{"url": f"{site.url}/{name}", "page": name} for name in CASES],
        "pages": {name: {**usual, "dataset": name, **case.keys} for name, case in CASES.items()},
        "http": {"rate": 0, "per_host": 6, "backoff": 0.01},
    }
    (project.folder / "spider.yaml").write_text(json.dumps(spider))
    project.run()
    check_each_row_is_read_once(project)
    check_only_the_pages_that_may_lack_rows_are_warned_of(project)
    check_only_the_page_counts_and_chains_say_why_they_ended(project)
    check_offline_gives_the_same_without_a_browser(project)
    check_a_list_that_was_cut_short_is_not_reused(project)


def check_each_row_is_read_once(crawled):
    found = {
        name: " ".join(record["t"] for record in crawled.records(f"runs/spider/records.{name}.json"))
        for name in CASES
    }
    assert found == {name: case.rows for name, case in CASES.items()}


def check_only_the_pages_that_may_lack_rows_are_warned_of(crawled):
    messages = [warning["message"] for warning in crawled.report["warnings"]]
    expected = [*(case.warning for case in CASES.values() if case.warning), "data request failed"]
    assert [text for text in expected if not any(text in message for message in messages)] == []
    assert [message for message in messages if not any(text in message for text in expected)] == []


def check_only_the_page_counts_and_chains_say_why_they_ended(crawled):
    stats = crawled.report["stats"]
    assert stats["successful_pages"] == len(CASES)
    assert stats["pagination_ended"] == {
        "button_gone": 9,
        "error_page": 1,
        "max_pages": 1,
        "more_expected": 1,
        "nothing_new": 5,
        "repeated_page": 1,
    }


def check_offline_gives_the_same_without_a_browser(crawled):
    def outputs():
        return {path.name: path.read_bytes() for path in crawled.folder.glob("runs/spider/records.*.json")}

    before, requests = outputs(), len(crawled.site.log)
    crawled.run("run", "spider.yaml", "--offline", env={"COLLECTOR_BROWSER": "./none"})
    assert (outputs(), len(crawled.site.log)) == (before, requests)
    assert crawled.json("runs/spider/records.moves.json")[0]["source_url"].endswith("/moved")


def check_a_list_that_was_cut_short_is_not_reused(crawled):
    crawled.site.log.clear()
    crawled.run("run", "spider.yaml", "--reuse")
    assert set(crawled.site.paths) == {"/broken", "/error"}
