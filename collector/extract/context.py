"""One row while its fields are read, and what its templates see."""

from typing import Any

from collector.extract.errors import SelectorError
from collector.extract.page import Names, Page
from collector.extract.selectors.items import has_value
from collector.model import Record
from collector.spider.templates.template import Template, TemplateError


class RowContext:
    __slots__ = ("fields", "missing", "ordinal", "page")

    def __init__(self, page: Page, fields: Record | None = None, missing: list[str] | None = None) -> None:
        self.page = page
        self.ordinal = 0  # the row's place on its page
        self.fields: Record = {} if fields is None else fields  # those read so far
        self.missing: list[str] = [] if missing is None else missing  # required, and without a value

    @property
    def names(self) -> Names:
        """What its templates see. A carried value stands unless this page has one. Seed names come last."""
        names = dict(self.page.names)
        names.update(
            (name, value) for name, value in self.fields.items() if has_value(value) or name not in names
        )
        seed_names = self.page.visit.seed_names
        return seed_names | names if seed_names else names

    def render(self, template: Template) -> Any:
        try:
            return template.render(self.names)
        except TemplateError as error:
            raise SelectorError(f"The template {template.source} cannot be evaluated.", str(error)) from None
