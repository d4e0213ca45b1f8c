"""Further examples, rows brought in and left out, and elements in place of typed values."""

import pytest

from collector.infer.element_paths import ElementPath
from collector.infer.errors import InferenceError

SHOP = """
<ul id=stock>
  <li class=item><h3><a href=/oak>Oak</a></h3><b class=price>$5.00</b>
  <li class='item offer'><h3><a href=/sofa>Win a sofa</a></h3><b class=price>$0.00</b>
  <li class=item><h3><a href=/elm>Elm</a></h3><b class=price>$6.00</b><i>Sold out</i>
  <li class='item offer'><h3><a href=/van>Free delivery</a></h3><b class=price>$0.00</b>
  <li class=item><h3><a href=/ash>Ash</a></h3><b class=price>$5.00</b>
</ul>
<section>
  <div class=tile><p class=label>Fir</p><p class=cost>$8.00</p></div>
  <div class=tile><p class=label>Yew</p><p class=cost>$9.00</p></div>
</section>
"""
STOCK = ["Oak", "Win a sofa", "Elm", "Free delivery", "Ash"]


def names(found):
    return [record["name"] for record in found.records]


def test_further_examples_bring_in_rows_of_other_markup(infer):
    assert names(infer(SHOP, name="Oak")) == STOCK
    found = infer(SHOP, name=["Oak", "Yew"], price=["5", "9"])
    assert found.rows[-3:] == [("Ash", 5), ("Fir", 8), ("Yew", 9)]


def test_the_other_fields_may_be_from_the_second_value_s_row(infer):
    assert infer(SHOP, name=["Oak", "Elm"], price="6").rows[0] == ("Oak", 5)


def test_a_further_example_fills_a_field_that_was_empty(infer):
    page = "".join(f"<li><h3>{n}</h3><b class=town>{n}ton</b>" for n in ("Oak", "Elm", "Ash"))
    page += "<li><h3>Fir</h3><p><em>Remote</em></p>"
    assert infer(page, name="Oak", town=["Oakton", "Remote"]).rows[-2:] == [
        ("Ash", "Ashton"),
        ("Fir", "Remote"),
    ]


@pytest.mark.parametrize("unwanted", ["win a SOFA", "sofa", ElementPath("a[href='/van']")])
def test_an_unwanted_row_takes_its_kind_with_it(infer, unwanted):
    found = infer(SHOP, name="Oak", exclude=[unwanted])
    assert (names(found), found.each) == (["Oak", "Elm", "Ash"], {"css": ".item:not(.offer)"})
    assert "rows_left_out" not in found.doubts


@pytest.mark.parametrize("unwanted", ["sold out", "Elm", ElementPath("li:nth-of-type(3)")])
def test_an_unwanted_row_of_no_kind_goes_alone(infer, unwanted):
    assert names(infer(SHOP, name="Oak", exclude=[unwanted])) == [name for name in STOCK if name != "Elm"]


@pytest.mark.parametrize(
    "body",
    [
        {
            "trees": [
                {"name": name, "state": state}
                for name, state in [("Oak", "on"), ("Elm", 'o"ff }}'), ("Ash", None)]
            ]
        },
        'name,state\nOak,on\nElm,"o""ff }}"\nAsh,\n',
        "<?xml version='1.0'?><l><t><name>Oak</name><s>on</s></t>"
        '<t><name>Elm</name><s>o"ff }}</s></t><t><name>Ash</name></t></l>',
        '<table><tr><th>Name<th>State<tr><td>Oak<td>on<tr><td>Elm<td>o"ff }}<tr><td>Ash<td></table>',
    ],
)
def test_a_row_is_left_out_by_a_value_that_is_not_output(infer, body):
    assert infer(body, name="Oak", exclude=['o"ff }}']).records == [{"name": "Oak"}, {"name": "Ash"}]


def test_rows_are_left_out_with_no_example_too(infer):
    assert [row[0] for row in infer(SHOP, exclude=["Win a sofa"]).rows] == ["Oak", "Elm", "Ash"]


@pytest.mark.parametrize(("unwanted", "said"), [("Oak", "no one list"), ("Birch", '"Birch" is not in')])
def test_an_unwanted_value_must_be_in_another_row(infer, unwanted, said):
    with pytest.raises(InferenceError, match=said):
        infer(SHOP, name="Oak", exclude=[unwanted])


def test_elements_stand_for_values(infer):
    found = infer(
        SHOP, name=ElementPath("li:nth-of-type(3) h3"), link=ElementPath("li:nth-of-type(3) a", "href")
    )
    assert found.rows[0] == ("Oak", "https://shop.example/oak")
    assert names(found) == STOCK


def test_an_element_settles_which_of_two_equal_values_is_meant(infer):
    page = "".join(f"<li><b class=won>{won}</b><i class=lost>{lost}</i>" for won, lost in ("11", "23", "45"))
    assert infer(page, n=ElementPath("i")).rows == [("1",), ("3",), ("5",)]


def test_a_row_that_a_doubt_names_can_be_brought_in(infer):
    line = "<div class={0}><a href=/{0}{1}>{0} {1}</a><i class=date>{2}</i></div>".format
    page = "<div>{}</div><div>{}</div>".format(
        "".join(line("news", n, f"9/{n}/2012") for n in range(1, 5)),
        "".join(line("talk", n, f"{n} days ago") for n in range(1, 4)),
    )
    values = {"name": "news 1", "date": "9/1/2012"}
    missed = infer(page, **values).doubts["rows_left_out"].elements
    found = infer(page, include=missed[:1], **values)
    assert names(found)[3:] == ["news 4", "talk 1", "talk 2", "talk 3"]
    assert "rows_left_out" not in found.doubts


@pytest.mark.parametrize("path", ["#gone", "li >>> [", "section p:empty"])
def test_a_path_that_leads_nowhere_is_an_error(infer, path):
    with pytest.raises(InferenceError, match="Pick it again"):
        infer(SHOP, name=ElementPath(path))


def test_the_example_s_own_row_cannot_be_left_out(infer):
    with pytest.raises(InferenceError, match="no one list"):
        infer(SHOP, name="Oak", exclude=[ElementPath("li")])
