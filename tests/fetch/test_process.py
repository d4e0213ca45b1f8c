"""What the HTTP client asks of the process that it runs in."""

import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest
import trio


def test_a_crawl_does_not_wait_for_httpx_to_load():
    program = "import sys, collector.api; assert 'httpx' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")


async def answer(stream):
    async with stream:
        with suppress(trio.BrokenResourceError):
            async for _ in stream:
                await stream.send_all(b"HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n<p>here</p>")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers on all of 127.0.0.0/8")
@pytest.mark.parametrize("concurrency", [16, 400])
async def test_400_origins_under_a_limit_of_256_open_files(project, nursery, concurrency):
    import resource

    urls = []
    for number in range(400):
        address = f"127.0.{1 + number // 200}.{1 + number % 200}"
        [listener] = await nursery.start(partial(trio.serve_tcp, answer, 0, host=address))
        urls.append(f"http://{address}:{listener.socket.getsockname()[1]}/")
    http = f"{{rate: 0, retries: 0, concurrency: {concurrency}}}"
    project.spider(f"seeds: {urls}\nfields: {{text: p}}\nhttp: {http}")
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
    await trio.to_thread.run_sync(partial(project.run, preexec_fn=limit))
    assert len(project.records()) == 400
