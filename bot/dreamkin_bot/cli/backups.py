"""`dreamkin backup` and `dreamkin restore`."""

from pathlib import Path

from sqlalchemy import func, select

from dreamkin_bot import console
from dreamkin_bot.cli.confirming import confirm
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.storage import find_key
from dreamkin_bot.transfer import backups
from dreamkin_memory.errors import DreamkinError, reading
from dreamkin_memory.store.sqlite import WrongKeyError
from dreamkin_memory.store.tables.log import messages


def backup(file: Path | None) -> None:
    with opened() as installation:
        target = file or Path()
        if target.is_dir():
            target /= f"dreamkin-{installation.clock():%Y%m%d-%H%M%S}.backup"
        home = installation.home
        backups.back_up(installation.store, target, find_key(home, installation.settings))
        key = "DREAMKIN_KEY" if installation.settings.key else home.key_file
        console.show(f"Backed up to {target}.")
        console.show(f"It is encrypted, and useless without the key in {key}. Keep a copy of that elsewhere.")
        console.tell(f"Your settings and characters are not in it: they are files in {home.config}.")


def restore(file: Path, key_file: Path | None, *, confirmed: bool) -> None:
    with reading(file):
        file.open("rb").close()
    key = None
    if key_file:
        with reading(key_file):
            key = key_file.read_text(encoding="utf-8-sig").strip()
    with opened() as installation:
        with installation.store.reading() as db:
            held = db.execute(select(func.count(messages.c.id))).scalar_one()
        if held and not confirmed:
            confirm(
                f"This replaces all that is stored now ({console.count(held, 'message')}), "
                "and brings back anything erased since the backup."
            )
        own_key = find_key(installation.home, installation.settings)
        try:
            backups.restore(
                installation.store, file, key, own_key, installation.home.data, installation.clock()
            )
        except WrongKeyError:
            raise DreamkinError(
                f"{file} is no backup, or this is not its key. "
                "Give the key that it was made with: --key-file FILE."
            ) from None
        console.show(f"Restored {file}.")
