"""Values as a user sees and types them."""

import pytest

from collector.infer.propose import InferenceError


def cards(*bodies):
    return "".join(
        f"<div class=item><h3>Item {'ABCDEF'[n]}</h3>{body}</div>" for n, body in enumerate(bodies)
    )


@pytest.mark.parametrize(
    ("template", "shown", "typed", "expected"),
    [
        ("<p>{}</p>", ["Old\n  oak&nbsp;chair", "Elm"], "old OAK chair", ["Old oak chair", "Elm"]),
        ("<p>{}</p>", ["Ann’s – best", "Bo’s"], "Ann's - best", ["Ann’s – best", "Bo’s"]),
        ("<p>{}</p>", ["Big <b>red</b> door", "Gate"], "Big red door", ["Big red door", "Gate"]),
        ("<p>{}</p>", ["A long story of oak", "Elm"], "A long sto…", ["A long story of oak", "Elm"]),
        ("<p>{} €</p>", ["7,50", "1.299,00", "1.100"], "7,50", [7.5, 1299, 1100]),
        ("<p>{} €</p>", ["7,50", "1.299,00"], "7.5", [7.5, 1299]),
        ("<p>{} €</p>", ["1.299", "45"], "1299", [1299, 45]),
        ("<p>{} kr</p>", ["1&nbsp;299,50", "45,00"], "1299.50", [1299.5, 45]),
        ("<p>{}</p>", ["£1,299", "£45", "Free"], "1,299", [1299, 45, None]),
        ("<p>{}</p>", ["£5.00", "£7.50"], "£5.00", ["£5.00", "£7.50"]),
        ("<p>{} °C</p>", ["−5", "12"], "-5", [-5, 12]),
        ("<p>In stock ({} left)</p>", ["22", "3"], "22", [22, 3]),
        ("<p>{} out of 5</p>", ["4.5", "3", "5"], "4.5", [4.5, 3, 5]),
        ("<p>{}</p>", ["3 beds, 2 baths", "1 bed, 1 bath", "Studio, 1 bath"], "2", [2, 1, 1]),
        ("<p>{}</p>", ["007", "012"], "007", ["007", "012"]),
        ("<p>{}</p>", ["3.10", "3.9.1", "3.8.2"], "3.10", ["3.10", "3.9.1", "3.8.2"]),
        ("<p>by {} on Monday</p>", ["Ann Lee", "Bo van Dam"], "Ann Lee", ["Ann Lee", "Bo van Dam"]),
        (
            "<p>{}</p>",
            ["Acme · Leeds · Full time", "Big Co · New York · Part time"],
            "Leeds",
            ["Leeds", "New York"],
        ),
        (
            "<p>{}</p>",
            ["Posted 2024-01-05 by ann", "Posted 2023-11-30"],
            "2024-01-05",
            ["2024-01-05", "2023-11-30"],
        ),
        ("<p>{}</p>", ["Leeds, UK", "Paris, France"], "UK", ["UK", "France"]),
        ("<p>{} <small>new</small></p>", ["Oak", "Elm tree"], "Oak", ["Oak", "Elm tree"]),
        (
            "<p>{}</p>",
            ["Oak <small>new</small>", "Elm tree", "Ash <i>old</i>"],
            "Oak",
            ["Oak", "Elm tree", "Ash"],
        ),
        ("<p>価格：{}円</p>", ["1,200", "980"], "1200", [1200, 980]),
        ("<p class='stars {}'></p>", ["Three", "One"], "Three", ["Three", "One"]),
        (
            "<time datetime={}>lately</time>",
            ["2024-01-05", "2023-02-01"],
            "2024-01-05",
            ["2024-01-05", "2023-02-01"],
        ),
        ("<i data-rating={}></i>", ["4.5", "3"], "4.5", [4.5, 3]),
    ],
)
def test_a_value_is_found_and_cut_alike_in_every_row(infer, template, shown, typed, expected):
    found = infer(cards(*map(template.format, shown)), name="Item A", value=typed)
    assert [record["value"] for record in found.records] == expected


@pytest.mark.parametrize(
    "typed", ["https://shop.example/p/1?x=1", "/p/1?x=1", "p/1?x=1", "shop.example/p/1?x=1"]
)
def test_a_link_may_be_typed_in_any_form(infer, typed):
    found = infer(
        cards("<a href=#>Like</a><a href='p/1?x=1'>See</a>", "<a href=#>Like</a><a href=p/2>See</a>"),
        url=typed,
    )
    assert found.rows == [("https://shop.example/p/1?x=1",), ("https://shop.example/p/2",)]


@pytest.mark.parametrize(
    "image",
    [
        "<img src=/wait.gif data-src=/{}.jpg>",
        "<img srcset='/{}.jpg 1x, /big.jpg 2x'>",
        "<p style='background:url(/{}.jpg)'></p>",
    ],
)
def test_an_image_is_read_from_wherever_its_url_is(infer, image):
    html = cards(image.format("a"), image.format("b"))
    assert infer(html, image="https://shop.example/b.jpg").rows[0] == ("https://shop.example/a.jpg",)


@pytest.mark.parametrize("typed", ["The long way round", "The long ...", "Olio"])
def test_titles_that_are_cut_short_are_read_whole(infer, typed):
    html = """<ol><li><h3><a href=/1 title='The long way round'>The long ...</a></h3>
        <li><h3><a href=/2 title=Olio>Olio</a></h3></ol>"""
    assert infer(html, title=typed).rows == [("The long way round",), ("Olio",)]


@pytest.mark.parametrize(
    "bodies",
    [
        [
            "<span class=pay>9</span><span class=town>Ely</span>",
            "<span class=town>Rye</span>",
            "<span class=pay>7</span>",
        ],
        ["<p><b>Pay:</b> 9</p><p><b>Town:</b> Ely</p>", "<p><b>Town:</b> Rye</p>", "<p><b>Pay:</b> 7</p>"],
        ["<ul><li>Pay: 9<li>Town: Ely</ul>", "<ul><li>Town: Rye</ul>", "<ul><li>Pay: 7</ul>"],
        ["<dl><dt>Pay<dd>9<dt>Town<dd>Ely</dl>", "<dl><dt>Town<dd>Rye</dl>", "<dl><dt>Pay<dd>7</dl>"],
        [
            "<span><i class='fa fa-coin'></i> 9</span><span><i class='fa fa-pin'></i> Ely</span>",
            "<span><i class='fa fa-pin'></i> Rye</span>",
            "<span><i class='fa fa-coin'></i> 7</span>",
        ],
    ],
)
def test_a_missing_field_is_null_and_takes_no_other_value(infer, bodies):
    found = infer(cards(*bodies), name="Item A", pay="9", town="Ely")
    assert found.rows == [("Item A", 9, "Ely"), ("Item B", None, "Rye"), ("Item C", 7, None)]


@pytest.mark.parametrize(("name", "price"), [("Item A", "5"), ("Item B", "6")])
def test_a_sale_price_wins_over_the_struck_one(infer, name, price):
    plain = "<p class=price><span class=amount>${}</span></p>".format
    sale = "<p class=price><del><span class=amount>$9</span></del><ins><span class=amount>$6</span></ins></p>"
    found = infer(cards(plain(5), sale, plain(7)), name=name, price=price)
    assert [record["price"] for record in found.records] == [5, 6, 7]


def test_a_value_that_many_rows_have_is_taken_from_the_row_of_the_others(infer):
    html = cards("<i>Red</i><b>Blue</b>", "<i>Blue</i><b>Red</b>", "<i>Blue</i><b>Green</b>")
    assert [colour for colour, _ in infer(html, colour="Red", name="Item B").rows] == ["Blue", "Red", "Green"]


def test_a_number_is_not_taken_from_another_example(infer):
    html = "<ul><li><b>Oak 5</b> <i>5 left</i><li><b>Elm</b> <i>10 left</i></ul>"
    assert infer(html, left="5", name="Oak 5").rows == [(5, "Oak 5"), (10, "Elm")]


def test_one_of_several_tags_gives_them_all(infer):
    tags = [["oak", "wood"], ["elm"], []]
    html = cards(
        *("<p>" + "".join(f"<a class=tag href=/t>{tag}</a>" for tag in own) + "</p>" for own in tags)
    )
    assert [own for _, own in infer(html, name="Item A", tags="wood").rows] == tags


DETAIL = """<ul class=breadcrumb><li><a href=/>Home</a><li><a href=/c>Chairs</a><li>Oak chair</ul>
<div class=main><h1>Oak chair</h1><p class=price>£49.90</p><p class=stock>In stock (22 available)</p></div>
<table><tr><th>Code<td>a897<tr><th>Weight<td>4 kg<tr><th>Made in<td>Wales</table>
<ul class=facts><li><b>Finish:</b> Oiled<li><b>Seat:</b> Rush</ul>
<ul class=more><li><div class=tile><h3>Elm desk</h3><p class=price>£49.90</p></div>
<li><div class=tile><h3>Fir bed</h3><p class=price>£310.00</p></div></ul>
<a rel=next href=/elm-desk>Next</a>"""


def test_a_detail_page_is_one_record_read_by_labels(infer):
    found = infer(DETAIL, title="Oak chair", price="49.90", left="22", sku="a897", kg="4", seat="Rush")
    assert (found.each, found.next, found.rows) == (None, None, [("Oak chair", 49.9, 22, "a897", 4, "Rush")])
    assert [found.fields[name].get("label") for name in ("sku", "kg", "seat")] == ["Code", "Weight", "Seat"]


@pytest.mark.parametrize(
    "values",
    [
        {"title": "Oak chair"},
        {"sku": "a897"},
        {"seat": "Rush"},
        {"sku": "a897", "from": "Wales"},
        {"a": "Oiled", "b": "Rush"},
    ],
)
def test_a_few_details_do_not_make_a_list(infer, values):
    assert infer(DETAIL, **values).records == [values]


def test_a_detail_page_needs_no_example(infer):
    expected = {"title": "Oak chair", "price": 49.9, "code": "a897", "weight": "4 kg", "made_in": "Wales"}
    assert infer(DETAIL).records == [expected]


def test_values_of_different_rows_make_no_list(infer):
    assert (
        infer(cards("<p>Red</p>", "<p>Blue</p>", "<p>Green</p>"), name="Item A", colour="Blue").each is None
    )


def test_a_missing_value_is_named_with_what_came_nearest(infer):
    with pytest.raises(
        InferenceError, match=r'(?s)colour: "Bleu" is not in.*Nearest: "Blue".*as this page shows it'
    ) as error:
        infer(cards("<p>Red</p>", "<p>Blue</p>"), name="Item B", colour="Bleu")
    assert "name:" not in str(error.value)
