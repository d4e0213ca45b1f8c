"""Between the run's cookie jar, which is the one that counts, and the copy that a page's scripts see."""

import time

from collector.fetch.auth.secrets import Secrets
from collector.fetch.browser.messages import BrowserCookie
from collector.fetch.cookies import CookieJar
from collector.urls import hostname_of, origin_of


def cookies_for_scripts(jar: CookieJar, url: str) -> list[BrowserCookie]:
    return [
        {
            "name": cookie.name,
            "value": cookie.value.encode("latin-1").decode(errors="replace"),
            "path": cookie.path,
            "secure": cookie.secure,
            **({"url": origin_of(url)} if cookie.host_only else {"domain": f".{cookie.domain}"}),
        }
        for cookie in jar.of_host(hostname_of(url))
        if not cookie.http_only and not cookie.secret and (url.startswith("https:") or not cookie.secure)
    ]


def keep_cookies(jar: CookieJar, cookies: list[BrowserCookie], secrets: Secrets) -> None:
    """Take what scripts have set as if a server had. As in a browser, they cannot replace an HttpOnly one."""
    for cookie in cookies:
        host, path = cookie["domain"].removeprefix("."), cookie["path"]
        if any(old.http_only and (old.name, old.path) == (cookie["name"], path) for old in jar.of_host(host)):
            continue
        parts = [f"{cookie['name']}={cookie['value']}", f"Path={path}"]
        if host != cookie["domain"]:
            parts.append(f"Domain={host}")
        if cookie["secure"]:
            parts.append("Secure")
        if cookie["expires"] >= 0:
            parts.append(f"Max-Age={round(cookie['expires'] - time.time())}")
        header = "; ".join(parts).encode(errors="replace")
        jar.accept(header.decode("latin-1"), host, path, secret=secrets.found_in(header))
