"""The spiders of the served folder, loaded again when their files change."""

import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from collector.confinement import RUNS, YAML, Confinement
from collector.errors import CollectorError, SpiderError
from collector.server.places import grants_of
from collector.server.settings import TOKEN_VARIABLE, ServerSettings
from collector.spider.definition import Spider
from collector.spider.encodings import open_text
from collector.spider.load import load_spider
from collector.spider.templates.template import Template, TemplateError
from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import MAX_CHARACTERS, read_yaml

SUFFIX = ".yaml"
SERVED_NAME = re.compile(r"[^_./\\\0\ud800-\udfff][^/\\\0\ud800-\udfff]*")
RETRY_BROKEN = 5  # seconds. What mends a spider may be a file that it does not name yet.


@dataclass(frozen=True)
class SpiderFile:
    name: str  # the file's stem, which the API goes by
    path: Path
    spider: Spider  # while the file has an error: the last good one, or an empty one, to read its runs with
    error: str | None = None
    bases: tuple[Path, ...] = ()  # the files that it extends
    env_names: frozenset[str] = frozenset()
    stamps: tuple[object, ...] = ()
    loaded_at: float = 0

    @property
    def directory(self) -> Path:
        return self.path.parent / RUNS / self.spider.name


class Catalog:
    """Any thread may use it. No lock is held while a file loads, so a slow one holds up no other."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._loaded: dict[str, SpiderFile] = {}
        self.editing = threading.Lock()

    def all(self) -> list[SpiderFile]:
        names = (name.removesuffix(SUFFIX) for name in self._file_names() if name.endswith(SUFFIX))
        return list(filter(None, map(self.get, names)))

    def get(self, name: str) -> SpiderFile | None:
        path = self.path_of(name)
        if not SERVED_NAME.fullmatch(name) or not os.path.isfile(path):
            self._loaded.pop(name, None)
            return None
        known = self._loaded.get(name)
        if known is None or _is_stale(known):
            known = self._loaded[name] = self._load(name, path, known)
        return known

    def path_of(self, name: str) -> Path:
        return self._settings.folder / f"{name}{SUFFIX}"

    def leads_outside(self, path: Path) -> bool:
        real, folder = Path(os.path.realpath(path)), self._settings.folder
        return not real.is_relative_to(folder) or real.is_relative_to(folder / RUNS)

    def confinement(self, file: SpiderFile | None = None) -> Confinement:
        """For a spider as it is on disk, or for one that has no file yet."""
        names = set(self._settings.env_names).union(*(each.env_names for each in self.all()))
        for name in self._file_names():
            if name.startswith("_") and name.endswith(YAML):
                names.update(env_names_in(read_nodes(self._settings.folder / name)))
        bare = Confinement(self._settings.folder, env_names=frozenset(names - {TOKEN_VARIABLE}))
        return replace(bare, grants=grants_of(file.spider, bare)) if file else bare

    def _file_names(self) -> list[str]:
        return sorted(os.listdir(self._settings.folder))

    def _load(self, name: str, path: Path, known: SpiderFile | None) -> SpiderFile:
        spider = known.spider if known else Spider(name, path, seeds=(), pages={})
        stamps, now = _stamps([path]), time.monotonic()
        if self.leads_outside(path):
            error = f"{path.name} is a link that leads out of the served folder. Put the file itself there."
            return SpiderFile(name, path, spider, error, stamps=stamps, loaded_at=now)
        roots = _with_bases(path)
        bases = tuple(roots)[1:]
        env_names = frozenset(name for root in roots.values() for name in env_names_in(root))
        file = SpiderFile(name, path, spider, None, bases, env_names, stamps + _stamps(bases), now)
        try:
            spider = load_spider(path, reads_seeds=False)
        except CollectorError as error:
            return replace(file, error=str(error).replace(f"{path.parent}{os.sep}", ""))
        except Exception as error:  # no file may take the list of the others down
            return replace(file, error=f"{path.name} could not be loaded: {error!r}")
        return replace(file, spider=spider)


def _is_stale(file: SpiderFile) -> bool:
    is_due = file.error is not None and time.monotonic() - file.loaded_at > RETRY_BROKEN
    return is_due or file.stamps != _stamps([file.path, *file.bases])


def _stamps(paths: Iterable[Path]) -> tuple[object, ...]:
    return tuple(map(stamp_of, paths))


def stamp_of(path: Path) -> object:
    """Something that changes when the file does."""
    with suppress(OSError, ValueError):
        facts = os.stat(path)
        return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    return None


def _with_bases(path: Path) -> dict[Path, Node]:
    roots = {path: read_nodes(path)}
    while base := base_of(roots[path]):
        path = Path(os.path.normpath(path.parent / base))
        if path in roots:
            break
        roots[path] = read_nodes(path)
    return roots


def base_of(root: Node) -> str | None:
    base = root.get("extends") if isinstance(root.value, dict) else None
    return base if isinstance(base, str) else None


def read_nodes(path: Path) -> Node:
    """A file's YAML as it stands. It is empty if the file cannot be read."""
    position = Position(str(path))
    with suppress(OSError, SpiderError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return read_yaml(open_text(file)[0].read(MAX_CHARACTERS + 1), position, Problems())
    return Node({}, position)


def env_names_in(root: Node) -> Iterator[str]:
    for scalar in root.scalars():
        with suppress(TemplateError):
            yield from Template(scalar.value).env_names
