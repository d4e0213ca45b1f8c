"""Many hosts on 127.0.0.0/8 that each answer after a delay, and note when they were asked."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 13\r\n\r\n<h1>page</h1>"
NO_ROBOTS = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"

Arrivals = dict[str, list[float]]  # by each host's URL


@contextmanager
def slow_hosts(count: int, delay: float) -> Iterator[Arrivals]:
    arrivals: Arrivals = {}
    loop = asyncio.new_event_loop()
    servers = []
    for number in range(count):
        times: list[float] = []
        address = f"127.1.{number // 250}.{number % 250 + 1}"
        server = loop.run_until_complete(asyncio.start_server(partial(_answer, times, delay), address, 0))
        arrivals[f"http://{address}:{server.sockets[0].getsockname()[1]}"] = times
        servers.append(server)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield arrivals
    finally:
        for server in servers:
            loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.call_later, 2 * delay, loop.stop)  # once the last answers are out
        thread.join()
        loop.close()


async def _answer(
    times: list[float], delay: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            times.append(time.monotonic())
            await asyncio.sleep(delay)
            writer.write(NO_ROBOTS if b"/robots.txt" in head else PAGE)
    writer.close()


def most_ahead(times: list[float], rate: float) -> float:
    """The most seconds by which any stretch of requests was shorter than the rate allows."""
    worst, latest_start = 0.0, float("-inf")
    for index, at in enumerate(times):
        start = at - index / rate  # of an evenly spaced series with this request on time
        worst, latest_start = max(worst, latest_start - start), max(latest_start, start)
    return worst
