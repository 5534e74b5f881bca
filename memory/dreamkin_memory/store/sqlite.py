"""Everything that is particular to SQLite, encrypted by SQLCipher."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlcipher3 import dbapi2

from dreamkin_memory.base.errors import StoreError

# Without this, SQLite hands the id of a deleted last row to the next one.
NEVER_REUSE_IDS: dict[str, Any] = {"sqlite_autoincrement": True}

_BUSY_SECONDS = 60
_STATEMENTS = 500  # kept prepared; each length of an `IN (…)` makes another
_CACHE_KILOBYTES = 16_000  # of decrypted pages, for each connection

logger = logging.getLogger(__name__)


class WrongKeyError(StoreError):
    """The key does not open the file. A file that is no database looks the same."""


class _Compiler(SQLiteCompiler):
    def limit_clause(self, select: object, **options: object) -> str:
        """Write a limit that SQLite need not plan again.

        SQLite plans a statement anew each time that it is run, if its limit is a bare parameter.
        """
        clause: str = super().limit_clause(select, **options)  # type: ignore[no-untyped-call]
        return clause.replace("LIMIT", "LIMIT 0 +")


class Sqlite:
    in_process = True

    def __init__(self, path: Path, key: str, *, exclusive: bool = False) -> None:
        self._path = path
        self._exclusive = exclusive
        self._key = key
        self.engine = create_engine(
            "sqlite://",
            module=dbapi2,
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=8,
            pool_use_lifo=True,  # the connection used last has the most pages decrypted
            max_overflow=-1,
            hide_parameters=True,  # they hold what people said, and errors end up in logs
        )
        self.engine.dialect.statement_compiler = _Compiler

    def begin_reading(self, db: Connection) -> None:
        db.connection.cursor().execute("BEGIN")  # which cannot fail, so it is spared SQLAlchemy's attention

    def begin_writing(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def begin_writing_aside(self, db: Connection) -> None:
        self.begin_writing(db)

    def explain(self, error: DBAPIError) -> str | None:
        if not isinstance(error, OperationalError):
            return None
        return f"The database cannot be used ({error.orig}). Check its disk and permissions, then try again."

    def last_ids(self, db: Connection) -> dict[str, int]:
        return {row.name: row.seq for row in db.exec_driver_sql("SELECT name, seq FROM sqlite_sequence")}

    def skip_ids(self, db: Connection, last: Mapping[str, int]) -> None:
        own = self.last_ids(db)
        for table, used in last.items():
            db.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
            db.exec_driver_sql(
                "INSERT INTO sqlite_sequence VALUES (?, ?)", (table, max(used, own.get(table, 0)))
            )

    def scrub(self) -> None:
        """Empty the write-ahead log.

        `secure_delete` blanks the pages, but their old versions stay in the write-ahead log until this.
        """
        connection = self.engine.raw_connection()
        try:
            cursor = connection.cursor()
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchall()[0][0]:
                logger.warning(
                    "A long read kept erased pages in the write-ahead log, encrypted. "
                    "They go at the next erasure, or when Dreamkin stops."
                )
        finally:
            connection.close()

    def beside(self, path: Path) -> "Sqlite":
        """Another database with the same key."""
        return Sqlite(path, self._key)

    @contextmanager
    def alone(self) -> Iterator["Sqlite"]:
        """This database, for one connection and no other. It is refused while anything else has it open."""
        self.engine.dispose()
        only = Sqlite(self._path, self._key, exclusive=True)
        try:
            yield only
        finally:
            only.engine.dispose()

    def copy_to(self, path: Path) -> None:
        self.beside(path).fill_from(self._path)

    def fill_from(self, path: Path, key: str | None = None, *, check: bool = False) -> None:
        """Become a copy of another database as it stood at one moment. Only one at rest can be checked."""
        try:
            with closing(dbapi2.connect(path, timeout=_BUSY_SECONDS)) as source:
                _unlock(source, path, key or self._key)
                if not source.execute("SELECT 1 FROM sqlite_master WHERE name = 'messages'").fetchone():
                    raise WrongKeyError(f"{path} holds no Dreamkin data.")
                # A page that fails its checksum would otherwise be copied as zeros.
                if check and source.execute("PRAGMA cipher_integrity_check").fetchone():
                    raise dbapi2.DatabaseError("it is damaged")
                with closing(self._connect()) as target:
                    source.backup(target)
        except dbapi2.DatabaseError as error:
            raise StoreError(
                f"Cannot copy {path} ({error}). Check that it is whole, and that the disk has room."
            ) from None

    def _connect(self) -> "dbapi2.Connection":
        # The driver's own transactions start too late and lose concurrent updates, so we start them.
        connection = dbapi2.connect(
            self._path,
            isolation_level=None,
            check_same_thread=False,
            timeout=_BUSY_SECONDS,
            cached_statements=_STATEMENTS,
        )
        tables = _unlock(connection, self._path, self._key)
        if not tables:
            _use_write_ahead_log(connection)
        for pragma in (
            "foreign_keys = ON",
            "secure_delete = ON",
            "synchronous = FULL",
            "temp_store = MEMORY",
            f"cache_size = -{_CACHE_KILOBYTES}",
        ):
            connection.execute(f"PRAGMA {pragma}")
        if self._exclusive:
            _shut_others_out(connection, self._path)
        return connection


def _use_write_ahead_log(connection: "dbapi2.Connection") -> None:
    """Switch a new file to WAL. SQLite does not wait for this lock as it does for others, so we do."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except dbapi2.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != dbapi2.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _shut_others_out(connection: "dbapi2.Connection", path: Path) -> None:
    """Take the file for this connection alone.

    With a write-ahead log, even an idle connection holds a lock that this one cannot pass.
    """
    try:
        connection.executescript(
            "PRAGMA busy_timeout = 200; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
        )
    except dbapi2.OperationalError:
        connection.close()
        raise StoreError(f"{path} is in use. Stop the bot and every other Dreamkin command first.") from None


def _unlock(connection: "dbapi2.Connection", path: Path, key: str) -> int:
    """Return how many tables there are."""
    connection.execute(f"PRAGMA key = {_key_literal(key)}")
    connection.execute("PRAGMA cipher_log_level = NONE")
    try:
        return int(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])
    except dbapi2.OperationalError:
        connection.close()
        raise
    except dbapi2.DatabaseError:
        connection.close()
        raise WrongKeyError(f"The key does not open {path}.") from None


def _key_literal(key: str) -> str:
    """Write a key as SQLCipher takes it.

    64 hex digits are the key itself. Anything else is a passphrase, which SQLCipher stretches slowly.
    """
    if re.fullmatch(r"[0-9a-fA-F]{64}", key):
        return f"\"x'{key}'\""
    return "'" + key.replace("'", "''") + "'"
