"""The audit log, in which every inspection and change by an admin or in the studio is noted."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.tables.audience import audit


def record_audit(
    db: Connection,
    at: datetime,
    account: str,
    circle: CircleId | None,
    action: str,
    details: Mapping[str, str] | None = None,
) -> None:
    """Add an entry to the audit log.

    `action` is a kind of action if it has `details`, and otherwise a sentence. Both hold ids and settings,
    never what was said or searched for: erasure does not reach them.
    """
    db.execute(insert(audit).values(at=at, account=account, circle_id=circle, action=action, details=details))


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    account: str
    circle_id: CircleId | None
    action: str
    details: Mapping[str, str] | None


def read_audit(
    db: Connection, limit: int, *, circle: CircleId | None = None, before: int | None = None
) -> list[AuditEntry]:
    """Read the latest entries: of the whole installation or of one circle, perhaps from before an entry."""
    query = (
        select(*audit.c["id", "at", "account", "circle_id", "action", "details"])
        .order_by(audit.c.id.desc())
        .limit(limit)
    )
    query = query.filter_by(circle_id=circle) if circle else query
    return [AuditEntry(*row) for row in db.execute(query.where(audit.c.id < before) if before else query)]
