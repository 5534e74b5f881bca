"""Callbacks: bringing up the past unasked. One is offered at a time, and then it is left to rest.

An item whose words turn up in a reply rests for `recall.cooldown_days`, though a question still finds it.
Rests belong to the mind that spoke, so a group never feels what came up in a DM.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, or_

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Memory
from dreamkin_memory.recall.intent import topics
from dreamkin_memory.recall.search import Recollection
from dreamkin_memory.store.rows import add_rows, among_ids, find_rows
from dreamkin_memory.store.tables.knowledge import callbacks

_APT = 0.35  # the relevance at which something is worth bringing up
_OFFER_RESTS = timedelta(days=1)
_BETWEEN_CALLBACKS = timedelta(minutes=15)
_ECHO = 2  # words of an item that show that a reply has voiced it
_OVER = delete(callbacks).where(
    callbacks.c.mind_id == bindparam("mind"),
    or_(among_ids(callbacks.c.item_id, "used"), callbacks.c.at <= bindparam("rested")),
)


@dataclass(frozen=True)
class Cooldowns:
    offered: frozenset[ItemId]
    voiced: frozenset[ItemId]
    too_soon: bool  # for another callback of any kind

    def lately_voiced(self, found: Recollection) -> bool:
        return not self.voiced.isdisjoint(_faces(found))

    def resting(self, found: Recollection) -> bool:
        return self.lately_voiced(found) or not self.offered.isdisjoint(_faces(found))


def read_cooldowns(db: Connection, mind: Mind, now: datetime, rest: timedelta) -> Cooldowns:
    rows = [row for row in find_rows(db, callbacks, mind_id=mind.id) if now - row.at < rest]
    return Cooldowns(
        offered=frozenset(row.item_id for row in rows if now - row.at < _OFFER_RESTS),
        voiced=frozenset(row.item_id for row in rows if row.voiced),
        too_soon=any(now - row.at < _BETWEEN_CALLBACKS for row in rows),
    )


def choose_callback(found: Sequence[Recollection], cooldowns: Cooldowns) -> Recollection | None:
    """The best item that is apt, rested, and not merely something that a character once said."""
    fitting = (
        each
        for each in found
        if each.relevance >= _APT
        and not cooldowns.resting(each)
        and (isinstance(each.item, Memory) or each.item.speaker.character is None)
    )
    return None if cooldowns.too_soon else next(fitting, None)


def voiced_in(reply: str, found: Sequence[Recollection], heard: Collection[str]) -> list[Recollection]:
    """Find the items whose terms a reply uses, and cannot have had from what it has just `heard`."""
    spoken = set(topics(reply)).difference(heard)

    def is_voiced(each: Recollection) -> bool:
        if spoken.isdisjoint(each.terms):  # which spares most items the phrases, inside a write
            return False
        telling = set(topics(each.item.text)).difference(heard)
        return bool(telling) and len(telling & spoken) >= min(_ECHO, (len(telling) + 2) // 3)

    return list(filter(is_voiced, found)) if spoken else []


def note_callbacks(
    db: Connection,
    mind: Mind,
    offered: Recollection | None,
    voiced: Sequence[Recollection],
    now: datetime,
    rest: timedelta,
) -> None:
    used = dict.fromkeys(_faces(offered), False) if offered else {}
    used |= {item: True for each in voiced for item in _faces(each)}
    if used:
        db.execute(_OVER, {"mind": mind.id, "used": list(used), "rested": now - rest})
        rows = ({"mind_id": mind.id, "item_id": item, "voiced": used[item], "at": now} for item in used)
        add_rows(db, callbacks, *rows)


def _faces(found: Recollection) -> list[ItemId]:
    """List the ids under which a recollection rests.

    A line, and the fact that a dream makes of it, are one thing to bring up.
    """
    return [found.item.id, *(source.id for source in found.sources[-3:])]
