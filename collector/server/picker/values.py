"""What a click means for each type of field: which element or attribute is read, and how it is converted."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.infer.element_paths import ElementPath, path_of
from collector.infer.errors import InferenceError
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields.cleaning import number_type
from collector.infer.fields.column_types import with_column_types
from collector.infer.fields.numbers import decimal_separator
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal, Steps
from collector.infer.value_matches import ValueMatch, picked_example
from collector.server.picker.still_copy import image_attribute
from collector.spider.definition import Selector

FieldType = Literal["text", "number", "date", "date_day_first", "date_month_first", "link", "image", "file"]
FIELD_TYPES = get_args(FieldType)
ADDRESS_TYPES = ("link", "image", "file")
DATE_LOCALES = {"date_day_first": "en-GB", "date_month_first": "en-US"}
CONVERSION_KEYS = ("type", "locale", "pattern", "download")
WORDED_ATTRIBUTES = ("alt", "title", "aria-label", "content", "value", "class")
DOWNLOADS = "files/"
LINK = "a[href]:not([href^='#'], [href^='javascript:' i], [href=''])"


@dataclass(frozen=True)
class PickedValue:
    element: Element
    attribute: str | None = None
    is_address: bool = False
    part: str | None = None  # the words of its text that are wanted, if not all

    def example(self, parsed: ParsedPage, name: str) -> Example:
        path = ElementPath(path_of(self.element).css, self.attribute)
        if self.part:
            return Example(name, self.part, typed=False, path=path)
        return picked_example(parsed, name, path)

    def match(self, element: Element) -> ValueMatch:
        """`element` is the picked one, or its copy in a row of several siblings."""
        return ValueMatch(element, Fit.PART if self.part else Fit.WHOLE, self.attribute, self.is_address)


def picked_value(element: Element, type: str | None) -> PickedValue:
    """Without a type, an element gives its text, and a picture its address."""
    image = _image(element)
    if type == "image" or (type is None and image and not text_of(element)):
        if image is None:
            raise InferenceError("There is no picture there. Click the picture itself.")
        return image
    if type in ADDRESS_TYPES:
        link = link_at(element)
        if link is None and not (image and type == "file"):
            raise InferenceError("There is no link there. Click something that is a link.")
        return image if image and link is None else PickedValue(link or element, "href", is_address=True)
    if type in (None, "date", *DATE_LOCALES) and (time := element.closest("time[datetime]")):
        return PickedValue(time, "datetime")
    if text_of(element):
        return PickedValue(element)
    if attribute := next((name for name in WORDED_ATTRIBUTES if (element.attr(name) or "").strip()), None):
        return PickedValue(element, attribute)
    raise InferenceError("There is no text there. Click the value itself.")


def picked_part(element: Element, part: str) -> PickedValue:
    fit = Example("part", part, typed=False).fit(text_of(element)) if fold(part) else None
    if fit is None:
        raise InferenceError(
            "Those words are not in what you clicked. Delete only from its start and its end."
        )
    return PickedValue(element, part=part if fit is Fit.PART else None)


def link_at(element: Element) -> Element | None:
    return element.closest(LINK) or element.select_one(LINK)


def _image(element: Element) -> PickedValue | None:
    for image in [element] if element.tag == "img" else element.select("img")[:3]:
        if attribute := image_attribute(image):
            return PickedValue(image, attribute, is_address=True)
    return PickedValue(element, "style", is_address=True) if "url(" in (element.attr("style") or "") else None


def type_of(selector: Selector, page_locale: str | None) -> str:
    if selector.download:
        return "file"
    if selector.type == "url":
        return "image" if selector.attr not in (None, "href") else "link"
    if selector.type in ("date", "datetime"):
        own = (name for name, locale in DATE_LOCALES.items() if page_locale != selector.locale == locale)
        return next(own, "date")
    return "number" if selector.type in ("number", "integer") else "text"


def converted(
    alternatives: list[Steps], type: str | None, column: list[Any], locale: str | None
) -> list[Steps]:
    """`column` has the values as text. Without a type, they become numbers or dates if all of them are."""
    texts = [item for value in column for item in (value if isinstance(value, list) else [value]) if item]
    probe = Proposal("html", None, {"value": [{}]}, locale=locale)
    found = with_column_types(probe, [{"value": str(text)} for text in texts]).fields["value"][0]
    if type == "number":
        found = number_type(decimal_separator(list(map(str, texts))), locale)
    elif type in DATE_LOCALES:
        found = {"type": "date", "locale": DATE_LOCALES[type]}
    elif type == "date" and not found.get("type", "").startswith("date"):
        found = {"type": "date"}
    elif type in ADDRESS_TYPES:
        found = {"download": DOWNLOADS} if type == "file" else {"type": "url"}
    elif type == "text":
        found = {}
    return [steps | found for steps in unconverted(alternatives)]


def unconverted(alternatives: list[Steps]) -> list[Steps]:
    return [{key: one[key] for key in one if key not in CONVERSION_KEYS} for one in alternatives]
