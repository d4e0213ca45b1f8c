import pytest

FIELDS = "fields: {t: h1, kind: {value: tree}, size: {css: b, default: 0}, more: {fields: {a: i}}}"


@pytest.mark.parametrize(
    "content", ["0; url=/b", "0;URL='/b'", " 0 , url = /b#top", "0.0;/b", "0 /b", ".5; url=&quot;/b"]
)
def test_an_immediate_refresh_is_read_as_a_browser_reads_it(read, content):
    assert read(FIELDS, f'<meta http-equiv=Refresh content="{content}">').refresh == "https://shop.test/b"


@pytest.mark.parametrize(
    ("spider", "body"),
    [
        (FIELDS, "<meta http-equiv=refresh content='5; url=/b'>"),
        (FIELDS, "<meta http-equiv=refresh content='05; url=/b'>"),
        (FIELDS, "<meta http-equiv=refresh content=0>"),
        (FIELDS, "<meta http-equiv=refresh content='0; url=/list/#top'>"),
        (FIELDS, "<noscript><meta http-equiv=refresh content='0; url=/b'></noscript>"),
        (FIELDS, "<!-- <meta http-equiv=refresh content='0; url=/b'> -->"),
        (FIELDS, "<meta http-equiv=refresh content='0; url=/b'><h1>Oak</h1>"),
        ("follow: {links: a}", "<meta http-equiv=refresh content='0; url=/b'><a href=/c>c</a>"),
        ("pagination: {next: a}", "<meta http-equiv=refresh content='0; url=/b'><a href=/c>c</a>"),
    ],
)
def test_any_other_page_is_read_as_it_is(read, spider, body):
    assert read(spider, body).refresh is None


def test_a_page_before_a_download_leads_to_the_data(read):
    body = "<!doctype html><meta http-equiv=refresh content='0; url=a.json'>"
    extracted = read("format: json\neach: items", body, headers={"Content-Type": "text/html"})
    assert (extracted.refresh, extracted.failure) == ("https://shop.test/list/a.json", None)
