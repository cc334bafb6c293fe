"""DBOS is kept from loading pickles, by a patch of one of its private names."""

import base64
import pickle

import pytest
from dbos import DBOSPortableJSONSerializer, _serialization

from webhand.batch.database import BatchDatabase
from webhand.batch.queue import RowQueue
from webhand.batch.store import BatchStore, create_tables
from webhand.errors import UnsupportedVersionError, WebhandError


@pytest.fixture
def queue(tmp_path):
    database = BatchDatabase(tmp_path / "batch.sqlite")
    with database.open():
        create_tables(database)
        store = BatchStore(database, "local")
        store.add_worker("me", 1)
        yield (queue := RowQueue(store, "me", None))
        queue.stop()


def test_a_pickle_in_the_database_is_not_loaded_once_the_queue_has_started(queue, monkeypatch):
    def load():
        stored = base64.b64encode(pickle.dumps(1)).decode()
        return _serialization.deserialize_value(stored, "py_pickle", DBOSPortableJSONSerializer())

    monkeypatch.setattr(_serialization, "DBOSDefaultSerializer", _serialization.DefaultSerializer())  # not yet patched
    assert load() == 1
    queue.start(None)
    with pytest.raises(WebhandError, match="never loads"):
        load()


def test_the_queue_does_not_start_if_dbos_has_renamed_what_is_patched(queue, monkeypatch):
    monkeypatch.delattr(_serialization, "DBOSDefaultSerializer")
    with pytest.raises(UnsupportedVersionError, match="version of dbos"):
        queue.start(None)
