"""The names and values that a form's controls give: the HTML standard's entry list."""

import re
import unicodedata
from copy import deepcopy

from turbohtml import Element

from collector.model import Pairs
from collector.text import with_crlf

WHITE_SPACE = re.compile(r"[ \t\n\f\r]+")
COLOR = re.compile(r"#[0-9a-f]{6}")
DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}  # by a character's bidirectional class
NO_DIRNAME = re.compile("checkbox|radio|file|image|color|number|range|date|time|datetime-local|month|week")


def entry_list(controls: list[Element], button: Element | None, charset_name: str) -> Pairs:
    """`button` is the one that is pressed. A file input has no file, so its value is empty."""
    radios = [control for control in controls if control.matches("input[type=radio i][checked]")]
    checked = {radio.attr("name"): radio for radio in radios}  # of several with one name, the last wins
    unchecked = set(radios) - set(checked.values())
    entries: list[tuple[str, str]] = []
    for control in (control for control in controls if control not in unchecked):
        own = _button_entries(control) if control == button else _entries(control, charset_name)
        entries += own
        takes_dirname = control.tag in ("input", "textarea") and not NO_DIRNAME.fullmatch(input_type(control))
        if own and takes_dirname and (dirname := control.attr("dirname")):
            entries.append((dirname, _direction(control, own[0][1])))
    return tuple((with_crlf(name), with_crlf(value)) for name, value in entries)


def input_type(control: Element) -> str:
    return (control.attr("type") or "").lower() if control.tag == "input" else ""


def _button_entries(button: Element) -> list[tuple[str, str]]:
    name = button.attr("name") or ""
    if input_type(button) == "image":
        return [(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
    return [(name, button.attr("value", "Submit" if button.tag == "input" else "") or "")] if name else []


def _entries(control: Element, charset_name: str) -> list[tuple[str, str]]:
    name, kind = control.attr("name"), input_type(control)
    if not name:
        return []
    if kind == "file":
        return [(name, "")]
    if kind == "hidden" and name.lower() == "_charset_":
        return [(name, charset_name)]
    if kind == "color":
        color = (control.attr("value") or "").lower()
        return [(name, color if COLOR.fullmatch(color) else "#000000")]
    form, clone = Element("form"), deepcopy(control)
    clone.attrs.pop("form", None)
    for option in clone.select("option:not([value])"):
        for script in option.select("script"):
            script.decompose()
        option.attrs["value"] = WHITE_SPACE.sub(" ", option.text).strip(" ")
    form.append(clone)
    return list(form.form_data())


def _direction(control: Element, value: str) -> str:
    owner = control.closest("[dir=ltr i], [dir=rtl i], [dir=auto i]")
    if owner is None or (owner != control and input_type(control) == "tel"):
        return "ltr"
    if (direction := (owner.attr("dir") or "").lower()) != "auto":
        return direction
    classes = map(unicodedata.bidirectional, value if owner == control else owner.text)
    return next((DIRECTIONS[name] for name in classes if name in DIRECTIONS), "ltr")
