"""A form as a browser would send it."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from turbohtml import Comment, Element

from collector.extract.formats.html import parse_html
from collector.extract.formats.trees import root_of
from collector.extract.links.form_entries import entry_list, input_type
from collector.extract.page import Page
from collector.extract.selectors.css import compile_css
from collector.model import Request, Submission
from collector.spider.encodings import UTF8, codec_for, python_codec
from collector.urls import resolve

CONTROLS = ":is(input, select, textarea, button):not(:disabled)"
SUBMITS = "input[type=submit i], input[type=image i], button:not([type=button i], [type=reset i])"
FORM_END = re.compile(r"</form\b", re.IGNORECASE)
END_MARK = "end-of-form"
POSTBACK_TARGET = "__EVENTTARGET"  # with this set, ASP.NET pages are sent by script, without a button


def form_request(
    item: Any, page: Page, click: str | None, given: Collection[str], again: bool = False
) -> Request | str:
    """The request, or why there is none. `given` names the values that the spider will set.

    Without `click` the first button is pressed, as Enter does; for a form sent `again`, only a sole one.
    """
    form = (item.closest("form") or item.select_one("form")) if isinstance(item, Element) else None
    if form is None:
        return "no_form"
    controls = _controls(form, page)
    buttons = [control for control in controls if control.matches(SUBMITS)]
    if click is not None:
        chosen = page.cache.memoize(("click", click), lambda: _clicked(click, form, page))
        button = next((control for control in controls if control in chosen), None)
        if button is None:
            return "no_button"
    elif POSTBACK_TARGET in given or any(one.attr("name") in given for one in buttons):
        button = None
    else:
        button = buttons[0] if buttons and (len(buttons) == 1 or not again) else None
    return _request(form, button, controls, page)


def _clicked(css: str, form: Element, page: Page) -> set[Element]:
    return {one.closest("button") or one for one in compile_css(css).elements(root_of(form), page.cache)}


def _controls(form: Element, page: Page) -> list[Element]:
    root = root_of(form)
    misnested = (
        page.cache.memoize("misnested", lambda: _misnested_controls(page)).get(form, [])
        if root == page.root
        else []
    )
    own = [control for control in form.select(CONTROLS) + misnested if control.attr("form") is None]
    attached = page.cache.memoize(("attached", root), lambda: root.select(f"[form]{CONTROLS}"))
    attached = [control for control in attached if control.attr("form") == form.attr("id")]
    if attached and next(one for one in root.select("[id]") if one.attr("id") == form.attr("id")) != form:
        attached = []  # an id names the first element that has it
    return sorted(own + attached, key=page.cache.positions(root).__getitem__) if attached else own


def _misnested_controls(page: Page) -> dict[Element, list[Element]]:
    """The controls that stand between a form's tags but outside its element, as misnested markup has them.

    A browser's parser gives them to that form. The tree does not show the end tag, so a second one marks it.
    """
    wanted = f"form, {CONTROLS}"
    found = page.root.select(wanted)
    if not page.type.format.is_html or all(element.closest("form") for element in found):
        return {}
    marked = parse_html(FORM_END.sub(rf"<!{END_MARK}>\g<0>", page.decoded.text))
    originals = dict(zip(marked.select(wanted), found, strict=False))
    misnested: dict[Element, list[Element]] = {}
    owned: list[Element] = []
    for node in marked.descendants:
        if isinstance(node, Comment) and node.data == END_MARK:
            owned = []
        elif isinstance(node, Element) and node in originals:
            if node.tag == "form":
                owned = misnested[originals[node]] = []
            elif not node.closest("form"):
                owned.append(originals[node])
    return misnested


def _request(form: Element, button: Element | None, controls: list[Element], page: Page) -> Request | str:
    def setting(name: str) -> str:
        override = None if button is None else button.attr(f"form{name}")
        return ((form.attr(name) or "") if override is None else override).strip()

    action, method, enctype = setting("action"), setting("method").lower(), setting("enctype").lower()
    url = resolve(page.absolute(action) or "") if action else page.response.url
    if url is None or method == "dialog":  # which closes a dialog, and sends nothing
        return "bad_url"
    charset_name = _charset_name(form, page)
    entries, charset = entry_list(controls, button, charset_name), python_codec(charset_name)
    if method != "post":
        query = urlencode(entries, encoding=charset, errors="xmlcharrefreplace")
        url = url.partition("?")[0] + (f"?{query}" if query else "")
        return Request(url, form_charset=charset, submission=Submission(page.response.url))
    files = tuple(control.attr("name") or "" for control in controls if input_type(control) == "file")
    submission = Submission(page.response.url, plain_text=enctype == "text/plain", files=files)
    multipart = enctype == "multipart/form-data"
    return Request(
        url, "POST", form=entries, multipart=multipart, form_charset=charset, submission=submission
    )


def _charset_name(form: Element, page: Page) -> str:
    """The first of `accept-charset` that a browser knows, else the page's."""
    accepted = (form.attr("accept-charset") or "").replace(",", " ").split()
    own = page.decoded.charset if page.type.format.is_html else UTF8
    fallback = "UTF-8" if python_codec(own) == UTF8 else own  # `encoding` can name what no browser knows
    return next(filter(None, map(_standard_name, [*accepted, own])), fallback)


@lru_cache(maxsize=64)
def _standard_name(label: str) -> str | None:
    """The Encoding Standard's name for what a form is sent in. A <meta> is read by the same rules."""
    codec = codec_for(label) or ""
    if not codec.startswith("whatwg-"):
        return "UTF-8" if codec == UTF8 else None
    from turbohtml.detect import detect

    name = detect(f'<meta charset="{label}">'.encode()).encoding or UTF8
    return "UTF-8" if python_codec(name) == UTF8 else name
