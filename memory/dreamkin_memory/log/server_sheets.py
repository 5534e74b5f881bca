"""Stores the characters and worlds that belong to one server, so that every process can read them."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from dreamkin_memory.store.rows import add_rows, drop_rows, find_row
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


def was_removed(db: Connection, kind: str, key: str) -> bool:
    row = find_row(db, server_sheets, kind=kind, key=key)
    return row is not None and row.sheet is None
