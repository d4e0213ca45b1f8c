"""A site with accounts, and a register that keeps each visitor's search in the session."""

import itertools
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from local_site import Reply, json_reply, redirect

PASSWORD = "plum-tree-77"
ENV = {"SHOP_PASSWORD": PASSWORD}
FORM = """<title>Log in</title>
<form method=post action=/join><input name=user><input type=password name=password><input type=password name=again></form>
<form method=post action=/session><input type=hidden name=csrf value=t1><input name=user><input type=password name=password></form>"""  # noqa: E501
LOGIN = 'login: {url: SITE/login, form: {user: ann, password: "{{ env.SHOP_PASSWORD }}"}, success: a.out}\n'
TOKEN_LOGIN = 'login: {url: SITE/token, json: {password: "{{ env.SHOP_PASSWORD }}"}, token: access}\n'
ITEMS = 'seeds: {url: "SITE/item/{{ n }}", for: {n: {from: 1, to: 12}}}\nfields: {t: h1}\n'
ITEM_RECORDS = [{"t": f"/item/{n}"} for n in range(1, 13)]
SEARCHES = """
seeds: {url: SITE/search, for: {q: [ash, elm, oak, yew]}, carry: {q: "{{ q }}"}, session: own}
follow: {submit: form, form: {q: "{{ q }}"}, page: results}
pages: {results: {each: li, fields: {hit: ""}, pagination: {next: a}}}
"""
HITS = [{"q": q, "hit": f"{q} {page}"} for q in ("ash", "elm", "oak", "yew") for page in (1, 2, 3)]


class Members:
    """With `private`, a login is needed, and lasts for `lifetime` pages."""

    def __init__(self, site, private=True, lifetime=10**6):
        self.private, self.lifetime = private, lifetime
        self.left, self.searches, self.numbers = {}, {}, itertools.count(1)
        self.before = lambda seen: None  # may answer in the site's place
        site.pages["*"] = lambda seen: self.before(seen) or self.answer(seen)

    def answer(self, seen):
        path, sent = seen.path.partition("?")[0], dict(parse_qsl(seen.body.decode()))
        cookie = SimpleCookie(seen.headers.get("Cookie", "")).get("sid")
        visitor = cookie.value if cookie else seen.headers.get("Authorization", "").removeprefix("Bearer ")
        if path == "/login":
            return FORM
        if path in ("/session", "/token"):
            return self.log_in(path, seen, sent)
        if path == "/home":
            return "<a class=out href=/out>Log out</a>"
        if self.private:
            self.left[visitor] = self.left.get(visitor, 0) - 1
            if self.left[visitor] < 0:
                return redirect("/login?next=/") if cookie or not visitor else Reply(status=401)
        if path == "/search":
            headers = {} if visitor else {"Set-Cookie": f"sid=visitor-{next(self.numbers)}"}
            form = f"<form method=post action=/find><input name=q><input name=t value={next(self.numbers)}>"
            return Reply(form, headers=headers)
        if path == "/find":
            self.searches[visitor] = sent["q"]
            return redirect("/results")
        if path == "/results":
            page = int(seen.path.partition("=")[2] or 1)
            return f"<li>{self.searches.get(visitor)} {page}</li>" + f"<a href=?p={page + 1}>.</a>" * (
                page < 3
            )
        return f"<h1>{path}</h1>"

    def log_in(self, path, seen, sent):
        visitor = f"{path[1:]}-secret-{next(self.numbers):04}"
        self.left[visitor] = self.lifetime
        if path == "/token":
            if PASSWORD.encode() not in seen.body:
                return json_reply({"error": "No such account"}, status=401)
            return json_reply({"access": visitor}, headers={"Set-Cookie": f"jwt={visitor}"})
        if sent != {"csrf": "t1", "user": "ann", "password": PASSWORD}:
            return f"<p class=error>Wrong password {sent['password']}</p>{FORM}"
        return redirect("/home", **{"Set-Cookie": f"sid={visitor}"})
