"""Copies the whole database: out to a backup, back in from one, and from SQLite to PostgreSQL."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, delete, insert, select, update

from dreamkin_memory.archive.backup_folder import draft_folder
from dreamkin_memory.base.errors import DreamkinError, StoreError
from dreamkin_memory.base.types import Progress
from dreamkin_memory.log.derivation import ItemKind
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.privacy.publishing.flags import publish_no_more
from dreamkin_memory.store.copying import copy_tables, fingerprint, is_empty
from dreamkin_memory.store.migrations import migrate, outdated_revision, upgrade
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.sqlite import DamagedError, Sqlite, files_of, require_unused
from dreamkin_memory.store.tables import metadata
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import items
from dreamkin_memory.store.tables.knowledge import changes
from dreamkin_memory.store.tables.operations import outbox, unanswered
from dreamkin_memory.store.transactions import Store, scrub_after_commit
from dreamkin_memory.work.outbox import OutboxState

_MARGIN = 1000  # for what a running bot writes between our reading its counters and replacing its database


def verify_database(store: Store) -> None:
    """Read all that is stored, and raise a `StoreError` that names any damage."""
    if isinstance(store.backend, Sqlite):
        store.backend.verify()
        return
    with store.reading() as db:
        for table in metadata.sorted_tables:
            fingerprint(db, table)


def verify_backup(backup: Path, key: str, scratch: Path) -> None:
    """Check a backup as a restore would."""
    with draft_folder(scratch) as folder:
        stage_backup(backup, None, folder / "checking", key)


def back_up(store: Store, target: Path, key: str, *, outdated: bool = False) -> None:
    """Write a backup, which appears whole and verified or not at all.

    It is an encrypted SQLite database, whatever it was made from. An `outdated` database is due a migration.
    """
    if target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    if not target.parent.is_dir():
        raise DreamkinError(f"There is no folder {target.parent}. Make it, or choose another.")
    with draft_folder(target.parent) as folder:
        draft = folder / "writing"
        draft.touch(mode=0o600)
        if isinstance(store.backend, Sqlite):
            store.backend.verify()
            store.backend.copy_to(draft)
        else:
            _copy_from_server(store, Sqlite(draft, key), outdated=outdated)
        written = draft.rename(folder / "written")  # parted from its log, as it will be when kept
        try:
            Sqlite(written, key).verify()
        except DamagedError:
            raise StoreError(
                f"The backup did not read back whole, so it was not kept. Check the disk of {target}."
            ) from None
        written.replace(target)


def _copy_from_server(store: Store, file: Sqlite, *, outdated: bool) -> None:
    server = store.backend
    assert isinstance(server, Postgres)
    with closing(Store(file)) as copying, store.reading() as live, copying.writing() as copy:
        if outdated:
            upgrade(copy, outdated_revision(live) or "heads")
            tables = _tables_in(copy)
        else:
            server.wait_until_filled(live)
            upgrade(copy)
            tables = metadata.sorted_tables
        copy_tables(live, copy, tables=tables)
        file.skip_ids(copy, server.last_ids(live, tables))


def _tables_in(db: Connection) -> list[Table]:
    """Describe an earlier release's tables, in types that both databases know."""
    found = MetaData()
    found.reflect(db, only=lambda name, _: name != "alembic_version")
    for table in found.sorted_tables:
        for column in table.c:
            column.type = column.type.as_generic()
    return found.sorted_tables


def stage_backup(backup: Path, its_key: str | None, draft: Path, key: str) -> bool:
    """Copy a backup to a draft under this installation's key, check it, and bring it up to date.

    Return whether it was of an earlier format.
    """
    draft.touch(mode=0o600)
    copy = Sqlite(draft, key)
    try:
        copy.fill_from(backup, its_key)
        copy.verify()
    except DamagedError as error:
        raise StoreError(f"{backup} is damaged: {error.sign}. Use another backup.") from None
    with closing(Store(copy)) as staged:
        with staged.reading() as db:
            outdated = outdated_revision(db) is not None
        migrate(staged)
    return outdated


def restore_backup(store: Store, draft: Path, key: str, now: datetime) -> None:
    """Put a staged backup in the place of a sound database, in one step, even while that is in use."""
    live, copy = store.backend, Sqlite(draft, key)
    with closing(Store(copy)) as staged:
        staged.recheck = store.recheck  # so the diary loses what it must before the database changes
        with store.reading() as present, staged.writing() as past:
            copy.skip_ids(past, {table: last + _MARGIN for table, last in live.last_ids(present).items()})
            _advance_index_versions(present, past, now)
            _drop_stale_work(present, past)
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


def replace_database(
    database: Path,
    draft: Path,
    key: str,
    recheck: Callable[[Connection], None],
    keep_aside: Callable[[list[Path]], Path],
) -> Path:
    """Put a staged backup in the place of a SQLite file that cannot be used. Return where that file is kept.

    The file is never missing meanwhile, or the next start would begin a new database.
    """
    require_unused(database)
    with closing(Store(Sqlite(draft, key))) as staged:
        staged.recheck = recheck
        with staged.writing() as past:
            _drop_stale_work(None, past)
    files = files_of(database)
    kept = keep_aside(files)
    for file in files[1:]:
        file.unlink()
    draft.replace(database)
    return kept


def _drop_stale_work(present: Connection | None, past: Connection) -> None:
    """Keep a backup from doing again what has been done, or undone, since."""
    publish_no_more(present, past)
    past.execute(delete(unanswered))  # these have long been answered and sent
    past.execute(update(outbox).filter_by(state=OutboxState.WAITING).values(state=OutboxState.FAILED))


def _advance_index_versions(present: Connection, past: Connection, now: datetime) -> None:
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
