"""HTTP/1.1 responses out of bytes, on httptools. No I/O."""

import re

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

MAX_HEAD = 256 * 1024  # also bounds trailers and chunk extensions
END_OF_HEAD = re.compile(rb"\n\r?\n")
HEADER_LINE = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)")
STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})(?!\d)")


class BadResponse(Exception):
    """The bytes are not a whole HTTP response."""


class ResponseReader:
    """Reads the responses of one connection in turn: `expect`, then `feed` until `complete`."""

    def __init__(self) -> None:
        self._parser = self._new_parser()
        self.expect(bodiless=False)

    def expect(self, *, bodiless: bool) -> None:
        self.status = 0  # until the head is read
        self.headers: list[tuple[bytes, bytes]] = []
        self.chunks: list[bytes] = []
        self.complete = False
        self.reusable = False
        self.started = False
        self._bodiless = bodiless
        self._head = b""
        self._since_body = 0

    def feed(self, data: bytes) -> None:
        """Take the next bytes of the connection. None mean that it has closed."""
        if not data:
            self._end()
            return
        self.started = True
        while data and not self.status:
            data = self._feed_head(data)
        if data:
            self._feed_body(data)

    def _feed_head(self, data: bytes) -> bytes:
        """Returns what follows the head, once there is all of it."""
        searched = max(0, len(self._head) - 2)
        data = (self._head + data).lstrip(b"\r\n")
        if not b"HTTP/".startswith(data[:5]):
            raise BadResponse("it does not start with an HTTP status line")
        end = END_OF_HEAD.search(data, searched)
        if (end.end() if end else len(data)) > MAX_HEAD:
            raise BadResponse(f"its headers are longer than {MAX_HEAD // 1024} KB")
        self._head = b"" if end else data
        if not end:
            return b""
        self._parse_head(data[: end.end()])
        return data[end.end() :]

    def _parse_head(self, head: bytes) -> None:
        if self._parse(head) is not None:
            self._parser, self.headers = self._new_parser(), []
            if problem := self._parse(_normalize_head(head)):
                raise BadResponse(problem)
        status = self._parser.get_status_code()
        if status < 100 or status == 101:
            raise BadResponse(f"its status is {status}")
        if status < 200:
            self._parser, self.headers, self.complete = self._new_parser(), [], False
            return
        self.status = status
        if not self.complete and (self._bodiless or status in (204, 304)):
            self.on_message_complete()
            self._parser = self._new_parser()  # the old one waits for the body that the headers describe

    def _feed_body(self, data: bytes) -> None:
        if self.complete:
            self.reusable = False
            return
        self._since_body += len(data)
        if problem := self._parse(data):
            self.reusable = False
            if not self.complete:
                raise BadResponse(problem)
        if self._since_body > MAX_HEAD:
            raise BadResponse(f"its trailers are longer than {MAX_HEAD // 1024} KB")

    def _parse(self, data: bytes) -> str | None:
        try:
            self._parser.feed_data(data)
        except HttpParserError as error:
            return str(error)
        except HttpParserUpgrade:
            return "it switches to another protocol"
        return None

    def _end(self) -> None:
        if not self.status:
            raise BadResponse("the connection closed in the middle of the headers")
        for name, value in self.headers:
            name = name.lower()
            if name == b"content-length" or (name == b"transfer-encoding" and b"chunked" in value.lower()):
                raise BadResponse("the connection closed before the end of the body")
        self.complete = True

    def _new_parser(self) -> HttpResponseParser:
        parser = HttpResponseParser(self)
        # What browsers put up with. The dangers are those of a server that passes messages on.
        parser.set_dangerous_leniencies(
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        return parser

    # httptools calls the rest.

    def on_message_begin(self) -> None:
        if self.complete:
            raise BadResponse("more follows the response")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers.append((name, value.rstrip()))

    def on_body(self, chunk: bytes) -> None:
        self._since_body = 0
        self.chunks.append(chunk)

    def on_message_complete(self) -> None:
        self.complete = True
        self.reusable = self._parser.should_keep_alive()


def _normalize_head(head: bytes) -> bytes:
    """A malformed head as a browser reads it: lines unfolded, junk dropped, and one body length."""
    head = re.sub(rb"\r?\n[ \t]+|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)", b" ", head)
    first, *rest = head.splitlines()
    status = STATUS_LINE.match(first)
    lines = [b"HTTP/1.0 %b " % status[1] if status else first]  # not kept alive unless it asks
    lengths: set[bytes] = set()
    chunked = False
    for name, value in (match.groups() for match in map(HEADER_LINE.fullmatch, rest) if match):
        if name.lower() == b"content-length":
            lengths.update(value.replace(b",", b" ").split())
        elif name.lower() != b"transfer-encoding" or value.strip().lower() != b"identity":
            chunked |= name.lower() == b"transfer-encoding"
            lines.append(name + b":" + value)
    lines += [b"Content-Length: " + length for length in lengths if not chunked]
    return b"\r\n".join([*lines, b"", b""])
