"""Things that look like rows and are none, and rows that do not look like the others."""

import pytest

ROWS = [(name, n + 10.5) for n, name in enumerate(["Oak", "Elm", "Ash", "Yew", "Fir", "Box", "Bay", "Fig"])]
OTHERS = [("Lamp", 1.5), ("Rug", 2.5)]


def each(template, rows=ROWS):
    return "".join(template.format(name=name, price=price) for name, price in rows)


def around(middle, template):
    return each(template, ROWS[:4]) + middle + each(template, ROWS[4:])


TILE = """<div class='group relative'><img class=h-48 src=/{name}.png>
  <h3 class=text-sm><a href=/{name}>{name}</a></h3><p class=font-bold>${price}</p></div>"""
GRID = f"<div class=grid>{each(TILE)}</div>"
LINE = "<tr><td>{name}<td>{price}<td>kg"
HEAD = "<tr><th>Name<th>Price<th>Unit"
BOLD_HEAD = "<tr><td><b>Name</b><td><b>Price</b><td><b>Unit</b>"
STORY = "<article class=flex><h3><a href=/{name}>{name}</a></h3><b>{price}</b></article>"
SECTION = "<div class=part><h3>{name}</h3><p>{price}</p></div>"
PAGES = {
    "promotion": around("<div class='group relative'><h3 class=text-xl>Free shipping</h3></div>", TILE),
    "advert's badge": around(each(TILE, OTHERS[:1]).replace("<img", "<i>Sponsored</i><img"), TILE),
    "placeholders": each(TILE) + "<div class='group relative'><img class=h-48><h3 class=text-sm></h3></div>",
    "also liked": f"{GRID}<h2>You may also like</h2><div class=grid>{each(TILE, OTHERS)}</div>",
    "carousel": f"<div class=swiper>{each(TILE, OTHERS)}</div>{GRID}",
    "outside main": f"<main>{GRID}</main><div class=grid>{each(TILE, OTHERS)}</div>",
    "copy for small screens": f"<div class=md:block>{GRID}</div><div class=md:hidden>{GRID}</div>",
    "title twice": each(
        """<li class=cell><div class=face><h3><a href=/{name}>{name}</a></h3></div>
        <div class=face><h3><a href=/{name}>{name}</a></h3><p class=price>{price}</p></div></li>"""
    ),
    "total": f"<table>{HEAD}{each(LINE)}<tr><td>Total<td>112<td></table>",
    "subtotal": f"<table>{HEAD}{around('<tr><td>Subtotal<td>48<td>', LINE)}</table>",
    "header again": f"<table>{BOLD_HEAD}{around(BOLD_HEAD, LINE)}</table>",
    "tables apart": f"<table>{HEAD}{around(f'</table><div class=scroll><table>{HEAD}', LINE)}</table></div>",
    "tables named in the header": f"<table>{HEAD}"
    + around("</table><table>" + HEAD.replace("Name", "Rare"), LINE)
    + "</table>",
    "header of divs": "<div class='flex font-bold'><div>Name</div><div>Price</div></div>"
    + each("<div class=flex><div>{name}</div><div>{price}</div></div>"),
    "stripes": "".join(
        each(f"<div class='flex bg-gray-{n % 2}00'><div>{{name}}</div><div>{{price}}</div></div>", [row])
        for n, row in enumerate(ROWS)
    ),
    "lead story": f"<div>{each(STORY, ROWS[:1]).replace('h3', 'h2').replace('flex', 'mb-8')}</div>"
    f"<section>{each(STORY, ROWS[1:])}</section>",
    "higher heading": around("<div class=part><h2>Rare ones</h2><p>2 kinds</p></div>", SECTION),
    "premium": each("<div class=listing-top><h3>{name}</h3><img><hr><i></i><b>{price}</b></div>", ROWS[:2])
    + each("<div class=listing-plain><h3>{name}</h3><b>{price}</b></div>", ROWS[2:]),
    "boxed headings": each("<h4>{name}</h4><pre class=one>{price}</pre>", ROWS[:5])
    + each("<div><h4>{name}</h4><pre class=other>{price}</pre></div>", ROWS[5:]),
    "closing paragraph": each("<p><b>{name}</b><br>{price}</p>") + "<p>Prices of 2024</p>",
    "other list without the part": f"<div class=rows>{each(SECTION)}</div>"
    "<div class=rows><div class=part><h3>Fair</h3></div></div>",
}


@pytest.mark.parametrize("row", [1, 7])
@pytest.mark.parametrize("kind", PAGES)
def test_all_the_rows_are_taken_and_nothing_else(infer, kind, row):
    name, price = ROWS[row]
    assert infer(PAGES[kind], name=name, price=str(price)).rows == ROWS


@pytest.mark.parametrize("kind", ["advert's badge", "title twice", "header of divs", "lead story", "total"])
def test_one_value_or_none_is_enough(infer, kind):
    assert infer(PAGES[kind], name="Elm").rows == [(name,) for name, _ in ROWS]
    assert len(infer(PAGES[kind]).rows) == len(ROWS)


def test_a_field_named_like_a_keyword_of_templates_keeps_its_empty_rows(infer):
    assert infer(PAGES["placeholders"], **{"not": "Elm"}).rows[:2] == [("Oak",), ("Elm",)]


def test_total_is_an_entry_where_it_has_no_figures(infer):
    html = "<table><tr><th>Word<th>Means<tr><td>Part<td>Some<tr><td>Total<td>All</table>"
    assert infer(html, word="Part").rows == [("Part",), ("Total",)]


def test_rows_are_preferred_to_the_sections_that_they_fill(infer):
    line = "<a class=flex href=/{name}><span class=grow>{name}</span><span class=w-20>{price}</span></a>"
    html = "".join(f"<div class=mb-8><h2>Day {n}</h2>{each(line, ROWS[n : n + 4])}</div>" for n in (0, 4))
    assert infer(html, name="Elm", price="11.5", day="Day 0").rows[-1] == ("Fig", 17.5, "Day 4")
    assert len(infer(html).rows) == len(ROWS)


def test_a_labelled_value_is_a_field_and_no_row(infer):
    html = each(
        """<div class=entry><div><b>Name: </b><code class=word>{name}</code></div>
        <div><b>Price: </b><code class=word>{price}</code></div></div>"""
    )
    assert infer(html, name="Elm").rows == [(name,) for name, _ in ROWS]


def test_a_framework_s_own_elements_are_rows(infer):
    assert len(infer(each("<shop-tile><b>{name}</b><i>${price}</i></shop-tile>")).rows) == len(ROWS)


ITEMS = [{"id": name, "name": name, "price": price, "stock": 1, "brand": "x"} for name, price in ROWS]
MENU = [{"name": "Home", "href": "/"}, {"name": "Shop", "href": "/shop"}]
DATA = {
    "advert by type": {"feed": [*ITEMS[:2], {**ITEMS[0], "type": "ad"}, *ITEMS[2:]]},
    "advert by flag": {"feed": [*ITEMS, {**ITEMS[0], "isSponsored": True}]},
    "other queries": {"queries": [{"data": {"items": MENU}}, {"data": {"items": ITEMS}}]},
    "named sections": {"menu": {"starters": ITEMS[:2], "mains": ITEMS[2:6], "sweets": ITEMS[6:]}},
    "listed sections": {"parts": [{"of": "a", "items": ITEMS[:4]}, {"of": "b", "items": ITEMS[4:]}]},
    "featured again": {"new": ITEMS[:1], "top": ITEMS[4:6], "all": ITEMS},
    "envelope": [{"page": 1, "pages": 3}, ITEMS],
    "union": {"nodes": [{**item, "__typename": "AB"[n % 2]} for n, item in enumerate(ITEMS)]},
    "facets": {"hits": ITEMS, "facets": [{"key": name} for name, _ in ROWS + OTHERS]},
}


@pytest.mark.parametrize("kind", DATA)
def test_the_same_holds_for_data(infer, kind):
    assert infer(DATA[kind], name="Elm").rows == [(name,) for name, _ in ROWS]
    assert [record["name"] for record in infer(DATA[kind]).records] == [name for name, _ in ROWS]
