"""Sandboxed Jinja templates. Jinja is imported only when one does more than look a value up."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from collector.confinement import env_objection
from collector.frozen import frozen
from collector.spider.templates.lookups import LookupTemplate, compile_lookups
from collector.spider.templates.values import Chunk, Reference, TemplateError, UndefinedName, as_text

if TYPE_CHECKING:
    from collector.spider.templates.sandbox import JinjaTemplate

__all__ = ["Template", "TemplateError", "UndefinedName", "as_text", "is_template"]


def is_template(value: object) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


@frozen
class Template:
    """A value from the spider file: a constant, a string with `{{ }}`, or lists and mappings of those."""

    source: Any

    @cached_property
    def reads(self) -> frozenset[Reference]:
        """Each name that it reads, with the key that it looks up there. Raises if its syntax is bad."""
        return frozenset(read for text in _templates_in(self.source) for read in _compile(text).reads)

    @cached_property
    def names(self) -> frozenset[str]:
        """The top-level names that it reads."""
        return frozenset(name for name, _ in self.reads)

    @cached_property
    def env_names(self) -> frozenset[str]:
        """The environment variables that it reads."""
        return frozenset(key for name, key in self.reads if name == "env" and key)

    @property
    def is_expression(self) -> bool:
        """Whether it is one `{{ }}`, and so keeps its value's type."""
        return is_template(self.source) and _compile(self.source).is_expression

    def render(self, names: Mapping[str, Any]) -> Any:
        """Its value as plain JSON data. `env` is supplied here, from the process's environment."""
        return _render(self.source, self._with_env(names))

    def render_text(self, names: Mapping[str, Any]) -> str | None:
        """Its value as text, or None if that is null."""
        value = self.render(names)
        return None if value is None else as_text(value)

    def render_url(self, names: Mapping[str, Any]) -> str | None:
        """Its text with each value percent-encoded, except one that opens it. None if a value is null."""
        if not is_template(self.source) or (compiled := _compile(self.source)).is_expression:
            return self.render_text(names)
        chunks = compiled.chunks(self._with_env(names))
        if chunks is None:
            return None
        url = ""
        for chunk in chunks:
            text = chunk.text
            is_encoded = chunk.is_value and url and not (text.isascii() and text.isalnum())
            url += quote(text, safe="", errors="replace") if is_encoded else text
        return url

    def render_chunks(self, names: Mapping[str, Any]) -> list[Chunk] | None:
        """Its own text and its values, in order. None if a value is null."""
        if not is_template(self.source):
            return [Chunk(as_text(self.source), is_value=False)]
        if (compiled := _compile(self.source)).is_expression:
            text = self.render_text(names)
            return None if text is None else [Chunk(text, is_value=True)]
        return compiled.chunks(self._with_env(names))

    def _with_env(self, names: Mapping[str, Any]) -> Mapping[str, Any]:
        if not self.env_names:
            return names
        if objection := env_objection(self.env_names):
            raise TemplateError(objection)
        if unset := sorted(name for name in self.env_names if name not in os.environ):
            raise TemplateError(f"The environment variable {unset[0]} is not set.")
        return {**names, "env": {name: os.environ[name] for name in self.env_names}}


@lru_cache(maxsize=4096)
def _compile(source: str) -> "LookupTemplate | JinjaTemplate":
    if lookups := compile_lookups(source):
        return lookups
    from collector.spider.templates.sandbox import JinjaTemplate

    return JinjaTemplate(source)


def _templates_in(source: Any) -> Iterator[str]:
    if isinstance(source, dict | list | tuple):
        for item in source.values() if isinstance(source, dict) else source:
            yield from _templates_in(item)
    elif is_template(source):
        yield source


def _render(source: Any, names: Mapping[str, Any]) -> Any:
    if not is_template(source):
        if isinstance(source, dict):
            return {key: _render(item, names) for key, item in source.items()}
        return [_render(item, names) for item in source] if isinstance(source, list | tuple) else source
    compiled = _compile(source)
    if compiled.is_expression:
        return compiled.value(names)
    chunks = compiled.chunks(names)
    return None if chunks is None else "".join(["", *(chunk.text for chunk in chunks)])
