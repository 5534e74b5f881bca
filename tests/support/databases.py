"""Gives each test a database of its own, copied from one that is migrated once in a run.

A test runs on SQLite, unless it is marked `postgres` or `both_databases`. `--database postgres` moves all the
others there too, but for those marked `sqlite`.
"""

from contextlib import closing, contextmanager
from functools import partial

import psycopg
import pytest
from sqlalchemy import make_url

from dreamkin_bot.runtime import storage
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store import sqlite
from dreamkin_memory.store.migrations import migrate
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.transactions import Store
from tests.support.servers import server_url, unique_name

_TEMPLATE_KEY = "00" * 32
_MARKS = {
    "both_databases": ["sqlite", "postgres"],
    "postgres": ["postgres"],
    "sqlite": ["sqlite"],
}


class _SharedStatements(dict):
    """Compiled SQL for every test's engine. SQLAlchemy's own key starts with the engine's dialect object."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


@pytest.fixture(scope="session", autouse=True)
def _compile_each_statement_once():
    """Compiling them again for each test's database took a fifth of the suite's time."""
    sharing = partial(sqlite.create_engine, execution_options={"compiled_cache": _SharedStatements()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite, "create_engine", sharing)
        yield


def pytest_addoption(parser):
    parser.addoption(
        "--database", choices=["sqlite", "postgres"], default="sqlite", help="for unmarked tests"
    )


def pytest_configure(config):
    for mark, databases in _MARKS.items():
        config.addinivalue_line("markers", f"{mark}: runs on {' and '.join(databases)}")
    config.addinivalue_line("markers", "unmigrated: starts from nothing, and not from the template")


def _databases_of(node):
    """The nearest mark decides, so a test can differ from its module."""
    marked = (_MARKS[mark.name] for mark in node.iter_markers() if mark.name in _MARKS)
    return next(marked, [node.config.getoption("database")])


def pytest_generate_tests(metafunc):
    if len(databases := _databases_of(metafunc.definition)) > 1:
        metafunc.parametrize("database", databases, indirect=True)


@pytest.fixture
def database(request):
    """Which one this run of the test is on: "sqlite" or "postgres"."""
    return getattr(request, "param", None) or _databases_of(request.node)[0]


@contextmanager
def _made_on_server(template, options=""):
    server, name = server_url("TEST_POSTGRES_URL"), unique_name()
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _postgres_template():
    with _made_on_server("template0") as url:
        with closing(Store(Postgres(DatabaseSettings(url=url)))) as store:
            migrate(store)
        yield make_url(url).database


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "dreamkin.db"
    with closing(Store(Sqlite(path, _TEMPLATE_KEY))) as store:
        migrate(store)
    return path


@pytest.fixture
def new_postgres(request):
    """Make a database that lasts as long as the test, and return its URL."""

    def make(*, migrated=True, options=""):
        template = request.getfixturevalue("_postgres_template") if migrated else "template0"
        made = _made_on_server(template, options)
        url = made.__enter__()
        request.addfinalizer(lambda: made.__exit__(None, None, None))
        return url

    return make


@pytest.fixture
def database_url(request, database, new_postgres, monkeypatch):
    """None for SQLite, whose file is made, with whatever key the test has chosen, when it is first opened."""
    migrated = not request.node.get_closest_marker("unmigrated")

    def from_template(path, key):
        backend = Sqlite(path, key)
        if not path.exists():
            backend.fill_from(template, _TEMPLATE_KEY)
        return backend

    if migrated:
        template = request.getfixturevalue("_sqlite_template")
        monkeypatch.setattr(storage, "Sqlite", from_template)
    return new_postgres(migrated=migrated) if database == "postgres" else None
