"""The shop's crawler for Crawlee: python crawlee_shop.py URL memory|disk

Its links keep the default strategy: "same-domain" may download the public suffix list.
"""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import FileSystemStorageClient, MemoryStorageClient


async def main(url, storage):
    crawler = ParselCrawler(
        configuration=Configuration(purge_on_start=False),
        storage_client=MemoryStorageClient() if storage == "memory" else FileSystemStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=16, desired_concurrency=16, max_concurrency=16
        ),
    )

    @crawler.router.default_handler
    async def read_list(context):
        await context.enqueue_links(selector="article.card h3 a", label="item")
        await context.enqueue_links(selector="li.next a")

    @crawler.router.handler("item")
    async def read_item(context):
        page = context.selector
        await context.push_data(
            {
                "sku": page.css("td.sku::text").get(),
                "title": page.css("h1::text").get(),
                "price": page.css("p.price::text").get(),
                "stock": page.css("p.stock::text").get(),
                "brand": page.css("a.brand::text").get(),
                "description": page.css("#description p::text").get(),
            }
        )

    await crawler.run([f"{url}/list/1.html"])
    dataset = await crawler.get_dataset()
    with open("records.jsonl", "w", encoding="utf-8") as output:
        async for item in dataset.iterate_items():
            output.write(json.dumps(item) + "\n")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
