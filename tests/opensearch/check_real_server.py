"""The elasticsearch adapter against a real OpenSearch, which is slow to start.

pytest collects this file only when it is named. OPENSEARCH gives the program if it is not on the PATH.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
from collector.adapters.elasticsearch_documents import METADATA_FIELDS
from output_parts import adapter, delivery
from programs import require

from collector.output import RefusedError

SETTINGS = """
network.host: 127.0.0.1
http.port: {http}
transport.port: {transport}
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
path.data: {folder}/data
path.logs: {folder}/logs
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start(program, folder, port):
    home, config = Path(program).resolve().parents[1], folder / "config"
    config.mkdir()
    (config / "opensearch.yml").write_text(SETTINGS.format(http=port, transport=free_port(), folder=folder))
    options = (home / "config/jvm.options").read_text().replace("logs/", f"{folder}/")
    (config / "jvm.options").write_text(f"{options}\n-Xms512m\n-Xmx512m\n")
    (config / "log4j2.properties").write_text("status = error\n")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    if user:
        shutil.chown(folder, user)
        shutil.chown(config, user)
        # conda-forge's package lacks this empty folder, which the server makes only if it may write there.
        (home / "plugins").mkdir(exist_ok=True)
    env = {**os.environ, "OPENSEARCH_PATH_CONF": str(config), "OPENSEARCH_TMPDIR": str(folder)}
    if (java := Path(program).parents[1] / "lib/jvm").is_dir():  # a conda environment that is not active
        env.setdefault("OPENSEARCH_JAVA_HOME", str(java))
    return subprocess.Popen([program], env=env, cwd=folder, user=user, start_new_session=True)


@pytest.fixture(scope="module")
def server():
    program = require(shutil.which(os.environ.get("OPENSEARCH", "opensearch")), "OpenSearch")
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        start(program, Path(folder), port) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            for _ in range(360):
                assert process.poll() is None, "OpenSearch did not start"
                with suppress(httpx.TransportError):
                    if client.get("/_cluster/health?wait_for_status=yellow").is_success:
                        break
                time.sleep(0.5)
            yield client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def sources(server, index):
    server.post(f"/{index}/_refresh")
    return [hit["_source"] for hit in server.get(f"/{index}/_search?sort=n").json()["hits"]["hits"]]


def test_a_second_run_replaces_documents(server):
    with closing(adapter("elasticsearch", url=str(server.base_url), index="twice")) as output:
        for run in (1, 2):
            keyed = delivery(run, [{"n": 1, "run": run, "t": "Zoë\n"}], "keyed", ("n",), run)
            output.deliver([keyed, delivery("a", [{"n": 2, "run": run}, {"n": 3, "run": run}], run=run)])
    assert sources(server, "twice") == [
        {"n": 1, "run": 2, "t": "Zoë\n"},
        {"n": 2, "run": 2},
        {"n": 3, "run": 2},
    ]


def test_a_record_that_does_not_fit_the_mapping_is_named_and_the_rest_are_stored(server):
    batch = [delivery("a", [{"n": 1}]), delivery("b", [{"n": "many"}]), delivery("c", [{"n": 3}])]
    server.put("/strict", json={"mappings": {"properties": {"n": {"type": "long"}}}}).raise_for_status()
    output = adapter("elasticsearch", url=str(server.base_url), index="strict")
    with closing(output), pytest.raises(RefusedError, match=r"shop\.test/b.*mapper_parsing_exception"):
        output.deliver(batch)
    assert sources(server, "strict") == [{"n": 1}, {"n": 3}]


def test_an_integer_then_a_fraction_and_awkward_records(server):
    deep = json.loads('{"a": ' * 600 + "1" + "}" * 600)
    with closing(adapter("elasticsearch", url=str(server.base_url), index="numbers")) as output:
        output.deliver([delivery("a", [{"n": 7, **dict.fromkeys(METADATA_FIELDS, "x")}])])
        output.deliver([delivery("b", [{"n": 7.5, "deep": deep, "sizes": [1, 1.5], "": 1}])])
    assert [source["n"] for source in sources(server, "numbers")] == [7, 7.5]
    answer = server.post("/numbers/_search", json={"aggs": {"all": {"sum": {"field": "n"}}}})
    assert answer.json()["aggregations"]["all"]["value"] == 14.5


def test_a_data_stream_gets_each_run_once(server):
    template = {"index_patterns": ["events*"], "data_stream": {}}
    server.put("/_index_template/events", json=template).raise_for_status()
    for run in (1, 1, 2):
        with closing(adapter("elasticsearch", url=str(server.base_url), index="events")) as output:
            output.deliver([delivery("a", [{"id": "x", "n": run}], key=("id",), run=run)])
    assert [source["n"] for source in sources(server, "events")] == [1, 2]
