"""Web spiders written in YAML. The public API is what `__all__` names, here and in collector.output."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from collector.errors import CollectorError, OutputError, SpiderError, StateError, UsageError
from collector.version import VERSION as __version__

if TYPE_CHECKING:
    from collector.api import load, publish, records, replay, resume, run

__all__ = [
    "CollectorError",
    "OutputError",
    "SpiderError",
    "StateError",
    "UsageError",
    "__version__",
    "load",
    "publish",
    "records",
    "replay",
    "resume",
    "run",
]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, since every command and reader process passes through here."""
    if name in __all__:
        return getattr(import_module("collector.api"), name)
    raise AttributeError(f"module 'collector' has no attribute {name!r}")
