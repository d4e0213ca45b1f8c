PRAGMA application_id = 1129270348;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE aliases (alias BLOB PRIMARY KEY, key BLOB NOT NULL);
CREATE TABLE archive (id INTEGER PRIMARY KEY, dataset TEXT NOT NULL, records BLOB NOT NULL);
CREATE TABLE bodies (
    key BLOB NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (key, part)
);
CREATE TABLE calls (
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    head TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (request, hop)
);
CREATE TABLE cookies (name TEXT PRIMARY KEY, version BIGINT NOT NULL, cookie TEXT);
INSERT INTO "cookies" VALUES('["127.0.0.1", "/", "visit"]',1,'["127.0.0.1", "/", "visit", "7", true, false, null, 1798281618.1479545, false]');
CREATE TABLE cursors (
    run BIGINT NOT NULL,
    output TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (run, output)
);
CREATE TABLE downloads (
    path TEXT PRIMARY KEY,
    run BIGINT NOT NULL,
    owner TEXT NOT NULL,
    saved TEXT,
    changed TEXT,
    saved_by BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "downloads" VALUES('files/1-a5ef46580b.txt',1,'a5ef46580ba78100756671d8b6eb8543','["a5ef46580ba78100756671d8b6eb8543","http://127.0.0.1:8471/1.txt","7692c3ad3540bb803c020b3aee66cd8887123234ea0c6e7143c0add73ff431ed",3,1798281615941939380,null,null,1798281615.9423976]',NULL,1);
CREATE TABLE hosts (
    host TEXT PRIMARY KEY,
    due DOUBLE PRECISION,
    next_slot DOUBLE PRECISION NOT NULL DEFAULT 0,
    crawl_delay DOUBLE PRECISION NOT NULL DEFAULT 0,
    slowdown DOUBLE PRECISION NOT NULL DEFAULT 0
, worked TEXT, failing TEXT);
INSERT INTO "hosts" VALUES('127.0.0.1:8471',NULL,1.79828161814990520476e+09,0.0,0.0,'["http://127.0.0.1:8471/list","seed","{\"type\":\"start\"}"]',NULL);
CREATE TABLE notices (
    id BIGINT PRIMARY KEY,
    recipient TEXT NOT NULL,
    recipients TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE notified (state TEXT NOT NULL);
CREATE TABLE owner (absolute TEXT NOT NULL, relative TEXT NOT NULL);
INSERT INTO "owner" VALUES('/spiders/spider.yaml','../../spider.yaml');
CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    state SMALLINT NOT NULL,
    rank BIGINT NOT NULL,
    host TEXT NOT NULL,
    ready_at DOUBLE PRECISION NOT NULL,
    role TEXT NOT NULL,
    follower SMALLINT NOT NULL,
    skip TEXT,
    site TEXT,
    refetch SMALLINT NOT NULL DEFAULT 0,
    fence BIGINT NOT NULL DEFAULT 0,
    lease_until DOUBLE PRECISION,
    attempts INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL DEFAULT 0,
    finished_at DOUBLE PRECISION,
    url TEXT NOT NULL,
    visit TEXT NOT NULL,
    hop TEXT,
    failure TEXT
, session TEXT, turn SMALLINT NOT NULL DEFAULT 0, seed BIGINT);
INSERT INTO "requests" VALUES(1099511627777,X'00000001F2CE53B4AE607ED79356DA7FA1BE7A735052140C',4,0,'127.0.0.1:8471',0.0,'seed',0,NULL,NULL,0,2,1.79828164582200574874e+09,1,0,1.79828161585444259648e+09,'http://127.0.0.1:8471/list','{"type":"start","session":"3d3289943f348468276127f664bbe431"}',NULL,NULL,'3d3289943f348468276127f664bbe431',0,NULL);
INSERT INTO "requests" VALUES(1099511627778,X'00000001A5EF46580BA78100756671D8B6EB8543B8F0AA6F',4,1,'127.0.0.1:8471',0.0,'download',0,NULL,NULL,0,1,1.79828164585569572446e+09,1,0,1.79828161595575165745e+09,'http://127.0.0.1:8471/1.txt','{"type":"start","session":"3d3289943f348468276127f664bbe431","download":"files/1-a5ef46580b.txt"}',NULL,NULL,'3d3289943f348468276127f664bbe431',0,1099511627777);
INSERT INTO "requests" VALUES(2199023255553,X'00000002F2CE53B4AE607ED79356DA7FA1BE7A735052140C',4,0,'127.0.0.1:8471',0.0,'seed',0,NULL,NULL,0,2,1.79828164814990520484e+09,1,0,1.79828161815757274627e+09,'http://127.0.0.1:8471/list','{"type":"start","session":"3d3289943f348468276127f664bbe431"}',NULL,NULL,'3d3289943f348468276127f664bbe431',0,NULL);
CREATE TABLE responses (
    key BLOB PRIMARY KEY,
    run BIGINT NOT NULL,
    replay INTEGER NOT NULL,
    good SMALLINT NOT NULL,
    status INTEGER NOT NULL,
    fetched_at DOUBLE PRECISION NOT NULL,
    packed BLOB NOT NULL
, empty SMALLINT NOT NULL DEFAULT 0, withheld SMALLINT NOT NULL DEFAULT 0, in_parts SMALLINT NOT NULL DEFAULT 0);
INSERT INTO "responses" VALUES(X'3732200D1D97B392E62F616F2045E6CD',2,0,1,200,1.79828161815468072892e+09,X'28B52FFD20AF25050034095B5B5B22536572766572222C2274657374225D2C5B2244617465222C225361742C2032362044656320323032362031303A34303A313820474D54436F6E74656E742D5479706578742F68746D6C5365742D436F6F6B6965222C2276697369743D374C656E677468222C223132225D5D2C302E303031343035343934393939373434343035355D0A3C6C693E3C623E333C2F623E05005911C0F318D066882049D9A5A0',0,1,0);
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    source INTEGER NOT NULL,
    part INTEGER NOT NULL,
    page BLOB NOT NULL,
    count INTEGER NOT NULL,
    retrieved DOUBLE PRECISION NOT NULL,
    dataset TEXT NOT NULL,
    url TEXT NOT NULL,
    notes TEXT,
    outline TEXT,
    records BLOB NOT NULL
);
INSERT INTO "results" VALUES(1099511627777,1099511627776,0,0,0,X'',0,0.0,'records','',NULL,'[[],[[1,2,0]],["seeds[0]"]]',X'');
INSERT INTO "results" VALUES(1099511627778,1099511627777,0,0,0,X'00000001F2CE53B4AE607ED79356DA7FA1BE7A735052140C',2,1.79828161583959364889e+09,'records','http://127.0.0.1:8471/list','{"rows":true}','[[[0,"records",[[2,3,0,null,"file"]]]],[],[""]]',X'7B22726566223A20312C20227469746C65223A20224F6E65222C202266696C65223A202266696C65732F312D613565663436353830622E747874227D0A7B22726566223A20322C20227469746C65223A202254776F222C202266696C65223A206E756C6C7D');
INSERT INTO "results" VALUES(2199023255553,2199023255552,0,0,0,X'',0,0.0,'records','',NULL,'[[],[[1,2,0]],["seeds[0]"]]',X'');
INSERT INTO "results" VALUES(2199023255554,2199023255553,0,0,0,X'00000002F2CE53B4AE607ED79356DA7FA1BE7A735052140C',1,1.79828161815468072892e+09,'records','http://127.0.0.1:8471/list','{"rows":true}',NULL,X'7B22726566223A20332C20227469746C65223A206E756C6C2C202266696C65223A206E756C6C7D');
CREATE TABLE robots (
    origin TEXT PRIMARY KEY,
    run BIGINT NOT NULL,
    failed SMALLINT NOT NULL,
    file TEXT NOT NULL
);
INSERT INTO "robots" VALUES('http://127.0.0.1:8471',2,0,'["http://127.0.0.1:8471/robots.txt","",null,0,0,1798281618.14877]');
CREATE TABLE runs (number BIGINT PRIMARY KEY, facts TEXT NOT NULL, report TEXT);
INSERT INTO "runs" VALUES(1,'{"number": 1, "began": 1798281615.713046, "previous": null, "policy": {"rate": 0, "per_host": 2, "backoff": 0.5, "obey_robots": true, "max_pages": null, "max_depth": null, "offline": false}, "spider": "2e5e13d0c375ef2bb417ae70339389ea", "seed_files": "", "layout": {"datasets": {"records": {"key": ["ref"], "columns": ["ref", "title", "file"]}}, "fields": {"start": ["ref", "title", "file"]}, "makes_records": true, "tags": [], "incremental": true}, "status": "completed", "finished": true, "clean": true, "ended": 1798281615.9954462, "duration": 0.28240013122558594, "command_began": null, "last_commit": 1798281615.9557517, "seed_chunks": 1, "seeded": true, "replays": 0, "replaying": false, "shelf": 0, "stale_ranks": false, "has_parked": false, "robots_ignored": false, "request_count": 2, "result_count": 2, "task_count": 0, "cookie_version": 1, "admitted": 2, "waiting": 0, "done": 2, "failed": 0, "records": 2, "inputs": ["02935981f487c74068a69d6fafb7d5d1", "2afb9b83f9314e5d029766197f539792"], "verdict": [false, false, false], "spider_parts": {"each": "557fa501", "fields.ref": "3f50c013", "fields.title": "90d1f1c0", "fields.file": "3ad8e985", "incremental": "5e952b6e", "key": "d61f31f5", "seeds": "312801d2"}, "sessions": {"has_own": true, "login": {"version": 0, "step": "start", "request": null, "hops": 0, "attempts": 0, "count": 0, "form_url": "", "renewed_for": []}, "accepted": false, "refusal": null}}','{"ok": true, "spider": "spider", "run": 1, "status": "completed", "progress": 1.0, "duration": 0.282, "speed": 7.08, "began": "2026-12-26T10:40:15Z", "ended": "2026-12-26T10:40:15Z", "stats": {"requested_pages": 2, "successful_pages": 2, "failed_pages": 0, "pending_pages": 0, "empty_pages": 0, "records": 2, "held_records": 0, "duplicate_records": 0, "skipped": {}, "pagination_ended": {}}, "fields": {"records": {"ref": 1.0, "title": 1.0, "file": 0.5}}, "warnings": [], "unmet": [], "error": null, "outputs": ["out.json"], "baseline": null, "shrank": false, "withheld": false, "max_pages_reached": null, "datasets": {"records": 2}, "failure_kinds": {}, "replayable": {}, "skipped_examples": {}, "timeline": {"step": 0.1, "pages": [0, 1, 1], "failed": [0, 0, 0]}}');
INSERT INTO "runs" VALUES(2,'{"number": 2, "began": 1798281618.0850365, "previous": "2026-12-26T10:40:15Z", "policy": {"rate": 0, "per_host": 2, "backoff": 0.5, "obey_robots": true, "max_pages": null, "max_depth": null, "offline": false}, "spider": "2e5e13d0c375ef2bb417ae70339389ea", "seed_files": "", "layout": {"datasets": {"records": {"key": ["ref"], "columns": ["ref", "title", "file"]}}, "fields": {"start": ["ref", "title", "file"]}, "makes_records": true, "tags": [], "incremental": true}, "status": "completed", "finished": true, "clean": false, "ended": 1798281618.176189, "duration": 0.09115242958068848, "command_began": null, "last_commit": 1798281618.1575727, "seed_chunks": 1, "seeded": true, "replays": 0, "replaying": false, "shelf": 0, "stale_ranks": false, "has_parked": false, "robots_ignored": false, "request_count": 1, "result_count": 2, "task_count": 0, "cookie_version": 1, "admitted": 1, "waiting": 0, "done": 1, "failed": 0, "records": 1, "inputs": ["02935981f487c74068a69d6fafb7d5d1", "2afb9b83f9314e5d029766197f539792"], "verdict": [false, true, false], "history": [2, false, 0, ["2afb9b83f9314e5d029766197f539792"]], "spider_parts": {"each": "557fa501", "fields.ref": "3f50c013", "fields.title": "90d1f1c0", "fields.file": "3ad8e985", "incremental": "5e952b6e", "key": "d61f31f5", "seeds": "312801d2"}, "sessions": {"has_own": true, "login": {"version": 0, "step": "start", "request": null, "hops": 0, "attempts": 0, "count": 0, "form_url": "", "renewed_for": []}, "accepted": false, "refusal": null}}','{"ok": false, "spider": "spider", "run": 2, "status": "completed", "progress": 1.0, "duration": 0.091, "speed": 10.97, "began": "2026-12-26T10:40:18Z", "ended": "2026-12-26T10:40:18Z", "stats": {"requested_pages": 1, "successful_pages": 1, "failed_pages": 0, "pending_pages": 0, "empty_pages": 0, "records": 3, "held_records": 0, "duplicate_records": 0, "skipped": {}, "pagination_ended": {}}, "fields": {"records": {"ref": 1.0, "title": 0.6667, "file": 0.3333}}, "warnings": [{"message": "This run is withheld: outputs that were already there are as they were. If its records are right, accept them with `collector publish spider.yaml`.", "field": null, "sample": null, "count": 1, "url": null}, {"message": "This run did not move run.watermark, because it did not meet `expect`. The next run starts from the same point, unless you run `collector publish spider.yaml`.", "field": null, "sample": null, "count": 1, "url": null}], "unmet": ["title is filled in 66.6% of the records; expect.filled asks for 90%."], "error": null, "outputs": [], "baseline": {"run": 1, "records": 2}, "shrank": false, "withheld": true, "max_pages_reached": null, "datasets": {"records": 3}, "failure_kinds": {}, "replayable": {}, "skipped_examples": {}, "timeline": {"step": 0.1, "pages": [1], "failed": [0]}}');
CREATE TABLE seeded (name TEXT PRIMARY KEY, by_redirect SMALLINT NOT NULL);
INSERT INTO "seeded" VALUES('127.0.0.1',0);
INSERT INTO "seeded" VALUES('http://127.0.0.1:8471',0);
CREATE TABLE sessions (name TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE tallies (
    run BIGINT NOT NULL,
    writer BIGINT NOT NULL,
    tally TEXT NOT NULL,
    PRIMARY KEY (run, writer)
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    tag TEXT NOT NULL,
    state SMALLINT NOT NULL,
    size BIGINT NOT NULL,
    ready_at DOUBLE PRECISION NOT NULL,
    fence BIGINT NOT NULL DEFAULT 0,
    lease_until DOUBLE PRECISION,
    attempts INTEGER NOT NULL DEFAULT 0,
    failure TEXT
);
CREATE TABLE wakeups (host TEXT NOT NULL, due DOUBLE PRECISION NOT NULL);
CREATE TABLE watermarks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "watermarks" VALUES('2afb9b83f9314e5d029766197f539792 ref','2');
CREATE INDEX requests_queued ON requests (host, ready_at, id) WHERE state = 1;
CREATE INDEX requests_leased ON requests (host) WHERE state = 2;
CREATE INDEX requests_waiting ON requests (id) WHERE state = 0;
CREATE INDEX requests_site ON requests (site) WHERE site IS NOT NULL;
CREATE INDEX requests_parked ON requests (key) WHERE state = 3;
CREATE INDEX hosts_due ON hosts (due) WHERE due IS NOT NULL;
CREATE INDEX cookies_version ON cookies (version);
CREATE INDEX results_request ON results (request, id);
CREATE INDEX tasks_request ON tasks (request);
CREATE INDEX tasks_state ON tasks (state, tag, ready_at, id);
CREATE INDEX requests_session ON requests (session, state, ready_at, id) WHERE session IS NOT NULL;
CREATE INDEX requests_newly_queued ON requests (id) WHERE length(session) > 0 AND turn = 0 AND state = 1;
CREATE INDEX requests_turn_ended ON requests (id) WHERE turn = 1 AND state <> 1 AND state <> 2;
CREATE INDEX wakeups_host ON wakeups (host);
COMMIT;
