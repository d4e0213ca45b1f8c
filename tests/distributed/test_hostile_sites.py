"""Nothing that a site sends may be too long for an index, or hold what PostgreSQL cannot."""

import random
import string

from local_site import Reply

from collector.fetch.cookies import CookieJar

NOISE = "".join(random.Random(1).choices(string.ascii_lowercase, k=3500))  # so that it does not compress


def test_long_and_unstorable_text_does_not_block_the_run(team, site):
    links = [f"http://{NOISE}/", f"/{NOISE}/page", "/nul%00\0", "/moved", "/refused"]
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /\0x",
        "/": Reply(
            "".join(f'<a href="{link}">.</a>' for link in links),
            headers={"Set-Cookie": f"a=1; Path=/{NOISE}"},
        ),
        f"/{NOISE}/page": Reply("<h1>a\0b</h1>", headers={"Set-Cookie": f"{NOISE}=1"}),
        "/moved": Reply(status=302, headers={"Location": f"http://{NOISE}/"}),
        "/refused": '<script>{"error": "a\\u0000\\ud800"}</script>',
        "*": "<h1>other</h1>",
    }
    team.spider(
        "seeds: SITE/\nfollow: {links: a}\nfields: {t: h1}\nfail_if: {css: script, jmespath: error}\n"
    )
    team.run("run", exits=1)
    assert team.project.failures == {"/moved": "redirects", "/refused": "rejected"}
    assert team.project.report["stats"]["skipped"] == {"bad_url": 1}
    assert [seen.headers["Cookie"] for seen in site.log if NOISE in seen.path] == ["a=1"]


def test_a_long_cookie_reaches_other_jars_and_leaves_them():
    jar, other = CookieJar(), CookieJar()
    for attributes, count in (("", 1), ("; Max-Age=0", 0)):
        jar.accept(f"a=1; Path=/{NOISE}{attributes}", "a.example", "/")
        other.load(jar.take_changes())
        assert len(other.matching("a.example", f"/{NOISE}", secure=True, send_secrets=False)) == count
