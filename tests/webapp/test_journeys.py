"""What a user does in the web app, in a real browser."""

import threading

import openpyxl
from local_site import Reply
from playwright.sync_api import expect

SHOP = """\
# The shop's prices.
seeds: [SITE/]
each: .item
fields:
  name: h2  # as the shop spells it
  price: {css: .price, type: number}
key: name
expect: {max_drop: 0.5}
outputs: [shop.csv]
"""
MARKUP = "<img src=x onerror=alert(1)>"


def shop_page(prices, price_class="price"):
    rows = (
        f'<li class="item"><h2>{name.replace("<", "&lt;")}</h2><b class="{price_class}">£{price}</b></li>'
        for name, price in prices.items()
    )
    return f'<meta charset="utf-8"><ul>{"".join(rows)}</ul>'


def chairs(count):
    return {f"Chair {number}": 100 + number for number in range(1, count + 1)}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_run_a_spider_and_search_sort_page_and_download_its_records(page, project, site):
    expect(page.get_by_text("No spiders yet")).to_be_visible()
    site.pages["/"] = shop_page({MARKUP: 5, **chairs(120)})
    project.spider(SHOP, "my shop.yaml")
    page.reload()
    button(page, "Run").press("Enter")
    expect(page.get_by_text("All well")).to_be_visible()
    expect(button(page, "Run")).to_be_focused()
    page.get_by_role("link", name="my shop").click()
    page.get_by_role("link", name="See the records").click()

    first_cell = page.locator("tbody td").first
    expect(first_cell).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("searchbox").fill("chair")
    expect(page.get_by_text("1–50 of 120")).to_be_visible()
    button(page, "price").click()
    expect(page.get_by_role("columnheader", name="price")).to_have_attribute("aria-sort", "ascending")
    button(page, "price").click()
    expect(first_cell).to_have_text("Chair 120")
    button(page, "Next page").click()
    expect(first_cell).to_have_text("Chair 70")
    page.reload()
    expect(first_cell).to_have_text("Chair 70")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    download.value.save_as(project.folder / "saved.xlsx")
    assert openpyxl.load_workbook(project.folder / "saved.xlsx").active.max_row == 122


def test_stop_resume_and_retry_a_failed_page(page, project, site):
    may_answer = threading.Event()
    site.pages["/"] = shop_page({"Stool": 5})
    site.pages["/slow"] = lambda seen: may_answer.wait(120) and shop_page({"Bench": 6})
    site.pages["/broken"] = Reply(status=503)
    project.spider(SHOP.replace("[SITE/]", "[SITE/, SITE/slow, SITE/broken]"), "shop.yaml")
    page.goto("/#/spiders/shop")
    button(page, "Run").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("cell", name="Stool")).to_be_visible()
    button(page, "Stop").click()
    expect(page.get_by_text("This run was stopped")).to_be_visible()
    may_answer.set()
    button(page, "Resume").click()
    expect(page.get_by_role("cell", name="Bench")).to_be_visible()

    page.get_by_role("button", name="Failures").click()
    expect(page.get_by_role("heading", name="The site answered with an error")).to_be_visible()
    expect(page.get_by_role("row", name="/broken")).to_contain_text("503")
    site.pages["/broken"] = shop_page({"Sofa": 7})
    button(page, "Retry failed").click()
    expect(page.get_by_text("All well")).to_be_visible()
    expect(page.get_by_text("No page failed.")).to_be_visible()


def test_a_redesign_is_held_back_and_mended_and_a_real_loss_is_published(page, project, site):
    spider, output = project.spider(SHOP, "shop.yaml"), project.folder / "shop.csv"
    typed = spider.read_text()
    site.pages["/"] = shop_page(chairs(12))
    project.run("run", "shop.yaml")
    site.pages["/"] = shop_page({**chairs(12), "Chair 3": 99}, "cost")
    page.goto("/#/spiders/shop")
    button(page, "Run").click()
    expect(page.get_by_text("price is filled in 0% of the records, down from 100%.")).to_be_visible()
    page.goto("/#/")
    page.get_by_role("link", name="See why").click()
    button(page, "Look for a fix").click()
    expect(page.get_by_text("gets back 11 of 12 known records")).to_be_visible()
    button(page, "Accept and run again").click()
    expect(page.get_by_text("All well")).to_be_visible()
    assert spider.read_text() == typed.replace(".price", ".cost")
    button(page, "Changes").click()
    expect(page.locator("tbody td")).to_have_text(["Chair 3", "price", "103", "99"])

    site.pages["/"] = shop_page(chairs(2), "cost")
    button(page, "Run").click()
    expect(page.get_by_text("2 records, down from 12.")).to_be_visible()
    assert len(output.read_text().splitlines()) == 13
    button(page, "Publish").click()
    button(page.get_by_role("dialog"), "Publish").click()
    expect(page.get_by_text("All well")).to_be_visible()
    assert len(output.read_text().splitlines()) == 3


def test_the_editor_marks_mistakes_tries_a_page_and_overwrites_nothing(page, project, site):
    site.pages["/"] = shop_page(chairs(3))
    spider = project.spider(SHOP, "shop.yaml")
    typed = spider.read_text()
    page.goto("/#/spiders/shop/edit")
    editor = page.get_by_role("textbox", name="shop.yaml")
    editor.fill(typed.replace("key:", "kye:"))
    expect(button(page, "Line 7")).to_be_visible()
    expect(page.locator(".line-numbers .wrong")).to_have_text(["7"])

    mine = typed.replace("key:", "  cost: .prise\nkey:")
    editor.fill(mine)
    button(page, "Try it").click()
    expect(page.get_by_role("cell", name="Chair 3")).to_be_visible()
    expect(page.get_by_text("Near miss: .price")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    button(page, "Cancel").click()
    expect(editor).to_have_value(mine)

    spider.write_text(f"{typed}# changed on disk\n")
    editor.press("Control+s")
    expect(page.get_by_role("alert").filter(has_text="changed elsewhere")).to_contain_text(
        "# changed on disk"
    )
    assert spider.read_text() == f"{typed}# changed on disk\n"
    button(page, "Replace it with mine").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert spider.read_text() == mine


def test_schedule_notify_copy_and_delete_and_outlast_the_server(page, app, project, site):
    spider = project.spider(SHOP, "shop.yaml")
    typed = spider.read_text()
    page.goto("/#/spiders/shop")
    button(page, "Set a schedule").click()
    page.get_by_label("How often").select_option("Every week")
    page.get_by_role("combobox", name="Day").select_option("Friday")
    page.locator("[type=time]").fill("06:30")
    button(page, "Save").click()
    expect(page.get_by_text("Every Friday at 06:30")).to_be_visible()
    button(page, "Add a notice").click()
    page.get_by_label("Send it to").fill("nowhere")
    button(page, "Save").click()
    expect(page.get_by_text("This is not a URL to send notices to.")).to_be_visible()
    page.get_by_label("Send it to").fill(f"{site.url}/hook")
    page.get_by_label("the records change").uncheck()
    button(page, "Save").click()
    expect(page.get_by_text("When it breaks or it works again.")).to_be_visible()
    assert spider.read_text() == (
        f'{typed}schedule: {{cron: "30 6 * * 5", zone: Europe/London}}\n'
        f'notify: [{{url: "{site.url}/hook", when: [broken, recovered]}}]\n'
    )

    button(page, "Copy").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="shop-copy")).to_be_visible()
    assert (project.folder / "shop-copy.yaml").read_text() == typed.replace("outputs: [shop.csv]\n", "")
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("1 spider")).to_be_visible()
    assert not (project.folder / "shop-copy.yaml").exists()

    app.stop()
    page.get_by_role("link", name="shop", exact=True).click()
    expect(page.get_by_text("This page will carry on by itself.")).to_be_visible()
    app.start()
    expect(page.get_by_text("Every Friday at 06:30")).to_be_visible()
    expect(page.get_by_text("This page will carry on by itself.")).to_be_hidden()
    page.goto("/#/spiders/shop-copy")
    expect(page.get_by_text("There is no spider called “shop-copy”.")).to_be_visible()
