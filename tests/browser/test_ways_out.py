"""No request reaches a host that the spider does not name. A browser left to itself is the control."""

import socket
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from chromium import launch_options
from local_site import Reply, redirect

SCRIPT = {"Content-Type": "text/javascript"}
PUT = "put = (tag, more) => document.body.appendChild(Object.assign(document.createElement(tag), more))"
# Each has a port of its own, which stands for TARGET, so that a bare connection tells which way it took.
WAYS = {
    "fetch": "fetch('http://TARGET/')",
    "xhr": "x = new XMLHttpRequest; x.open('GET', 'http://TARGET/'); x.send()",
    "redirect": "fetch('/hop?TARGET')",
    "beacon": "navigator.sendBeacon('http://TARGET/', 'x')",
    "events": "new EventSource('http://TARGET/')",
    "socket": "new WebSocket('ws://TARGET/')",
    "worker": "new Worker('/fetch.js?TARGET')",
    "worker_socket": "new Worker('/socket.js?TARGET')",
    "shared_worker": "new SharedWorker('/fetch.js?TARGET')",
    "service_worker": "navigator.serviceWorker.register('/fetch.js?TARGET')",
    "script": "put('script', {src: 'http://TARGET/'})",
    "style": "put('link', {rel: 'stylesheet', href: 'http://TARGET/'})",
    "image": "put('img', {src: 'http://TARGET/'})",
    "frame": "put('iframe', {src: 'http://TARGET/'})",
    "prefetch": "put('link', {rel: 'prefetch', href: 'http://TARGET/'})",
    "speculation": """put('script', {type: 'speculationrules',
        text: '{"prefetch": [{"urls": ["http://TARGET/"]}]}'})""",
    # Chromium makes no speculative load from behind a popup, so this waits until /ready answers.
    "popup": "fetch('/ready').then(() => open('http://TARGET/'))",
    "download": "put('a', {href: '/hop?TARGET', download: 'x'}).click()",
    "unload": "f = put('iframe', {});"
    "f.contentWindow.onpagehide = () => fetch('http://TARGET/', {keepalive: true}); f.remove()",
    # A frame has a WebRTC of its own, which the page's script cannot be kept from.
    "webrtc": "c = new (put('iframe', {}).contentWindow.RTCPeerConnection)("
    "{iceServers: [{urls: 'stun:TARGET'}]});"
    "c.createDataChannel(''); c.setLocalDescription()",
    "transport": "new (put('iframe', {}).contentWindow.WebTransport)('https://TARGET/')",
}


class Listener:
    """Notes any connection or datagram to a port on 127.0.0.2."""

    def __init__(self, stack, is_udp):
        self.was_reached = False
        self._socket = stack.enter_context(
            socket.socket(type=socket.SOCK_DGRAM if is_udp else socket.SOCK_STREAM)
        )
        self._socket.bind(("127.0.0.2", 0))
        self.address = f"127.0.0.2:{self._socket.getsockname()[1]}"
        if not is_udp:
            self._socket.listen()
        threading.Thread(target=self._wait, args=[is_udp], daemon=True).start()

    def _wait(self, is_udp):
        with suppress(OSError):
            self._socket.recv(1) if is_udp else self._socket.accept()[0].close()
            self.was_reached = True


def answer(seen):
    path, _, target = seen.path.partition("?")
    if path == "/hop":
        return redirect(f"http://{target}/")
    call = f"new WebSocket('ws://{target}/')" if path == "/socket.js" else f"fetch('http://{target}/')"
    return Reply(call, headers=SCRIPT)


@pytest.fixture
def listeners(site):
    with ExitStack() as stack:
        found = {name: Listener(stack, name in ("webrtc", "transport")) for name in WAYS}
        scripts = (
            f"<script>{WAYS[name].replace('TARGET', one.address)}</script>" for name, one in found.items()
        )
        site.pages |= {
            "/": f"<h1>Oak</h1><script>{PUT}</script>{''.join(scripts)}<script>fetch('/slow')</script>",
            "/ready": Reply(delay=1),
            "/slow": Reply(delay=2),
            "*": answer,
        }
        yield found


def test_a_browser_left_to_itself_takes_every_way(site, listeners):
    from playwright.sync_api import sync_playwright

    # Each way gets a page of its own, since a popup or a download can cut the others short.
    for name, listener in listeners.items():
        script = WAYS[name].replace("TARGET", listener.address)
        site.pages[f"/alone/{name}"] = f"<h1>Oak</h1><script>{PUT};{script}</script>"
    # It may reach the two loopback addresses, and nothing else.
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"
    flags = [rules, "--no-proxy-server", "--allow-loopback-in-peer-connection"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**launch_options() | {"args": flags})
        for name, listener in [*listeners.items()] * 3:  # Chromium may drop a speculative load
            if not listener.was_reached:
                with browser.new_page() as page:
                    page.goto(f"{site.url}/alone/{name}", wait_until="commit")
                    deadline = time.monotonic() + 10
                    while time.monotonic() < deadline and not listener.was_reached:
                        page.wait_for_timeout(20)
    assert [name for name, one in listeners.items() if not one.was_reached] == []


def test_a_run_takes_none(project, listeners):
    project.spider("seeds: SITE/\nbrowser: true\nfields: {t: h1}")
    said = project.run().stderr
    assert [name for name, one in listeners.items() if one.was_reached] == []
    assert project.records() == [{"t": "Oak"}]
    assert project.report["stats"]["skipped"]["refused_request"] >= 8
    assert "private address" in said
    assert "WebSocket" in said
