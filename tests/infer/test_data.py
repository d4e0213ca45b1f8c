"""JSON, feeds, CSV, and data inside pages."""

import json
from html import escape

import pytest

ITEMS = [{"name": "Oak", "price": 5.5}, {"name": "Elm", "price": 7}, {"name": "Ash", "price": 1.25}]
ROWS = [("Oak", 5.5), ("Elm", 7), ("Ash", 1.25)]
TEXT = json.dumps(ITEMS)
LISTED = [
    {"@type": "ListItem", "item": {"name": name, "offers": {"price": str(price)}}} for name, price in ROWS
]
BREADCRUMBS = {
    "@type": "BreadcrumbList",
    "itemListElement": [{"item": {"name": "Home"}}, {"item": {"name": "Trees"}}],
}


def json_ld(*blocks):
    return "".join(f"<script type='application/ld+json'>{json.dumps(block)}</script>" for block in blocks)


BODIES = {
    "array": ITEMS,
    "wrapped": {"top": {"name": "Elm"}, "data": {"all items": ITEMS}, "facets": [{"name": "Elm"}]},
    "edges": {"data": {"edges": [{"node": item} for item in ITEMS]}},
    "groups": {"groups": [{"id": 1, "items": ITEMS[:2]}, {"id": 2, "items": ITEMS[2:]}]},
    "by id": {"items": {f"k{n}": item for n, item in enumerate(ITEMS)}},
    "arrays": {"rows": [list(row) for row in ROWS]},
    "with an advert": {"items": [ITEMS[0], {"advert": "Loans", "slot": 1}, *ITEMS[1:]]},
    "json lines": "\n".join(map(json.dumps, ITEMS)),
    "csv": "Name,Unit price\nOak,5.5\nElm,7\nAsh,1.25\n",
    "csv with semicolons": "\ufeffName;Preis\r\nOak;5,50 €\r\nElm;7,00 €\r\nAsh;1,25 €\r\n",
    "rss": "<rss xmlns:g='urn:g'><channel><title>Elm</title>"
    + "".join(f"<item><title>{name}</title><g:price>{price} GBP</g:price></item>" for name, price in ROWS)
    + "</channel></rss>",
    "xml attributes": "<?xml version='1.0'?><all>"
    + "".join(f"<tree name='{name}' price='{price}'/>" for name, price in ROWS)
    + "</all>",
    "next data": f'<script id=__NEXT_DATA__ type=application/json>{{"props": {{"list": {TEXT}}}}}</script>',
    "assignment": "<script>var a = 1;</script>"
    f"<script>track({{x: 1}}); window.state = {{list: {TEXT}}}; go();</script>",
    "literal": "<script>const trees = [{name: 'Oak', price: 5.5}, {name: 'Elm', price: 7},"
    "{name: 'Ash', price: 1.25},]</script>",
    "call": f"<script>render({TEXT});</script>",
    "json.parse": f"<script>window.data = JSON.parse({json.dumps(TEXT)});</script>",
    "attribute": f"<div data-props='{escape(json.dumps({'list': ITEMS}))}'></div>",
    "json-ld list": json_ld(BREADCRUMBS, {"@type": "ItemList", "itemListElement": LISTED}),
    "json-ld graph": json_ld(
        {"@graph": [{"@type": "WebSite", "name": "Shop"}, *({"@type": "Product", **one} for one in ITEMS)]}
    ),
    "json-ld blocks": json_ld(BREADCRUMBS, *({"@type": "Product", **one} for one in ITEMS)),
}


@pytest.mark.parametrize("kind", BODIES)
def test_rows_are_found_in_data(infer, kind):
    assert infer(BODIES[kind], name="elm", price="7").rows == ROWS


@pytest.mark.parametrize("kind", sorted(BODIES.keys() - {"groups", "with an advert"}))
def test_with_no_example_the_main_collection_is_taken(infer, kind):
    assert [name in row for (name, _), row in zip(ROWS, infer(BODIES[kind]).rows, strict=True)] == [True] * 3


def test_a_single_object_is_one_record(infer):
    body = {
        "name": "Oak",
        "size": {"m": 30},
        "tags": ["tall", "old"],
        "images": [{"url": "/a"}, {"url": "/b"}],
    }
    assert infer(body, name="Oak", height="30", tags="old").rows == [("Oak", 30, ["tall", "old"])]


def test_a_value_beside_the_rows_goes_into_each(infer):
    assert infer({"unit": "GBP", "items": ITEMS}, name="Oak", price="5.5", unit="GBP").rows[2] == (
        "Ash",
        1.25,
        "GBP",
    )


def test_a_detail_page_may_mix_markup_and_json_ld(infer):
    html = "<h1>Oak chair</h1>" + json_ld(
        BREADCRUMBS, {"@type": "Product", "sku": "X-1", "offers": {"price": "5.50"}}
    )
    found = infer(html, title="Oak chair", sku="X-1", price="5.5")
    assert found.rows == [("Oak chair", "X-1", 5.5)]
    assert found.fields["sku"] == {"metadata": "jsonld[?\"@type\"=='Product'] | [0].sku"}


def test_a_script_with_more_rows_than_are_shown_is_not_preferred_to_the_markup(infer):
    html = "<ul class=trees><li>Oak<li>Elm</ul>" + BODIES["call"]
    assert infer(html, name="Oak").each == {"css": ".trees li"}


def test_an_atom_feed_gives_links_and_its_next_page(infer):
    entry = "<entry><title>{0}</title><link rel='edit' href='/e'/><link rel='via' href='/{0}'/></entry>"
    entries = entry.format("a") + entry.format("b")
    feed = f"<feed xmlns='http://www.w3.org/2005/Atom'><link rel='next' href='/f2'/>{entries}</feed>"
    found = infer(feed, title="b", link="https://shop.example/b")
    assert (found.rows[0], found.next) == (("a", "https://shop.example/a"), "https://shop.example/f2")


def test_a_list_of_names_and_values_is_read_by_name(infer):
    colour, size = ({"name": name, "value": name.upper()} for name in ("colour", "size"))
    body = [{"id": 1, "facts": [colour, size]}, {"id": 2, "facts": [size, colour]}]
    assert infer(body, id="1", colour="COLOUR").rows == [(1, "COLOUR"), (2, "COLOUR")]


def test_html_in_a_string_is_read_as_its_text(infer):
    body = [{"html": "<p>Oak &amp; <b>elm</b></p>"}, {"html": "<p>Ash</p>"}]
    assert infer(body, text="Oak & elm").rows == [("Oak & elm",), ("Ash",)]


def test_a_feed_with_a_plain_and_a_prefixed_element_of_one_name(infer):
    item = "<item><title>{0}</title><media:title>Photo of {0}</media:title></item>".format
    feed = f"<rss xmlns:media='urn:media'><channel>{item('Oak')}{item('Elm')}</channel></rss>"
    assert infer(feed, title="Oak", photo="Photo of Oak").rows[1] == ("Elm", "Photo of Elm")
