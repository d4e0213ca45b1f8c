"""`make app`: the demo spiders, and `serve --open`."""

import os
import re
import shlex
import subprocess
import sys

import httpx


def test_it_opens_a_browser_signed_in_on_spiders_that_have_run(tmp_path):
    browser = tmp_path / "browser.py"
    browser.write_text(
        "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read(), sys.argv)"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "collector.demo.app", "--site-port", "0", "--port", "0", "--open"],
        cwd=tmp_path,
        env={
            **os.environ,
            "BROWSER": shlex.join([sys.executable, str(browser), "%s"]),
            "COLLECTOR_TOKEN": "sesame",
        },
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            page, arguments = process.stdout.readline().split(" [")
            with httpx.Client(trust_env=False, timeout=60) as client:
                signed_in = client.get(re.search('url=([^"]+)', page)[1], follow_redirects=True)
                spiders = client.get(signed_in.url.join("/api/spiders")).json()
        finally:
            process.terminate()
    assert "sesame" not in arguments
    assert {each["name"]: (each["last_run"]["ok"], each["last_run"]["withheld"]) for each in spiders} == {
        "delivery": (True, False),
        "news": (True, False),
        "prices": (False, True),
    }
