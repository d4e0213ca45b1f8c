"""Lists whose markup misleads, and what is said to be doubtful."""

import pytest

from collector.infer.errors import NotFoundError

NAMES = ["Oak chair", "Pine table", "Elm shelf", "Ash stool", "Fir bench", "Yew desk"]


def rows(template, names=NAMES):
    return "".join(template.format(name=name, n=n + 1) for n, name in enumerate(names))


PLAIN_AND_SALE = [
    (
        "<b class=regular-price><i class=price>{0}</i></b>",
        "<p class=old-price><i class=price>{1}</i><p class=special-price><i class=price>{0}</i>",
    ),
    (
        "<p class=old-price><i class=price>{0}</i>",
        "<p class=old-price><i class=price>{1}</i><p class=special-price><i class=price>{0}</i>",
    ),
    (
        "<p class=price><span class=amount>{0}</span>",
        "<p class=price><del><span class=amount>{1}</span></del> <ins><span class=amount>{0}</span></ins>",
    ),
    (
        "<p class=price>{0}",
        "<p class=price><span class=price-old>{1}</span> <span class=price-new>{0}</span>",
    ),
    (
        "<p class=price>{0}",
        "<p class=price><span class=price-new>{0}</span> <span class=price-old>{1}</span>",
    ),
    ("<p class=price>{0}", "<p class=price><s>{1}</s> {0}"),
    ("<p class=price>{0}", "<p class=price>{0} <strike>{1}</strike>"),
    (
        "<span class=price>{0}</span>",
        "<span class=price>{1}</span> <span class='price price--sale'>{0}</span>",
    ),
    (
        "<span class=price>{0}</span>",
        "<b class=productOldPrice>{1}</b> <b class=productSpecialPrice>{0}</b> <i class=saving>$2.00</i>",
    ),
    ("<span class=price>{0}</span>", "<span class='price oldprice'>{1}</span> <span class=price>{0}</span>"),
]


@pytest.mark.parametrize(("plain", "sale"), PLAIN_AND_SALE)
@pytest.mark.parametrize("place", [0, 4])
@pytest.mark.parametrize("typed", [True, False])
def test_the_price_to_pay_is_read_whichever_row_is_the_example(infer, plain, sale, place, typed):
    prices = [f"${10 + n}.50" for n in range(6)]
    shown = [(sale if n == 4 else plain).format(price, "$95.00") for n, price in enumerate(prices)]
    page = "".join(
        f"<li class=item><h3>{name}</h3><div>{one}</div>" for name, one in zip(NAMES, shown, strict=True)
    )
    found = infer(page, name=NAMES[place], price=prices[place].lstrip("$" if typed else ""))
    assert [price for _, price in found.rows] == [float(one[1:]) if typed else one for one in prices]


def test_an_old_price_can_be_asked_for(infer):
    page = rows("<li class=item><h3>{name}</h3><s class=price>$9{n}.00</s><b class=price>$1{n}.00</b>")
    assert infer(page, was="92", now="12").rows == [(90 + n, 10 + n) for n in range(1, 7)]


def test_what_only_holds_rows_is_no_row(infer):
    items = rows("<li><div class=box><p class=name>{name}<p class=day>May {n}</div>")
    found = infer(f"<div class='box wide'><ul>{items}</ul></div>", name="Oak chair", day="May 1")
    assert [name for name, _ in found.rows] == NAMES


@pytest.mark.parametrize("place", [0, 1, 5])
def test_a_lead_story_belongs_to_the_list_and_not_to_the_sidebar(infer, place):
    lead = "<div id=top><h1><a href=/s/1>Oak chair</a></h1><p>All of it.</div>"
    rest = "".join(
        f"<div class=story><h3><a href=/s/{n + 1}>{NAMES[n]}</a></h3><p>Some.</div>" for n in range(1, 6)
    )
    latest = rows("<li><a href=/s/{n}>» {name}</a>", NAMES[:3])
    found = infer(
        f"<div>{lead}{rest}</div><div><ul>{latest}</ul></div>", title=NAMES[place], link=f"/s/{place + 1}"
    )
    assert found.rows == [(name, f"https://shop.example/s/{n + 1}") for n, name in enumerate(NAMES)]


def test_a_list_whose_values_have_another_shape_is_left_out_and_reported(infer):
    news = rows("<div class=news><a href=/n{n}>{name}</a><i class=date>9/1{n}/2012</i></div>")
    talk = rows("<div class=talk><a href=/t{n}>Re: {name}</a><i class=date>{n} days ago</i></div>")
    found = infer(
        f"<div><div>{news}</div></div><div><div>{talk}</div></div>", title="Elm shelf", date="9/13/2012"
    )
    assert [title for title, _ in found.rows] == NAMES
    assert len(found.doubts["rows_left_out"].elements) == 6
    assert found.doubts["rows_left_out"].samples[0].startswith("Re: Oak chair")


@pytest.mark.parametrize("place", [0, 4])
def test_highlights_that_repeat_the_list_are_left_out(infer, place):
    card = "<div class=card><h3>{name}</h3><b class=price>${n}.00</b></div>"
    page = f"<div class=best>{rows(card, NAMES[:2])}</div><div class=all>{rows(card)}</div>"
    found = infer(page, name=NAMES[place], price=f"{place + 1}")
    assert ([name for name, _ in found.rows], found.doubts) == (NAMES, {})


@pytest.mark.parametrize("unlinked", ["<span>{}</span>", "{}"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_value_is_read_with_or_without_its_link(infer, unlinked, place):
    firms = [f"{name.split()[0]} Ltd" for name in NAMES]
    shown = [(unlinked if n % 3 == 0 else "<a href=/f>{}</a>").format(firm) for n, firm in enumerate(firms)]
    page = "".join(
        f"<div class=job><h2>Job {n}</h2><p class=meta>Posted by {one}</div>" for n, one in enumerate(shown)
    )
    assert [firm for _, firm in infer(page, job=f"Job {place}", firm=firms[place]).rows] == firms


def test_tables_of_one_class_with_the_examples_columns_are_one_list(infer):
    coming = "<tr><th>Name<th>Date<th>Agenda" + rows("<tr><td>{name}<td>May {n}<td>-", NAMES[:3])
    past = "<tr><th>Name<th>Date<th>Length<th>Video" + rows("<tr><td>{name}<td>Jan {n}<td>1h<td>-", NAMES[3:])
    page = f"<table class=meetings>{coming}</table><div><table class=meetings>{past}</table></div>"
    found = infer(page, name="Oak chair", date="May 1")
    assert ([name for name, _ in found.rows], found.fields["date"]) == (NAMES, {"column": "Date"})


def test_a_plain_list_raises_no_doubt(infer):
    assert (
        infer(rows("<li class=item><h3>{name}</h3><b>${n}.00</b>"), name="Oak chair", price="1").doubts == {}
    )


def test_empty_unlike_and_repeated_values_are_reported_with_their_records(infer):
    page = rows("<li class=item><h3>{name}</h3><i class=day>1/{n}/2020</i>")
    page += "<li class=item><h3>Box</h3><i class=day>soon</i>" + "<li class=item><h3>Lid</h3>" * 5
    doubts = infer(page, name="Oak chair", day="1/1/2020").doubts
    assert {kind: (one.field, one.records) for kind, one in doubts.items()} == {
        "empty_values": ("day", (7, 8, 9, 10, 11)),
        "unlike_values": ("day", (6,)),
        "repeated_rows": (None, (8, 9, 10, 11)),
    }


def test_two_prices_with_nothing_to_choose_between_them_are_reported(infer):
    page = rows("<li class=item><h3>{name}</h3><b class=price>${n}.00</b>") + "<b class=price>$2.00</b>"
    assert infer(page, name="Oak chair", price="1").doubts["several_values"].samples == ("Yew desk",)


@pytest.mark.parametrize(
    "page",
    [
        "<nav><ul>" + rows("<li><a href=/{n}>{name}</a>") + "</ul></nav>",
        "<ul>" + rows("<li><a href=/{n}>{name}</a>", ["Home", "Chairs", "About us", "Contact"]) + "</ul>",
        "<form>" + rows("<div class=field><label>{name}</label><input name=f{n}></div>") + "</form>",
        "<form><table>" + rows("<tr><td>{name}<td><input name=f{n}>") + "</table></form>",
    ],
)
def test_with_no_example_a_menu_or_a_form_is_never_the_answer(infer, page):
    with pytest.raises(NotFoundError, match="No list"):
        infer(page)
    assert infer(page + "<ol><li class=note>First note<li class=note>Second note</ol>").rows == [
        ("First note",),
        ("Second note",),
    ]


def test_cards_with_a_control_are_a_list(infer):
    page = rows(
        "<div class=card><h3>{name}</h3><b class=price>${n}.00</b><input name=q{n}><button>Buy</button></div>"
    )
    assert infer(f"<form>{page}</form>").rows[:2] == [("Oak chair", 1), ("Pine table", 2)]


@pytest.mark.parametrize(
    ("page", "values", "scripted"),
    [
        ("<div id=root></div><script src=/app.js></script>", {"name": "Box"}, True),
        (rows("<p>{name} " * 9) + "<script>show('Box')</script>", {"name": "Box"}, True),
        (rows("<p>{name} " * 9) + "<script src=/count.js></script>", {"name": "Box"}, False),
        (rows("<p>{name}"), {"name": "Box"}, False),
        (rows("<p>{name}") + "<script src=/app.js></script>", {"name": "Oak chair", "code": "K1"}, False),
    ],
)
def test_javascript_is_blamed_only_where_the_page_shows_signs_of_it(infer, page, values, scripted):
    with pytest.raises(NotFoundError) as caught:
        infer(page, **values)
    assert (caught.value.scripted, "JavaScript" in str(caught.value)) == (scripted, scripted)
    assert [example.name for example in caught.value.missing] == list(values)[-1:]


def test_a_summary_that_only_the_example_s_row_wraps_is_read_in_all(infer):
    texts = [
        f"{name} is made by hand from seasoned wood, and is delivered within a week of your order."
        for name in NAMES
    ]
    shown = [f"<div class=more><p>{texts[0]}</div>", *(f"<p>{text}" for text in texts[1:])]
    page = "".join(f"<li><h2>Item {n}</h2><div class=body>{one}</div>" for n, one in enumerate(shown))
    assert [text for _, text in infer(page, name="Item 0", about=texts[0]).rows] == texts


def test_a_badge_before_a_few_titles_is_not_their_label(infer):
    page = rows("<li><h3>Sticky: <a href=/s{n}>{name}</a></h3><i>{n}</i>", NAMES[:2])
    page += rows("<li><h3><a href=/t{n}>{name}</a></h3><i>{n}</i>", [*NAMES[2:], "Box", "Lid"])
    assert [title for title, _ in infer(page, title="Oak chair", n="1").rows] == [*NAMES, "Box", "Lid"]


def test_a_card_that_only_lacks_a_value_stays(infer):
    card = (
        "<li class={0}><div class=card><h3>{1}</h3><p class=maker>Acme</p><b class=price>{2}</b></div>".format
    )
    page = "".join(card("available", name, "$5.00") for name in NAMES) + card("gone", "Box", "")
    assert infer(f"<ul>{page}</ul>", name="Oak chair", price="5").rows[-1] == ("Box", None)


def test_a_numbered_id_is_preferred_to_a_position_and_a_name_to_a_generated_class(infer):
    page = rows(
        "<li><h3>{name}</h3><span>In stock</span><span id=size_10{n}>{n} m</span><cite class=_Rm>c{n}</cite>"
    )
    found = infer(page, size="1 m", code="c1")
    assert found.fields == {"size": {"css": "[id^=size_]"}, "code": {"css": "cite"}}


def test_a_card_with_only_some_parts_that_is_left_out_is_reported(infer):
    cards = rows("<div class=tile><h3>{name}</h3><p class=price>${n}.00</div>")
    tip = "<div class=tile><h3>Sofa</h3><em>Try it</em></div>"
    page = f"<div class=tip>{tip}</div><div class=grid>{cards}</div>"
    found = infer(page, name="Oak chair", price="1")
    assert (len(found.rows), found.doubts["rows_left_out"].samples) == (6, ("Sofa",))
