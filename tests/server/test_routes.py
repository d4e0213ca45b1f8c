import io
import json
import threading

import openpyxl
from local_site import Reply, json_reply
from served import NUMBERS, numbered, until


def test_a_spider_is_saved_without_overwriting_a_change_on_disk(server, project):
    text = f"# café\r\nseeds: [{project.site.url}/1]\r\n"
    tag = server.ask("PUT", "shop", 201, content=text, headers={"If-None-Match": "*"}).headers["ETag"]
    read = server.ask("GET", "shop")
    assert (read.text, read.headers["ETag"]) == (text, tag)
    server.ask("PUT", "shop", 412, content=text, headers={"If-None-Match": "*"})
    [error] = server.ask("PUT", "shop", 422, content=f"{text}feilds: {{}}\n").json()["errors"]
    assert (error["line"], error["column"]) == (3, 1)
    tag = server.ask("PUT", "shop", content=f"{text}# more\n", headers={"If-Match": tag}).headers["ETag"]

    (project.folder / "shop.yaml").write_text("seeds: [")
    server.ask("PUT", "shop", 412, content=text, headers={"If-Match": tag})
    server.ask("DELETE", "shop", 412, headers={"If-Match": tag})
    assert server.ask("GET", "shop").text == "seeds: ["
    (project.folder / "_base.yaml").write_text("http: {rate: 1}")
    [listed] = server.get("/api/spiders")
    assert listed["error"].startswith("shop.yaml:1:")
    assert server.post("shop/runs", 422)["errors"]
    server.ask("DELETE", "shop", 204)
    assert server.get("/api/spiders") == []
    assert "msg" in server.get("shop", 404)


def test_a_run_is_replayed_with_its_vars_and_compared(server, project):
    project.spider("vars: {last: 1}\nkey: n\n" + NUMBERS.replace("%d", "'{{ vars.last }}'"), "shop.yaml")
    project.site.pages["/3"] = Reply(status=404)
    assert server.run("shop", vars={"last": 4})["stats"]["failed_pages"] == 1
    assert server.get("shop/runs/1/failures") == project.json("runs/shop/failures.json")
    assert server.get("shop/runs/1/failures?kind=timeout") == []
    assert server.numbers("shop/runs/1") == [1, 2, 4]
    assert '\ncollector_failed_pages{spider="shop"} 1.0' in server.ask("GET", "/metrics").text
    server.get("shop/runs/1/diff", 409)
    server.post("shop/runs/1/stop", 409)

    project.site.pages["/3"] = numbered
    server.post("shop/runs/1/replay", kinds=["http_status"])
    assert server.reaches("shop/runs/1")["ok"]
    assert server.numbers("shop/runs/1") == [1, 2, 3, 4]

    project.run("run", "shop.yaml", "--var", "last=5")
    assert [report["run"] for report in server.get("shop/runs")] == [2, 1]
    assert server.get("shop/runs/2/diff") == json.loads(project.run("diff", "shop.yaml", "--json").stdout)
    assert server.get("/api/spiders")[0]["trend"] == [4, 5]
    metrics = server.ask("GET", "/metrics").text
    assert '\ncollector_records{spider="shop"} 5.0' in metrics
    assert '\ncollector_last_success_timestamp_seconds{spider="shop"} 1.' in metrics
    server.post("shop/runs/1/replay", 409)
    server.get("shop/runs/3", 404)


def test_a_withheld_run_is_published(server, project):
    project.spider(
        "seeds: SITE/a\nformat: json\neach: '@'\nexpect: {max_drop: 0.5}\noutputs: out.json", "a.yaml"
    )
    project.site.pages["/a"] = [json_reply([{"n": n} for n in range(count)]) for count in (10, 1)]
    server.run("a")
    assert server.run("a")["withheld"]
    assert len(project.json("out.json")) == 10
    assert '\ncollector_last_run_ok{spider="a"} 0.0' in server.ask("GET", "/metrics").text
    server.post("a/runs/2/publish")
    assert not server.reaches("a/runs/2")["withheld"]
    assert len(project.json("out.json")) == 1


def test_records_are_paged_searched_sorted_and_exported(server, project):
    rows = [
        {"name": "Straße lamp", "price": 10, "tags": ["red"]},
        {"name": "=desk", "price": None, "tags": []},
        {"name": "Desklamp", "price": 9.5, "tags": ["blue", "red"]},
        {"name": "chair \ud800", "price": "100", "tags": []},
    ]
    project.site.pages["/a"] = json_reply(rows)
    project.spider("seeds: SITE/a\nformat: json\neach: '@'\noutputs: [a.csv, a.json]", "a.yaml")
    server.run("a")

    def found(query):
        page = server.get(f"a/runs/1/records?{query}")
        return page["total"], [record["price"] for record in page["records"]]

    assert found("dataset=&offset=&limit=") == (4, [10, None, 9.5, "100"])
    assert found("offset=1&limit=2") == (4, [None, 9.5])
    assert found("sort=price") == (4, [9.5, 10, "100", None])
    assert found("sort=-price") == (4, ["100", 10, 9.5, None])
    assert found("q=LAMP+red&sort=name&limit=1") == (2, [9.5])
    assert found("q=strasse") == (1, [10])
    assert found("q=name") == (0, [])
    for query in ("limit=10001", "offset=-1", "sort=nothing", f"q={'x' * 201}"):
        server.get(f"a/runs/1/records?{query}", 400)
    server.get("a/runs/1/records?dataset=other", 404)

    for kind in ("csv", "json"):
        assert (
            server.ask("GET", f"a/runs/1/records.{kind}").content
            == (project.folder / f"a.{kind}").read_bytes()
        )
    sheet = openpyxl.load_workbook(io.BytesIO(server.ask("GET", "a/runs/1/records.xlsx").content)).active
    assert [cell.value for cell in sheet["A"]][:3] == ["name", "Straße lamp", "=desk"]


def test_a_large_run_is_indexed_by_another_process(server, project):
    project.site.pages["/a"] = json_reply([{"n": n, "word": f"w{n % 7}"} for n in range(20_500)])
    project.spider("seeds: SITE/a\nformat: json\neach: '@'", "a.yaml")
    server.run("a")
    page = server.get("a/runs/1/records?q=w3&sort=-n&offset=2000&limit=3")
    expected = [n for n in reversed(range(20_500)) if n % 7 == 3]
    assert (page["total"], [record["n"] for record in page["records"]]) == (
        len(expected),
        expected[2000:2003],
    )
    with server.http.stream("GET", "/api/spiders/a/runs/1/records.json") as abandoned:
        assert next(abandoned.iter_bytes()).startswith(b"[")
    assert len(server.get("a/runs/1/records.json")) == 20_500


def test_a_large_run_that_is_going_is_read_without_waiting_for_an_index(server, project):
    gates = [threading.Event(), threading.Event()]
    project.site.pages["/a"] = json_reply([{"n": n // 2 if n < 10 else n} for n in range(20_500)])
    project.site.pages["/b"] = lambda seen: gates[0].wait(120) and json_reply([{"n": -1}])
    project.site.pages["/c"] = lambda seen: gates[1].wait(120) and json_reply([{"n": -2}])
    project.spider(
        "seeds: [SITE/a, SITE/b, SITE/c]\nformat: json\neach: '@'\nkey: n\nfields: {n: n}", "a.yaml"
    )
    server.post("a/runs")
    until(lambda: server.get("a/runs/1")["stats"]["records"])
    first = server.get("a/runs/1/records?offset=3&limit=4")
    assert [record["n"] for record in first["records"]] == [3, 4, 10, 11]
    assert not (project.folder / "runs/a/index").exists()
    assert server.get("a/runs/1/records?q=-1")["total"] == 0
    gates[0].set()
    until(lambda: server.get("a/runs/1")["stats"]["successful_pages"] == 2)
    assert server.get("a/runs/1/records?q=-1")["total"] == 0  # from the earlier index, at once
    gates[1].set()
    server.reaches("a/runs/1")
    early = server.get("a/runs/1/records?offset=3&limit=4")
    assert server.get("a/runs/1/records?q=-1")["total"] == 1
    assert early == server.get("a/runs/1/records?offset=3&limit=4")
    assert (early["total"], early["records"]) == (20_497, first["records"])
