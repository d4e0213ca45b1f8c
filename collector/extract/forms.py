"""A form as a browser would send it."""

import re
from collections.abc import Collection
from copy import deepcopy
from typing import Any
from urllib.parse import urlencode

from turbohtml import Comment, Element

from collector.extract.formats.html import parse_html
from collector.extract.formats.trees import root_of
from collector.extract.page import Page
from collector.extract.selectors.css import compile_css
from collector.model import Request
from collector.spider.encodings import python_codec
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
    return _request(form, button, _entries(controls, button), page)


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


def _entries(controls: list[Element], button: Element | None) -> tuple[tuple[str, str], ...]:
    copy = Element("form")
    radios = [control for control in controls if control.matches("input[type=radio i][checked]")]
    checked = {radio.attr("name"): radio for radio in radios}  # of several with one name, the last wins
    unchecked = set(radios) - set(checked.values())
    for control in (control for control in controls if control not in unchecked):
        if control == button:
            for name, value in _button_entries(control):
                copy.append(Element("input", {"type": "hidden", "name": name, "value": value}))
        else:
            clone = deepcopy(control)
            clone.attrs.pop("form", None)
            copy.append(clone)
    return tuple((name, re.sub("\r?\n", "\r\n", value)) for name, value in copy.form_data())


def _button_entries(button: Element) -> list[tuple[str, str]]:
    name = button.attr("name") or ""
    if (button.attr("type") or "").lower() == "image":
        return [(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
    return [(name, button.attr("value", "Submit" if button.tag == "input" else "") or "")]


def _request(
    form: Element, button: Element | None, entries: tuple[tuple[str, str], ...], page: Page
) -> Request | str:
    def setting(name: str) -> str:
        return ((button and button.attr(f"form{name}")) or form.attr(name) or "").strip()

    action = setting("action")
    url = resolve(page.absolute(action) or "") if action else page.response.url
    if url is None:
        return "bad_url"
    accepted = (form.attr("accept-charset") or "").replace(",", " ").split()
    charset = python_codec(accepted[0]) if accepted else page.form_charset
    if setting("method").lower() == "post":
        multipart = setting("enctype").lower() == "multipart/form-data"
        return Request(url, "POST", form=entries, multipart=multipart, form_charset=charset)
    query = urlencode(entries, encoding=charset, errors="xmlcharrefreplace")
    return Request(url.partition("?")[0] + (f"?{query}" if query else ""), form_charset=charset)
