"""How a response is judged, and which of its rows are kept."""

import pytest


def test_where_then_required_then_max_results(read):
    spider = """
        each: p
        where: "{{ _kind != 'ad' }}"
        max_results: 1
        fields: {_kind: {attr: class}, name: {css: b, required: true}}
        follow: {links: a}
    """
    extracted = read(spider, "<p class=ad><p class=x><a href=/a></a><p class=x><b>1</b><p class=x><b>2</b>")
    assert extracted.rows == [{"name": "1"}]
    assert extracted.skipped == {"where": 1, "required": 1, "max_results": 1}
    assert (extracted.failure.kind, len(extracted.links), extracted.empty) == ("required", 1, False)
    assert '"name"' in extracted.failure.error
    assert "max_results" in extracted.warnings[0].message


def test_a_page_without_rows_is_empty_only_if_it_should_have_some(read):
    assert read("each: p\nfields: {x: b}", "").empty
    assert read("format: json\neach: a", "", status=204).empty
    assert not read("follow: {links: a}", "").empty


def test_statuses(read):
    spider = "allow_status: 404\nfields: {x: p}\nfollow: {links: a}"
    allowed = read(spider, "<p><a href=/a>", status=404)
    assert (allowed.failure, allowed.rows, allowed.links, allowed.empty) == (None, [], [], False)
    for status in (304, 410, 599):
        failure = read(spider, "<p>", status=status).failure
        assert (failure.kind, failure.status) == ("http_status", status)


def test_a_type_that_reads_nothing_is_not_parsed(read):
    assert read("format: json\nprocessors: [{use: crawler-html}]", "<html>").failure is None


@pytest.mark.parametrize(
    ("body", "status", "outcome"),
    [
        ({"busy": "wait"}, 403, ("rejected", True)),
        ({"busy": "wait", "error": "no"}, 200, ("rejected", True)),
        ("<html>", 418, ("rejected", True)),
        ("<html>", 503, ("http_status", False)),
        ({"error": "no"}, 500, ("http_status", False)),
        ({"error": "no"}, 200, ("rejected", False)),
        ("<html>", 200, ("parse", False)),
        ({"busy": False, "error": 0}, 200, (None, False)),
    ],
)
def test_the_order_of_judgement(read, body, status, outcome):
    spider = (
        "format: json\nretry_if: [{value: '{{ page.status == 418 }}'}, busy]\nfail_if: error\nfields: {x: x}"
    )
    extracted = read(spider, body, status=status)
    assert (extracted.failure and extracted.failure.kind, extracted.retry) == outcome


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        ("<div class=stop></div>", False),
        ("<div class=stop>No</div>", True),
        ("<iframe class=stop></iframe>", True),
    ],
)
def test_fail_if_passes_over_an_empty_placeholder(read, body, fails):
    assert bool(read("fail_if: .stop\nfields: {x: p}", body).failure) == fails


@pytest.mark.parametrize(
    "part", ["each: 'sort(a)'", "each: a\nwhere: '{{ missing }}'", "each: a\nfollow: {url: '/{{ missing }}'}"]
)
def test_an_error_that_would_lose_rows_or_links_fails_the_page(read, part):
    assert read(f"format: json\n{part}", {"a": [{"n": 1}]}).failure.kind == "parse"


@pytest.mark.parametrize("spider", ["each: li", "format: json"])
def test_a_type_that_looks_meant_to_make_records_says_that_it_cannot(read, spider):
    assert "no records" in read(spider, "[]").warnings[0].message
