import re

import httpx
from served import TOKEN, Served, until


def test_strangers_are_refused(server):
    def status(path="/api/spiders", **options):
        return httpx.get(server.url + path, trust_env=False, **options).status_code

    for path in ("/", "/api/spiders", "/metrics", "/api/openapi.json", "/nothing", "/?token=wrong"):
        assert status(path) == 401
    assert status(f"/api/spiders?token={TOKEN}") == 401
    for header in (b"Bearer", b"Bearer caf\xe9", b"Basic !!", f"Bearer {TOKEN}x"):
        assert status(headers={"Authorization": header}) == 401
    assert status(auth=("anyone", TOKEN)) == 200
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "rebound.example@localhost"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ):
        assert "msg" in server.ask("GET", "/api/spiders", 403, headers=headers).json()
    server.ask("GET", "/api/spiders", headers={"Origin": server.url})
    assert server.ask("PUT", "a", 413, content=b"#" * (2**20 + 1)).headers["Connection"] == "close"
    assert "Connection" not in server.ask("PUT", "a", 422, content="#").headers
    server.ask("PUT", "a", 413, content=iter([b"#" * 2**19] * 2 + [b"#"]))
    for name in ("_base", ".hidden", "a%5Cb", "nul", "a%00", "x" * 300):
        server.ask("PUT", name, 400, content="seeds: http://a.example/")
    server.ask("PUT", "..%2Fa", 404, content="seeds: http://a.example/")
    assert TOKEN not in server.log.read_text()


def test_a_token_is_made_once_and_gives_a_browser_a_cookie(project):
    with Served(project.folder, env={"COLLECTOR_TOKEN": None}) as server:
        token = until(lambda: re.search(r"/\?token=(\S+)\n", server.log.read_text()))[1]
        assert (project.folder / "runs/.server/token").stat().st_mode & 0o077 == 0
        server.kill()
        server.start()
        with httpx.Client(base_url=server.url, trust_env=False) as browser:
            answer = browser.get(f"/?token={token}")
            assert (answer.status_code, answer.headers["Location"]) == (303, "/")
            assert "HttpOnly" in answer.headers["Set-Cookie"]
            assert browser.get("/api/spiders").json() == []
        assert token not in server.log.read_text()


def test_no_token_is_for_loopback(project):
    assert "--no-token" in project.run("serve", "--no-token", "--host", "0.0.0.0", exits=2).stderr
    with Served(project.folder, "--no-token", "--allow-host", "Spiders.example") as server:
        del server.http.headers["Authorization"]
        server.ask(
            "GET", "/api/spiders", headers={"Host": "spiders.example", "Origin": "https://spiders.example"}
        )
        server.ask("GET", "/api/spiders", 403, headers={"Host": "other.example"})
