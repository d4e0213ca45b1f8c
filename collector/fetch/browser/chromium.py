"""Finding a Chromium, and the flags that leave it without a network of its own."""

import os
import shutil
import sys
from pathlib import Path

from collector.errors import UsageError
from collector.extras import require_extra

# Interception does not see WebSockets, WebRTC, WebTransport, speculative loads or Chromium's calls home.
# With these they all go to a proxy whose name, like every other, does not resolve.
NO_NETWORK = (
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # as the headless shell spells it
)
COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "microsoft-edge-stable",
)
MACOS_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")
WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
HOW_TO_GET = (
    "Install Chrome, Chromium or Edge (on Debian: apt install chromium), or run "
    "`python -m playwright install chromium`, or set COLLECTOR_BROWSER to a browser's path."
)


def find_browser() -> str:
    """The browser's path. Raises UsageError, which says how to get one."""
    require_extra("browser", "playwright", "A page that is loaded in a browser")
    if named := os.environ.get("COLLECTOR_BROWSER"):
        if path := shutil.which(os.path.expanduser(named)):
            return os.path.abspath(path)
        raise UsageError(
            f"COLLECTOR_BROWSER is {named}, which is not a program. Set it to the path of Chrome, Chromium "
            "or Edge, or unset it to have one looked for."
        )
    if path := next(filter(None, map(shutil.which, _usual_places())), None) or _playwrights_own():
        return path
    raise UsageError(f"This needs a browser, and none was found. {HOW_TO_GET}")


def has_browser() -> bool:
    try:
        return bool(find_browser())
    except UsageError:
        return False


def uses_sandbox() -> bool:
    """Chromium refuses its sandbox to root, and many containers refuse it to everyone."""
    is_root = getattr(os, "geteuid", lambda: None)() == 0
    return not is_root and os.environ.get("COLLECTOR_BROWSER_SANDBOX") != "off"


def _usual_places() -> list[str]:
    places = list(COMMANDS)
    if sys.platform == "darwin":
        for folder in ("/Applications", Path.home() / "Applications"):
            places += [f"{folder}/{name}.app/Contents/MacOS/{name}" for name in MACOS_APPLICATIONS]
    elif sys.platform == "win32":
        folders = list(
            filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
        )
        places += [str(Path(folder, program)) for program in WINDOWS_PROGRAMS for folder in folders]
    return places


def _playwrights_own() -> str | None:
    """Playwright's blocking API wants a thread without an event loop."""
    from concurrent.futures import ThreadPoolExecutor

    from playwright.sync_api import sync_playwright

    def ask() -> str | None:
        with sync_playwright() as playwright:
            return shutil.which(playwright.chromium.executable_path)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(ask).result()
