"""Copies the whole database: out to a backup, back in from one, and from SQLite to PostgreSQL."""

import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import Progress
from dreamkin_memory.log.derivation import ItemKind
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.privacy.publishing.flags import publish_no_more
from dreamkin_memory.store.copying import copy_tables, is_empty
from dreamkin_memory.store.migrations import migrate, upgrade
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import items
from dreamkin_memory.store.tables.knowledge import changes
from dreamkin_memory.store.tables.operations import outbox, unanswered
from dreamkin_memory.store.transactions import Store, scrub_after_commit
from dreamkin_memory.work.outbox import OutboxState

_MARGIN = 1000  # for what a running bot writes between our reading its counters and replacing its database


def back_up(store: Store, target: Path, key: str) -> None:
    """The file appears whole or not at all. It is an encrypted SQLite database, whatever it was made from."""
    if target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        if isinstance(store.backend, Sqlite):
            store.backend.copy_to(draft)
        else:
            assert isinstance(store.backend, Postgres)
            with closing(Store(Sqlite(draft, key))) as file, store.reading() as live, file.writing() as copy:
                store.backend.wait_until_filled(live)
                upgrade(copy)
                copy_tables(live, copy)
                file.backend.skip_ids(copy, store.backend.last_ids(live))
        draft.replace(target)


def restore_backup(
    store: Store, backup: Path, its_key: str | None, key: str, scratch: Path, now: datetime
) -> None:
    """Replace the database with a backup.

    A copy is checked and brought up to date first, and then takes the database's place in one step.
    """
    live = store.backend
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        draft = Path(folder) / "restoring"
        copy = Sqlite(draft, key)
        copy.fill_from(backup, its_key, check=True)
        with closing(Store(copy)) as staged:
            migrate(staged)
            staged.recheck = store.recheck  # so the diary loses what it must before the database changes
            with store.reading() as present, staged.writing() as past:
                copy.skip_ids(past, {table: last + _MARGIN for table, last in live.last_ids(present).items()})
                _outrun_indexes(present, past, now)
                publish_no_more(present, past)
                past.execute(delete(unanswered))  # these have long been answered and sent
                past.execute(
                    update(outbox).filter_by(state=OutboxState.WAITING).values(state=OutboxState.FAILED)
                )
            if isinstance(live, Postgres):
                with staged.reading() as past, store.writing() as present:
                    live.empty(present)
                    copy_tables(past, present)
                    live.skip_ids(present, copy.last_ids(past))
                    live.analyse(present)
        if isinstance(live, Sqlite):
            live.fill_from(draft)
    with store.writing() as db:
        scrub_after_commit(db)


def _outrun_indexes(present: Connection, past: Connection, now: datetime) -> None:
    """Make running indexes notice a restore.

    An index that is loaded only catches up with later versions, so going back must look like one.
    """
    versions = {row.id: row.version for row in present.execute(select(minds))}
    known = set(past.scalars(select(items.c.id)))
    for mind in past.execute(select(minds)).all():
        if mind.id not in versions:
            continue
        touched = select(changes.c.item_id).filter_by(mind_id=mind.id)
        changed = {*present.scalars(touched), *past.scalars(touched)}
        if later := [{"id": item} for item in changed - known]:
            past.execute(insert(items).values(kind=ItemKind.MESSAGE, erased_at=now), later)
            known |= changed
        ahead = max(mind.version, versions[mind.id]) + _MARGIN
        past.execute(update(minds).filter_by(id=mind.id).values(version=ahead))
        note_changes(past, mind.id, changed)


def move_database(source: Sqlite, target: Postgres, note: Path, progress: Progress) -> int:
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
