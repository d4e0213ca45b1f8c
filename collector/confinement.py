"""What a spider may reach when `collector serve` runs it. From a terminal nothing is confined.

It may use the served folder, but for `runs/`, hidden files and spider files. Any other place needs a grant,
and only a spider's file on disk gives one, by spelling the place out. So nothing that is sent over HTTP, and
nothing that a template works out, can add one.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from collector.errors import UsageError

VARIABLE = "COLLECTOR_CONFINEMENT"
RUNS = "runs"
YAML = (".yaml", ".yml")
CURE = "Keep it in the served folder, or spell out its real place in the spider's file on the server."

Access = Literal["read", "write", "connect"]


class Place(NamedTuple):
    access: Access
    name: str  # a path, or a URL to connect to. In a grant `*` is part of a name, and `**` any folders


@dataclass(frozen=True)
class Confinement:
    folder: Path  # with links resolved
    grants: frozenset[Place] = frozenset()
    env_names: frozenset[str] = frozenset()

    def objection(self, place: Place) -> str | None:
        """Why the place may not be used, as a clause. None if it may."""
        if place.access == "connect":
            is_secret = place.name in map(os.environ.get, self.env_names)
            if is_secret or self.is_granted(place):
                return None
            # It is not quoted, since it may hold a password.
            return "this URL names a database, a bucket or a file outside the served folder"
        if "\0" in place.name:
            return "a path has a NUL character in it"
        if self.is_granted(place):
            return None
        reason = self._reserved(Path(os.path.realpath(self._joined(place.name))))
        return reason and f'"{place.name}" {reason}'

    def require(self, place: Place) -> None:
        if objection := self.objection(place):
            raise UsageError(f"Refused: {objection}. {CURE}")

    def as_grant(self, place: Place) -> Place | None:
        """The grant that the place needs, going by its spelling alone: a symbolic link gives none."""
        if place.access == "connect":
            return place
        path = os.path.normpath(self._joined(place.name))
        return Place(place.access, path) if self._reserved(Path(path)) else None

    def is_granted(self, place: Place) -> bool:
        if not self.grants:
            return False
        name, any_name = place.name, "[^/?@&]*"
        if place.access != "connect":
            path = self._joined(name)
            name, any_name = os.path.normpath(path), r"[^/\\]*"
            if os.path.realpath(path) != os.path.realpath(name):  # it has `..` after a link
                return False
        if "**" in name:
            return Place(place.access, name) in self.grants
        patterns = (re.escape(grant.name) for grant in self.grants if grant.access == place.access)
        return any(
            re.fullmatch(re.sub(r"\\\*\\\*(/|\\\\)?", ".*", pattern).replace(r"\*", any_name), name)
            for pattern in patterns
        )

    def _joined(self, name: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(name.replace("\0", "")))

    def _reserved(self, path: Path) -> str | None:
        if not path.is_relative_to(self.folder):
            return "is outside the served folder"
        parts = [part.casefold() for part in path.relative_to(self.folder).parts]
        if parts[:1] == [RUNS] or path.is_relative_to(os.path.realpath(self.folder / RUNS)):
            return f"is in {RUNS}/, which holds the server's state"
        if any(part.startswith(".") for part in parts):
            return "is a hidden file, or in a hidden folder"
        return "is a spider file" if path.name.casefold().endswith(YAML) else None

    def encode(self) -> str:
        return json.dumps([str(self.folder), sorted(self.grants), sorted(self.env_names)])


_applied: ContextVar[Confinement | None] = ContextVar("confinement", default=None)


@cache
def _inherited() -> Confinement | None:
    if VARIABLE not in os.environ:
        return None
    folder, grants, env_names = json.loads(os.environ[VARIABLE])
    return Confinement(Path(folder), frozenset(map(Place._make, grants)), frozenset(env_names))


def current() -> Confinement | None:
    return _applied.get() or _inherited()


@contextmanager
def confined(confinement: Confinement) -> Iterator[None]:
    """For the server's own work on a spider that it was sent."""
    token = _applied.set(confinement)
    try:
        yield
    finally:
        _applied.reset(token)


def env_objection(names: Iterable[str]) -> str | None:
    confinement = current()
    for name in sorted(set(names) - confinement.env_names) if confinement else ():
        return f"No spider in the served folder reads env.{name}. Start the server with --env {name}."
    return None
