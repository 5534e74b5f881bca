"""Copies the database out and back in, encrypted throughout, while other processes use it."""

import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from dreamkin_bot.migrations import migrate
from dreamkin_bot.work.outbox import State
from dreamkin_memory.derivation import ItemKind
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.minds import note_changes
from dreamkin_memory.store import Store
from dreamkin_memory.store.sqlite import Sqlite, skip_used_ids
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.items import items
from dreamkin_memory.store.tables.search import changes
from dreamkin_memory.store.tables.work import outbox, unanswered

_MARGIN = 1000  # for what a running bot writes between our reading its counters and replacing its database


def back_up(store: Store, target: Path) -> None:
    """The file appears whole or not at all."""
    if target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        _sqlite(store).copy_to(draft)
        draft.replace(target)


def restore(store: Store, backup: Path, key: str | None, scratch: Path, now: datetime) -> None:
    """A copy is checked and brought up to date first, and then takes the database's place in one step."""
    live = _sqlite(store)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        draft = Path(folder) / "restoring"
        copy = live.beside(draft)
        copy.fill_from(backup, key, check=True)
        with closing(Store(copy)) as staged:
            migrate(staged)
            with store.reading() as present, staged.writing() as past:
                skip_used_ids(present, past, _MARGIN)
                _outrun_indexes(present, past, now)
                past.execute(delete(unanswered))  # these have long been answered and sent
                past.execute(update(outbox).filter_by(state=State.WAITING).values(state=State.FAILED))
        live.fill_from(draft)
    live.scrub()


def _outrun_indexes(present: Connection, past: Connection, now: datetime) -> None:
    """An index that is loaded only catches up with later versions, so going back must look like one."""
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


def _sqlite(store: Store) -> Sqlite:
    if not isinstance(store.backend, Sqlite):
        raise DreamkinError("This database is on a server. Use that server's own backup tools.")
    return store.backend
