"""Brings a database up to this release's schema, in one transaction."""

import threading
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.store.transactions import Store

_ALEMBIC = threading.Lock()  # it keeps its state in globals, whichever database it works on


class NewerReleaseError(StoreError):
    """The database has a schema that this release does not know."""


def migrate(store: Store) -> None:
    with store.reading() as db:
        if _is_current(db):
            return
    with store.writing() as db:
        upgrade(db)


def upgrade(db: Connection, to: str = "heads") -> None:
    if not _is_current(db):  # of several processes that start together, the first does the work
        config = _config()
        config.attributes["connection"] = db
        with _ALEMBIC:
            command.upgrade(config, to)


def outdated_revision(db: Connection) -> str | None:
    """The revision that a database is at, if it has data and is due a migration."""
    return None if _is_current(db) else MigrationContext.configure(db).get_current_revision()


def is_blank(store: Store) -> bool:
    with store.reading() as db:
        return not MigrationContext.configure(db).get_current_heads()


def _is_current(db: Connection) -> bool:
    applied = set(MigrationContext.configure(db).get_current_heads())
    if applied - {script.revision for script in _scripts().walk_revisions()}:
        raise NewerReleaseError(
            "The database was written by a newer release of Dreamkin. Upgrade Dreamkin to open it."
        )
    return applied == set(_scripts().get_heads())


@cache
def _scripts() -> ScriptDirectory:
    return ScriptDirectory.from_config(_config())


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
