"""The one gate through which text leaves the store, for a prompt, a tool or a listing.

It keeps two promises. A character knows only what it witnessed: every mind within reach is the same
character's, and a message is read only through a mind that was present. It says only what this audience
may hear: `open_gate` alone decides which circles are within reach.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Select, and_, bindparam, exists, or_, select

from dreamkin_memory.circles import Circle, CircleKind, dm_circles, get_circle
from dreamkin_memory.ids import CircleId, ItemId, MindId, PlaceId
from dreamkin_memory.minds import Mind
from dreamkin_memory.records import Consent, Memory, Message, Summary
from dreamkin_memory.records.memories import memory_from
from dreamkin_memory.records.messages import message_from
from dreamkin_memory.store import batches
from dreamkin_memory.store.tables.audience import characters, circles, memberships, minds
from dreamkin_memory.store.tables.items import derivations, items
from dreamkin_memory.store.tables.log import messages, summaries, witnesses
from dreamkin_memory.store.tables.memories import memories

Condition = ColumnElement[bool]
Order = Sequence[ColumnElement[Any]]

# Messages that may outlive the conversation: be indexed, summarised and dreamt.
LASTING: Condition = messages.c.consent == Consent.GIVEN


@dataclass(frozen=True)
class Reach:
    """A mind that may be drawn on, and from when."""

    mind: MindId
    since: datetime | None = None


@dataclass(frozen=True)
class Gate:
    """What one mind may read. Conditions only ever narrow that. Open a new gate for each piece of work."""

    mind: Mind
    reach: tuple[Reach, ...]

    def messages(
        self,
        db: Connection,
        *conditions: Condition,
        order: Order = (messages.c.id,),
        limit: int | None = None,
    ) -> list[Message]:
        query = _heard(self).where(*conditions).order_by(*order).limit(limit)
        return [message_from(row) for row in db.execute(query)]

    def memories(
        self,
        db: Connection,
        *conditions: Condition,
        order: Order = (memories.c.id,),
        limit: int | None = None,
    ) -> list[Memory]:
        query = _remembered(self).where(*conditions)
        return [memory_from(row) for row in db.execute(query.order_by(*order).limit(limit))]

    def summary(self, db: Connection, place: PlaceId, *conditions: Condition) -> Summary | None:
        """The mind's latest summary of a place. Summaries are never borrowed."""
        query = (
            select(summaries, items.c.revision)
            .join(items, items.c.id == summaries.c.id)
            .where(summaries.c.place_id == place, summaries.c.mind_id == self.mind.id, *conditions)
        )
        row = db.execute(query.order_by(summaries.c.id.desc()).limit(1)).first()
        return None if row is None else Summary(row.id, row.revision, row.text, row.through_id)

    def lasting(self, db: Connection, wanted: Iterable[ItemId]) -> dict[ItemId, Message | Memory]:
        """Those of the wanted messages and memories that may be recalled."""
        found: dict[ItemId, Message | Memory] = {}
        for batch in batches(wanted):
            found |= {row.id: message_from(row) for row in db.execute(_lasting(self), {"wanted": batch})}
            if rest := [item for item in batch if item not in found]:
                found |= {each.id: each for each in self.memories(db, memories.c.id.in_(rest))}
        return found

    def sources(self, db: Connection, derived: Sequence[ItemId]) -> dict[ItemId, list[Message]]:
        """The messages behind each item, oldest first."""
        found: dict[ItemId, list[Message]] = {item: [] for item in derived}
        query = (
            _heard(self)
            .add_columns(derivations.c.derived_id)
            .join(derivations, derivations.c.source_id == messages.c.id)
            .order_by(messages.c.said_at, messages.c.id)
        )
        for batch in batches(derived):
            for row in db.execute(query.where(derivations.c.derived_id.in_(batch))):
                found[row.derived_id].append(message_from(row))
        return found

    def admits(self, derived: ColumnElement[Any], holder: ColumnElement[Any]) -> Condition:
        """Whether a derived item may be read: its mind is within reach, and so is every message behind it."""
        return _admitted(self, derived, holder)

    def _may_hear(self, message: FromClause) -> Condition:
        seen = witnesses.alias()
        ways: list[Condition] = [
            seen.c.mind_id.in_([reach.mind for reach in self.reach if reach.since is None])
        ]
        ways += [
            and_(seen.c.mind_id == reach.mind, message.c.said_at >= reach.since)
            for reach in self.reach
            if reach.since is not None
        ]
        return exists().where(seen.c.message_id == message.c.id, or_(*ways)).correlate(message)


# Building one of these statements takes several times as long as running it. They hold ids, and no text.
@lru_cache(maxsize=256)
def _heard(gate: Gate) -> Select[*tuple[Any, ...]]:
    return _MESSAGES.where(gate._may_hear(messages))


@lru_cache(maxsize=256)
def _lasting(gate: Gate) -> Select[*tuple[Any, ...]]:
    return _heard(gate).where(messages.c.id.in_(bindparam("wanted", expanding=True)), LASTING)


@lru_cache(maxsize=256)
def _remembered(gate: Gate) -> Select[*tuple[Any, ...]]:
    held = select(memories, items.c.revision).join(items, items.c.id == memories.c.id)
    return held.where(gate.admits(memories.c.id, memories.c.mind_id))


@lru_cache(maxsize=1024)
def _admitted(gate: Gate, derived: ColumnElement[Any], holder: ColumnElement[Any]) -> Condition:
    source, link = messages.alias(), derivations.alias()
    barred_source = exists().where(
        link.c.derived_id == derived, link.c.source_id == source.c.id, ~gate._may_hear(source)
    )
    return and_(holder.in_([reach.mind for reach in gate.reach]), ~barred_source)


def open_gate(db: Connection, mind: Mind) -> Gate:
    """The gate for speaking to the mind's circle, as memberships stand now."""
    audible = _audible_circles(db, get_circle(db, mind.circle))
    others = (
        select(minds.c.id, minds.c.circle_id)
        .join(circles)
        .where(minds.c.character_id == mind.character, minds.c.id != mind.id)
    )
    borrowed = [
        Reach(row.id, audible.get(row.circle_id))
        for among in (circles.c.id.in_(list(audible)), circles.c.kind == CircleKind.SHELF)
        for row in db.execute(others.where(among))
    ]
    return Gate(mind, (Reach(mind.id), *borrowed))


def inner_gate(mind: Mind) -> Gate:
    """The gate for a mind's own work, such as dreaming: it borrows nothing."""
    return Gate(mind, (Reach(mind.id),))


def _audible_circles(db: Connection, circle: Circle) -> dict[CircleId, datetime | None]:
    """The other circles whose words a circle may hear, and from when."""
    if circle.parent is not None:
        return {circle.parent: None}
    if circle.person is None:
        return {}
    groups = db.execute(select(memberships).filter_by(person_id=circle.person, confirmed=True))
    return {row.circle_id: row.since for row in groups} | dict.fromkeys(dm_circles(db, circle.person))


def transcript(db: Connection, *conditions: Condition) -> Iterator[tuple[Message, list[str]]]:
    """The log in order of time, with the names of each message's witnesses.

    This is the operator's view, for the command line. It must never feed a prompt or a chat command.
    """
    rows = db.execute(_MESSAGES.where(*conditions).order_by(messages.c.said_at, messages.c.id))
    who = select(witnesses.c.message_id, characters.c.name).select_from(
        witnesses.join(minds).join(characters)
    )
    for batch in rows.partitions(500):
        present = defaultdict(list)
        for row in db.execute(who.where(witnesses.c.message_id.in_([row.id for row in batch]))):
            present[row.message_id].append(row.name)
        yield from ((message_from(row), sorted(present[row.id])) for row in batch)


_MESSAGES: Select[*tuple[Any, ...]] = (
    select(messages, items.c.revision)
    .join(items, items.c.id == messages.c.id)
    .where(messages.c.text.is_not(None))
)
