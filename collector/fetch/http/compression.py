"""Content codings, undone without ever holding much more than the size limit."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from collector.fetch.fetcher import FetchError
from collector.spider.encodings import codec_for

ACCEPTED = b"gzip, deflate, br, zstd"
MAX_STACKED = 5
STEP = 1 << 20  # of output at a time
GZIP_MAGIC = b"\x1f\x8b"
# Servers put charsets and media types in Content-Encoding, and browsers then read the body as it is.
NOT_A_CODING = re.compile(
    r"|identity|none|binary|[78]bit|text|plain|(aws-)?chunked|(iso|windows)-.*|.*[/=].*"
)


class DecompressionError(Exception):
    """The compressed data is cut or corrupt."""


class Sliceable(Protocol):
    """Bytes, or a file that is read like them."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> bytes: ...


def with_overhead(limit: int) -> int:
    """The most that is read of a compressed body, since compression can add a little."""
    return limit + limit // 100 + 1024


def too_large(limit: int) -> FetchError:
    return FetchError(
        "too_large", f"The body is larger than {limit:,} bytes. Raise limits.max_body to read it."
    )


def codings_in(header: str) -> list[str]:
    names = (name.strip(" \t\"'") for name in header.lower().split(","))
    return [
        name for name in names if name in DECODERS or not (NOT_A_CODING.fullmatch(name) or codec_for(name))
    ]


def decode(body: bytes, codings: list[str], limit: int) -> bytes:
    """Undo the codings, which are listed in the order that the server applied them."""
    for name in decoding_order(codings):
        body = _join_within(decode_pieces(body, name), limit)
    return body


def decoding_order(codings: Sequence[str]) -> Sequence[str]:
    if len(codings) > MAX_STACKED:
        raise FetchError("connection", f"The body is compressed {len(codings)} times over.")
    return codings[::-1]


def decode_pieces(data: Sliceable, name: str) -> Iterator[bytes]:
    if name not in DECODERS:
        raise FetchError("connection", f"The body is in the unknown content coding {name[:40]!r}.")
    try:
        yield from DECODERS[name](data)
    except (DecompressionError, zlib.error) as error:
        raise FetchError("connection", f"The {name} body is cut short or damaged.") from error


def _join_within(pieces: Iterator[bytes], limit: int) -> bytes:
    kept, size = [], 0
    for piece in filter(None, pieces):
        size += len(piece)
        if size > limit:
            raise too_large(limit)
        kept.append(piece)
    return b"".join(kept)


def _inflate(data: Sliceable, window_bits: int) -> Iterator[bytes]:
    """Input goes in by slices, because zlib copies what it leaves unread: once for each gzip member."""
    position = 0
    while True:
        stream = zlib.decompressobj(window_bits)
        while not stream.eof:
            piece = stream.unconsumed_tail
            if not piece:
                piece = data[position : position + 16384]
                position += len(piece)
            output = stream.decompress(piece, STEP)
            if not (piece or output or stream.eof):
                raise DecompressionError
            yield output
        position -= len(stream.unused_data)
        following = data[position : position + 2]
        if not following or not GZIP_MAGIC.startswith(following):
            return  # padding after the last member is ignored, as gzip itself does


def _gzip(data: Sliceable) -> Iterator[bytes]:
    return _inflate(data, 16 + zlib.MAX_WBITS)


def _deflate(data: Sliceable) -> Iterator[bytes]:
    start = data[:2]
    has_header = len(start) > 1 and start[0] & 0x8F == zlib.DEFLATED and int.from_bytes(start) % 31 == 0
    return _inflate(data, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _brotli(data: Sliceable) -> Iterator[bytes]:
    import brotli

    stream, position = brotli.Decompressor(), 0
    try:
        while not stream.is_finished():
            piece = data[position : position + STEP] if stream.can_accept_more_data() else b""
            position += len(piece)
            output = stream.process(piece, output_buffer_limit=STEP)
            if not (piece or output or stream.is_finished()):
                raise DecompressionError
            yield output
    except brotli.error as error:
        raise DecompressionError from error


def _zstd(data: Sliceable) -> Iterator[bytes]:
    """The library cannot bound its output, so input goes in by slices that give 8 MB at the most."""
    import zstandard

    decompressor, position = zstandard.ZstdDecompressor(), 0
    try:
        while position < len(data):
            frame = decompressor.decompressobj()
            while not frame.eof:
                piece = data[position : position + 256]
                if not piece:
                    raise DecompressionError
                position += len(piece)
                yield frame.decompress(piece)
            position -= len(frame.unused_data)
    except zstandard.ZstdError as error:
        raise DecompressionError from error


DECODERS: dict[str, Callable[[Sliceable], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
