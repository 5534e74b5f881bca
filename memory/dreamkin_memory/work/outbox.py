"""What has been committed for sending, and for how long its record is kept."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import Connection, delete, select, update

from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.operations import outbox

_KEPT = timedelta(days=1)
_PRUNED_AT_ONCE = 5000  # so that no reply waits long for its turn to write
_NOTICED = "noticed"


class OutboxState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


def post_reply(db: Connection, place: PlaceId, reply: ItemId, heard_at: datetime | None = None) -> None:
    _post(db, place, message_id=reply, heard_at=heard_at)


def post_notice(db: Connection, place: PlaceId, notice: str, offers: Mapping[str, str] | None = None) -> None:
    """`offers` maps each button's label to a command as it is typed, such as "admin quiet off".

    Anyone may press them, at any time. A command has 32 bytes at most, to fit Telegram's buttons.
    """
    _post(db, place, notice=notice, offers=list((offers or {}).items()))


def post_notice_once(db: Connection, place: PlaceId, notice: str) -> None:
    said = (
        select(outbox.c.id)
        .filter_by(place_id=place, notice=notice)
        .where(outbox.c.state.in_(list(OutboxState)))
    )
    if db.scalar(said.limit(1)) is None:
        _post(db, place, notice=notice, once=True)


def _post(db: Connection, place: PlaceId, **values: object) -> None:
    add_rows(db, outbox, {"place_id": place, "state": OutboxState.WAITING, **values})
    db.info[_NOTICED] = True


def anything_posted(db: Connection) -> bool:
    """Whether anything was posted through this connection since this was last asked. It saves a query."""
    return bool(db.info.pop(_NOTICED, False))


def withhold_unsent(db: Connection, place: PlaceId) -> None:
    """Give up on all that has not been sent, because it was written for another audience."""
    db.execute(
        update(outbox).filter_by(place_id=place, state=OutboxState.WAITING).values(state=OutboxState.FAILED)
    )


def prune_outbox(db: Connection, now: datetime) -> bool:
    """Drop some records of what was sent or given up on over a day ago. Return whether there may be more."""
    db.execute(
        update(outbox).filter_by(state=OutboxState.FAILED, ended_at=None, once=None).values(ended_at=now)
    )
    old = select(outbox.c.id).where(outbox.c.ended_at < now - _KEPT).limit(_PRUNED_AT_ONCE)
    return db.execute(delete(outbox).where(outbox.c.id.in_(old))).rowcount == _PRUNED_AT_ONCE
