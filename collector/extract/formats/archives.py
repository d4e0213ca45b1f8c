"""Files that are served packed, such as feed.xml.gz."""

import io
import zlib
from collections.abc import Iterator

from collector.extract.errors import FormatError, TooLargeError

GZIP_MAGIC = b"\x1f\x8b\x08"
MAX_LAYERS = 3  # some servers compress a .gz file again without saying so


def gunzip(body: bytes, limit: int) -> bytes:
    """What a gzipped body holds, or any other body as it is."""
    for _ in range(MAX_LAYERS):
        if not body.startswith(GZIP_MAGIC):
            break
        import gzip

        try:
            with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
                body = b"".join(blocks_within(file, limit))
        except (OSError, EOFError, zlib.error) as error:
            raise damaged_gzip(error) from None
    return body


def damaged_gzip(error: Exception) -> FormatError:
    return FormatError("Its gzip data is damaged or cut short.", f"({error})")


def blocks_within(file: io.BufferedIOBase, limit: int) -> Iterator[bytes]:
    size = 0
    while block := file.read(1 << 20):
        size += len(block)
        if size > limit:
            raise TooLargeError(f"Unpacked, it is larger than {limit:,} bytes.", "Raise limits.max_body.")
        yield block
