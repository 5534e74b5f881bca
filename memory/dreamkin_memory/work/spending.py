"""Adds up the day's tokens, reading only the calls that have been made or settled since it last did."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, bindparam, case, func, select

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.tables.operations import calls
from dreamkin_memory.store.transactions import batches


class CallOutcome(StrEnum):
    UNDER_WAY = "under way"  # counted at the most that it may cost
    ANSWERED = "answered"
    FAILED = "failed"  # and costs nothing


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
_AMONG = _SUMS.where(calls.c.id.in_(bindparam("ids")))


@dataclass(frozen=True)
class TokenTally:
    """A settled call never changes. And calls under a cap take turns to be written, so none appears late."""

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
