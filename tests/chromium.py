"""For tests that need Chromium. Every browser that a test starts must be unable to leave loopback."""

from programs import require

from collector.fetch.browser.chromium import find_browser, has_browser, uses_sandbox

# As the product's own flags, but with a way to 127.0.0.1.
LOOPBACK_ONLY = [
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>;127.0.0.1",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def require_browser():
    """The browser's path. Without one the test is skipped."""
    return require(has_browser() and find_browser(), "Chromium, with Playwright,")


def launch_options():
    """For Playwright's `chromium.launch(**launch_options())`."""
    return {"executable_path": require_browser(), "args": LOOPBACK_ONLY, "chromium_sandbox": uses_sandbox()}
