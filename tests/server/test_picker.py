"""The picker's routes, as the screen uses them: a click is an element's number in the still copy."""

import pytest
import turbohtml
from local_site import Reply, json_reply, redirect
from served import Served

DRAFTS = "/api/picker/drafts"
PLANTS = [("Oak", "1,200.50", "03/04/2024"), ("Elm", "7.00", "05/06/2024"), ("Ash", "9.10", "07/08/2024")]


def card(name, price, date, extra=""):
    return (
        f'<div class="card {extra}"><img src="/{name}.png"><h2><a href="/{name}">{name}</a></h2>'
        f"<span class=price>£{price}</span> <span class=added>{date}</span></div>"
    )


CARDS = "".join(card(*plant) for plant in PLANTS)
TABLE = """<table><tr><th>Town<th>People<tr><td><a href=/Oak>Ely</a><td>20<tr><td><a href=/Elm>Rye</a><td>9
<tr><td><a href=/Ash>Wem</a><td>6<tr><td>All<td>35</table>"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("picker")) as server:
        yield server


class Picker:
    def __init__(self, served, **source):
        self.served = served
        self.view = served.post(DRAFTS, 201, **source)
        self.address = f"{DRAFTS}/{self.view['draft']}"

    def copy(self):
        query = {"link": self.view["link"]} if self.view["link"] else {}
        return turbohtml.parse(self.served.ask("GET", f"{self.address}/page", params=query).text)

    def number(self, css):
        return int(self.copy().select_one(css).attr("data-collector"))

    def edit(self, action, css=None, status=200, **edit):
        edit |= {"action": action, **({"element": self.number(css)} if css else {})}
        body = {"yaml": self.view["yaml"], "link": self.view["link"], "edit": edit}
        answer = self.served.post(f"{self.address}/edits", status, **body)
        self.view = answer if status == 200 else self.view
        return answer

    def show(self, link):
        self.view = self.served.post(f"{self.address}/edits", 200, yaml=self.view["yaml"], link=link)

    def column(self, name):
        return [row["record"].get(name) for row in self.view["rows"]]

    def lit(self, name):
        [numbers] = [field["elements"] for field in self.view["fields"] if field["name"] == name]
        copy = self.copy()
        return [copy.select_one(f'[data-collector="{number}"]').text.strip() for number in numbers]


@pytest.fixture
def pick(served, site):
    def open_page(html):
        site.pages["/"] = f"<!doctype html><meta charset=utf-8><h1>Our trees</h1>{html}"
        for name, _, _ in PLANTS:
            site.pages[f"/{name}"] = (
                f"<h1>{name}</h1><table><tr><th>Code<td><i>T-{name}</i><tr><th>Age<td>3</table>"
            )
        return Picker(served, url=site.url)

    return open_page


def test_clicks_in_any_rows_give_named_and_typed_fields(pick, site):
    picker = pick(CARDS)
    picker.edit("add_field", "a[href]")
    picker.edit("add_field", ".card:nth-of-type(3) .price")
    picker.edit("add_field", "img")
    assert picker.view["rows"][0]["record"] == {
        "title": "Oak",
        "price": 1200.5,
        "image": f"{site.url}/Oak.png",
    }
    assert picker.lit("price") == ["£1,200.50", "£7.00", "£9.10"]
    assert "# Each match is a row. The page had 3 rows.\neach: .card\n" in picker.view["yaml"]
    assert "  price: {css: .price, type: number}  # e.g. £1,200.50\n" in picker.view["yaml"]


def test_fields_are_renamed_retyped_moved_and_removed(pick, site):
    picker = pick(CARDS)
    blank = picker.view["yaml"]
    picker.edit("add_field", "h2", name="name")
    picker.edit("add_field", ".added", name="added", type="date")
    assert picker.column("added") == [None] * 3
    assert any(doubt["kind"] == "warning" for doubt in picker.view["doubts"])
    picker.edit("retype_field", name="added", type="date_day_first")
    assert picker.column("added")[0] == "2024-04-03"
    picker.edit("retype_field", name="name", type="link")
    assert picker.column("name")[1] == f"{site.url}/Elm"
    picker.edit("retype_field", name="name", type="file")
    assert picker.column("name")[1].startswith("files/Elm")
    picker.edit("retype_field", name="name", type="text")
    picker.edit("rename_field", name="name", to="Tree: name")
    picker.edit("move_field", name="added", place=0)
    assert list(picker.view["rows"][2]["record"].items()) == [("added", "2024-08-07"), ("Tree: name", "Ash")]
    assert "already a field" in picker.edit("rename_field", status=409, name="added", to="Tree: name")["msg"]
    picker.edit("remove_field", name="added")
    picker.edit("remove_field", name="Tree: name")
    assert picker.view["yaml"] == blank


def test_a_row_is_left_out_with_its_kind_and_another_brought_in(pick):
    others = card("Fir", 1, "", "bare-root") + card("Yew", 2, "", "bare-root")
    picker = pick(f"<main>{CARDS}{others}</main><section><p class=rare><b>Box</b></p></section>")
    picker.edit("add_field", "h2", name="name")
    assert len(picker.view["rows"]) == 5
    picker.edit("exclude_row", ".bare-root .price")
    assert picker.column("name") == ["Oak", "Elm", "Ash"]
    picker.edit("include_row", ".rare b")
    picker.edit("fill_field", ".rare b", name="name")
    assert picker.column("name") == ["Oak", "Elm", "Ash", "Box"]


def test_a_table_is_read_by_its_columns_and_a_row_of_it_left_out(pick):
    picker = pick(TABLE)
    picker.edit("add_field", "td a")
    picker.edit("add_field", "td + td")
    picker.edit("exclude_row", "tr:nth-child(3) td")
    assert picker.edit("add_field", "h1")["fields"][-1]["is_shared"]
    picker.edit("rename_field", name="town", to="place")
    assert "Rye" not in picker.column("place")
    assert picker.column("people")[:2] == [20, 6]
    picker.edit("include_row", "tr:nth-child(3) td")
    assert picker.lit("people")[:3] == ["20", "9", "6"]
    assert "where" not in picker.view["yaml"]
    picker.edit("follow_link", "td a")
    assert [row["link"][-3:] for row in picker.view["rows"][:3]] == ["Oak", "Elm", "Ash"]


def test_a_value_outside_the_rows_widens_them_or_is_shared(pick):
    picker = pick("<dl>" + "".join(f"<dt>{name}<dd>{price}" for name, price, _ in PLANTS) + "</dl>")
    picker.edit("add_field", "dt", name="name")
    picker.edit("add_field", "dd:nth-of-type(2)", name="price")
    picker.edit("add_field", "h1", name="heading")
    assert picker.view["rows"][2]["record"] == {"name": "Ash", "price": 9.1, "heading": "Our trees"}


def test_a_part_of_a_text_is_cut_out_of_every_row(pick):
    picker = pick(
        "".join(
            f"<article><h2>{name}</h2><p>Grown by {name}son on {date}</article>" for name, _, date in PLANTS
        )
    )
    picker.edit("add_field", "p", name="grower", part="Oakson")
    assert picker.column("grower") == ["Oakson", "Elmson", "Ashson"]
    assert "not in what you clicked" in picker.edit("add_field", "p", status=409, part="Firson")["msg"]


def test_the_condition_that_drops_empty_rows_follows_the_fields(served, site):
    site.pages["/"] = CARDS
    text = f'seeds: [{site.url}/]\neach: .card\nfields:\n  name: h2\nwhere: "{{{{ name }}}}"  # mine\n'
    picker = Picker(served, url=site.url, yaml=text)
    assert 'where: "{{ name or price is number }}"  # mine' in picker.edit("add_field", ".price")["yaml"]
    assert 'where: "{{ price is number }}"  # mine' in picker.edit("remove_field", name="name")["yaml"]


def test_misnested_markup_keeps_its_elements_numbers(pick):
    rows = (
        f"<li><form><p><b><i>{name}</b></i></form><script type=text/json>1</script><form><u>{n}</u>"
        for n, name in enumerate("XYZ")
    )
    picker = pick(f"<!-- a --><noscript><p>On</noscript><iframe></iframe><ul>{''.join(rows)}</ul>")
    picker.edit("add_field", "u", name="n")
    assert picker.lit("n") == ["0", "1", "2"]


def test_the_next_page_is_found_or_picked_and_the_saved_spider_collects_everything(pick, served, site):
    site.pages["/2"] = card("Fir", 1, "")
    site.pages["/Fir"] = "<table><tr><th>Code<td>T-Fir</table>"
    picker = pick(f"{CARDS}<a href=/2 rel=next>Next</a> <a href=/gone>Onward</a> <button>More</button>")
    picker.edit("add_field", "h2", name="name")
    assert "404" in picker.edit("pick_next", "a + a")["doubts"][-1]["message"]
    assert "browser" in picker.edit("pick_next", "button", status=409)["msg"]
    assert picker.edit("find_next")["next_url"] == f"{site.url}/2"
    picker.edit("follow_link", "h2")
    picker.show(f"{site.url}/Elm")
    picker.edit("add_field", "td")
    assert picker.column("code") == ["T-Oak", "T-Elm", "T-Ash"]
    assert picker.lit("code") == ["T-Elm"]

    served.ask("PUT", "trees", 201, content=picker.view["yaml"] + "http: {rate: 0}\n")
    served.run("trees")
    records = served.get("trees/runs/1/records")["records"]
    assert [(one["name"], one["code"]) for one in records] == [
        (n, f"T-{n}") for n in ("Oak", "Elm", "Ash", "Fir")
    ]
    picker.edit("remove_field", name="code")
    assert "detail" not in picker.edit("remove_link")["yaml"]


def test_a_reopened_spider_keeps_what_the_picker_does_not_know(served, site):
    text = f"""\
# Mine.
vars: {{base: "{site.url}"}}
seeds: ["{{{{ vars.base }}}}/"]
http: {{headers: {{X-Team: trees}}}}   # asked for
each: div.card
key: name
fields:
  name: {{xpath: ./h2, replace: {{a: A}}, required: true}}  # shouted
  loud: {{value: "{{{{ vars.base | length > 0 }}}}"}}
outputs: trees.csv
"""
    site.pages["/"] = CARDS
    served.ask("PUT", "mine", 201, content=text)
    picker = Picker(served, spider="mine")
    assert (picker.view["yaml"], picker.lit("name")) == (text, ["Oak", "Elm", "Ash"])
    assert site.log[-1].headers["X-Team"] == "trees"
    picker.edit("rename_field", name="name", to="tree")
    picker.edit("add_field", ".added", type="text")
    changed = text.replace("key: name", "key: tree").replace("  name:", "  tree:")
    assert picker.view["yaml"] == changed.replace("outputs", "  added: .added  # e.g. 03/04/2024\noutputs")


def test_a_spider_that_only_follows_links_is_picked_on_the_linked_pages(pick, served, site):
    pick(CARDS)
    text = f"seeds: [{site.url}/]\nfollow: {{links: h2 a, page: tree}}\n"
    text += "pages: {tree: {fields: {name: h1}}}\n"
    served.ask("PUT", "linked", 201, content=text)
    picker = Picker(served, spider="linked")
    assert picker.column("name") == ["Oak", "Elm", "Ash"]
    assert "linked pages" in picker.edit("add_field", ".price", status=409)["msg"]


def test_fields_are_suggested_and_data_needs_no_clicks(pick, served, site):
    picker = pick(CARDS)
    assert picker.edit("suggest_fields")["rows"][1]["record"]["price"] == 7
    site.pages["/data"] = json_reply({"items": [{"id": 1, "tag": "<b>"}, {"id": 2, "tag": "c"}]})
    picker = Picker(served, url=f"{site.url}/data")
    assert picker.column("tag") == ["<b>", "c"]
    assert picker.copy().select_one("b") is None


def test_what_cannot_be_fetched_or_done_says_why(pick, served, site):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /secret"
    assert "404" in served.post(DRAFTS, 502, url=f"{site.url}/none")["msg"]
    assert "robots.txt" in served.post(DRAFTS, 502, url=f"{site.url}/secret")["msg"]
    assert "not a web address" in served.post(DRAFTS, 400, url="file:///etc/passwd")["msg"]
    served.post(DRAFTS, 404, spider="nobody")
    served.post(f"{DRAFTS}/gone/edits", 404, yaml="")
    picker = pick(CARDS)
    picker.edit("add_field", status=400, element="1")
    picker.edit("add_field", status=409, element=10**6)
    assert "no link" in picker.edit("add_field", ".price", status=409, type="link")["msg"]
    secret = picker.view["yaml"] + 'auth: {bearer: "{{ env.HOME }}"}\n'
    assert "env.HOME" in served.post(f"{picker.address}/edits", 422, yaml=secret)["msg"]


def test_a_pages_files_are_relinked_and_never_served_as_markup(pick, served, site, other_site):
    site.pages["/a.css"] = Reply(
        '@import "b.css"; p { background: \\75rl(/p.png) }', headers={"Content-Type": "text/css"}
    )
    site.pages["/away"] = redirect(f"{other_site.url}/x")
    picker = pick(CARDS)

    def file(url, status=200):
        return served.ask("GET", f"{picker.address}/file", status, params={"url": url})

    assert file(f"{site.url}/a.css").text.count('"file?url=http%3A%2F%2F127.0.0.1') == 2
    page = file(f"{site.url}/")
    assert page.headers["content-type"] == "application/octet-stream"
    assert "sandbox" in page.headers["content-security-policy"]
    for url in (f"{other_site.url}/x", f"{site.url}/away", f"{served.url}/api/spiders"):
        assert "private" in file(url, 502).json()["msg"]
    assert other_site.log == []
