"""`dreamkin move`: take an installation from SQLite to PostgreSQL."""

from pydantic import SecretStr

from dreamkin_bot import console
from dreamkin_bot.cli.opening import log_to_stderr
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.loading import load_settings
from dreamkin_bot.config.writing import write_settings
from dreamkin_bot.storage import moving_note, open_file
from dreamkin_bot.transfer import moving
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.settings import DatabaseSettings, postgres_url
from dreamkin_memory.store.tables import metadata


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
            rows = moving.move(source, target, moving_note(home), progress)
    finally:
        source.engine.dispose()
        target.engine.dispose()
    console.show(
        f"Moved {console.count(rows, 'row')} to PostgreSQL at {target.name}. "
        f"All {len(metadata.tables)} tables were read back, and match in count and content."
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
