"""s3:// outputs, against moto's server on loopback."""

import io
import json
import os
import sqlite3
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import boto3
import pytest
from local_site import Reply, Responder, json_reply
from moto.server import ThreadedMotoServer
from output_parts import Rows
from pyarrow import parquet

from collector.errors import OutputError, UsageError
from collector.results.outputs.destinations import open_adapters
from collector.spider.load import parse_spider

SPIDER = """
seeds: http://127.0.0.1/
key: id
fields: {id: b}
follow: {links: a, page: tag}
pages: {tag: {dataset: tags, fields: {id: b}}}
"""
NUMBERS = count()


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


class Bucket:
    def __init__(self, endpoint):
        self.name = f"bucket-{next(NUMBERS)}"
        self.url = f"s3://{self.name}"
        self.client = boto3.client("s3", endpoint_url=endpoint)
        self.client.create_bucket(Bucket=self.name)

    def keys(self):
        return [one["Key"] for one in self.client.list_objects_v2(Bucket=self.name).get("Contents", ())]

    def read(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()


@pytest.fixture
def bucket(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": "hunter2", "DEFAULT_REGION": "us-east-1"}
    for name, value in {**settings, "ENDPOINT_URL": endpoint, "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return Bucket(endpoint)


def opened(*entries):
    return open_adapters(parse_spider(SPIDER, Path("/spiders/shop.yaml")), entries, Path("records.json"))


def write(entry, records):
    return opened(entry)[0].write([Rows(records, key=("id",)), Rows([{"id": "t"}], "tags")])


def test_every_kind_of_file_is_the_same_as_on_disk(bucket, tmp_path):
    for suffix in ("json", "jsonl", "csv", "tsv", "xlsx", "parquet"):
        paths = write(str(tmp_path / f"é x.{suffix}"), [{"id": 1}])
        keys = [f"out/{Path(path).name}" for path in paths]
        places = write(f"{bucket.url}/out/é x.{suffix}", [{"id": 1}])
        assert sorted(places) == sorted(f"{bucket.url}/{key}" for key in keys)
        assert [bucket.read(key) for key in keys] == [Path(path).read_bytes() for path in paths]


def test_options_reach_the_files_adapter(bucket):
    write({"adapter": "csv", "path": f"{bucket.url}/tags", "bom": True, "dataset": "tags"}, [])
    assert (bucket.keys(), bucket.read("tags")[:5]) == (["tags"], b"\xef\xbb\xbfid")


def test_a_database_is_updated(bucket, tmp_path):
    for number in (1, 2):
        write(f"{bucket.url}/x.db", [{"id": number}])
    assert bucket.keys() == ["x.db"]
    (tmp_path / "x.db").write_bytes(bucket.read("x.db"))
    with closing(sqlite3.connect(tmp_path / "x.db")) as database:
        assert database.execute("SELECT id FROM records").fetchall() == [(1,), (2,)]


def test_an_object_appears_whole_or_not_at_all(bucket, site, monkeypatch):
    large = [{"id": number, "text": "x" * 100_000} for number in range(110)]
    write({"url": f"{bucket.url}/x.json", "dataset": "records"}, large)
    assert len(json.loads(bucket.read("x.json"))) == 110

    def refuse_the_second_part(seen):
        if "partNumber=2" in seen.path:
            return Reply("<Error><Message>Quota used up</Message></Error>", 403)
        started = "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>"
        return Reply(started, headers={"ETag": "1"})

    monkeypatch.setattr(Responder, "do_DELETE", Responder.do_GET, raising=False)
    site.pages["*"] = refuse_the_second_part
    monkeypatch.setenv("AWS_ENDPOINT_URL", site.url)
    with pytest.raises(OutputError, match="Quota used up"):
        write(f"{bucket.url}/x.json", large)
    assert not [seen for seen in site.log if seen.method == "POST" and "uploadId" in seen.path]


def test_mistakes_are_refused_before_the_crawl(bucket, monkeypatch):
    def refused(*entries):
        with pytest.raises(UsageError) as raised:
            opened(*entries)
        assert "hunter2" not in str(raised.value)
        return str(raised.value)

    assert "s3://bucket/" in refused("s3://id:hunter2@b/x.csv")
    assert "s3://bucket/" in refused("s3://b/../x.csv")
    assert "No adapter" in refused("s3://b/x.docx")
    assert "Two outputs" in refused("s3://b/x.csv", "s3://b/x.tags.csv")
    assert "no option" in refused({"url": "s3://b/x.json", "bom": True})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "AWS_ACCESS_KEY_ID" in refused("s3://b/x.csv")
    monkeypatch.setitem(sys.modules, "obstore", None)
    assert "[s3]" in refused("s3://b/x.csv")


def test_a_failed_upload_is_resumed_and_a_withheld_run_leaves_the_object(bucket, project, site):
    site.pages["/"] = json_reply([{"id": number} for number in range(10)])
    project.spider(f"""
        seeds: SITE/
        format: json
        each: "@"
        key: id
        expect: {{max_drop: 0.5}}
        outputs: {bucket.url}/x.parquet
    """)
    bucket.client.delete_bucket(Bucket=bucket.name)
    assert "bucket does not exist" in project.run(exits=3).stderr
    bucket.client.create_bucket(Bucket=bucket.name)
    project.run("resume", "spider.yaml")
    site.pages["/"] = json_reply([{"id": 0}])
    project.run(
        "run", "spider.yaml", "-o", f"{bucket.url}/x.parquet", "-o", f"{bucket.url}/new.parquet", exits=1
    )
    project.run("diff", "spider.yaml", "-o", f"{bucket.url}/changes.parquet")
    keys = bucket.keys()
    sizes = {key: parquet.read_metadata(io.BytesIO(bucket.read(key))).num_rows for key in keys}
    assert sizes == {"x.parquet": 10, "new.parquet": 1, "changes.parquet": 9}
