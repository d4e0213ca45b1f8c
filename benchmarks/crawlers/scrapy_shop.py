"""The shop's spider for Scrapy: scrapy runspider scrapy_shop.py -a url=URL"""

import scrapy


class Shop(scrapy.Spider):
    name = "shop"

    def __init__(self, url):
        super().__init__(start_urls=[f"{url}/list/1.html"])

    def parse(self, response):
        yield from response.follow_all(css="article.card h3 a", callback=self.parse_item)
        yield from response.follow_all(css="li.next a")

    def parse_item(self, response):
        yield {
            "sku": response.css("td.sku::text").get(),
            "title": response.css("h1::text").get(),
            "price": response.css("p.price::text").get(),
            "stock": response.css("p.stock::text").get(),
            "brand": response.css("a.brand::text").get(),
            "description": response.css("#description p::text").get(),
        }
