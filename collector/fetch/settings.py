"""The templates under `http` and `auth`, rendered."""

import json
import time
from dataclasses import asdict

from collector.errors import UsageError
from collector.model import RunTimes
from collector.spider.definition import Spider
from collector.spider.templates.template import Template, TemplateError
from collector.text import timestamp


class RenderedSettings:
    def __init__(self, spider: Spider, run: RunTimes | None = None) -> None:
        self.spider = spider
        self.run = run or RunTimes(timestamp(time.time()))
        self._names = {"vars": spider.vars, "run": asdict(self.run)}

    def text(self, template: Template | None, setting: str) -> str | None:
        try:
            value = template.render(self._names) if template else None
        except TemplateError as error:
            raise UsageError(f"{setting}: {error}") from None
        return value if value is None or isinstance(value, str) else json.dumps(value)

    def auth(self) -> dict[str, str]:
        """The values under `auth`, without the null ones."""
        auth = self.spider.auth
        rendered = {name: self.text(value, f"auth.{auth.kind}.{name}") for name, value in auth.values.items()}
        return {name: value for name, value in rendered.items() if value is not None}
