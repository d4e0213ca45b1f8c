"""`new` beyond one list page: detail pages, files of every format, --like and scripted pages."""

import json

import pytest
import trio
from local_site import Reply, json_reply, redirect
from workbooks import xlsx, zipped

from collector.author import scripted as in_browser
from collector.author.new import draft_spider, parse_examples
from collector.demo.documents import make_pdf
from collector.fetch.browser.chromium import has_browser
from collector.model import Failure

NAMES = ["Oak", "Elm", "Ash"]
CARD = "<div class=card><a href=/maker>Acme</a><h2><a href=/p/{0}>{0}</a></h2><a href=/buy/{0}>Buy</a></div>"
NO_BROWSER = {"COLLECTOR_BROWSER": "./none"}
needs_browser = pytest.mark.skipif(not has_browser(), reason="no browser")


def collected(project, *arguments, env=None, run_env=NO_BROWSER):
    """The records of the spider that `new` writes."""
    project.run("new", *arguments, "--set", "http.rate=0", "-o", "spider.yaml", env=env)
    project.run("run", "spider.yaml", "--set", "http.rate=0", env={**(env or {}), **run_env})
    return project.records()


@pytest.fixture
def shop(site):
    site.pages |= {"/": "".join(map(CARD.format, NAMES)), "/maker": "<h1>Acme</h1>", "*": "<h1>Basket</h1>"}
    for number, name in enumerate(NAMES, 1):
        site.pages[f"/p/{name}"] = f"<h1>{name}</h1><dl><dt>Code<dd>K-{number}<dt>Height<dd>{number}0</dl>"
    return site.url


@pytest.mark.parametrize(
    ("given", "last"),
    [
        (["-e", "name=Elm", "-e", "code=K-2"], {"name": "Ash", "code": "K-3"}),
        (["-e", "height=20", "-e", "name=Elm"], {"name": "Ash", "height": 30}),
        (["-e", "name=Oak", "--details"], {"name": "Ash", "code": "K-3", "height": 30}),
    ],
)
def test_values_of_the_linked_page_are_merged(project, shop, given, last):
    records = collected(project, shop, *given)
    assert (len(records), records[-1]) == (3, last)


def test_a_table_and_an_api_lead_to_details_too(project, site, shop):
    rows = "".join(f"<tr><td><a href=/p/{name}>{name}</a><td>tree" for name in NAMES)
    site.pages["/table"] = f"<table><tr><th>Name<th>Kind{rows}</table>"
    site.pages["/api"] = json_reply([{"title": name, "href": f"/p/{name}"} for name in NAMES])
    for path in ("/table", "/api"):
        records = collected(project, shop + path, "-e", "name=Oak", "-e", "code=K-1", "--force")
        assert records[-1] == {"name": "Ash", "code": "K-3"}


def test_a_value_on_no_page_and_rows_without_links_are_errors(project, site, shop):
    fast = ("--set", "http.rate=0")
    assert '"Z-9" is not in' in project.run("new", shop, "-e", "a=Oak", "-e", "b=Z-9", *fast, exits=1).stderr
    site.pages["/"] = "<ul><li>Oak<li>Elm</ul>"
    assert "No link of the row" in project.run("new", shop, "-e", "a=Oak", "--details", exits=1).stderr


PAID = [("Oak Ltd", 1200.5), ("Elm & Co", 30)]
LINES = "Payments, by date\n2025-01-03 Oak Ltd 1,200.50\n2025-01-04 Elm & Co 30.00\nEnd of list"
FILES = {
    "in.xlsx": lambda: xlsx(Cover=[["Payments"]], October=[["Supplier", "Amount"], *map(list, PAID)]),
    "in.zip": lambda: zipped(
        {"about.txt": "Hello", "2024.csv": "a;b\nOak Ltd;1200.5\n", "2025.csv": "a;b\nElm & Co;30\n"}
    ),
    "in.pdf": lambda: make_pdf([LINES]),
    "lines.txt": LINES.encode,
    "blocks [1].txt": lambda: "".join(f"Paid to: {who}\nSum: {sum} EUR\n\n" for who, sum in PAID).encode(),
    "saved.html": lambda: "".join(f"<p class=r><b>{who}</b><i>{sum}</i>" for who, sum in PAID).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_local_file_of_any_format(project, name):
    (project.folder / name).write_bytes(FILES[name]())
    records = collected(project, name, "-e", "who=Oak Ltd", "-e", "amount=1200.5")
    assert records == [{"who": who, "amount": amount} for who, amount in PAID]


def test_a_text_of_one_value_a_line(project):
    (project.folder / "in.txt").write_bytes(b"Oak\r\n\r\nElm\r\nAsh\r\n")
    assert collected(project, "in.txt", "-e", "name=Elm") == [{"name": name} for name in NAMES]


def test_a_workbook_at_a_url_needs_no_example(project, site):
    site.pages["/file"] = Reply(FILES["in.xlsx"]())
    assert collected(project, f"{site.url}/file")[1] == {"supplier": "Elm & Co", "amount": 30}


def test_a_file_is_named_from_the_spiders_folder(project):
    (project.folder / "in.csv").write_text("a,b\nOak,1\nElm,2\n")
    project.run("new", "in.csv", "-o", "spiders/x.yaml")
    assert '"Elm"' in project.run("run", "spiders/x.yaml", "-o", "-").stdout
    assert "nor a file" in project.run("new", "missing.csv", exits=2).stderr


def test_like_uses_and_copies_a_login_without_its_secret(project, site):
    def members(seen):
        return "<ul><li>Oak<li>Elm</ul>" if "id=1" in seen.headers.get("Cookie", "") else redirect("/login")

    def login(seen):
        if b"sesame" in seen.body:
            return Reply("<a class=out>Leave</a>", headers={"Set-Cookie": "id=1"})
        return "<form method=post><input name=user><input type=password name=key></form>"

    site.pages |= {"/": members, "/login": login}
    project.spider("vars: {user: ann, other: 1}", "_base.yaml")
    project.spider(
        """
        extends: _base.yaml
        seeds: [SITE/other]
        login: {url: SITE/login, form: {user: "{{ vars.user }}", key: "{{ env.KEY }}"}, success: a.out}
        """,
        "old.yaml",
    )
    assert "--like" in project.run("new", site.url, "-e", "name=Oak", exits=1).stderr
    records = collected(project, site.url, "-e", "name=Oak", "--like", "old.yaml", env={"KEY": "sesame"})
    assert records == [{"name": "Oak"}, {"name": "Elm"}]
    text = (project.folder / "spider.yaml").read_text()
    assert "sesame" not in text
    assert "other" not in text


def scripted(options="{}", url="/api?page=1"):
    draw = "d => l.innerHTML = d.rows.map(r => '<li>' + r.title).join('')"
    return f"<ul id=l></ul><script>fetch('{url}', {options}).then(r => r.json()).then({draw})</script>"


def rows_of(page):
    return json_reply({"rows": [{"title": name} for name in NAMES[(page - 1) * 2 : page * 2]]})


@needs_browser
def test_a_posted_request_is_written_with_its_header_and_its_counter(project, site):
    def api(seen):
        return rows_of(json.loads(seen.body)["page"]) if seen.headers.get("X-Shop") else Reply(status=400)

    options = """{method: 'POST', headers: {'X-Shop': 'uk'}, body: '{"page": 1, "q": null}'}"""
    site.pages |= {"/": scripted(options, "/api"), "/api": api}
    assert collected(project, site.url, "-e", "name=Oak") == [{"name": name} for name in NAMES]


@needs_browser
def test_a_request_that_needs_the_pages_cookie_gets_a_browser_spider(project, site):
    site.pages["/"] = Reply(scripted(url="/api"), headers={"Set-Cookie": "seen=1"})
    site.pages["/api"] = lambda seen: rows_of(1) if seen.headers.get("Cookie") else Reply(status=403)
    assert collected(project, site.url, "-e", "name=Oak", run_env={}) == [{"name": "Oak"}, {"name": "Elm"}]
    assert "browser: true" in (project.folder / "spider.yaml").read_text()


MORE = """<ul id=l><li>Oak<li>Elm</ul><button class=more>Load more</button>
<script>
document.querySelector('.more').onclick = e => {l.innerHTML += '<li>Ash'; e.target.remove()}
</script>"""


@needs_browser
def test_a_button_without_an_address_is_clicked(project, site):
    site.pages["/"] = MORE
    assert collected(project, site.url, "-e", "name=Oak", run_env={}) == [{"name": name} for name in NAMES]


def test_without_a_browser_the_messages_say_that_one_is_needed(project, site):
    site.pages |= {"/": scripted(), "/more": MORE}
    failed = project.run("new", site.url, "-e", "name=Oak", env=NO_BROWSER, exits=1).stderr
    assert "JavaScript" in failed
    assert "network panel" in failed
    assert (
        "needs a browser" in project.run("new", f"{site.url}/more", "-e", "name=Oak", env=NO_BROWSER).stderr
    )


@needs_browser
def test_a_list_that_grows_as_it_is_scrolled(project, site):
    site.pages["/"] = """<style>li { height: 2000px }</style><ul id=l></ul><script>
        l.innerHTML = ['kaO', 'mlE'].map(name => '<li>' + [...name].reverse().join('')).join('')
        onscroll = () => { if (l.children.length < 3) l.innerHTML += '<li>Ash' }
    </script>"""
    assert collected(project, site.url, "-e", "name=Oak", run_env={}) == [{"name": name} for name in NAMES]
    assert "scroll: true" in (project.folder / "spider.yaml").read_text()


@needs_browser
def test_a_browser_that_does_not_start_costs_a_doubt_and_not_the_spider(project, site):
    site.pages["/"] = MORE
    broken = {"COLLECTOR_BROWSER": "false"}
    said = project.run("new", site.url, "-e", "name=Oak", "-o", "spider.yaml", env=broken).stderr
    assert "did not start" in said
    project.run(env=broken)
    assert project.records() == [{"name": "Oak"}, {"name": "Elm"}]


def drafted(site):
    return draft_spider(site.url, parse_examples(["name=Oak"]), {"http.rate": "0"})


@pytest.mark.parametrize(("hangs", "cause"), [(True, "took over"), (False, "The tab crashed.")])
def test_a_browser_that_hangs_or_crashes_is_a_doubt(site, monkeypatch, hangs, cause):
    async def render(*arguments):
        return await trio.sleep_forever() if hangs else Failure("browser", "The tab crashed.")

    monkeypatch.setattr(in_browser, "render", render)
    monkeypatch.setattr(in_browser, "PAGING_SECONDS", 0.01)
    site.pages["/"] = MORE
    draft = drafted(site)
    assert (len(draft.records), "browser" in draft.text) == (2, False)
    assert cause in draft.doubts[-1].message


TREES = "<ul><li><b>Oak</b>{0}<li><b>Elm</b>{0}</ul>"


@pytest.mark.parametrize(
    "body",
    [
        TREES.format("") + "<a rel=next href=/2>Next</a><button>Load more</button>",
        TREES.format("<button>Show more</button>"),
        TREES.format("") + "<div class=carousel><button>Next</button></div>",
        TREES.format("") + "<button disabled>Load more</button>",
        TREES.format("") + "<p class=view-more><a href=/about>View more</a></p>",
        "<h1>Oak</h1><button>Show more</button>",
    ],
)
def test_no_browser_is_started_where_a_click_cannot_help(site, monkeypatch, body):
    monkeypatch.setattr(in_browser, "render", lambda *arguments: pytest.fail("a browser was started"))
    site.pages |= {"/": f"{body}<script></script>", "/2": "<ul><li><b>Ash</b><li><b>Yew</b></ul>"}
    assert drafted(site).records[0] == {"name": "Oak"}
