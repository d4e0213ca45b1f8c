"""A TCP or TLS connection on a bare non-blocking socket, and the certificates that it trusts.

trio's streams pass through the scheduler on every call. Here an exchange does so once, to await the answer.
"""

import os
import socket
import ssl
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import trio
from trio.lowlevel import wait_readable, wait_writable

from collector.errors import UsageError

READ_SIZE = 65536
LEGACY_CIPHERS = "ALL:!aNULL:!eNULL:@SECLEVEL=0"  # all that encrypt and that check the certificate
OP_LEGACY_SERVER_CONNECT = 0x4  # for servers without RFC 5746; the ssl module names it from Python 3.12
HAPPY_EYEBALLS_DELAY = 0.25  # seconds that one address gets before the next is tried beside it (RFC 8305)


class SocketStream:
    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected

    async def start_tls(self, context: ssl.SSLContext, hostname: str) -> None:
        self._socket = secured = context.wrap_socket(
            self._socket, server_hostname=hostname.rstrip("."), do_handshake_on_connect=False
        )
        while True:
            try:
                return secured.do_handshake()
            except ssl.SSLWantReadError:
                await wait_readable(secured)
            except ssl.SSLWantWriteError:
                await wait_writable(secured)

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest) :]
            except (BlockingIOError, ssl.SSLWantWriteError):
                await wait_writable(self._socket)
            except ssl.SSLWantReadError:
                await wait_readable(self._socket)

    async def receive(self) -> bytes:
        """The next bytes, or none at the end. READ_SIZE exceeds a TLS record, so OpenSSL holds none back."""
        while True:
            await wait_readable(self._socket)
            try:
                return self._socket.recv(READ_SIZE)
            except (BlockingIOError, ssl.SSLWantReadError):
                continue
            except ssl.SSLWantWriteError:
                await wait_writable(self._socket)

    def is_reusable(self) -> bool:
        """Whether the server has neither closed this idle connection nor said anything unasked."""
        try:
            self._socket.recv(1)
        except OSError as error:
            return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
        return False

    def close(self) -> None:
        self._socket.close()


async def connect(addresses: Sequence[str], port: int) -> SocketStream:
    """A connection to whichever address answers first, so that a dead IPv6 route costs a moment only."""
    if len(addresses) == 1:
        return await _connect_to(addresses[0], port)
    connected: list[SocketStream] = []
    errors: list[OSError] = []

    async def attempt(address: str, failed: trio.Event) -> None:
        try:
            connected.append(await _connect_to(address, port))
            nursery.cancel_scope.cancel()
        except OSError as error:
            errors.append(error)
            failed.set()

    try:
        async with trio.open_nursery() as nursery:
            for address in addresses:
                failed = trio.Event()
                nursery.start_soon(attempt, address, failed)
                with trio.move_on_after(HAPPY_EYEBALLS_DELAY):
                    await failed.wait()
        if not connected:
            raise errors[-1]
        return connected.pop(0)
    finally:
        for spare in connected:
            spare.close()


async def _connect_to(address: str, port: int) -> SocketStream:
    plain = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        plain.setblocking(False)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        try:
            plain.connect((address, port))
        except BlockingIOError:
            await wait_writable(plain)
        if code := plain.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))
    except BaseException:
        plain.close()
        raise
    return SocketStream(plain)


class TrustStore:
    """Loading the usual authorities takes as long as many requests, so it waits for the first https URL."""

    def __init__(self, ca_bundle: Path | None, legacy_tls: bool = False) -> None:
        self._ca_bundle, self._legacy_tls = ca_bundle, legacy_tls
        if ca_bundle:
            _add_bundle(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ca_bundle)

    @cached_property
    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_alpn_protocols(["http/1.1"])
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_default_verify_paths()  # the system's, or SSL_CERT_FILE and SSL_CERT_DIR
        if not context.cert_store_stats()["x509_ca"] and not os.environ.get("SSL_CERT_FILE"):
            import certifi

            context.load_verify_locations(certifi.where())
        if self._ca_bundle:
            _add_bundle(context, self._ca_bundle)
        if self._legacy_tls:
            context.set_ciphers(LEGACY_CIPHERS)
            context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
            context.options |= OP_LEGACY_SERVER_CONNECT
        return context


def _add_bundle(context: ssl.SSLContext, path: Path) -> None:
    try:
        if path.is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except ssl.SSLError:
        raise UsageError(f"http.ca_bundle: {path} holds no certificate. Name a file in PEM format.") from None
    except OSError as error:
        raise UsageError(
            f"http.ca_bundle: cannot read {path} ({error.strerror}). The path is relative to the spider file."
        ) from None
