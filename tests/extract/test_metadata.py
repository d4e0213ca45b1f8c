import pytest


def test_microdata_values(field):
    body = """<div itemscope itemtype="Offer" itemref="far missing">
        <span itemprop="price lowPrice" content="1299.00">1.299</span><a itemprop=url href=/a content=b>A</a>
        <time itemprop=from>today</time><time itemprop=to datetime=2024-03-04>then</time>
        <p itemprop=address>4 Mill Lane<br>Oakford<script>x()</script></p><meta itemprop=tag content=x>
        <p itemprop=seller itemscope><b itemprop=name>Ann</b></p></div>
        <p id=far><i itemprop=tag>y</i></p>"""
    assert field("{metadata: microdata}", body) == [
        {
            "@type": "Offer",
            "price": "1299.00",
            "lowPrice": "1299.00",
            "url": "/a",
            "from": "today",
            "to": "2024-03-04",
            "address": "4 Mill Lane Oakford",
            "tag": ["x", "y"],
            "seller": {"name": "Ann"},
        }
    ]


def test_items_that_refer_to_each_other_end(field):
    body = """<p itemscope itemref=a></p><p id=a itemprop=a itemscope itemref=b></p>
        <p id=b itemprop=b itemscope itemref=a></p>"""
    assert field("{metadata: microdata}", body) == [{"a": {"b": {}}}]


@pytest.mark.parametrize(
    "block",
    [
        '{"name": "A"}\n{"name": "B"}',
        '{"name": "A"},{"name": "B"};',
        '[{"name": "A"}] [{"name": "B"}]',
        '{"name": "A",} {"@type": "Thing", "name": "B",}',
        '//<![CDATA[\n{"name": "A"}{"name": "B"}\n//]]>',
        '<!-- {"name": "A"}{"name": "B"} -->',
        "[{&quot;name&quot;: &quot;A&quot;}, {&#34;name&#34;: &#x22;B&#x22;}]",
    ],
)
def test_every_json_ld_object_is_read(field, block):
    body = f"<script type=application/ld+json>{block}</script>"
    assert field("{metadata: 'jsonld[].name'}", body) == ["A", "B"]


def test_an_entity_inside_a_json_ld_string_does_not_end_it(field):
    body = '<script type=application/ld+json>{"name": "12&quot; pan"}</script>'
    assert field("{metadata: 'jsonld[0].name'}", body) == "12&quot; pan"


def test_only_all_gives_the_repeats_of_an_open_graph_property(field):
    body = (
        "<meta property=og:image content=1><meta property=og:image content=2><meta name=og:title content=T>"
    )
    assert field("{metadata: opengraph.image}", body) == "1"
    assert field("{metadata: opengraph}", body)["og:image"] == "1"
    assert field("{metadata: opengraph.image, all: true}", body) == ["1", "2"]
    assert field("{metadata: opengraph.title, all: true}", body) == ["T"]
