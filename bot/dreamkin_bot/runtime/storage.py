"""Opens an installation's database: finds its key, and backs it up before it is migrated."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from dreamkin_bot import console
from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.config.upgrading import upgrade_notice
from dreamkin_memory import (
    BackupFolder,
    CopyKind,
    DamagedError,
    DreamkinError,
    Sqlite,
    Store,
    StoreError,
    WrongKeyError,
    any_process_beats,
    back_up,
    is_blank,
    migrate,
    outdated_revision,
    reading_file,
    require_content,
    sweep_drafts,
)


def moving_note(home: Home) -> Path:
    """Give the file that says where the data has gone, so that no process goes on with the old database or
    begins a new one.
    """
    return home.data / "moved"


def backup_folder(home: Home, settings: Settings) -> BackupFolder:
    return BackupFolder(home.data / settings.backups.folder.expanduser(), settings.backups.keep_days)


def open_store(home: Home, settings: Settings) -> Store:
    """Open the database, and migrate it.

    One that is empty, that the key does not open, or that a newer release wrote, is refused untouched.
    """
    sweep_drafts(home.data)
    if not settings.database.url:
        return Store(open_file(home, settings))
    from dreamkin_memory import Postgres  # its driver is slow to import

    with _writing_home():
        home.data.mkdir(mode=0o700, parents=True, exist_ok=True)  # for the files that are kept beside it
    server = Postgres(settings.database)
    store = Store(server)
    with _closed_on_failure(store):
        if home.database.exists() and is_blank(store):
            raise StoreError(
                f"Your data is in {home.database}, and the database at {server.name} is empty. "
                "Run dreamkin move, or take that file away to start afresh."
            )
        _migrate(store, home, settings)
    return store


def open_file(home: Home, settings: Settings) -> Sqlite:
    _refuse_if_moved(home)
    key = find_key(home, settings)
    try:
        with _turn_to_prepare(home):
            if home.database.exists():
                require_content(home.database)
            file = Sqlite(home.database, key)
            file.note_salt()  # which also makes a new file, before another process can find it empty
        with _closed_on_failure(store := Store(file)):
            _migrate(store, home, settings)
            _refuse_if_moved(home)  # this may have been waiting for a move to end
    except WrongKeyError:
        origin = "DREAMKIN_KEY" if settings.key else home.key_file
        raise WrongKeyError(
            f"The key in {origin} does not open {home.database}. Use the key that it was made with."
        ) from None
    return file


def _migrate(store: Store, home: Home, settings: Settings) -> None:
    with _turn_to_prepare(home):
        with store.reading() as db:
            outdated = outdated_revision(db)
            if outdated and any_process_beats(db):
                raise StoreError(
                    "An earlier release of Dreamkin is using the database, so it was not upgraded. "
                    "Stop that first. If it has just crashed, try again in half a minute."
                )
        backing_up = outdated and settings.backups.before_upgrade
        backup = _back_up_outdated(store, home, settings) if backing_up else None
        migrate(store)
    if outdated:
        console.tell(upgrade_notice(settings, backup))


def _back_up_outdated(store: Store, home: Home, settings: Settings) -> Path:
    try:
        target = backup_folder(home, settings).new_path(CopyKind.UPGRADE, datetime.now(UTC))
        back_up(store, target, find_key(home, settings), outdated=True)
    except DamagedError:
        raise
    except (DreamkinError, OSError) as error:
        raise StoreError(
            f"The database was not upgraded, since its backup failed: {str(error).rstrip('.')}. "
            "Mend that, or set backups.before_upgrade to false."
        ) from None
    return target


@contextmanager
def _turn_to_prepare(home: Home) -> Iterator[None]:
    """Of several processes that start together, one makes or upgrades the database while the rest wait."""
    with _writing_home(), FileLock(home.data / "starting.lock"):
        yield


def find_key(home: Home, settings: Settings) -> str:
    """The key of the SQLite database and of backups. It and the data folder are made on first use."""
    with _writing_home():
        key = settings.key.get_secret_value() if settings.key else _key_from_file(home)
        home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    return key


def _refuse_if_moved(home: Home) -> None:
    if (note := moving_note(home)).exists():
        raise StoreError(
            f"The data has moved to PostgreSQL at {note.read_text(encoding='utf-8').strip()}. "
            f"Set database.url, or delete {note} to go back to SQLite as it was."
        )


@contextmanager
def _writing_home() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = f"{for_caller('Set DREAMKIN_HOME to', 'Give dreamkin.open')} a folder that you own."
        raise StoreError(f"Cannot write to {error.filename}: {error.strerror}. {remedy}") from None


@contextmanager
def _closed_on_failure(store: Store) -> Iterator[None]:
    try:
        yield
    except StoreError:
        store.close()
        raise


def _key_from_file(home: Home) -> str:
    if not home.key_file.exists():
        if home.database.exists():
            raise StoreError(
                f"{home.database} is encrypted and its key is missing. "
                f"Restore {home.key_file}, or set DREAMKIN_KEY."
            )
        write_key(home.key_file, secrets.token_hex(32))
    with reading_file(home.key_file):
        key = home.key_file.read_text(encoding="utf-8-sig").strip()
    if not key:  # SQLCipher would take this to mean no encryption
        raise StoreError(f"The key file {home.key_file} is empty. Restore it, or set DREAMKIN_KEY.")
    return key


def write_key(path: Path, key: str) -> None:
    """The file appears whole, readable by its owner alone, and once only, even if two processes race."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as draft:
        draft.write(key + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
