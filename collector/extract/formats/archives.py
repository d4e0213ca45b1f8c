"""Files that are served packed, such as feed.xml.gz."""

import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import cast

from collector.extract.documents.sniffing import open_content, opening
from collector.extract.errors import FormatError, TooLargeError

GZIP_MAGIC = b"\x1f\x8b\x08"
MAX_LAYERS = 3  # some servers compress a .gz file again without saying so


Keep = Callable[[Iterable[bytes]], bytes | Path]  # puts what is unpacked in memory, or in a file


def gunzip(body: bytes, limit: int) -> bytes:
    """What a gzipped body holds, or any other body as it is."""
    return cast(bytes, gunzip_into(b"".join, body, limit))


def gunzip_into(keep: Keep, content: bytes | Path, limit: int) -> bytes | Path:
    for _ in range(MAX_LAYERS):
        if opening(content, len(GZIP_MAGIC)) != GZIP_MAGIC:
            break
        import gzip

        try:
            with open_content(content) as packed, gzip.GzipFile(fileobj=packed) as file:
                content = keep(_blocks(file, limit))
        except (OSError, EOFError, zlib.error) as error:
            raise FormatError("Its gzip data is damaged or cut short.", f"({error})") from None
    return content


def _blocks(file: io.BufferedIOBase, limit: int) -> Iterator[bytes]:
    size = 0
    while block := file.read(1 << 20):
        size += len(block)
        if size > limit:
            raise TooLargeError(f"Unpacked, it is larger than {limit:,} bytes.", "Raise limits.max_body.")
        yield block
