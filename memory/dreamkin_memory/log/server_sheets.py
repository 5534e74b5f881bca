"""Stores the characters and worlds that belong to one server, so that every process can read them."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from dreamkin_memory.store.rows import add_rows, drop_rows, find_row, find_rows
from dreamkin_memory.store.tables.audience import server_sheets

_LATEST = select(func.coalesce(func.max(server_sheets.c.revision), 0))


@dataclass(frozen=True)
class StoredSheet:
    kind: str
    key: str
    server: str
    sheet: str | None  # as JSON, or none once it has been removed
    picture: bytes | None = None


def store_sheet(db: Connection, stored: StoredSheet) -> None:
    revision = db.execute(_LATEST).scalar_one() + 1
    drop_rows(db, server_sheets, kind=stored.kind, key=stored.key)
    add_rows(db, server_sheets, vars(stored) | {"revision": revision})


def sheets_since(db: Connection, revision: int) -> tuple[int, list[StoredSheet]]:
    """Read what has changed since a revision, and give the revision that they bring one to."""
    rows = db.execute(select(server_sheets).where(server_sheets.c.revision > revision)).all()
    changed = [StoredSheet(row.kind, row.key, row.server, row.sheet, row.picture) for row in rows]
    return max((row.revision for row in rows), default=revision), changed


def move_sheets(db: Connection, old: str, new: str) -> None:
    """Follow a server to its new address, with which a world's key begins."""
    for row in find_rows(db, server_sheets, server=old):
        key = new + row.key.removeprefix(old) if row.key.startswith(f"{old} ") else row.key
        store_sheet(db, StoredSheet(row.kind, row.key, old, None))
        store_sheet(db, StoredSheet(row.kind, key, new, row.sheet, row.picture))


def was_removed(db: Connection, kind: str, key: str, server: str) -> bool:
    row = find_row(db, server_sheets, kind=kind, key=key, server=server)
    return row is not None and row.sheet is None
