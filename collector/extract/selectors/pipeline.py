"""Compiled selectors: a `Pipeline` runs the steps of one, and `Alternatives` tries a list of them in turn.

A field that cannot be read is null with a warning. A selector that decides which rows or pages there are
raises instead, since finding nothing there would lose data in silence.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from turbohtml import Element, Node

from collector.extract.context import RowContext
from collector.extract.downloads import plan_download
from collector.extract.errors import ExtractionError, FormatError
from collector.extract.formats.html import text_of
from collector.extract.formats.json_data import STARTS_JSON
from collector.extract.page import Page
from collector.extract.selectors import steps
from collector.extract.selectors.css import TextNode, compile_css
from collector.extract.selectors.finders import Finder, find_jmespath, finders_of
from collector.extract.selectors.items import PlainText, as_data, has_value
from collector.extract.selectors.tables import TableRow
from collector.extract.selectors.xml_base import base_attribute, based_at
from collector.extract.values.markup import RENDERERS
from collector.spider.definition import Selector, Selectors
from collector.spider.templates.template import as_text

T = TypeVar("T")


class Pipeline:
    """The steps of one selector."""

    def __init__(self, selector: Selector, place: str, many: bool) -> None:
        self.selector = selector
        self.many = many or selector.all or (selector.join is not None and selector.split is None)
        # Only `all` itself asks for the repeats of an Open Graph property.
        finding = selector if selector.metadata is not None else replace(selector, all=self.many)
        finders = finders_of(steps.with_element_kept(finding))
        self._read_digits = steps.digit_reader(selector)
        self._on_text, self._on_json = self._order_stages(finders)
        self._transforms = steps.transforms(selector, field_name(place))
        self._fields = None if selector.fields is None else Fields(selector.fields, place)
        self._field = field_name(place)
        self._is_shared = (selector.from_page or selector.metadata is not None) and selector.value is None
        self._first_css = self._css_of_one_element()
        self._is_text = replace(selector, css=None, default=None, required=False, locale=None) == Selector()

    def items(self, row: Any, context: RowContext) -> list[Any]:
        """What it finds, as nodes where no step has read them. A list gives its items."""
        found = self._found(row, context)
        if self._transforms or self._fields or self.selector.join is not None:
            value = self._value_of(found, context)
            found = [] if value is None else [value]
        return [item for one in found for item in (one if isinstance(one, list) else [one])]

    def value(self, row: Any, context: RowContext) -> Any:
        if self._first_css and isinstance(row, Node) and not context.page.type.format.is_xml:
            if (element := row.select_one(self._first_css)) is None:
                return None
            if self._is_text:
                return text_of(element)
            has_attr = self.selector.attr is not None
            if found := list(self._on_text[1](element, context.page)) if has_attr else [element]:
                return self._value_of(found, context)
        if download := self.selector.download:
            urls = self._value_of(self._found(row, context), context)
            return plan_download(urls, download, context, self._field)
        if self._is_shared and not self._fields:
            cache = context.page.cache
            return cache.memoize((self, "value"), lambda: self._value_of(self._found(row, context), context))
        return self._value_of(self._found(row, context), context)

    def _css_of_one_element(self) -> str | None:
        """Most fields read the first element that plain CSS finds in the row, or an attribute of that."""
        selector = self.selector
        stages = 1 if selector.attr is None else 2
        if not selector.css or len(self._on_text) > stages or selector.value or selector.download:
            return None
        return None if self.many or self._is_shared else compile_css(selector.css).native

    def _order_stages(self, finders: list[Finder]) -> tuple[list[Finder], list[Finder] | None]:
        """The stages for most rows, and those for a JSON row, on which `jmespath` runs first."""
        selector = self.selector
        read = [] if selector.attr is None else [steps.read_attribute(selector.attr, selector.trim)]
        render = [steps.read_markup(selector.type, selector.trim)] if selector.type in RENDERERS else []
        match_regex = (
            [] if selector.regex is None else [steps.match_regex(selector.regex, selector, self.many)]
        )
        if selector.jmespath is None:
            return [*finders, *read, *render, *match_regex], None
        on_text = [*finders, *read, *match_regex, steps.decode(selector.jmespath), *render]
        if selector.column is not None or selector.metadata is not None or selector.value is not None:
            return on_text, None
        in_lists = [_in_lists(finder) for finder in finders[:1]] + finders[1:]
        return on_text, [find_jmespath(selector.jmespath), *in_lists, *read, *render, *match_regex]

    def _found(self, row: Any, context: RowContext) -> list[Any]:
        page = context.page
        if self.selector.value is not None:
            return self._search(context.render(self.selector.value), page)
        if self._is_shared:
            return page.cache.memoize(self, lambda: self._search(page.root, page))
        return self._search(row, page)

    def _search(self, start: Any, page: Page) -> list[Any]:
        if start is None:
            return []
        stages = self._on_json if self._on_json and self._is_json(start, page) else self._on_text
        if len(stages) == 1 and self.selector.jmespath is None:
            return list(islice(stages[0](start, page), None if self.many else 1))
        errors: list[FormatError] = []
        items: Iterable[Any] = (start,)
        for stage in stages:
            items = _apply_stage(stage, items, page, errors)
        found = list(islice(items, None if self.many else 1))
        if errors and not found:
            raise errors[0]
        if errors and (self.selector.regex or self.selector.attr):  # bare `script` meets code as well as data
            page.warn(errors[0].message, errors[0].sample, count=len(errors))
        return found

    def _is_json(self, row: Any, page: Page) -> bool:
        if isinstance(row, str):
            is_plain = not page.type.format.is_text and not STARTS_JSON.match(row)
            return is_plain or self.selector.jmespath in ("", "@")
        return not isinstance(row, Node) and not (self.selector.css and isinstance(row, TableRow))

    def _value_of(self, found: list[Any], context: RowContext) -> Any:
        if self.many:
            values = (self._finish(item, context) for item in found)
            value: Any = [part for one in values for part in (one if isinstance(one, list) else [one])]
        else:
            value = self._finish(found[0], context) if found else None
        if self.selector.join is not None and isinstance(value, list):
            return self.selector.join.join(as_text(part) for part in value if has_value(part)) or None
        return value

    def _finish(self, item: Any, context: RowContext) -> Any:
        if self._fields and not self._transforms:
            return self._nest(self._fields, item, context)
        if self.selector.type == "url" and base_attribute(context.page):
            with based_at(item, context.page):
                return self._convert(item, context)
        return self._convert(item, context)

    def _convert(self, item: Any, context: RowContext) -> Any:
        selector = self.selector
        if selector.type == "url" and isinstance(item, Element):
            item = _address_of(item, context.page)
        elif self._read_digits and isinstance(item, Element):
            item = self._read_digits(item)
        elif selector.trim and type(item) is str and (selector.css or selector.xpath or selector.before):
            item = item.strip()  # an attribute
        value = as_data(item, selector.trim)
        for transform in self._transforms:
            value = transform(value, context.page)
        return self._nest(self._fields, value, context) if self._fields else value

    def _nest(self, fields: "Fields", item: Any, context: RowContext) -> Any:
        """A list gives an object for each item, unless the fields pick from the list, as `[0]` does."""
        if isinstance(item, list) and (self.many or not fields.read_a_list):
            return [None if part is None else fields.nested(part, context) for part in item]
        return None if item is None else fields.nested(item, context)


class Alternatives:
    """A list of selectors: the first that finds something counts."""

    def __init__(self, selectors: Selectors, place: str, many: bool = False) -> None:
        self.selectors = selectors
        self.place = place
        self.default = next((one.default for one in selectors if one.default is not None), None)
        self.required = any(one.required for one in selectors)
        self._pipelines = [Pipeline(selector, place, many) for selector in selectors]

    def __bool__(self) -> bool:
        return bool(self.selectors)

    def items(self, row: Any, context: RowContext) -> list[Any]:
        """Raises ExtractionError if nothing was found and an alternative could not be evaluated."""
        found: list[Any] = self._first(Pipeline.items, row, context) or []
        return found or ([] if self.default is None else [self.default])

    def first_result(self, row: Any, context: RowContext, read: Callable[[Any, Page], T | None]) -> T | None:
        """The first truthy result of `read` on any item of any alternative. Raises like `items`."""

        def evaluate(pipeline: Pipeline, row: Any, context: RowContext) -> T | None:
            return next(
                filter(None, (read(item, context.page) for item in pipeline.items(row, context))),
                None,
            )

        found: T | None = self._first(evaluate, row, context)
        return found or (None if self.default is None else read(self.default, context.page))

    def value_or_raise(self, row: Any, context: RowContext) -> Any:
        """Its value, for a use that cannot go on without it. Raises like `items`."""
        value = self._first(Pipeline.value, row, context)
        return value if has_value(value) else self.default

    def value(self, row: Any, context: RowContext) -> Any:
        """A field's value. What goes wrong is a warning, and null."""
        try:
            value = self._first(Pipeline.value, row, context)
        except ExtractionError as error:
            context.page.warn(error.message, error.sample, field_name(self.place))
            value = None
        if has_value(value):
            return value
        if self.default is not None:
            return self.default
        if self.required:
            context.missing.append(field_name(self.place))
        return value

    def _first(
        self, evaluate: Callable[[Pipeline, Any, RowContext], Any], row: Any, context: RowContext
    ) -> Any:
        blank = failure = None
        for pipeline in self._pipelines:
            try:
                result = evaluate(pipeline, row, context)
            except ExtractionError as error:
                failure = failure or error
                continue
            if has_value(result):
                self._record(row, context.page, found=True)
                return result
            blank = result if blank is None else blank
        self._record(row, context.page, found=False)
        if failure and blank is None:
            raise failure
        return blank

    def _record(self, row: Any, page: Page, found: bool) -> None:
        if page.misses is not None and self.place not in ("fail_if", "retry_if"):
            page.misses.record(self.place, self.selectors, row, found)


class Fields:
    def __init__(self, fields: dict[str, Selectors], parent: str = "fields") -> None:
        self._selectors = {
            name: Alternatives(selectors, f"{parent}.{name}") for name, selectors in fields.items()
        }
        paths = (selector.jmespath or "" for selectors in fields.values() for selector in selectors)
        self.read_a_list = any(path.startswith("[") for path in paths)

    def read(self, row: Any, context: RowContext) -> None:
        """Put each field's value in the context, where the templates of later ones see it."""
        values = context.fields
        for name, selectors in self._selectors.items():
            values[name] = selectors.value(row, context)

    def nested(self, item: Any, outer: RowContext) -> Any:
        context = RowContext(outer.page, dict(outer.fields), outer.missing)
        self.read(str(item) if isinstance(item, TextNode) else item, context)
        return {name: context.fields[name] for name in self._selectors if not name.startswith("_")}


def field_name(place: str) -> str:
    return place.removeprefix("fields.")


def _address_of(element: Element, page: Page) -> Element | str:
    """For `type: url`: where an element or the link or image in it points, else its text."""
    for one in (element, element.select_one("a[href]"), element.select_one("img[src]")):
        if address := one is not None and (one.attr("href") or one.attr("src")):
            return address
    return PlainText(text_of(element)) if page.type.format.is_html else element


def _apply_stage(stage: Finder, items: Iterable[Any], page: Page, errors: list[FormatError]) -> Iterator[Any]:
    for item in items:
        try:
            yield from stage(item, page)
        except FormatError as error:
            errors.append(error)


def _in_lists(finder: Finder) -> Finder:
    """Look in each of the pieces of HTML that a JMESPath gave."""
    return lambda item, page: (
        found for part in (item if isinstance(item, list) else [item]) for found in finder(part, page)
    )
