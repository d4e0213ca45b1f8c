"""Bodies that go to a file as they arrive, so that their size costs no memory."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

import trio

from collector.fetch.fetcher import FetchError
from collector.fetch.http import compression
from collector.files import FileWriter, writing
from collector.model import Response

BLOCK = 1 << 20
MAX_IN_MEMORY = 1 << 20

Read = Callable[[], Awaitable[bytes]]  # gives a body's next bytes as they were sent, and none at its end


class Receiver(Protocol):
    """Takes the body of a 2xx response in the client's place."""

    headers: dict[str, str]  # added to the request
    times_silence: bool  # `http.timeout` bounds each wait for data, and not the whole request

    async def receive(self, head: Response, codings: list[str], read: Read) -> bytes | Path:
        """What stands as the response's content. Raises FetchError."""


class FileSlices:
    """A file that can be sliced like bytes. Unlike a memory map, it adds nothing to the process's size."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, 2)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self._file.seek(start)
        return self._file.read(stop - start)


def blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, BLOCK), b"")


def rewrite(path: Path, blocks: Iterable[bytes]) -> None:
    """Replace a file with blocks that may be read from it."""
    following = path.with_name(f"{path.name}.next")
    with writing(following), following.open("wb") as file:
        file.writelines(blocks)
    following.replace(path)


def decode_file(path: Path, codings: Sequence[str], limit: int, too_large: FetchError) -> None:
    def decoded(name: str) -> Iterator[bytes]:
        size = 0
        with path.open("rb") as file:
            for piece in compression.decode_pieces(FileSlices(file), name):
                size += len(piece)
                if size > limit:
                    raise too_large
                yield piece

    for name in compression.decoding_order(codings):
        rewrite(path, decoded(name))


class SpillingReceiver:
    """Keeps a small body in memory, and moves one that grows large to a file in `folder()`."""

    times_silence = False

    def __init__(self, folder: Callable[[], Path], limit: int) -> None:
        self.headers: dict[str, str] = {}
        self._folder, self._limit = folder, limit

    async def receive(self, head: Response, codings: list[str], read: Read) -> bytes | Path:
        limit, too_large = self._limit, compression.too_large(self._limit)
        if not codings and announced_size(head) > limit:
            raise too_large
        start = bytearray()
        while chunk := await read():
            start += chunk
            if len(start) > MAX_IN_MEMORY:
                break
        else:
            try:
                if len(start) <= limit:
                    return (
                        compression.decode(bytes(start), codings, min(limit, MAX_IN_MEMORY)) if start else b""
                    )
            except FetchError as error:
                if error.failure.kind != "too_large":
                    raise
        path = self._folder() / "body"
        room = (compression.with_overhead(limit) if codings else limit) - len(start)
        file = FileWriter(path)
        try:
            file.write(bytes(start))
            while room >= 0 and (chunk := await read()):
                room -= len(chunk)
                file.write(chunk)
        finally:
            file.close()
        if room < 0:
            raise too_large
        await trio.to_thread.run_sync(decode_file, path, codings, limit, too_large)
        return path


def announced_size(head: Response) -> int:
    length = head.header("content-length") or ""
    return int(length[-20:]) if length.isascii() and length.isdigit() else 0
