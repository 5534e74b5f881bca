"""Leases: rows that say which process may do a piece of work. Each lasts as long as its holder does."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select, text

from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.store.rows import drop_rows, find_row
from dreamkin_memory.store.tables.work import leases

PLACE, SUMMARY, DREAM, SCHEDULER = "place", "summary", "dream", "scheduler"
_GATEWAY = "gateway:"

# A holder that has been given up for dead has no row, and so can take nothing.
_TAKE = text("""
    INSERT INTO leases (kind, subject, holder) SELECT :kind, :subject, id FROM holders WHERE id = :holder
    ON CONFLICT (kind, subject) DO UPDATE SET holder = excluded.holder WHERE leases.holder = excluded.holder
    RETURNING holder
""").bindparams(*(bindparam(column.name, type_=column.type) for column in leases.c))


class LeaseLostError(DreamkinError):
    def __init__(self, work: str = "this work") -> None:
        super().__init__(
            f"Another process has taken over {work}, because this one was silent for too long. "
            "If that happens often, raise work.lease_seconds."
        )


@dataclass(frozen=True)
class Lease:
    """Its methods run inside the caller's own transaction, which is what fences a commit."""

    kind: str
    subject: int
    holder: str

    def take(self, db: Connection) -> bool:
        return db.execute(_TAKE, vars(self)).first() is not None

    def is_held(self, db: Connection) -> bool:
        return find_row(db, leases, **vars(self)) is not None

    def check(self, db: Connection) -> None:
        if not self.is_held(db):
            raise LeaseLostError

    def release(self, db: Connection) -> None:
        """This checks it too."""
        if not drop_rows(db, leases, **vars(self)):
            raise LeaseLostError


def gateway_of(platform: str) -> str:
    """Places are known by their platform, so even a second token may not have a second gateway."""
    return _GATEWAY + platform


def served_platforms(db: Connection) -> list[str]:
    kinds = db.scalars(select(leases.c.kind).where(leases.c.kind.startswith(_GATEWAY)))
    return [kind.removeprefix(_GATEWAY) for kind in kinds]


def is_leased(kind: str, subject: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(leases.c.kind == kind, leases.c.subject == subject)
