"""The link to a list's next page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from turbohtml import Element

from collector.extract.formats.html import normalize_space, select_elements, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import classes_of
from collector.infer.fields.names import words_of
from collector.infer.pagination.page_numbers import PAGE_NUMBER, PAGER, current_before, current_marks
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Steps
from collector.infer.simple_selectors import class_css, id_selectors, identifier, quoted, selectors_of
from collector.urls import hostname_of, resolve

FORWARD = (
    "next|older|weiter|vor|vorwärts|nächste[rs]?|ältere|suivante?s?|siguientes?|próxim[ao]|seguinte|següent"
    "|successiv[ao]|avanti|prossima|volgende|nästa|neste|næste|seuraava|næsta|następn[ay]|dalej|další|ďalšia"
    "|ďalej|naslednja|sljedeća|sledeća|következő|următoarea|înainte|järgmine|nākamā|kitas|sonraki|ileri"
    "|berikutnya|selanjutnya|tiếp|sau|далее|дальше|впер[её]д|следующая|след|наступна|далі|следваща|επόμεν[ηο]"
    "|הבא|التالي|التالية|بعدی|अगला|ถัดไป|다음|次へ?|次のページへ?|次の\\d+件|下一?[页頁]|后页"
)
MORE = "(?:load|show|view|see) more|more|mehr (?:laden|anzeigen)|voir plus|ver más|cargar más"
BACKWARD = re.compile(
    r"\b(?:prev\w*|newer|back|first|last|zurück|vorherige\w*|neuere|letzte|précédente?s?|derni[eè]re?|anterior"
    r"|últim[ao]|precedente|ultima|vorige|laatste|poprzedni\w*|předchozí|назад|предыдущая|последняя)\b"
    r"|前へ|前の|上一|이전|最後|末页|尾页",
    re.IGNORECASE,
)
FILLER = (
    "go|to|the|page|pages|results?|posts?|entries|articles?|items|products|jobs|stories|news|seite|beiträge"
    "|zur|la|página|pagina|strona|stránka|strana|sida|side|sivu|oldal|sayfa|halaman|trang|страница|сторінка"
    "|σελίδα|الصفحة|페이지|\\d+"
)
SAYS_NEXT = re.compile(rf"(?:(?:{FILLER}) )*(?:{FORWARD})(?: (?:{FILLER}|{FORWARD}))*", re.IGNORECASE)
SAYS_MORE = re.compile(rf"(?:{MORE})(?: (?:{FILLER}))*", re.IGNORECASE)
ARROWS = {"›": 3, ">": 3, "→": 3, "❯": 3, "⟩": 3, "▶": 3, "►": 3, "〉": 3, "»": 2, ">>": 2, "≫": 2}
FORWARD_MARK = re.compile(r"next|older|more|(?:chevron|arrow|angle|caret)-right", re.IGNORECASE)
OTHER_NEXT = re.compile(r"carousel|slide|swiper|slick|gallery|calendar|datepicker", re.IGNORECASE)
TARGETS = ("href", "data-href", "data-url", "data-next", "data-next-url", "hx-get")
LINKS = ", ".join(["link[rel~=next]", "a[href]", *(f"[{name}]" for name in TARGETS[1:])])
MIN_SCORE = 3


def next_link(parsed: ParsedPage, rows: Sequence[Element], *, numbered_only: bool = False) -> Steps | None:
    """`numbered_only`: the page has no list, so a link to the next article or chapter does not count."""
    in_rows = set(rows)
    scored = []
    for link in parsed.document.select(LINKS):
        url = resolve(link.attr(_target(link)) or "", parsed.base)
        if not url or url == parsed.url or hostname_of(url) != hostname_of(parsed.url):
            continue
        score = _score(link, url, parsed.url) if len(link.text) <= 400 else 0
        if score < MIN_SCORE or (numbered_only and not _is_numbered(parsed.url, url)):
            continue
        if link.attr("rel") == "next" or not in_rows.intersection([link, *link.ancestors]):
            scored.append((score, link))
    ranked = sorted(scored, key=lambda entry: -entry[0])
    return next(filter(None, (link_selector(parsed, link) for _, link in ranked)), None)


def link_selector(parsed: ParsedPage, link: Element) -> Steps | None:
    """A selector that finds only this link to the next page, or others to the same place."""
    target = _target(link)
    url = resolve(link.attr(target) or "", parsed.base)
    for steps in _selectors(link):
        found = _matches(parsed, steps)
        if found and all(resolve(other.attr(target) or "", parsed.base) == url for other in found):
            return steps if target == "href" else {**steps, "attr": target}
    return None


def _matches(parsed: ParsedPage, steps: Steps) -> list[Element]:
    if "css" in steps:
        return select_elements(parsed.document, steps["css"])
    return [node for node in parsed.document.xpath_iter(steps["xpath"]) if isinstance(node, Element)]


def _target(link: Element) -> str:
    return next((name for name in TARGETS if (link.attr(name) or "#")[0] != "#"), "href")


def _link_texts(link: Element) -> list[str]:
    image = link.select_one("img[alt]")
    wording = [text_of(link), link.attr("aria-label"), link.attr("title"), image and image.attr("alt")]
    return [" ".join(re.findall(r"[^\s!-@\[-`{-¿‹›←-⯿❮❯⟨⟩〈〉…]+|\d+", text)) for text in wording if text]


def _marked(link: Element) -> list[Element]:
    """The elements whose classes describe a link: itself, its wrapper and its icon."""
    wrappers = [parent for parent in islice(elements(link.ancestors), 2) if len(parent) < 6]
    return [link, *(one for one in wrappers if len(one.select("a")) == 1), *islice(link.iter_elements(), 3)]


def _score(link: Element, url: str, here: str) -> int:
    """Points for each sign of a next-page link, or 0 if it looks like a link back."""
    texts, marks, step = _link_texts(link), _attribute_text(_marked(link)), _step(here, url)
    words = set(words_of(marks))
    says_next = any(map(SAYS_NEXT.fullmatch, texts))
    marked_back = bool(words & {"prev", "previous", "last"}) and "next" not in words
    if not says_next and (marked_back or any(map(BACKWARD.search, texts))):
        return 0
    signs = [
        (5, "next" in (link.attr("rel") or "").lower().split()),
        (4, says_next),
        (3, words & {"next", "nextpage", "nextlink", "nextpostslink", "morelink"}),
        (2, any(map(SAYS_MORE.fullmatch, texts))),
        (2, current_before(link)),
        (2, re.search(r"(?:chevron|arrow|angle|caret)-right", marks)),
    ]
    score = ARROWS.get(text_of(link), 0) + sum(points for points, present in signs if present)
    around = _attribute_text(islice(elements(link.ancestors), 4))
    if not score or (step is not None and step <= 0) or OTHER_NEXT.search(f"{around} {marks}"):
        return 0
    context = [(1, PAGER.search(around)), (1, step is not None), (1, step == 1), (-1, link.tag == "link")]
    return score + sum(points for points, present in context if present)


def _attribute_text(some: Iterable[Element]) -> str:
    names = ("class", "id", "rel", "data-testid", "aria-label")
    return " ".join(one.attr(name) or "" for one in some for name in names)


def _step(here: str, url: str) -> int | None:
    """How far a link moves the page number or the offset, if it has one."""
    ours, theirs = PAGE_NUMBER.findall(here), PAGE_NUMBER.findall(url)
    if not theirs:
        return -1 if ours and int(ours[-1]) > 1 and len(url) < len(here) else None
    number = int(theirs[-1])
    return number - int(ours[-1]) if ours else number - 1 if number > 1 else number


def _is_numbered(here: str, url: str) -> bool:
    ours, theirs = (re.findall(r"/(\d{1,4})(?:/|\.html?)?$", one) for one in (here, url))
    return _step(here, url) is not None or (theirs == ["2"] and ours in ([], ["1"]))


def _selectors(link: Element) -> Iterator[Steps]:
    """Selectors that also hold on later pages, which have a "previous" link and other numbers."""
    scoped = (scope + css for scope in ["", *_pagers(link)] for css in _by_attribute(link))
    yield from ({"css": css} for css in (*_by_mark(link), *scoped))
    if current := current_before(link):
        yield from ({"css": css} for css in _after_current(link, *current))
    else:
        yield from _by_text(link)


def _by_mark(link: Element) -> Iterator[str]:
    tag = identifier(link.tag)
    if "next" in (link.attr("rel") or "").split():
        yield f"{tag}[rel{'=' if link.attr('rel') == 'next' else '~='}next]"
    for one in _marked(link):
        for selector in sorted([*id_selectors(one), *selectors_of(one, most=20)]):
            if not FORWARD_MARK.search(selector.css) or selector.cost > 5:
                continue
            if one == link:
                yield selector.css if selector.css.startswith(tag) else tag + selector.css
            else:
                yield f"{selector.css} {tag}" if one in link.ancestors else f"{tag}:has({selector.css})"


def _by_text(link: Element) -> Iterator[Steps]:
    """Match the pager or the whole text too, since a row's title may contain the same word."""
    text = re.sub(r"[ \t\r\n]+", " ", link.text).strip(" ")
    fixed = max(re.split(r"[\d']+", text), key=len).strip()
    if not fixed:
        return
    says = f"{identifier(link.tag)}:contains({quoted(normalize_space(fixed))})"
    yield from ({"css": scope + says} for scope in _pagers(link))
    short = f"contains(normalize-space(), '{fixed}') and string-length(normalize-space()) < {len(text) + 5}"
    whole = f"normalize-space()='{text}'"
    yield {"xpath": f"//{link.tag}[{whole if fixed == text else short}]"}
    if number := PAGE_NUMBER.search(link.attr("href") or ""):
        yield {"css": f"{says}[href*={quoted(number[0].removesuffix(number[1]).lstrip('?&'))}]"}


def _by_attribute(link: Element) -> Iterator[str]:
    image = link.select_one("img[alt]")
    for holder, name in ((link, "aria-label"), (link, "title"), (image, "alt")):
        if holder and (wording := holder.attr(name)) and re.search(FORWARD, wording, re.IGNORECASE):
            start = re.split(r"\d", wording)[0]
            test = f"[{name}{'=' if start == wording else '^='}{quoted(start)}]"
            yield f"{identifier(link.tag)}{test}" if holder == link else f"a:has(img{test})"


def _pagers(link: Element) -> list[str]:
    ancestors = islice(elements(link.ancestors), 4)
    selectors = (css for one in ancestors for _, css in [*id_selectors(one), *selectors_of(one)])
    return [f"{css} " for css in selectors if PAGER.search(css)][:2]


def _after_current(link: Element, current: Element, item: Element) -> Iterator[str]:
    marks = current_marks(current)
    for part in current.iter_elements():
        marks += [f"{current.tag}:has({mark})" for mark in current_marks(part)]
    marks += [class_css(name) for name in classes_of(current) if name not in classes_of(item)]
    marks += [current.tag if current.tag != item.tag else f"{current.tag}:not(:has(a))"]
    following = "a" if item == link else f"{identifier(item.tag)} a"
    for scope in [*_pagers(link), ""]:
        yield from (f"{scope}{mark} + {following}" for mark in marks)
