"""The CPU cost of a request for a 10 KB page, 16 at a time, on httpx's stock transport and the lean one."""

import argparse
import ssl
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import trio

from benchmarks import shop
from benchmarks.nginx import serve
from benchmarks.processes import machine, scratch_folder
from collector.fetch.http.client import Client
from collector.fetch.http.transport import Connection
from collector.model import Request, Response
from collector.spider.definition import Spider

CONCURRENCY = 16
ROUNDS = 5

Requester = Callable[[str, int], Awaitable[None]]  # asks for a URL so many times


async def through_httpx(tls: ssl.SSLContext, url: str, count: int) -> None:
    request = httpx.Request("GET", url)
    async with httpx.AsyncHTTPTransport(verify=tls) as transport:
        for _ in range(count):
            response = await transport.handle_async_request(request)
            assert response.status_code == 200
            await response.aread()


async def through_connection(url: str, count: int) -> None:
    parts = httpx.URL(url)
    connection = Connection(parts.host, parts.port or 80, [parts.host], None)
    target, headers = parts.raw_path, [(b"Host", parts.netloc)]
    for _ in range(count):
        status, _headers = await connection.request("GET", target, headers, b"")
        assert status == 200
        while await connection.read():
            pass
    await connection.close()


async def through_client(url: str, count: int) -> None:
    async with Client(Spider("transport", Path(__file__), (), {})) as client:
        for _ in range(count):
            assert isinstance(
                await client.send(Request(url), send_secrets=True, allow_private=True), Response
            )


async def microseconds(connection: Requester, url: str, requests: int) -> float:
    each = max(1, requests // CONCURRENCY)
    began = time.process_time()
    async with trio.open_nursery() as nursery:
        for _ in range(CONCURRENCY):
            nursery.start_soon(connection, url, each)
    return (time.process_time() - began) / (each * CONCURRENCY) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.transport", description=__doc__)
    parser.add_argument("--requests", type=int, default=3200, help=f"in each of {ROUNDS} rounds")
    requests = parser.parse_args().requests
    ways: dict[str, Requester] = {
        "httpx's stock transport": partial(through_httpx, httpx.create_ssl_context()),
        "the lean transport": through_connection,
        "all of Client.send, on the lean one": through_client,
    }
    print(machine())
    with scratch_folder() as folder:
        shop.build(folder / "site", 1)
        with serve(folder / "site") as server:
            for name, way in ways.items():
                costs = [
                    trio.run(microseconds, way, f"{server.url}/item/0.html", requests) for _ in range(ROUNDS)
                ]
                print(f"{name:38}{median(costs):6.0f} µs")


if __name__ == "__main__":
    main()
