"""The picker in a real browser: its main journeys, and a page that tries to get out of its frame."""

import re

from local_site import LocalSite, Reply
from playwright.sync_api import expect

from collector.demo.server import DemoSite


def copy_of(page):
    return page.frame_locator("iframe:not(.behind)")


def click_value(page, css):
    """With the mouse, since a layer of the app lies over the copy."""
    value = copy_of(page).locator(css).first
    value.wait_for()
    expect(page.locator(".loading, .screen[aria-busy]")).to_have_count(0)
    value.evaluate("element => element.scrollIntoView({block: 'nearest'})")
    box = value.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + box["height"] / 2)


def add_field(page, css, name):
    click_value(page, css)
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_label(f"Name of {name}")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def first_record(page):
    return page.locator(".records tbody tr").first.locator("td")


def test_a_spider_is_picked_saved_and_reopened(page, app):
    with DemoSite() as demo:
        page.goto("/#/pick")
        page.get_by_label("Address of the page").fill(f"{demo.url}/shop/".removeprefix("http://"))
        press(page, "Open")
        click_value(page, ".price")
        expect(page.get_by_text("Found in 8 rows.")).to_be_visible()
        expect(copy_of(page).locator("[data-collector-field]")).to_have_count(8)
        expect(copy_of(page).locator(".plants")).to_have_css("display", "grid")
        page.keyboard.press("Escape")
        expect(copy_of(page).locator("[data-collector-field]")).to_have_count(0)

        add_field(page, ".price", "price")
        expect(page.get_by_text(f"Goes on to {demo.url}/shop/?page=2")).to_be_visible()
        add_field(page, "h2 a", "plant")
        press(page, "Move plant up")
        expect(first_record(page)).to_have_text(["Silver Birch", "34"])
        click_value(page, "h2 a")
        press(page, "Leave this row out")
        expect(first_record(page)).to_have_text(["English Lavender", "7.5"])

        page.on("dialog", lambda question: question.accept())
        page.reload()
        expect(first_record(page)).to_have_text(["English Lavender", "7.5"])
        press(page, "Undo")
        expect(first_record(page)).to_have_text(["Silver Birch", "34"])
        click_value(page, "h2 a")
        press(page, "Open this link, and pick there too")
        add_field(page, ".facts i", "latin")
        expect(first_record(page)).to_have_text(["Silver Birch", "34", "Betula pendula"])

        shown = page.locator(".yaml pre").text_content()
        press(page, "Save spider")
        page.get_by_label("Run it now").uncheck()
        press(page, "Save")
        expect(page).to_have_url(re.compile("#/spiders/shop$"))
        assert (app.folder / "shop.yaml").read_text(encoding="utf-8") == shown

        page.goto("/#/pick?spider=shop")
        page.get_by_label("Type of price").select_option("Text")
        expect(first_record(page)).to_have_text(["Silver Birch", "£34.00", "Betula pendula"])
        (app.folder / "shop.yaml").write_text(f"{shown}# By hand.\n", encoding="utf-8")
        press(page, "Save spider")
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_contain_text("has changed")


def test_a_scripted_page_is_rendered_and_picked_by_keyboard(page, site):
    page.goto(f"/#/pick?url={site.url}")
    expect(page.get_by_role("alert").filter(has_text="could not be fetched")).to_contain_text("404")
    site.pages["/"] = """<div id=app></div><script>
        app.innerHTML = ["Oak", "Elm", "Ash"].map(name => `<article><h2>${name}</h2></article>`).join("")
    </script>"""
    press(page, "Try again")
    expect(page.get_by_label("Load in a browser")).to_be_checked()
    expect(page.locator(".loading")).to_have_count(0)
    page.get_by_role("application").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("Elm")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of title")).to_be_visible()
    expect(page.locator(".records td")).to_have_text(["Oak", "Elm", "Ash"])
    expect(page.locator(".yaml")).to_contain_text("browser: true")
    page.keyboard.press("Control+z")
    expect(page.get_by_label("Name of title")).to_have_count(0)


HOSTILE = """<!doctype html><base href="OTHER/base/" target=_top>
<meta http-equiv=refresh content="1;url=OTHER/refresh">
<link rel=stylesheet href="OTHER/css"><link rel=prefetch href="OTHER/prefetch">
<link rel=icon href="OTHER/icon">
<link rel=stylesheet href="SITE/own.css"><link rel=preconnect href="OTHER">
<style>@import "OTHER/import"; @font-face { font-family: f; src: url(OTHER/font) } h2 { font-family: f }
  body { background: image-set("OTHER/set" 1x), url(APP/api/spiders?css) }
i { content: "\\3c/style><script>RUN</script>" }</style>
<body onload="RUN" background="OTHER/background"><script>RUN</script><script src="OTHER/script"></script>
<ul>
  <li><h2><a href="javascript:RUN" ping="OTHER/ping">&lt;img src=x onerror="RUN"&gt;</a></h2>
<a class=away href="OTHER/a">a</a>
  <li><h2><a href="OTHER/link" target=_top>{{ 7 * 7 }}</a></h2> <a class=away href="OTHER/b">b</a>
  <li><h2><a href="APP/api/spiders">Ash</a></h2> <a class=away href="OTHER/c">c</a>
</ul>
<form action="APP/api/spiders/x/runs" method=post>
<button autofocus onfocus="RUN" formaction="OTHER/form">Go</button></form>
<img src="APP/api/spiders?img" onerror="RUN" name=querySelectorAll><img srcset="OTHER/srcset 1x">
<img src="SITE/moved">
<img src="SITE/drawing.svg"><video src="OTHER/video" poster="OTHER/poster" autoplay></video>
<iframe src="OTHER/frame"></iframe><iframe srcdoc="<script>RUN</script>"></iframe>
<object data="OTHER/object"></object>
<svg onload="RUN"><script>RUN</script><image href="OTHER/svg"/><use href="OTHER/use#a"/></svg>
<noscript><meta http-equiv=refresh content="0;url=OTHER/noscript"></noscript>
<template shadowrootmode=open><img src="OTHER/shadow"></template>
<form><math><mtext></form><form><mglyph><style></math><img src="OTHER/mutated" onerror="RUN"></style></form>
"""


def test_nothing_in_a_page_runs_navigates_or_reaches_another_address(page, app, site):
    with LocalSite() as other:  # the browser could reach it, were the page let to
        html = HOSTILE.replace("RUN", "top.escaped = true").replace("OTHER", other.url)
        site.pages["/"] = html.replace("APP", app.url).replace("SITE", site.url)
        site.pages["/own.css"] = Reply(f"h2 {{ color: rgb(1, 2, 3); cursor: url({other.url}/cursor), auto }}")
        site.pages["/moved"] = Reply(status=302, headers={"Location": f"{other.url}/moved"})
        drawing = '<svg xmlns="http://www.w3.org/2000/svg"><script>window.escaped = true</script></svg>'
        site.pages["/drawing.svg"] = Reply(drawing, headers={"Content-Type": "image/svg+xml"})
        answered = []
        page.on("response", lambda response: answered.append(response.url))
        page.goto(f"/#/pick?url={site.url}")
        expect(copy_of(page).locator("h2").first).to_have_css("color", "rgb(1, 2, 3)")
        add_field(page, "h2 a", "name")
        expect(page.locator(".records td")).to_have_text(
            ['<img src=x onerror="top.escaped = true">', "{{ 7 * 7 }}", "Ash"]
        )
        click_value(page, ".away")
        press(page, "Open this link, and pick there too")
        expect(page.locator(".toast")).to_contain_text("private")

        copy = page.frames[1]
        address = copy.url
        copy.evaluate("document.querySelectorAll('a, button').forEach(one => one.click())")
        expect(copy_of(page).locator("script, iframe, object, meta, base, [onload], [action]")).to_have_count(
            0
        )
        assert (copy.url.rstrip("#"), page.evaluate("window.escaped"), len(page.frames)) == (address, None, 2)
        assert not [url for url in answered if url.startswith(f"{app.url}/api/spiders?")]

        for url in (address, address.replace("/page", f"/file?url={site.url}/drawing.svg")):
            alone = page.context.new_page()
            alone.goto(url)
            assert alone.evaluate("window.escaped") is None
        assert other.log == []


def test_a_button_that_loads_more_is_picked_and_a_restart_of_the_server_loses_nothing(page, app, site):
    with LocalSite() as other:
        site.pages["/"] = f"""<div id=app></div><button id=more>More trees</button><script>
            const card = (name) => `<article><h2>${{name}}</h2></article>`
            const add = (names) => app.innerHTML += names.map(card).join("")
            add(["Oak", "Elm", "Ash"])
            more.onclick = () => {{ add(["Fir"]); more.remove() }}
            fetch("{other.url}/private")
        </script>"""
        page.goto(f"/#/pick?url={site.url}")
        add_field(page, "h2", "name")
        expect(page.locator(".screen[aria-busy]")).to_have_count(0)
        app.stop()
        app.start()
        page.get_by_label("Name of name").fill("tree")
        page.keyboard.press("Enter")
        expect(page.locator(".records th")).to_have_text(["tree"])
        press(page, "Pick it")
        click_value(page, "button")
        expect(page.get_by_text("Clicks the button")).to_be_visible()
        assert other.log == []
    site.pages["/"] = re.sub("fetch.*", "", site.pages["/"])
    press(page, "Save spider")
    press(page, "Save")
    expect(page.get_by_role("cell", name="Fir", exact=True)).to_be_visible()
