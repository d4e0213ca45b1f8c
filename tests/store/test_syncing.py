import os
import threading
from contextlib import closing

from collector.store.backends.sqlite import SqliteDatabase


def test_the_log_is_synced_in_the_background_and_goes_with_the_connection(tmp_path, monkeypatch):
    synced, files = threading.Event(), set()

    def fsync(descriptor):
        files.add(os.fstat(descriptor).st_ino)
        synced.set()

    log = tmp_path / "state.db-wal"
    with closing(SqliteDatabase(tmp_path / "state.db")) as db:
        db.write(lambda: db.query("CREATE TABLE numbers (number INTEGER)"))
        monkeypatch.setattr(os, "fsync", fsync)
        with db.syncing():
            db.write(lambda: db.query("INSERT INTO numbers VALUES (7)"))
            assert synced.wait(30)
        assert files == {log.stat().st_ino}
    assert not log.exists()
    with closing(SqliteDatabase(tmp_path / "state.db")) as db:
        assert db.value("SELECT number FROM numbers") == 7
