"""Everything that is particular to SQLite, encrypted by SQLCipher."""

import logging
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    BinaryExpression,
    CollectionAggregate,
    Connection,
    ExceptionContext,
    QueuePool,
    create_engine,
    event,
)
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.sql.operators import any_op, eq
from sqlcipher3 import dbapi2

from dreamkin_memory.base.errors import StoreError

# Without this, SQLite hands the id of a deleted last row to the next one.
NEVER_REUSE_IDS: dict[str, Any] = {"sqlite_autoincrement": True}

_BUSY_SECONDS = 60
_STATEMENTS = 500  # kept prepared; each length of an `IN (…)` makes another
_SYNCHRONOUS = "FULL"  # a commit survives a power cut
_CACHE_KILOBYTES = 16_000  # of decrypted pages, for each connection
_PAGE_BYTES = 4096
_SALT_BYTES = 16  # a file begins with them, and every page's checksum depends on them
_SALT_NOTE = "-salt"
_UNREADABLE = "part of it is missing or cannot be read"

logger = logging.getLogger(__name__)


class WrongKeyError(StoreError):
    """The file shows no sign of damage, and the key opens none of it."""


class DamagedError(StoreError):
    """The file is not as it was written."""

    def __init__(self, path: Path, sign: str) -> None:
        super().__init__(
            f"{path} is damaged: {sign}. Run dreamkin restore with a backup, which keeps this file aside."
        )
        self.path, self.sign = path, sign


class _Compiler(SQLiteCompiler):
    def limit_clause(self, select: object, **options: object) -> str:
        """Write a limit that SQLite need not plan again.

        SQLite plans a statement anew each time that it is run, if its limit is a bare parameter.
        """
        clause: str = super().limit_clause(select, **options)  # type: ignore[no-untyped-call]
        return clause.replace("LIMIT", "LIMIT 0 +")

    def visit_binary(self, binary: BinaryExpression[Any], *more: object, **options: object) -> str:
        """Write `= ANY (list)`, which SQLite lacks. The list is bound as JSON."""
        if isinstance(binary.right, CollectionAggregate) and (binary.operator, binary.right.operator) == (
            eq,
            any_op,
        ):
            column, listed = (self.process(each, **options) for each in (binary.left, binary.right.element))
            return f"{column} IN (SELECT value FROM json_each{listed})"
        written: str = super().visit_binary(binary, *more, **options)  # type: ignore[no-untyped-call]
        return written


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
        event.listen(self.engine, "handle_error", self._name_damage)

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

    def verify(self) -> None:
        """Read every page, table and index, and raise `DamagedError` unless all are sound."""
        with _naming_damage(self._path), closing(self._connect()) as connection:
            _check_pages(connection, self._path)
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedError(self._path, "its tables and indexes disagree")

    def note_salt(self) -> None:
        """Keep a copy of the file's first bytes, which are no secret.

        Without it, damage to them cannot always be told from a wrong key.
        """
        with _naming_damage(self._path), closing(self.engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute("PRAGMA cipher_salt")
            salt = cursor.fetchall()[0][0]
        if salt != _noted_salt(self._path):
            _beside(self._path, _SALT_NOTE).write_text(salt, encoding="ascii")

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
        """Write a copy as of one moment. Damage may be copied as zeros, so verify both."""
        with _naming_damage(self._path), closing(self._connect()) as source:
            Sqlite(path, self._key)._copy(source)

    def fill_from(self, path: Path, key: str | None = None) -> None:
        """Become a copy of a database at rest, which is checked and not written to."""
        require_content(path)
        journalled = _beside(path, "-wal").exists()  # if not, it may be on a read-only disk
        address = path.absolute().as_uri() + ("" if journalled else "?immutable=1")
        with _naming_damage(path), closing(dbapi2.connect(address, uri=True)) as source:
            _unlock(source, path, key or self._key)
            if not source.execute("SELECT 1 FROM sqlite_master WHERE name = 'messages'").fetchone():
                raise StoreError(f"{path} holds no Dreamkin data.")
            _check_pages(source, path)
            self._copy(source)

    def _copy(self, source: "dbapi2.Connection") -> None:
        try:
            with closing(self._connect()) as target:
                source.backup(target)
        except dbapi2.OperationalError as error:
            raise StoreError(
                f"Cannot write the copy ({error}). Check that the disk has room, then try again."
            ) from None

    def _name_damage(self, context: ExceptionContext) -> None:
        if _shows_damage(context.original_exception):
            raise DamagedError(self._path, _UNREADABLE)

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
            f"synchronous = {_SYNCHRONOUS}",
            "temp_store = MEMORY",
            f"cache_size = -{_CACHE_KILOBYTES}",
        ):
            connection.execute(f"PRAGMA {pragma}")
        if self._exclusive:
            _shut_others_out(connection, self._path)
        return connection


def require_content(path: Path) -> None:
    """Refuse a file of no bytes, which SQLite would take for a new database."""
    if not path.stat().st_size:
        raise DamagedError(path, "it is empty")


def require_unused(path: Path) -> None:
    """Refuse while another process has a file open, whether or not the file can be read.

    This process must not have it open. Windows refuses by itself to replace such a file.
    """
    if sys.platform != "win32":
        import fcntl

        with path.open("r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                raise _in_use(path) from None


def _in_use(path: Path) -> StoreError:
    return StoreError(f"{path} is in use. Stop the bot and every other Dreamkin command first.")


def files_of(path: Path) -> list[Path]:
    """List a database's file, and those that are kept beside it."""
    return [file for end in ("", "-wal", "-shm", _SALT_NOTE) if (file := _beside(path, end)).exists()]


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _noted_salt(path: Path) -> str:
    note = _beside(path, _SALT_NOTE)
    return note.read_text(encoding="ascii", errors="replace") if note.exists() else ""


def _shows_damage(error: BaseException) -> bool:
    """SQLCipher reports some pages that fail their checksum as a lack of memory."""
    return type(error) is dbapi2.DatabaseError or isinstance(error, MemoryError)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (dbapi2.DatabaseError, MemoryError) as error:
        if _shows_damage(error):
            raise DamagedError(path, _UNREADABLE) from None
        raise StoreError(f"{path} cannot be used ({error}). Check its disk and permissions.") from None


def _bad_pages(connection: "dbapi2.Connection") -> set[str]:
    return {complaint for (complaint,) in connection.execute("PRAGMA cipher_integrity_check")}


def _check_pages(connection: "dbapi2.Connection", path: Path) -> None:
    """Check every page of the file against its checksum.

    One that a running bot was just writing, or has a newer copy of in its log, passes at the second look.
    """
    if bad := _bad_pages(connection):
        with suppress(dbapi2.DatabaseError):
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        if bad := bad & _bad_pages(connection):
            raise DamagedError(path, f"{len(bad):,} of its pages cannot be read")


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
        raise _in_use(path) from None


def _unlock(connection: "dbapi2.Connection", path: Path, key: str) -> int:
    """Give a connection its key, and return how many tables it then sees."""
    connection.execute(f"PRAGMA key = {_key_literal(key)}")
    connection.execute("PRAGMA cipher_log_level = NONE")
    try:
        return int(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])
    except dbapi2.OperationalError:
        connection.close()
        raise
    except (dbapi2.DatabaseError, MemoryError):
        with closing(connection):
            raise _why_locked(connection, path) from None


def _why_locked(connection: "dbapi2.Connection", path: Path) -> StoreError:
    """Tell damage from a wrong key, under which a file is whole pages of noise that all fail their check."""
    pages, rest = divmod(path.stat().st_size, _PAGE_BYTES)
    if rest:
        return DamagedError(path, "it is cut short, or is no database")
    if len(_bad_pages(connection)) < pages:
        return DamagedError(path, _UNREADABLE)
    (salt,) = connection.execute("PRAGMA cipher_salt").fetchone()
    if len(set(bytes.fromhex(salt))) < _SALT_BYTES // 2:  # too regular to be random
        return DamagedError(path, "its beginning has been overwritten")
    if _noted_salt(path) not in ("", salt):
        return DamagedError(path, "its beginning has been overwritten, or it is another installation's")
    return WrongKeyError(f"The key does not open {path}.")


def _key_literal(key: str) -> str:
    """Write a key as SQLCipher takes it.

    64 hex digits are the key itself. Anything else is a passphrase, which SQLCipher stretches slowly.
    """
    if re.fullmatch(r"[0-9a-fA-F]{64}", key):
        return f"\"x'{key}'\""
    return "'" + key.replace("'", "''") + "'"
