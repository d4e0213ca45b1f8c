import trio

from collector.fetch.browser.assets import AssetCache
from collector.model import Response

URL = "http://127.0.0.1/app.js"


async def test_pages_that_ask_for_a_script_at_once_share_one_request(autojump_clock):
    cache, sent, bodies = AssetCache(), [], []

    async def fetch():
        sent.append(URL)
        await trio.sleep(1)
        return Response(URL, 200, (), b"draw()", 0)

    async def ask():
        bodies.append((await cache.get(URL, "", fetch)).body)

    async with trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(ask)
    assert sent == [URL]
    assert bodies == [b"draw()"] * 3
