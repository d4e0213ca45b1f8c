"""The processors that come with collector. They run like a user's function, each in a process of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from collector.errors import UsageError
from collector.processors.builtins.dictionaries import find_dictionaries, installed
from collector.processors.transports.python_host import host_command


@dataclass(frozen=True)
class BuiltIn:
    module: str
    settings: tuple[str, ...]
    check_settings: Callable[[Mapping[str, Any], Path], object]
    check_installed: Callable[[Path], object] = lambda folder: None

    @property
    def command(self) -> list[str]:
        return host_command(f"collector.processors.builtins.{self.module}:process")


def _check_crawler(config: Mapping[str, Any], folder: Path) -> None:
    if not isinstance(config.get("validate", False), bool):
        raise UsageError('"validate" in the config of crawler-html must be true or false.')


BUILT_INS = {
    "crawler-html": BuiltIn("crawler_html", ("validate",), _check_crawler),
    "spellchecker": BuiltIn("spellchecker", ("dictionaries",), find_dictionaries, installed),
}


def check_built_in(name: str, config: Any, folder: Path) -> None:
    if name not in BUILT_INS:
        raise UsageError(f'There is no built-in processor "{name}". Use one of {", ".join(BUILT_INS)}.')
    built_in = BUILT_INS[name]
    if config is not None and not (isinstance(config, dict) and config.keys() <= set(built_in.settings)):
        raise UsageError(
            f"The config of {name} is a mapping that may hold only: {', '.join(built_in.settings)}."
        )
    built_in.check_settings(config or {}, folder)
