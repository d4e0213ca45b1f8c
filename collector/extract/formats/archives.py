"""Files that are served packed, such as feed.xml.gz."""

import io
import zlib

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
                body = b"".join(_blocks(file, limit))
        except (OSError, EOFError, zlib.error) as error:
            raise FormatError("Its gzip data is damaged or cut short.", f"({error})") from None
    return body


def _blocks(file: io.BufferedIOBase, limit: int) -> list[bytes]:
    blocks, size = [], 0
    while block := file.read(1 << 20):
        size += len(block)
        if size > limit:
            raise TooLargeError(f"Unpacked, it is larger than {limit:,} bytes.", "Raise limits.max_body.")
        blocks.append(block)
    return blocks
