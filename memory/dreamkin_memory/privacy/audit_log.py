"""The audit log, in which every inspection and change by an admin or in the studio is noted."""

from datetime import datetime

from sqlalchemy import Connection, insert

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.tables.audience import audit


def record_audit(db: Connection, at: datetime, account: str, circle: CircleId | None, action: str) -> None:
    """`action` holds ids and settings, never what was said or searched for: erasure does not reach it."""
    db.execute(insert(audit).values(at=at, account=account, circle_id=circle, action=action))
