"""JSON Lines. With `ordered: false` the file grows while the crawl runs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from collector.output import Dataset, Delivery, Destination, StreamAdapter, json_line

from .batches import line_blocks
from .files import FileAdapter, output_errors, require_plain_file


def encoded_lines(lines: Iterable[str]) -> bytes:
    """A lone surrogate can only stand inside a JSON string, where its backslash form is its JSON escape."""
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")


class JsonlAdapter(FileAdapter, StreamAdapter):
    rewinds = True

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self.streams = destination.options.get("ordered") is False
        self._delivered: dict[Path, int] = {}  # bytes; what a failed attempt left after them is cut off

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.files))

    def dump(self, dataset: Dataset, file: TextIO) -> None:
        file.buffer.writelines(block + b"\n" for block in line_blocks(dataset))

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        if not any(delivery.records for delivery in deliveries):
            return  # a run that never finds a record must leave earlier files as they were
        sizes = {}
        for dataset, path in self.paths.items():
            records = (record for each in deliveries if each.dataset == dataset for record in each.records)
            sizes[path] = self._append(path, encoded_lines(map(json_line, records)))
        self._delivered = sizes

    def _append(self, path: Path, lines: bytes) -> int:
        size = self._delivered.get(path, 0)
        with output_errors(path):
            require_plain_file(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.truncate(size)
                file.write(lines)
        return size + len(lines)
