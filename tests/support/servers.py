"""The real servers that some tests need. Each is named by a variable, and `make test-all` starts them."""

import os
import uuid
from contextlib import closing

import pytest


def missing(what):
    """Skip a test and say why, unless this run must be complete."""
    if os.environ.get("TEST_REQUIRE_ALL") == "1":
        pytest.fail(f"TEST_REQUIRE_ALL is set, but {what}", pytrace=False)
    pytest.skip(f"{what}; `make test-all` provides it")


def server_url(variable):
    return os.environ.get(variable) or missing(f"{variable} names no server")


def unique_name():
    return f"dreamkin_test_{uuid.uuid4().hex[:12]}"


@pytest.fixture
def redis_url():
    """Tests run side by side on this server, so each keeps to keys of its own: see `unique_name`."""
    return server_url("TEST_REDIS_URL")


@pytest.fixture(autouse=True)
def _qdrant_server(home, monkeypatch):
    """With `TEST_QDRANT_URL`, every test keeps its vectors on that server, under a prefix of its own."""
    if not (url := os.environ.get("TEST_QDRANT_URL")):
        yield
        return
    from qdrant_client import QdrantClient

    prefix = unique_name()
    monkeypatch.setenv("DREAMKIN_QDRANT__URL", url)
    monkeypatch.setenv("DREAMKIN_QDRANT__PREFIX", prefix)
    yield
    with closing(QdrantClient(url, check_compatibility=False)) as client:
        for collection in client.get_collections().collections:
            if collection.name.startswith(prefix):
                client.delete_collection(collection.name)
