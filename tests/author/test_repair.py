import pytest
from local_site import Reply, json_reply, redirect

PLANTS = [("Oak", 5), ("Elm", 7.5), ("Ash", 2), ("Fir", 11), ("Yew", 13), ("Box", 17)]
SHOP = """
    # Plants
    seeds: [SITE/]
    each: .card  # one plant
    fields:
      name: h2
      price: {css: .price, type: number, required: true}
    pagination: {next: a.next}
    follow: {links: h2 a, page: item, merge: true}
    pages:
      item:
        fields:
          sku:
            css: .sku  # as printed
            regex: 'SKU (\\S+)'
          stock: {css: .stock, map: {In stock: true, Sold out: false}}
"""
CARD = "<div class=card><h2><a href=/p/{0}>{0}</a></h2><i class=price>£{1:.2f}</i></div>"
TILE = "<li class=tile><a href=/help>Help</a><b class=cost>£{1:.2f}</b><a class=title href=/p/{0}>{0}</a>"


def listed(row, plants):
    return "".join(row.format(*plant) for plant in plants)


def item(markup):
    def page(seen):
        name = seen.path.rpartition("/")[2]
        return markup.format(f"{name.upper()}-1", "Sold out" if name == "Elm" else "In stock")

    return page


def redesign(site, plants=PLANTS, row=TILE):
    site.pages["/"] = f"<ul>{listed(row, plants[:-2])}</ul><a class=pager-next href=/two>Next page</a>"
    site.pages["/two"] = f"<ul>{listed(row, plants[-2:])}</ul>"
    site.pages["*"] = item("<p class=ref>SKU {}</p><p class=state>{}</p>")


def expected(plants):
    return [
        {"name": name, "price": price, "sku": f"{name.upper()}-1", "stock": name != "Elm"}
        for name, price in plants
    ]


def repair(project, *options, exits=0):
    return project.run("repair", "spider.yaml", *options, exits=exits)


@pytest.fixture
def shop(project, site):
    site.pages["/"] = listed(CARD, PLANTS[:4]) + "<a class=next href=/two>Next page</a>"
    site.pages["/two"] = listed(CARD, PLANTS[4:])
    site.pages["*"] = item("<p class=sku>SKU {}</p><p class=stock>{}</p>")
    project.spider(SHOP)
    project.run()
    return project


def test_every_kind_of_selector_is_mended_among_rows_that_changed(shop, site):
    path = shop.folder / "spider.yaml"
    before = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    path.write_bytes(before)
    plants = [("Bay", 9), ("Oak", 5), ("Elm", 8.25), *PLANTS[3:]]
    redesign(site, plants)
    assert "collector repair spider.yaml" in shop.run(exits=1).stderr
    shown = repair(shop, exits=1)
    assert "-each: .card  # one plant\n+each: .tile  # one plant" in shown.stdout
    assert "fields.price: the replacement gives back 4 of 5 known records" in shown.stderr
    assert path.read_bytes() == before
    repair(shop, "--write")
    changes = {
        ".card": ".tile",
        "h2 a": ".title",
        "h2": ".title",
        ".price": ".cost",
        "a.next": "a.pager-next",
    }
    for old, new in (changes | {".sku": ".ref", ".stock": ".state"}).items():
        before = before.replace(old.encode(), new.encode())
    assert path.read_bytes().decode() == before.decode()
    shop.run()
    assert shop.records() == expected(plants)


def test_new_rows_a_sale_and_a_shorter_list_are_not_breakage(shop, site):
    assert "Nothing is broken" in repair(shop).stderr
    on_sale = CARD.replace("<i class=price>£{1:.2f}", "<del>£{1:.2f}</del><i class=price>£1.00")
    site.pages |= {"/": listed(on_sale, PLANTS[:4]), "/two": Reply("Gone", status=404)}
    assert repair(shop).stdout == ""
    site.pages["/"] = listed(CARD, [("Bay", 1), ("Fig", 3), ("Ivy", 4)])
    assert repair(shop).stdout == ""


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("<ul><li>Verify that you are human<li>Oak<li>Elm</ul>", "is a challenge page"),
        ("<h1>Sign in</h1><form><input type=password></form>", "is a login page"),
        ("<ul><li>Back<li>soon</ul>", "no list in the page has the known records"),
        (Reply("No", status=403), "403"),
    ],
)
def test_nothing_is_proposed_where_the_page_is_withheld(shop, site, page, said):
    site.pages = {"*": page}
    shown = repair(shop, "--write", exits=1)
    assert said in shown.stderr
    assert shown.stdout == ""


@pytest.mark.parametrize("old_address", ["gone", "redirected"])
def test_links_are_mended_where_the_addresses_changed_too(shop, site, old_address):
    redesign(site, row=TILE.replace("/p/", "/shop/plants/"))
    for name, _ in PLANTS:
        moved = redirect(f"/shop/plants/{name}")
        site.pages[f"/p/{name}"] = Reply("Gone", status=404) if old_address == "gone" else moved
    site.pages["/help"] = "<h1>Help</h1>"
    repair(shop, "--write")
    shop.run()
    assert shop.records() == expected(PLANTS)


def test_what_cannot_be_mended_is_named_and_the_rest_is_written(shop, site):
    redesign(site)
    site.pages["*"] = item("<p class=ref>Ref. {}</p>")
    assert "Cannot mend pages.item.fields.stock" in repair(shop, "--write", exits=1).stderr
    shop.run("run", "spider.yaml", "-o", "new.json")
    assert [record["sku"] for record in shop.records("new.json")] == [one["sku"] for one in expected(PLANTS)]


@pytest.mark.parametrize("fields", ["", "fields: {Name: Name, Cost: {column: Cost, type: number}}"])
def test_a_table_that_became_cards(project, site, fields):
    site.pages["/"] = "<table><tr><th>Name<th>Cost" + listed("<tr><td>{0}<td>£{1:.2f}", PLANTS)
    project.spider(f"seeds: [SITE/]\neach: {{table: table}}\n{fields}")
    project.run()
    before = project.records()
    site.pages["/"] = listed(CARD, PLANTS)
    repair(project, "--write")
    project.run()
    assert project.records() == before


def test_columns_that_changed_places_are_put_right(project, site):
    site.pages["/"] = "<table>" + listed("<tr><td>{0}<td>{1}<td>1{1}", PLANTS)
    project.spider('seeds: [SITE/]\neach: tr\nfields: {name: td, price: "td:nth-child(2)"}')
    project.run()
    before = project.records()
    site.pages["/"] = "<table>" + listed("<tr><td>{0}<td>1{1}<td>{1}", PLANTS)
    repair(project, "--write")
    project.run()
    assert project.records() == before


def test_links_of_a_page_without_rows_and_a_list_field(project, site):
    site.pages["/"] = "<nav><a href=/help>Help</a></nav>" + listed(CARD, PLANTS)
    site.pages["*"] = lambda seen: (
        f"<h1>{seen.path}</h1><i class=tag>{seen.path[3:]}</i><i class=tag>tree</i>"
    )
    project.spider("""
        seeds: [SITE/]
        follow: [{links: .card a, page: item}]
        pages: {item: {fields: {name: h1, tags: {css: .tag, all: true}}}}
    """)
    project.run()
    before = project.records()
    site.pages["/"] = "<nav><a href=/help>Help</a></nav>" + listed(TILE, PLANTS)
    site.pages["*"] = lambda seen: (
        f"<h1>{seen.path}</h1><b class=chip>{seen.path[3:]}</b><b class=chip>tree</b>"
    )
    repair(project, "--write")
    project.run()
    assert project.records() == before


def test_renamed_keys_of_an_api(project, site):
    site.pages["/"] = json_reply({"items": [{"name": name, "price": price} for name, price in PLANTS]})
    project.spider("seeds: [SITE/]\nformat: json\neach: items\nfields: {name: name, price: price}")
    project.run()
    before = project.records()
    site.pages["/"] = json_reply({"data": [{"title": name, "cost": {"net": cost}} for name, cost in PLANTS]})
    repair(project, "--write")
    project.run()
    assert project.records() == before


def test_a_small_run_that_lost_a_field_does_not_hide_it(project, site):
    site.pages["/"] = listed(CARD, PLANTS[:3])
    project.spider("seeds: [SITE/]\neach: .card\nfields: {name: h2, price: .price}")
    assert "has no run" in repair(project, exits=2).stderr
    project.run()
    site.pages["/"] = listed(CARD.replace("price", "cost"), PLANTS[:3])
    project.run()
    assert "+fields: {name: h2, price: .cost}" in repair(project, exits=1).stdout


def test_a_selector_in_an_extended_file_is_named_and_left_there(project, site):
    site.pages["/"] = listed(CARD, PLANTS)
    base = project.spider("each: .card\nfields: {name: h2}", "_base.yaml")
    project.spider("extends: _base.yaml\nseeds: [SITE/]")
    project.run()
    site.pages["/"] = listed(CARD.replace("card", "tile"), PLANTS)
    shown = repair(project, "--write", exits=1).stderr
    assert "It is in _base.yaml" in shown
    assert "gives back 6 of 6 known records: .tile" in shown
    assert "each: .card" in base.read_text()


def test_headings_and_another_list_that_look_like_the_new_rows_are_left_out(project, site):
    site.pages["/"] = listed(CARD, PLANTS)
    project.spider("seeds: [SITE/]\neach: .card\nfields: {name: h2, price: .price}")
    project.run()
    before = project.records()
    row = "<div class=line><div class=a><b>{0}</b></div><div class=b>£{1:.2f}</div></div>"
    site.pages["/"] = (
        listed(row, PLANTS[:3]) + "<div class=line><div class=a>More</div></div>" + listed(row, PLANTS[3:])
    )
    other = listed(row, [("Pot", 1), ("Hoe", 2)])
    site.pages["/"] = f"<div class=trees>{site.pages['/']}</div><div class=tools>{other}</div>"
    assert "6 of 6 known records." in repair(project, "--write").stderr
    project.run()
    assert project.records() == before
