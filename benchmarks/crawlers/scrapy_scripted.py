"""The scripted shop's spider for scrapy-playwright: scrapy runspider FILE -a url=URL -a pages=N"""

import json
import os

import scrapy
from scrapy_playwright.page import PageMethod

HANDLER = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"


class Scripted(scrapy.Spider):
    name = "scripted"
    custom_settings = {  # noqa: RUF012
        "DOWNLOAD_HANDLERS": {"http": HANDLER, "https": HANDLER},
        "PLAYWRIGHT_LAUNCH_OPTIONS": json.loads(os.environ["LAUNCH_OPTIONS"]),
        "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": 4,
        "CONCURRENT_REQUESTS": 4,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    }

    async def start(self):
        for number in range(1, int(self.pages) + 1):
            meta = {"playwright": True, "playwright_page_methods": [PageMethod("wait_for_selector", ".card")]}
            yield scrapy.Request(f"{self.url}/page/{number}", meta=meta)

    def parse(self, response):
        for card in response.css(".card"):
            yield {"name": card.css("b::text").get(), "price": card.css("i::text").get()}
