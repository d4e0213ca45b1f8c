"""Clicking, typing and waiting for elements, with errors that name the element."""

import re
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Locator, Page
from playwright.async_api import TimeoutError as PlaywrightTimeout

from collector.fetch.browser.messages import PageAction
from collector.urls import origin_of

CONTAINS = re.compile(r""":contains\(\s*(?:("[^"]*"|'[^']*')|([^)]*?))\s*\)""")
COVERED_TIMEOUT = 2.0
IS_USABLE = """buttons => buttons.findIndex(
    button => !button.closest(":disabled, [disabled], [aria-disabled=true], .disabled, .is-disabled"))"""


class ActionError(Exception):
    """The page is not as the spider says. The message is one or more sentences."""


def locate(page: Page, css: str) -> Locator:
    return page.locator("css=" + CONTAINS.sub(lambda found: f":has-text({found[1] or repr(found[2])})", css))


async def perform(page: Page, action: PageAction, timeout: float) -> None:
    kind, target, limit = action.kind, action.target, 1000 * timeout
    if action.origins is not None and origin_of(page.url) not in action.origins:
        raise ActionError(
            f'The value for "{target}" is a secret, and was not typed on {origin_of(page.url)}. '
            "If that is the site's own, list it in auth.origins."
        )
    matches = locate(page, target)
    shown = matches.filter(visible=True).first
    if action.is_optional and not await shown.count():
        return
    try:
        if kind == "press":
            await page.keyboard.press(target)
        elif kind == "wait_for":
            await matches.first.wait_for(state="attached", timeout=limit)
        elif kind == "click":
            await shown.click(timeout=limit, no_wait_after=True)
        elif kind == "fill":
            await _fill(page, shown, action.value, limit)
        else:  # a styled list often hides the real one
            await matches.first.select_option(action.value, timeout=limit, force=True)
    except PlaywrightTimeout:
        raise ActionError(await _why_not(page, action, timeout)) from None
    except PlaywrightError as error:
        if page.is_closed() or "crashed" in error.message:
            raise
        cause = error.message.partition("\n")[0].partition(": ")[2].removeprefix("Error: ").rstrip(".")
        raise ActionError(f'`{kind}` failed on "{target}": {cause}.') from None


async def _fill(page: Page, field: Locator, value: str, limit: float) -> None:
    await field.fill(value, timeout=limit)
    await page.keyboard.press("Shift")  # many search boxes listen only for keys


async def _why_not(page: Page, action: PageAction, timeout: float) -> str:
    matches, subject = locate(page, action.target), f'"{action.target}" ({action.kind})'
    if not await matches.count():
        cure = (
            "add `optional: true` if only some pages have it"
            if action.kind == "click"
            else "raise http.timeout"
        )
        return f"{subject} did not appear within {timeout:g} s. Check the selector, or {cure}."
    if action.kind == "select":
        options = ", ".join((await matches.first.locator("option").all_inner_texts())[:20])
        return f'{subject} has no option "{action.value}". It has: {options}.'
    return f"{subject} stayed hidden, disabled or covered. If a banner is in the way, `click` it away first."


async def usable_button(page: Page, css: str) -> Locator | None:
    buttons = locate(page, css).filter(visible=True)
    index = await buttons.evaluate_all(IS_USABLE)
    return None if index < 0 else buttons.nth(index)


async def press_button(button: Locator) -> None:
    """A banner that comes up half way through a list must not end it."""
    try:
        await button.hover(timeout=1000 * COVERED_TIMEOUT)
    except PlaywrightTimeout:
        with suppress(PlaywrightTimeout):  # it has gone, which the next look will find
            await button.dispatch_event("click", timeout=1000 * COVERED_TIMEOUT)
    else:
        await button.page.mouse.down()
        await button.page.mouse.up()
