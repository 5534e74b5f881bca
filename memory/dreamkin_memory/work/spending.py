"""Records what each model call cost, and adds the day's tokens up without reading all its calls again."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, bindparam, case, func, select

from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.store.rows import add_row, among_ids, change_rows
from dreamkin_memory.store.tables.operations import calls
from dreamkin_memory.store.transactions import batches


class CallOutcome(StrEnum):
    UNDER_WAY = "under way"  # counted at the most that it may cost
    ANSWERED = "answered"
    FAILED = "failed"  # and costs nothing, unless it broke off


_TOKENS = calls.c.tokens_read + calls.c.tokens_written
_TODAY = calls.c.at >= bindparam("midnight")
_SUMS = select(  # a row for each call under way, and one for all the rest of each server's
    calls.c.server_id,
    case((calls.c.outcome == CallOutcome.UNDER_WAY, calls.c.id)).label("under_way"),
    func.max(calls.c.id).label("last"),
    func.sum(case((_TODAY, _TOKENS), else_=0)).label("tokens"),
).group_by("under_way", calls.c.server_id)
_ALL = _SUMS.where(_TODAY)
_AFTER = _SUMS.where(calls.c.id > bindparam("through"))
_AMONG = _SUMS.where(among_ids(calls.c.id, "ids"))


@dataclass(frozen=True)
class TokenTally:
    """The tokens spent since midnight, caught up by reading only new and unsettled calls.

    A settled call never changes, and calls under a cap take turns to be written, so none appears late.
    """

    midnight: datetime
    through: int = 0  # the last call read
    under_way: tuple[int, ...] = ()
    settled: Counter[CircleId | None] = field(default_factory=Counter)  # by server
    reserved: Counter[CircleId | None] = field(default_factory=Counter)

    def in_all(self) -> int:
        return self.settled.total() + self.reserved.total()

    def of(self, server: CircleId) -> int:
        return self.settled[server] + self.reserved[server]

    def caught_up(self, db: Connection, midnight: datetime) -> "TokenTally":
        known = self if midnight == self.midnight else TokenTally(midnight)
        rows = [
            *db.execute(_AFTER if known.through else _ALL, {"through": known.through, "midnight": midnight})
        ]
        for ids in batches(known.under_way):
            rows += db.execute(_AMONG, {"ids": ids, "midnight": midnight})
        settled, reserved = known.settled.copy(), Counter[CircleId | None]()
        for row in rows:
            (reserved if row.under_way else settled)[row.server_id] += row.tokens
        through = max([known.through, *(row.last for row in rows)])
        return TokenTally(
            midnight, through, tuple(row.under_way for row in rows if row.under_way), settled, reserved
        )


@dataclass(frozen=True)
class Spent:
    purpose: str
    calls: int
    tokens: int
    money: float | None


def record_call(
    db: Connection,
    at: datetime,
    purpose: str,
    model: str,
    outcome: CallOutcome,
    *,
    read: int = 0,
    written: int = 0,
    person: PersonId | None = None,
    server: CircleId | None = None,
) -> int:
    """Store a call, and return its id."""
    return add_row(
        db,
        calls,
        at=at,
        purpose=purpose,
        model=model,
        outcome=outcome,
        tokens_read=read,
        tokens_written=written,
        person_id=person,
        server_id=server,
    )


def settle_call(
    db: Connection, call: int, outcome: CallOutcome, read: int, written: int, money: float | None
) -> None:
    """Replace a call's reserved cost with its real one."""
    change_rows(
        db, calls, {"id": call}, outcome=outcome, tokens_read=read, tokens_written=written, money=money
    )


def spent_since(
    db: Connection,
    since: datetime,
    *,
    person: PersonId | None = None,
    server: CircleId | None = None,
    until: datetime | None = None,
) -> list[Spent]:
    """Add up calls by purpose, the dearest first: everyone's, one person's, or one server's."""
    query = (
        select(calls.c.purpose, func.count(), func.sum(_TOKENS), func.sum(calls.c.money))
        .where(calls.c.outcome != CallOutcome.FAILED, calls.c.at >= since)
        .group_by(calls.c.purpose)
        .order_by(func.sum(_TOKENS).desc())
    )
    query = query.where(calls.c.at < until) if until else query
    query = query.where(calls.c.person_id == person) if person else query
    return [Spent(*row) for row in db.execute(query.where(calls.c.server_id == server) if server else query)]


def ended_calls(db: Connection, since: datetime) -> list[tuple[str, str, int, int, int]]:
    """Add up ended calls by purpose and outcome: their number, and the tokens read and written."""
    sums = select(
        *calls.c["purpose", "outcome"],
        func.count(),
        func.sum(calls.c.tokens_read),
        func.sum(calls.c.tokens_written),
    )
    ended = sums.where(calls.c.at >= since, calls.c.outcome != CallOutcome.UNDER_WAY)
    return [tuple(row) for row in db.execute(ended.group_by(*calls.c["purpose", "outcome"]))]


def last_call_failed(db: Connection, purpose: str) -> bool:
    ended = select(calls.c.outcome).filter_by(purpose=purpose).where(calls.c.outcome != CallOutcome.UNDER_WAY)
    return bool(db.scalar(ended.order_by(calls.c.id.desc()).limit(1)) == CallOutcome.FAILED)
