"""Everything that is particular to PostgreSQL.

A writer that names no circle holds one lock alone, as in SQLite, so what it reads stays true until it
commits. Those that name one share that lock, and each holds its circle's. Within a circle, ids are committed
in the order in which they were given. A reader waits for no one, and sees one moment.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import IsolationLevel, errors
from sqlalchemy import Connection, Table, create_engine, event, func, literal_column, make_url, select, text
from sqlalchemy.exc import DBAPIError, OperationalError

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store.postgres_dialect import DRIVER
from dreamkin_memory.store.scopes import OWNERS, NeedsSoleTurnError, Scope, overreach
from dreamkin_memory.store.tables import metadata

_LOCK = 0x4452_4D4B  # "DRMK"; each database on a server has advisory locks of its own
_UNAVAILABLE = (psycopg.OperationalError, errors.ReadOnlySqlTransaction)  # the latter from a standby

# What a URL does not say. Without these, a server that has vanished is waited for for hours.
_CONNECTION = {
    "application_name": "dreamkin",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}

# A frozen client is not always idle: it may have stopped half way through sending rows, or receiving them.
_EVICT = text("""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = :lock AND granted AND datname = current_database()
      AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => :seconds)
""")
_TAKE_OWNER = func.pg_advisory_xact_lock(literal_column(str(_LOCK)), literal_column("owner::int"))
_LOCK_OWNER = {kind: select(_TAKE_OWNER).select_from(owner.subquery()) for kind, owner in OWNERS.items()}
_LAST_ID = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))")
_SKIP_IDS = text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)")


class Postgres:
    in_process = False

    def __init__(self, settings: DatabaseSettings) -> None:
        assert settings.url
        url = make_url(settings.url.get_secret_value())
        host = url.host or url.query.get("host", "localhost")
        self.name = f"{host}{f':{url.port}' if url.port else ''}/{url.database}"  # never the password
        self._stall_seconds = settings.stall_seconds
        self.writers = settings.connections
        stall = round(settings.stall_seconds * 1000)
        self._limits = (
            f"SELECT set_config('idle_in_transaction_session_timeout', '{stall}', true),"
            f" set_config('lock_timeout', '{2 * stall}', true)"
        )
        self.engine = create_engine(
            url.set(drivername=DRIVER, query={**_CONNECTION, **url.query, "client_encoding": "utf8"}),
            pool_size=settings.connections,
            max_overflow=-1,
            pool_pre_ping=True,  # a restart that is over by the next call goes unnoticed
            use_native_hstore=False,
            hide_parameters=True,  # they hold what people said, and errors end up in logs
        )
        event.listen(self.engine, "connect", self._require_unicode)
        event.listen(self.engine, "before_cursor_execute", _keep_in_scope)

    def begin_reading(self, db: Connection) -> None:
        _begin(db, writing=False)

    def begin_writing(self, db: Connection) -> None:
        _begin(db, writing=True)
        with self._evicting(db):
            db.exec_driver_sql(f"{self._limits}, pg_advisory_xact_lock({_LOCK})")

    def begin_writing_within(self, db: Connection, scope: Scope) -> None:
        _begin(db, writing=True)
        with self._evicting(db):
            db.exec_driver_sql(f"{self._limits}, pg_advisory_xact_lock_shared({_LOCK})")
            # A statement of its own, so that it sees where the writer that it waited for has put the place.
            found = db.execute(_LOCK_OWNER[scope.kind], vars(scope)).first()
        if found is None:
            raise NeedsSoleTurnError("its place is new")
        db.execution_options(scoped=True)

    def collided(self, error: DBAPIError) -> bool:
        return isinstance(error.orig, errors.DeadlockDetected | errors.UniqueViolation)

    @contextmanager
    def _evicting(self, db: Connection) -> Iterator[None]:
        """If a lock is not had in time, cut off any writer that has frozen, for the sake of the next try."""
        try:
            yield
        except OperationalError as error:
            if isinstance(error.orig, errors.LockNotAvailable):
                db.rollback()
                db.execute(_EVICT, {"lock": _LOCK, "seconds": self._stall_seconds})
            raise

    def begin_writing_aside(self, db: Connection) -> None:
        _begin(db, writing=True)
        db.exec_driver_sql(self._limits)

    def last_ids(self, db: Connection, tables: Sequence[Table] = ()) -> dict[str, int]:
        tables = tables or metadata.sorted_tables
        counted = [table.name for table in tables if table.autoincrement_column is not None]
        return {table: last for table in counted if (last := db.scalar(_LAST_ID, {"table": table}))}

    def skip_ids(self, db: Connection, last: Mapping[str, int]) -> None:
        own = self.last_ids(db)
        for table, used in last.items():
            if used > own.get(table, 0):
                db.execute(_SKIP_IDS, {"table": table, "last": used})

    def empty(self, db: Connection) -> None:
        """Empty every table.

        Readers wait until the commit. One that is already under way can deadlock with this, and win.
        """
        for tries_left in reversed(range(20)):
            try:
                with db.begin_nested():
                    db.exec_driver_sql(f"TRUNCATE {_every_table(db)}")
            except OperationalError as error:
                if not (tries_left and isinstance(error.orig, errors.DeadlockDetected)):
                    raise
            else:
                return

    def wait_until_filled(self, db: Connection) -> None:
        """Wait for a restore to end.

        Before a reader's first query: a snapshot taken between `empty` and its commit shows no rows.
        """
        db.exec_driver_sql(f"LOCK TABLE {_every_table(db)} IN ACCESS SHARE MODE")

    def analyse(self, db: Connection) -> None:
        """Tell the planner what newly filled tables hold."""
        db.exec_driver_sql(f"ANALYZE {_every_table(db)}")

    def scrub(self) -> None:
        """Do nothing.

        The server reuses the space of erased rows in its own time, and offers no way to blank it.
        """

    def explain(self, error: DBAPIError) -> str | None:
        cause = error.orig
        if isinstance(cause, errors.LockNotAvailable):
            remedy = "Another process has been writing for a long time. Try again."
        elif isinstance(cause, errors.InsufficientPrivilege | errors.InvalidSchemaName):
            remedy = "Make the user in database.url the owner of the database."
        elif isinstance(cause, errors.DataCorrupted | errors.IndexCorrupted | errors.UndefinedTable):
            remedy = "It is damaged. Point database.url at an empty database, and run dreamkin restore."
        elif isinstance(cause, errors.DuplicateTable):
            remedy = "Another program uses this database. Give Dreamkin one of its own."
        elif isinstance(cause, _UNAVAILABLE) or error.connection_invalidated or _unconnected(error):
            remedy = "Check that it is running and has room, and that database.url is right."
        else:
            return None
        said = str(cause).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        return f"PostgreSQL at {self.name} cannot be used ({said}). {remedy}"

    def _require_unicode(self, connection: psycopg.Connection[Any], record: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise StoreError(
                f"The database at {self.name} is in {encoding}, which cannot hold all that people write. "
                "Make one with: createdb --encoding UTF8 --template template0 NAME"
            )

    def durability_off(self) -> list[str]:
        """List the server's settings that are off, and without which a crash can lose a commit."""
        with self.engine.connect() as db:
            return [
                name
                for name in ("fsync", "synchronous_commit")
                if db.exec_driver_sql(f"SHOW {name}").scalar_one() == "off"
            ]


def _keep_in_scope(db: Connection, cursor: object, statement: str, *_: object) -> None:
    if db.get_execution_options().get("scoped") and (change := overreach(statement)):
        raise NeedsSoleTurnError(change)


def _every_table(db: Connection) -> str:
    return ", ".join(map(db.dialect.identifier_preparer.format_table, metadata.sorted_tables))


def _begin(db: Connection, *, writing: bool) -> None:
    connection = db.connection.driver_connection
    assert connection
    # A writer's snapshot must not be taken before it has the lock, so each of its statements takes a new one.
    connection.isolation_level = IsolationLevel.READ_COMMITTED if writing else IsolationLevel.REPEATABLE_READ
    connection.read_only = not writing


def _unconnected(error: DBAPIError) -> bool:
    """Whether an error came before any connection was tried. An option in the URL was refused."""
    return error.statement is None and isinstance(error.orig, psycopg.ProgrammingError)
