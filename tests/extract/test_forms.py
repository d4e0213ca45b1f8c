"""Forms go out as Chromium sends them, which is checked against the real one where it is installed."""

import re
import shutil
import subprocess

import pytest
from local_site import Reply, redirect

from collector.fetch.referrers import source_headers
from collector.model import Request, Submission
from collector.store.codec import decode_request, encode_request
from collector.urls import identity

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
CONTROLS = """<input type=hidden name=_charset_ value=x><input type=file name=f><input name=é value="é €*~">
    <select name=s><option> red \n oak&nbsp;<script>1</script></select>
    <select name=none multiple><option>a</select>
    <select name=g><optgroup disabled><option>a</optgroup><option>b</select>
    <textarea name="t&#10;u" dirname=t.dir dir=auto>&#1488;&#13;b\nc</textarea>
    <p dir=rtl><input name=d dirname=d.dir></p>
    <input type=hidden name=h value="a&#13;b&#10;c"><input type=color name=c><input type=range name=r>
    <fieldset disabled><legend><input name=in_legend></legend><input name=off></fieldset>
    <input name=elsewhere form=other><input type=checkbox name=k checked><input type=reset name=reset>"""
FORMS = {
    "get": ("utf-8", "", "<input type=submit name=go>"),
    "legacy": ("latin1", "method=post", "<input type=image name=map value=v>"),
    "accepted": ("utf-8", "method=post accept-charset='nonsense x-sjis'", "<button name=go>Go</button>"),
    "turkish": ("iso-8859-9", "method=post enctype=TEXT/PLAIN", "<button>Go</button>"),
    "wide": (
        "latin1",
        "method=post accept-charset=utf-16",
        "<button formenctype=multipart/form-data>Go</button>",
    ),
    "overridden": ("utf-8", "method=post", "<button formmethod='' formaction=/sent/overridden/2>Go</button>"),
    "kept": ("utf-8", "method=post", "<button formaction=/307>Go</button>"),
    "away": ("utf-8", "method=post", "<button formaction=/302>Go</button>"),
}
CLICK = "<script>document.querySelector('button, [type=submit], [type=image]').click()</script>"


def received(*sites):
    def plain(data):
        return re.sub(rb"----WebKitFormBoundary\w+|collector[0-9a-f]{32}", b"X", data)

    found = {}
    for seen in (seen for site in sites for seen in site.log if seen.path.startswith("/sent/")):
        headers = [
            plain(seen.headers.get(name, "").encode()) for name in ("Content-Type", "Origin", "Referer")
        ]
        # Either spelling of these two characters means the same.
        path, body = seen.path.replace("%2A", "*").replace("%7E", "~"), plain(seen.body).replace(b"%7E", b"~")
        found[path.split("/")[2].partition("?")[0]] = (seen.method, path, headers, body)
    for site in sites:
        site.log.clear()
    return found


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_forms_are_sent_as_chromium_sends_them(project, site, other_site, tmp_path):
    for name, (charset, attributes, button) in FORMS.items():
        page = (
            f"<form id=f action=/sent/{name} {attributes}>{CONTROLS}{button}</form><input form=f name=late>"
        )
        headers = {"Content-Type": f"text/html; charset={charset}"}
        site.pages[f"/form/{name}?a=1"] = Reply(
            (page + CLICK).encode(charset, "xmlcharrefreplace"), headers=headers
        )
    site.pages["/"] = "".join(f"<iframe src=/form/{name}?a=1></iframe>" for name in FORMS)
    site.pages["/307"] = redirect(f"{other_site.url}/sent/kept", 307)
    site.pages["/302"] = redirect(f"{other_site.url}/back")
    other_site.pages["/back"] = redirect(f"{site.url}/sent/away")
    site.pages["*"] = other_site.pages["*"] = "<h1>Sent</h1>"
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"
    flags = [
        "--headless",
        "--no-sandbox",
        "--no-proxy-server",
        offline,
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    command = [CHROMIUM, *flags, "--virtual-time-budget=5000", "--dump-dom", site.url]
    subprocess.run(command, capture_output=True, check=True, timeout=120)
    expected = received(site, other_site)
    assert expected.keys() == FORMS.keys()

    project.spider(f"""
        seeds: {{url: "SITE/form/{{{{ name }}}}?a=1", for: {{name: [{", ".join(FORMS)}]}}}}
        scope: {{domains: [127.0.0.1, 127.0.0.2]}}
        follow: {{submit: form, page: result}}
        pages: {{result: {{fields: {{t: h1}}}}}}
    """)
    project.run()
    sent = received(site, other_site)
    for name in FORMS:
        assert sent[name] == expected[name]


def test_the_spiders_values_in_a_get_form_are_in_its_charset(read):
    page = "<form action=/s accept-charset=latin1><input name=é><input name=z></form>"
    (link,) = read('follow: {submit: form, form: {é: "ü\\n中"}}', page).links
    assert link.visit.request.url == "https://shop.test/s?%E9=%FC%0D%0A%26%2320013%3B&z="


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        ("https://a.test/s", {"Referer": "https://a.test/f?x=1", "Origin": "https://a.test"}),
        ("https://b.test/s", {"Referer": "https://a.test/", "Origin": "https://a.test"}),
        ("http://a.test/s", {"Origin": "null"}),
    ],
)
def test_only_its_own_origin_learns_the_pages_url(url, headers):
    assert dict(source_headers(Request(url, "POST"), Submission("https://me:pw@a.test/f?x=1"))) == headers


def test_where_a_form_comes_from_is_stored_but_is_not_its_identity():
    submission = Submission("https://a.test/f", null_origin=True, plain_text=True, files=("f",))
    request = Request("https://a.test/s", "POST", form=(), submission=submission)
    assert decode_request(encode_request(request)) == request
    assert identity(request) == identity(Request("https://a.test/s", "POST", form=()))


@pytest.mark.parametrize(
    ("charset", "text", "sent"), [("iso-8859-8-i", "א", "%E0"), ("x-mac-cyrillic", "ж", "%E6")]
)
def test_charsets_that_python_names_otherwise(read, charset, text, sent):
    extracted = read("follow: {submit: form}", f"<form accept-charset={charset}><input name=q value={text}>")
    assert extracted.links[0].visit.request.url.endswith(f"?q={sent}")
