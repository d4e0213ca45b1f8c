"""`login`, through the real command."""

import pytest
from local_site import Reply, json_reply, redirect
from members import ENV, ITEM_RECORDS, ITEMS, LOGIN, PASSWORD, SEARCHES, TOKEN_LOGIN, Members

BOTH = pytest.mark.parametrize(
    ("login", "door"), [(LOGIN, "/session"), (TOKEN_LOGIN, "/token")], ids=["form", "token"]
)


def stored(project):
    return b"".join(path.read_bytes() for path in project.folder.rglob("*") if path.is_file())


@BOTH
def test_one_login_serves_all_pages_and_is_renewed_once_for_all(project, site, login, door):
    Members(site, lifetime=7)
    project.spider(ITEMS + login)
    project.run(env=ENV)
    assert project.records() == ITEM_RECORDS
    assert site.paths.count(door) == 2
    assert project.report["warnings"] == []
    assert PASSWORD.encode() not in stored(project)
    assert b"token-secret" not in stored(project)
    site.log.clear()
    project.run("run", "spider.yaml", "--offline")
    assert (project.records(), site.log) == (ITEM_RECORDS, [])


@pytest.mark.parametrize(
    ("spider", "door", "said"),
    [
        (ITEMS + LOGIN, "/session", "Wrong password ***"),
        (ITEMS + TOKEN_LOGIN, "/token", "No such account"),
        (SEARCHES + LOGIN, "/session", "Wrong password ***"),
    ],
    ids=["form", "token", "own"],
)
def test_a_wrong_password_is_sent_once_and_the_right_one_carries_on(project, site, spider, door, said):
    Members(site)
    project.spider(spider)
    assert said in project.run(env={"SHOP_PASSWORD": "not-the-one"}, exits=3).stderr
    assert [path for path in site.paths if path != "/login"] == [door]
    assert b"not-the-one" not in stored(project)
    project.run(env=ENV)
    assert len(project.records()) == 12


def test_a_page_that_no_login_opens_fails_after_one_renewal(project, site):
    Members(site)
    site.pages["/item/3"] = Reply(status=401)
    project.spider(ITEMS + LOGIN)
    project.run(env=ENV, exits=1)
    assert project.failures == {"/item/3": "http_status"}
    assert site.paths.count("/session") == 2


@pytest.mark.parametrize("by_redirect", [False, True])
def test_the_password_goes_to_no_other_origin(project, site, other_site, by_redirect):
    Members(site)
    if by_redirect:
        site.pages["/session"] = redirect(f"{other_site.url}/in", 307)
    else:
        site.pages["/login"] = (
            f"<form method=post action={other_site.url}/in><input type=password name=password>"
        )
    project.spider(ITEMS + LOGIN)
    assert "auth.origins" in project.run(env=ENV, exits=3).stderr
    assert other_site.log == []


def test_the_token_goes_to_no_other_origin(project, site, other_site):
    Members(site)
    other_site.pages["/"] = Reply(status=401)
    project.spider(f"seeds: [SITE/a, {other_site.url}/]\nfields: {{t: h1}}\n{TOKEN_LOGIN}")
    project.run(env=ENV, exits=1)
    assert {seen.headers["Authorization"] for seen in other_site.log} == {None}
    assert "auth.origins" in project.json("runs/spider/failures.json")[0]["error"]
    assert site.paths.count("/token") == 1


def test_expired_if_reads_html_and_the_same_token_may_come_again(project, site):
    site.pages["/token"] = json_reply({"access": "always-the-same"})
    site.pages["/api"] = [
        "<form id=in></form>",
        lambda seen: json_reply({"n": len(seen.headers["Authorization"])}),
    ]
    login = TOKEN_LOGIN.replace("access", 'access, expired_if: "form#in"')
    project.spider("seeds: SITE/api\nformat: json\nfields: {n: n}\n" + login)
    project.run(env=ENV)
    assert project.records() == [{"n": len("Bearer always-the-same")}]


@pytest.mark.parametrize(
    "away",
    [Reply("<meta http-equiv=refresh content='0; url=/login'>"), Reply(headers={"Refresh": "0; url=/login"})],
    ids=["meta", "header"],
)
def test_a_refresh_to_the_login_page_renews_the_login(project, site, away):
    Members(site)
    site.pages["/page"] = [away, "<h1>Inside</h1>"]
    project.spider("seeds: SITE/page\nfields: {t: h1}\n" + LOGIN)
    project.run(env=ENV)
    assert project.records() == [{"t": "Inside"}]
    assert site.paths.count("/session") == 2


def test_a_wrong_token_selector_does_not_show_the_token(project, site):
    Members(site)
    project.spider(ITEMS + TOKEN_LOGIN.replace("access", "key"))
    said = project.run(env=ENV, exits=3).stderr
    assert '"access"' in said
    assert "token-secret" not in said


@BOTH
def test_try_and_test_log_in(project, site, login, door):
    Members(site, lifetime=2)
    project.spider(ITEMS + login)
    assert "/item/1" in project.run("try", "spider.yaml", env=ENV).stdout
    project.run("test", "spider.yaml", "--record", env=ENV)
    assert site.paths.count(door) == 3
    assert b"-secret-" not in stored(project)
    project.run("test", "spider.yaml")
    project.run("try", "spider.yaml", env={"SHOP_PASSWORD": "not-the-one"}, exits=3)


def test_a_login_page_is_named_as_one(project, site):
    Members(site)
    project.spider(ITEMS)
    tried = project.run("try", "spider.yaml")
    drafted = project.run("new", f"{site.url}/item/1", "-e", "t=Oak", "-o", "new.yaml", exits=1)
    for said in (project.run().stderr, tried.stdout + tried.stderr, drafted.stderr):
        assert "login page" in said
        assert "`login`" in said


def test_a_login_box_beside_the_data_is_no_login_page(project, site):
    site.pages["/"] = "<form><input type=password name=password></form><h1>Oak</h1>"
    project.spider("seeds: SITE/\nfields: {t: h1}\n")
    project.run()
    assert project.report["warnings"] == []
