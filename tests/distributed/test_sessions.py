"""Logins and sessions among workers."""

import pytest
from members import ENV, HITS, ITEM_RECORDS, ITEMS, LOGIN, SEARCHES, TOKEN_LOGIN, Members


@pytest.mark.parametrize(
    ("spider", "records", "logins"), [(ITEMS, ITEM_RECORDS, 2), (SEARCHES, HITS, 4)], ids=["shared", "own"]
)
def test_workers_log_in_once_for_a_session(team, site, spider, records, logins):
    Members(site, lifetime=7)
    team.env |= ENV
    team.spider(spider + LOGIN)
    team.ends(*team.assemble("one", "two"))
    assert team.project.records("out.json") == records
    assert site.paths.count("/session") == logins


@pytest.mark.parametrize("spider", [ITEMS + TOKEN_LOGIN, SEARCHES + LOGIN], ids=["token", "own"])
def test_workers_send_a_wrong_password_once_between_them(team, site, spider):
    Members(site)
    team.env["SHOP_PASSWORD"] = "not-the-one"
    team.spider(spider)
    team.ends(*team.assemble("one", "two"), exits=3)
    assert site.paths.count("/session") + site.paths.count("/token") == 1
    team.env |= ENV
    team.run("run")
    assert len(team.project.records("out.json")) == 12
