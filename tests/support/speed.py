"""Spares each test the work that libraries repeat for every new client, and that no test is about."""

import gc
import ssl
from functools import cache, partial

import pytest
from jinja2 import FileSystemBytecodeCache
from qdrant_client.embed import type_inspector

from dreamkin_bot.web import rendering
from dreamkin_memory.store import sqlite


def pytest_collection_finish():
    """Keep the garbage collector from walking every imported library again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


def pytest_sessionfinish():
    gc.freeze()  # pytest collects five times more as it ends


@pytest.fixture(scope="session", autouse=True)
def _set_libraries_up_once(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # Each Qdrant client copies the whole of the API's schema.
        patch.setattr(type_inspector, "ModelSchemaParser", cache(type_inspector.ModelSchemaParser))
        # Each site compiles its pages.
        compiled = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("pages")))
        patch.setattr(rendering, "Environment", partial(rendering.Environment, bytecode_cache=compiled))
        # No test cuts the power, so no commit need wait for the disk.
        patch.setattr(sqlite, "_SYNCHRONOUS", "OFF")
        yield


@pytest.fixture(autouse=True)
def _no_certificate_authorities(request, monkeypatch):
    """Each HTTP client reads them all, which only a download needs."""
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)
