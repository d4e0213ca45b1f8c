"""Sandboxed Jinja templates. Jinja is imported only when a value holds one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


class TemplateError(Exception):
    """A template could not be rendered. The message is a sentence."""


@dataclass(frozen=True)
class Template:
    """A value from the spider file: a constant, a string with `{{ }}`, or lists and mappings of those."""

    source: Any

    @property
    def names(self) -> frozenset[str]:
        """The top-level names that it reads."""
        raise NotImplementedError

    @property
    def env_names(self) -> frozenset[str]:
        """The environment variables that it reads."""
        raise NotImplementedError

    def render(self, names: Mapping[str, Any]) -> Any:
        """Its value as plain JSON data. `env` is supplied here, from the process's environment."""
        raise NotImplementedError

    def render_url(self, names: Mapping[str, Any]) -> str | None:
        """Its text with each value percent-encoded, except one that opens it. None if a value is null."""
        raise NotImplementedError
