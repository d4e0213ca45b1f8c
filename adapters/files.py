"""What the file adapters share: which file a dataset goes to, and replacing them together."""

import errno
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from collector.errors import OutputError, UsageError
from collector.files import replacing
from collector.model import Record
from collector.output import Adapter, Dataset, Destination
from collector.spider.definition import RECORDS

NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|%]')
ADVICE = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EACCES: "Check its permissions, and close any program that has it open",
}


@contextmanager
def output_errors(target: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = ADVICE.get(error.errno or 0, "Put that right or name another output")
        cause = "a file stands where its folder should be" if error.errno == errno.EEXIST else error.strerror
        raise OutputError(f"Could not write {target}: {cause or error}. {advice}.") from error


def path_option(destination: Destination) -> Path:
    text = destination.text("path")
    try:
        path = Path(text).expanduser()
    except RuntimeError:  # a name that merely starts with ~
        path = Path(text)
    if "\0" in text or not path.name:
        raise UsageError(f"The output {text!r} is not a file name. Give one.")
    return path


def require_plain_file(path: Path) -> None:
    """A folder, pipe or device must not be replaced by a file."""
    if path.exists() and not path.is_file():
        raise OSError("it is a folder or a device, not a file")


def dataset_paths(destination: Destination, declared: Sequence[str]) -> dict[str, Path]:
    """Goes by the declared datasets, so that a file's name never depends on what a run found."""
    path = path_option(destination)
    names = [name for name in declared if destination.takes(name)]
    return {name: path if len(names) == 1 or name == RECORDS else _dataset_path(path, name) for name in names}


def _dataset_path(path: Path, dataset: str) -> Path:
    name = NOT_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", dataset)
    return path.with_name(f"{path.stem}.{name}{path.suffix}")


class EmptyDataset(list[Record]):
    """The dataset of a spider that declares none, so that its file is still written."""

    name, key, columns = RECORDS, (), ("source_url",)

    def lines(self) -> Iterator[str]:
        return iter(())


class FileAdapter(Adapter):
    own_options: tuple[str, ...] = ()

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        destination.allow("path", *self.own_options)
        self.paths = dataset_paths(destination, destination.datasets or (RECORDS,))
        self.files = tuple(self.paths.values())

    @abstractmethod
    def dump(self, dataset: Dataset, file: TextIO) -> None: ...

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        datasets = datasets or [EmptyDataset()]
        paths = dataset_paths(self.destination, [each.name for each in datasets])  # an old run's may differ
        taken = [(dataset, paths[dataset.name]) for dataset in datasets if dataset.name in paths]
        with ExitStack() as pending:  # no file is replaced until all are written
            for dataset, path in taken:
                pending.enter_context(output_errors(path))
                require_plain_file(path)
                file = pending.enter_context(replacing(path))
                self.dump(dataset, file)
                file.flush()
        return [str(path) for _, path in taken]
