"""`dreamkin backup`, `restore` and `move`."""

from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import tzlocal
from pydantic import SecretStr

from dreamkin_bot import console
from dreamkin_bot.cli.session import confirm, log_to_stderr
from dreamkin_bot.config.files import load_settings, write_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.config.upgrading import upgrade_notice
from dreamkin_bot.runtime.storage import (
    backup_folder,
    find_key,
    moving_note,
    open_file,
    open_store,
    write_key,
)
from dreamkin_memory import (
    DIARY_FOLDER,
    DamagedError,
    DatabaseSettings,
    DreamkinError,
    NewerReleaseError,
    Postgres,
    Publisher,
    Store,
    StoreError,
    WrongKeyError,
    back_up,
    count_messages,
    draft_folder,
    move_database,
    postgres_url,
    reading_file,
    replace_database,
    restore_backup,
    stage_backup,
    verify_database,
)

_BRINGS_BACK = "brings back anything erased since the backup."


def backup(file: Path | None) -> None:
    """Like `restore`, this opens the database alone, so a fault in a character's file cannot stop it."""
    home, settings = _find_home()
    target = file or Path()
    if target.is_dir():
        target /= f"dreamkin-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    with closing(open_store(home, settings)) as store:
        back_up(store, target, find_key(home, settings))
    key = "DREAMKIN_KEY" if settings.key else home.key_file
    console.show(f"Backed up to {target}.")
    console.show(
        f"It was read back, and is whole. It is encrypted, and useless without the key in {key}. "
        "Keep a copy of that elsewhere."
    )
    console.tell(f"Your settings and characters are not in it: they are files in {home.config}.")


def restore(file: Path, key_file: Path | None, *, confirmed: bool) -> None:
    """Check the backup first, so that nothing is asked or touched for one that will not do."""
    home, settings = _find_home()
    with reading_file(file):
        file.open("rb").close()
    its_key = _read_key(key_file) if key_file else None
    lost = home.database.exists() and not settings.key and not home.key_file.exists()
    key = its_key if its_key and lost else find_key(home, settings)
    with draft_folder(home.data) as folder:
        draft = folder / "restoring"
        try:
            outdated = stage_backup(file, its_key, draft, key)
        except WrongKeyError:
            raise DreamkinError(
                f"{file} was made with another key, or is damaged at its beginning, or is no backup. "
                "Give the key that it was made with: --key-file FILE."
            ) from None
        except NewerReleaseError:
            raise DreamkinError(f"{file} was made by a newer release. Upgrade Dreamkin first.") from None
        if lost:
            write_key(home.key_file, key)
            console.tell(f"{home.key_file} was missing, so it now holds the backup's key.")
        _put_in_place(home, settings, draft, confirmed=confirmed)
    console.show(f"Restored {file}.")
    if outdated:
        console.tell(upgrade_notice(settings, None))


def _put_in_place(home: Home, settings: Settings, draft: Path, *, confirmed: bool) -> None:
    key, now = find_key(home, settings), datetime.now(UTC)
    diary = Publisher(home.data / DIARY_FOLDER, settings.timezone or tzlocal.get_localzone())
    try:
        store = _open_sound(home, settings)
    except (DamagedError, WrongKeyError, NewerReleaseError) as error:
        if settings.database.url:
            raise StoreError(f"{error} To restore, point database.url at an empty database.") from None
        why = f"is damaged: {error.sign}" if isinstance(error, DamagedError) else "cannot be opened"
        if not confirmed:
            confirm(f"{home.database} {why}. This sets it aside, and {_BRINGS_BACK}")
        folder = backup_folder(home, settings)
        kept = replace_database(home.database, draft, key, diary.retract, partial(folder.keep_aside, now=now))
        console.show(
            f"The old database {why}. It is kept as {kept} for {console.count(folder.keep_days, 'day')}."
        )
        console.tell("The diary starts empty, since there is no telling who has withdrawn from it.")
        return
    with closing(store):
        with store.reading() as db:
            held = count_messages(db)
        if held and not confirmed:
            stored = console.count(held, "message")
            confirm(f"This replaces all that is stored now ({stored}), and {_BRINGS_BACK}")
        store.recheck = diary.retract
        restore_backup(store, draft, key, now)


def _open_sound(home: Home, settings: Settings) -> Store:
    store = open_store(home, settings)
    try:
        if not settings.database.url:  # a server's tables are emptied unread
            verify_database(store)
    except StoreError:
        store.close()
        raise
    return store


def _read_key(file: Path) -> str:
    with reading_file(file):
        if key := file.read_text(encoding="utf-8-sig").strip():
            return key
    raise DreamkinError(f"{file} is empty. Give the file that holds the backup's key.")


def _find_home() -> tuple[Home, Settings]:
    log_to_stderr()
    home = Home.find()
    return home, load_settings(home)


def move(given: str | None) -> None:
    home, settings = _find_home()
    url = _destination(given, settings.database.url)
    if not home.database.exists():
        raise DreamkinError(f"There is no {home.database} to move. To start afresh, just set database.url.")
    source = open_file(home, settings)
    target = Postgres(DatabaseSettings(url=url, stall_seconds=3600))  # a large table is slow to count
    try:
        with console.progress("Copying and checking") as progress:
            rows = move_database(source, target, moving_note(home), progress)
    finally:
        source.engine.dispose()
        target.engine.dispose()
    console.show(
        f"Moved {console.count(rows, 'row')} to PostgreSQL at {target.name}. "
        f"All tables were read back, and match in count and content."
    )
    if not settings.database.url:
        write_settings(home.config_file, {"database": {"url": url.get_secret_value()}})
        console.show(f"Set database.url in {home.config_file}.")
    console.tell("PostgreSQL does not encrypt what it stores, so keep it on an encrypted volume.")
    console.tell(
        f"{home.database} is left in place. Erasure no longer reaches it: delete it once all is well."
    )


def _destination(given: str | None, configured: SecretStr | None) -> SecretStr:
    try:
        url = postgres_url(SecretStr(given)) if given else configured
    except ValueError as error:
        raise DreamkinError(f"That is no PostgreSQL URL: {error}") from None
    if url is None:
        raise DreamkinError(
            "Say where to: set database.url, or run dreamkin move postgresql://USER@HOST/NAME."
        )
    if configured and url != configured:
        raise DreamkinError("database.url names another database. Leave out the URL, or remove that setting.")
    return url
