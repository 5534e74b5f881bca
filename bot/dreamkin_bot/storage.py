"""Opens an installation's database: finds its key, and brings its schema up to date."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from dreamkin_bot.config.home import Home
from dreamkin_bot.migrations import migrate
from dreamkin_bot.settings import Settings
from dreamkin_memory.errors import StoreError, reading
from dreamkin_memory.store import Store
from dreamkin_memory.store.settings import DatabaseSettings
from dreamkin_memory.store.sqlite import Sqlite, WrongKeyError


def open_store(home: Home, settings: Settings) -> Store:
    """A database that the key does not open, or that a newer release wrote, is refused untouched."""
    if settings.database.url:
        return open_server(settings.database)
    try:
        return _up_to_date(Store(Sqlite(home.database, find_key(home, settings))))
    except WrongKeyError:
        origin = "DREAMKIN_KEY" if settings.key else home.key_file
        raise StoreError(
            f"The key in {origin} does not open {home.database}. Use the key that it was made with."
        ) from None


def open_server(settings: DatabaseSettings) -> Store:
    from dreamkin_memory.store.postgres import Postgres  # its driver is slow to import

    return _up_to_date(Store(Postgres(settings)))


def find_key(home: Home, settings: Settings) -> str:
    """The key of the SQLite database and of backups. It and the data folder are made on first use."""
    try:
        key = settings.key.get_secret_value() if settings.key else _key_from_file(home)
        home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {error.filename}: {error.strerror}. Set DREAMKIN_HOME to a folder that you own."
        ) from None
    return key


def _up_to_date(store: Store) -> Store:
    try:
        migrate(store)
    except StoreError:
        store.close()
        raise
    return store


def _key_from_file(home: Home) -> str:
    if not home.key_file.exists():
        if home.database.exists():
            raise StoreError(
                f"{home.database} is encrypted and its key is missing. "
                f"Restore {home.key_file}, or set DREAMKIN_KEY."
            )
        _make_key(home.key_file)
    with reading(home.key_file):
        key = home.key_file.read_text(encoding="utf-8-sig").strip()
    if not key:  # SQLCipher would take this to mean no encryption
        raise StoreError(f"The key file {home.key_file} is empty. Restore it, or set DREAMKIN_KEY.")
    return key


def _make_key(path: Path) -> None:
    """The file appears whole, readable by its owner alone, and once only, even if two processes race."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
