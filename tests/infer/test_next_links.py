import pytest

ROWS = (
    "<ul class=books><li><a href=/b/1>Oak</a><li><a href=/b/2>Next</a><li><a href=/b/3>Next of kin</a></ul>"
)


def url(n):
    return f"https://shop.example/list?page={n}"


def worded(back, forward, wrapper="<div>{}</div>"):
    def pager(n):
        links = [f"<a href=?page={n - 1}>{back}</a>"] * (n > 1) + [f"<a href=?page={n + 1}>{forward}</a>"] * (
            n < 3
        )
        return wrapper.format(" ".join(links))

    return pager


def numbered(current, other, wrapper="<div class=pages>{}</div>"):
    return lambda n: wrapper.format("".join((current if k == n else other).format(k) for k in (1, 2, 3)))


def marked(back, forward):
    return lambda n: back.format(n - 1) * (n > 1) + forward.format(n + 1) * (n < 3)


def bootstrap(n):
    item = "<li class='page-item {}'><a class=page-link href={}>{}</a></li>".format
    steps = [item("active" * (k == n), f"?page={k}", k) for k in (1, 2, 3)]
    ends = (
        item("", f"?page={n - 1}" if n > 1 else "#", "«"),
        item("", f"?page={n + 1}", "»") * (n < 3),
    )
    return f"<nav><ul class=pagination>{ends[0]}{''.join(steps)}{ends[1]}</ul></nav>"


PAGERS = {
    "english": worded("‹ Previous", "Next ›"),
    "bare next": worded("Prev", "Next"),
    "in a pager": worded("Back", "Next&nbsp;page", "<div class=pager>{}</div>"),
    "counted": worded("Previous 20", "Next 20 results"),
    "german": worded("« Zurück", "Weiter »"),
    "french": worded("Page précédente", "Page suivante"),
    "spanish": worded("Anterior", "Siguiente"),
    "russian": worded("Назад", "Следующая страница"),
    "japanese": worded("前へ", "次へ"),
    "chinese": worded("上一页", "下一页"),
    "arrows": worded("&lt;", "&gt;"),
    "image": worded("<img alt=Previous src=l.gif>", "<img alt=Next src=r.gif>"),
    "icon": worded("<i class='fa fa-chevron-left'></i>", "<i class='fa fa-chevron-right'></i>"),
    "load more": marked("", "<button class=load-more data-url='?page={}'>Load more</button>"),
    "rel": marked("<a rel=prev href=?page={}>.</a>", "<a rel='nofollow next' href=?page={}>.</a>"),
    "head link": marked("<link rel=prev href=?page={}>", "<link rel=next href=?page={}>"),
    "class": marked("<li class=previous><a href=?page={}>.</a>", "<li class=next><a href=?page={}>.</a>"),
    "aria": marked(
        "<a aria-label='Previous page' href=?page={}></a>", "<a aria-label='Next page' href=?page={}></a>"
    ),
    "wordpress": marked(
        "<div class=nav-next><a href=?page={}>Newer posts →</a></div>",
        "<div class=nav-previous><a href=?page={}>← Older posts</a></div>",
    ),
    "next and last": marked("<a href=?page={}>‹</a>", "<a href=?page={}>›</a><a href=?page=9>»</a>"),
    "bootstrap": bootstrap,
    "numbers": numbered("<span class=current>{}</span>", "<a href=?page={0}>{0}</a>"),
    "bold number": numbered("<b>{}</b> ", "<a href=?page={0}>{0}</a> ", "<p>{}</p>"),
    "module class": numbered(
        "<a class=Pager_active__f3G4h href=?page={0}>{0}</a>", "<a href=?page={0}>{0}</a>"
    ),
    "active item": numbered(
        "<li class=active><a href=#>{}</a>", "<li><a href=?page={0}>{0}</a>", "<ol>{}</ol>"
    ),
}


@pytest.mark.parametrize("start", [1, 2])
@pytest.mark.parametrize("style", PAGERS)
def test_the_link_leads_on_from_every_page_and_never_back(infer, style, start):
    found = infer(ROWS + PAGERS[style](start), at=url(start), name="Oak")
    assert "next" in found.paging
    assert [found.next_on(ROWS + PAGERS[style](n), url(n)) for n in (1, 2, 3)] == [url(2), url(3), None]


@pytest.mark.parametrize(
    "links",
    [
        "<a href=/list/2>‹ Previous</a>",
        "<div class=carousel><a class=next href=/slide/2>›</a></div>",
        "<a href=/steps>Next steps for buyers</a> <a href=/about>More</a>",
        "<a href=https://other.example/>Next</a> <a href=#top>Next</a> <a href='javascript:go()'>Next</a>",
    ],
)
def test_other_links_are_not_taken_for_it(infer, links):
    assert infer(ROWS + links, name="Oak").paging is None


@pytest.mark.parametrize(
    ("pager", "following"),
    [
        ("<a class=bg-sky-600 href=?page=1>1</a><a href=?page=2>2</a>", "list?page=2"),
        ("Pages: 1 <a href=/list/page/2/>2</a>", "list/page/2/"),
        ("Pages: 1 <a href=?start=20>2</a>", "list?start=20"),
        ("<nav aria-label=Pagination><button>1</button><button>2</button></nav>", "list?page=2"),
    ],
)
def test_numbers_with_no_mark_on_the_current_one_give_a_counter(infer, pager, following):
    assert infer(ROWS + pager, name="Oak").next == f"https://shop.example/{following}"


def test_data_in_a_page_may_tell_of_more_pages(infer):
    html = '<script id=data>{"found": {"items": [{"name": "Oak"}, {"name": "Elm"}], "pages": 3}}</script>'
    assert infer(html, name="Oak").next == url(2)
