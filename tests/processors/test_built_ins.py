import shutil
from base64 import b64encode

import pytest
from programs import require

from collector.errors import UsageError
from collector.processors.builtins import crawler_html
from collector.processors.builtins.dictionaries import installed
from collector.processors.pool import check_processors

LINK = "<a href=x>.</a>"
FOUND = ["http://shop.test/a/x"]


def links(body, status=200, **headers):
    header = {name.replace("_", "-"): value for name, value in headers.items()}
    meta = {"url": "http://shop.test:80/a/b", "status": status}
    return crawler_html.process({"body": b64encode(body.encode()).decode(), "header": header, "meta": meta})[
        "urls"
    ]


def mistakes(reply):
    return [(result["word"], result["offset"]) for item in reply.data for result in item["results"]]


@pytest.fixture
def speller(opened, tmp_path):
    def open_with(*names):
        require(shutil.which("hunspell"), "hunspell")
        for name in names or ("en_gb", "en_us"):
            require(name in installed(tmp_path), f"the hunspell dictionary {name}")
        return opened(
            f"{{use: spellchecker, config: {{dictionaries: {list(names)}}}}}"
            if names
            else "{use: spellchecker}"
        )

    return open_with


def test_links_are_absolute_sorted_and_listed_once():
    page = "<base href=/c/><a href=z></a><a href=' ../y#f'></a><a href=z></a><a></a><a href='http://[x'></a>"
    assert links(page + "<a href=n rel='ugc NoFollow'></a>") == [
        "http://[x",
        "http://shop.test/c/z",
        "http://shop.test/y#f",
    ]


def test_a_redirect_gives_its_location_alone():
    assert links(LINK, 301, location="../c") == ["http://shop.test/c"]
    assert links(LINK, 201, Location="/c") == FOUND


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ("noindex, NOFOLLOW", []),
        ("none", []),
        ("max-snippet: 20, nofollow", []),
        ("collector: nofollow", []),
        ("noindex", FOUND),
        ("max-image-preview: none", FOUND),
        ("otherbot: noindex, nofollow", FOUND),
    ],
)
def test_nofollow_covers_a_page(rules, found):
    assert links(LINK, X_Robots_Tag=rules) == links(f"<meta name=ROBOTS content='{rules}'>{LINK}") == found


def test_other_kinds_of_page_have_no_links():
    assert links(LINK, Content_Type="image/png") == links(f"PK\3\4\0{LINK}", Content_Type="text/html") == []


async def test_crawler_html_reports_a_failed_fetch(opened):
    async with opened("{use: crawler-html}") as send:
        reply = await send(status=None, error="timeout")
    assert reply.data == {"duration": 0.25, "error": "timeout", "header": {}, "method": "GET", "status": None}


async def test_a_file_beside_the_spider_is_never_imported_by_a_built_in(opened, tmp_path):
    for name in ("turbohtml", "json", "collector"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    async with opened("{use: crawler-html}") as send:
        assert list((await send(LINK)).urls) == FOUND


async def test_each_text_node_of_prose_is_checked(speller):
    async with speller() as send:
        reply = await send(
            "<title>Teh shop</title><div>skiped</div><p>Color or colour<script>skiped</script><!-- skiped -->"
            "<h2>All <b>is\n wel&shy;come,  freind</b></h2><p>qqqqqqqqzzzzxxj"
        )
    assert [item["paragraph"] for item in reply.data] == ["Teh shop", "is welcome, freind", "qqqqqqqqzzzzxxj"]
    [miss], [none] = (item["results"] for item in reply.data[1:])
    assert "friend" in miss.pop("suggestions")
    assert miss == {"correct": False, "offset": 13, "status": "miss", "word": "freind"}
    assert none == {"correct": False, "offset": 1, "status": "none", "word": "qqqqqqqqzzzzxxj"}


async def test_page_text_is_never_a_command(speller):
    async with speller("en_us") as send:
        reply = await send("".join(f"<p>{sign}freind" for sign in "*&@#!%+-~^") + "<p>freind")
    assert [word for word, _ in mistakes(reply)] == ["freind"] * 11


async def test_offsets_count_characters_however_long_the_line(speller):
    text = "😀“good”—freind/freind " + "good " * 5000 + "=" * 9000 + " freind"
    async with speller("en_us") as send:
        assert mistakes(await send(f"<p>{text}")) == [
            ("freind", 9),
            ("freind", 16),
            ("freind", len(text) - 5),
        ]


async def test_a_word_in_any_dictionary_is_right_in_any_charset(speller):
    page = "<p>Straße window öösel Fänster"
    async with speller("et_ee", "de_de", "en_us") as send:
        latin = await send(page.encode("latin-1"), [("content-type", "text/html; charset=iso-8859-1")])
        assert mistakes(latin) == mistakes(await send(page.encode("utf-16"))) == [("Fänster", 21)]
        assert (await send(b"\x89PNG\0<p>freind")).data == []


async def test_a_dictionary_beside_the_spider_is_found(speller, tmp_path):
    (tmp_path / "jargon.aff").write_text("SET UTF-8\n")
    (tmp_path / "jargon.dic").write_text("1\nfrobnicate\n")
    async with speller("en_us", "jargon") as send:
        assert mistakes(await send("<p>frobnicate my freind")) == [("freind", 15)]


def test_a_missing_dictionary_is_named_with_its_package(spider_with):
    require(shutil.which("hunspell"), "hunspell")
    with pytest.raises(UsageError, match="apt install hunspell-tlh"):
        check_processors(
            spider_with("{use: spellchecker, config: {dictionaries: tlh}}"), allow_programs=False
        )


def test_a_missing_hunspell_is_named(spider_with, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="apt install hunspell "):
        check_processors(spider_with("{use: spellchecker}"), allow_programs=False)
