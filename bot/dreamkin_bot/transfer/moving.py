"""Moves an installation's data from SQLite to PostgreSQL, whole or not at all."""

from pathlib import Path

from dreamkin_bot.migrations import upgrade
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.protocols import Progress
from dreamkin_memory.store import Store
from dreamkin_memory.store.copying import copy_tables, is_empty
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.sqlite import Sqlite


def move(source: Sqlite, target: Postgres, note: Path, progress: Progress) -> int:
    """Return how many rows there were. The source is only read, and shut to others until the note is in."""
    with source.alone() as only, Store(only).reading() as old:
        with Store(target).writing() as new:
            upgrade(new)
            if not is_empty(new):
                raise DreamkinError(
                    f"The database at {target.name} already holds Dreamkin's data. Move to an empty one."
                )
            rows = copy_tables(old, new, progress)
            target.skip_ids(new, only.last_ids(old))
            target.analyse(new)
        note.write_text(f"{target.name}\n", encoding="utf-8")
    return rows
