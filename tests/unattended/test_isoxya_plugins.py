import json
import threading

from local_site import Reply, json_reply

from collector.processors.messages import with_port


def test_urls_are_valid_by_rfc_3986():
    assert with_port("http://[::1]/a[0]|b?c=%20^&d=5%") == "http://[::1]:80/a%5B0%5D%7Cb?c=%20%5E&d=5%25"
    assert with_port("file:///a/b.html") == "file:///a/b.html"


def test_a_streamer_takes_a_record_a_post_and_a_processor_gets_the_usual_spellings(project, site, other_site):
    site.pages["/"] = Reply("<li>a<li>b", headers={"x-robots-tag": "none", "x-OWN": "1"})
    other_site.pages.update({"/in": "ok", "/data": json_reply({"data": [1, 2]})})
    project.spider(f"""
        seeds: [SITE/]
        each: li
        fields: {{t: ""}}
        processors: {{url: {other_site.url}/data, tag: p}}
        outputs: {{adapter: streamer, url: {other_site.url}/in, each: record}}
    """)
    project.run()
    call, *posts = sorted(other_site.log, key=lambda seen: seen.path)
    assert {"X-Robots-Tag", "x-OWN"} <= json.loads(call.body)["header"].keys()
    records = [{"t": text, "source_url": f"{site.url}/"} for text in "ab"]
    assert [json.loads(seen.body)["data"] for seen in posts] == [*records, [1, 2]]
    assert len({seen.headers["Idempotency-Key"] for seen in posts}) == 3


def test_a_streamer_gets_as_many_posts_at_a_time_as_it_has_channels(project, site, other_site):
    three = threading.Barrier(3, timeout=20)
    site.pages["/"] = "".join(f"<li>{n}" for n in range(6))
    other_site.pages["/in"] = lambda seen: str(three.wait())
    spider = f"""
        seeds: [SITE/]
        each: li
        fields: {{t: ""}}
        outputs: {{adapter: streamer, url: {other_site.url}/in, each: record, channels: 3}}
    """
    project.spider(spider)
    project.run()
    assert sorted(json.loads(seen.body)["data"]["t"] for seen in other_site.log) == list("012345")
    project.spider(spider.replace("channels: 3", "channels: 0"))
    assert "from 1 to 256" in project.run(exits=2).stderr
