"""`dreamkin backup`, `restore` and `move`."""

from pathlib import Path

from pydantic import SecretStr

from dreamkin_bot import console
from dreamkin_bot.cli.session import confirm, log_to_stderr, opened
from dreamkin_bot.config.files import load_settings, write_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.storage import find_key, moving_note, open_file
from dreamkin_memory import (
    DatabaseSettings,
    DreamkinError,
    Postgres,
    WrongKeyError,
    back_up,
    count_messages,
    move_database,
    postgres_url,
    reading_file,
    restore_backup,
)


def backup(file: Path | None) -> None:
    with opened() as installation:
        target = file or Path()
        if target.is_dir():
            target /= f"dreamkin-{installation.clock():%Y%m%d-%H%M%S}.backup"
        home = installation.home
        back_up(installation.store, target, find_key(home, installation.settings))
        key = "DREAMKIN_KEY" if installation.settings.key else home.key_file
        console.show(f"Backed up to {target}.")
        console.show(f"It is encrypted, and useless without the key in {key}. Keep a copy of that elsewhere.")
        console.tell(f"Your settings and characters are not in it: they are files in {home.config}.")


def restore(file: Path, key_file: Path | None, *, confirmed: bool) -> None:
    with reading_file(file):
        file.open("rb").close()
    key = None
    if key_file:
        with reading_file(key_file):
            key = key_file.read_text(encoding="utf-8-sig").strip()
    with opened() as installation:
        with installation.store.reading() as db:
            held = count_messages(db)
        if held and not confirmed:
            confirm(
                f"This replaces all that is stored now ({console.count(held, 'message')}), "
                "and brings back anything erased since the backup."
            )
        own_key = find_key(installation.home, installation.settings)
        try:
            restore_backup(
                installation.store, file, key, own_key, installation.home.data, installation.clock()
            )
        except WrongKeyError:
            raise DreamkinError(
                f"{file} is no backup, or this is not its key. "
                "Give the key that it was made with: --key-file FILE."
            ) from None
        console.show(f"Restored {file}.")


def move(given: str | None) -> None:
    log_to_stderr()
    home = Home.find()
    settings = load_settings(home)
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
    console.tell(f"{home.database} is as it was. Erasure no longer reaches it: delete it once all is well.")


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
