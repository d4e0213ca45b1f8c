"""The run's rules hold for what a page's scripts ask for."""

import ssl
from itertools import pairwise

import trio
import trustme
from local_site import LocalSite, Reply, json_reply, redirect

from collector.author.render import render
from collector.spider.load import parse_spider

SCRIPT = {"Content-Type": "text/javascript"}
SHOW = "const show = t => document.body.insertAdjacentHTML('beforeend', `<h1>${t}</h1>`);"


def shows(url, options="{}", before=""):
    return f"<body><script>{SHOW}{before};fetch('{url}', {options}).then(r => r.text()).then(show)</script>"


def seen_at(site, path):
    return [seen for seen in site.log if seen.path == path]


def test_robots_the_rate_the_scope_and_secrets(project, site, other_site):
    tries = f"for (const url of ['/private', '/hop', '/a', '/b', '{other_site.url}/api']) fetch(url)"
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /private\nDisallow: /app.js",
        "/1": f"<h1>1</h1><img src=/photo><script src=/app.js></script><script>{tries}</script>",
        "/2": "<h1>2</h1><script src=/app.js></script><script>location = '/logout'</script>",
        "/app.js": Reply("", headers=SCRIPT | {"Cache-Control": "no-cache"}),
        "/hop": redirect("/private"),
        "*": "",
    }
    other_site.pages["/api"] = ""
    project.spider("""
        seeds: [SITE/1, SITE/2]
        browser: true
        fields: {t: h1}
        scope: {private: true, exclude: logout}
        auth: {bearer: a-long-token}
        http: {rate: 4, user_agent: tester/1}
    """)
    said = project.run().stderr
    assert project.records() == [{"t": "1"}, {"t": "2"}]
    assert sorted(site.paths) == ["/1", "/2", "/a", "/app.js", "/b", "/hop"]
    assert {(s.headers["User-Agent"], s.headers["Authorization"]) for s in site.log} == {
        ("tester/1", "Bearer a-long-token")
    }
    assert [(s.path, s.headers["Authorization"]) for s in other_site.log] == [
        ("/robots.txt", None),
        ("/api", None),
    ]
    times = [seen.at for seen in site.log if seen.path != "/app.js"]
    assert sum(later - earlier for earlier, later in pairwise(times)) > 0.2 * (len(times) - 1)
    assert project.report["stats"]["skipped"] == {"refused_request": 3}
    assert "robots.txt does not allow it" in said
    assert "out of scope" in said


def test_cookies_agree_and_nothing_else_passes_between_pages(project, site):
    state = "document.cookie.split('; ').sort() + '|' + localStorage.length + sessionStorage.length"
    site.pages |= {
        "/": Reply(
            "<a href=/plain></a><script>document.cookie = 'early=1'; document.cookie = 'gone=; max-age=0';"
            "localStorage.a = sessionStorage.a = 1; onpagehide = () => fetch('/bye', {keepalive: true});"
            "fetch('/api').then(() => document.cookie = 'late=1')</script>",
            headers={"Set-Cookie": "hidden=1; HttpOnly", "set-cookie": "gone=1"},
        ),
        "/api": Reply(headers={"Set-Cookie": "api=1"}),
        "/plain": "<a href=/last></a>",
        "/last": f"<h1></h1><script>document.querySelector('h1').append({state})</script>",
    }
    project.spider("""
        seeds: SITE/
        browser: true
        follow: {links: a, page: plain}
        pages:
          plain: {follow: {links: a, page: last}}
          last: {browser: true, fields: {t: h1}}
    """)
    project.run()
    sent = {seen.path: sorted((seen.headers["Cookie"] or "").split("; ")) for seen in site.log}
    assert sent["/api"] == ["early=1", "hidden=1"]
    assert sent["/plain"] == ["api=1", "early=1", "hidden=1", "late=1"]
    assert project.records() == [{"t": "api=1,early=1,late=1|00"}]
    assert "/bye" not in sent


def test_each_search_is_a_page_with_its_own_session(project, site):
    site.pages |= {
        "/": "<input id=q onkeyup=\"document.cookie = 'q=' + value\"><a href=/results></a>",
        "/results": shows("/who"),
        "/who": lambda seen: seen.headers["Cookie"],
    }
    project.spider("""
        seeds: {url: SITE/, for: {word: [oak, elm, ash]}, session: own}
        browser: {actions: {fill: "#q", with: "{{ word }}"}}
        follow: {links: a, page: results}
        pages: {results: {browser: true, fields: {t: h1}}}
    """)
    project.run()
    assert project.records() == [{"t": "q=oak"}, {"t": "q=elm"}, {"t": "q=ash"}]


def test_one_url_is_as_many_pages_as_it_has_values_and_routes(project, site):
    site.pages["/"] = (
        "<input id=q oninput='l.innerHTML = `<li><b>${value}</b><a href=#/item/${value}></a>`'><ul id=l></ul>"
        "<h1></h1><script>document.querySelector('h1').append(location.hash)</script>"
    )
    project.spider("""
        seeds: {url: SITE/, for: {word: [oak, elm]}}
        browser: {actions: {fill: "#q", with: "{{ word }}"}}
        each: li
        fields: {name: b}
        follow: {links: a, page: item, merge: true}
        pages: {item: {browser: true, fields: {route: h1}}}
    """)
    expected = [{"name": name, "route": f"#/item/{name}"} for name in ("oak", "elm")]
    for options in ([], ["--offline"]):
        project.run("run", "spider.yaml", *options)
        assert project.records() == expected


def test_render_gives_the_html_and_the_data_requests_of_an_https_page(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    form = "f = new FormData; f.append('a', new Blob(['é'])); fetch('/form', {method: 'POST', body: f})"
    with LocalSite(tls=tls) as site:
        site.pages |= {
            "/": redirect("/app"),
            "/app": shows(
                "/api", "{method: 'PUT', body: new Uint8Array([0, 255]), headers: {'X-Key': 'k'}}", form
            ),
            "/api": json_reply([1]),
            "/form": "",
        }
        spider = parse_spider(f"seeds: {site.url}\nhttp: {{rate: 0, ca_bundle: ca.pem}}", tmp_path / "s.yaml")
        page = trio.run(render, spider, site.url + "/")
    assert (page.response.url, b"<h1>[1]</h1>" in page.response.body) == (site.url + "/app", True)
    request, response = next(data for data in page.data if data.request.method == "PUT")
    assert (request.body, dict(request.headers)["X-Key"], response.body) == (b"\0\xff", "k", b"[1]")
    assert seen_at(site, "/api")[0].body == b"\0\xff"
    assert "\r\né\r\n".encode() in seen_at(site, "/form")[0].body


def test_a_login_is_renewed_when_a_data_request_finds_it_expired(project, site):
    logins = []

    def log_in(seen):
        if seen.method == "GET":
            return "<form method=post><input name=password type=password></form>"
        logins.append(seen.body)
        return Reply("in", headers={"Set-Cookie": f"sid={len(logins)}; HttpOnly"})

    site.pages |= {
        "/login": log_in,
        "/": shows("/api"),
        "/api": lambda seen: "mine" if seen.headers["Cookie"] == "sid=2" else Reply(status=401),
    }
    project.spider(
        "seeds: SITE/\nlogin: {url: SITE/login, form: {password: x}}\nbrowser: true\nfields: {t: h1}"
    )
    project.run()
    assert (project.records(), len(logins)) == ([{"t": "mine"}], 2)


def test_a_login_in_the_browser(project, site, other_site):
    token = "eyJ-a-token-that-scripts-keep"
    site.pages |= {
        "/login": f"""<form id=f><input id=user><input type=password><button>Go</button></form><script>
            f.onsubmit = async e => {{
              e.preventDefault();
              const options = {{method: 'POST', body: f[0].value + ':' + f[1].value}};
              fetch('{other_site.url}/', options).catch(() => {{}});
              const answer = await fetch('/session', options);
              if (!answer.ok) return f.insertAdjacentHTML('beforeend', '<p class=error>Wrong password</p>');
              localStorage.token = await answer.text();
              location = '/home';
            }}</script>""",
        "/session": lambda seen: (
            Reply(token, headers={"Set-Cookie": "sid=1"})
            if seen.body == b"ann:open-sesame"
            else Reply(status=403)
        ),
        "/home": "<a class=logout>Out</a>",
        "/": shows("/api", "{headers: {Authorization: localStorage.token}}"),
        "/api": lambda seen: f"{seen.headers['Authorization'] == token} {seen.headers['Cookie']}",
    }
    project.spider("""
        seeds: SITE/
        scope: {private: true}
        login:
          url: SITE/login
          browser: true
          form: {user: ann, "[type=password]": "{{ env.PASSWORD }}"}
          success: a.logout
        browser: true
        fields: {t: h1}
    """)
    assert "Wrong password" in project.run(exits=3, env={"PASSWORD": "not-this-one"}).stderr
    assert len(seen_at(site, "/session")) == 1
    project.run(env={"PASSWORD": "open-sesame"})
    assert project.records() == [{"t": "True sid=1"}]
    assert other_site.log == []
    stored = b"".join(path.read_bytes() for path in project.folder.glob("runs/**/*") if path.is_file())
    assert (b"open-sesame" in stored, token.encode() in stored) == (False, False)
