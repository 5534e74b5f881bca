"""The one gate through which text leaves the store, for a prompt, a tool or a listing.

It keeps three promises. A character knows only what it witnessed: every mind within reach is the same
character's, and a message is read only through a mind that was present. It says only what this audience
may hear: `open_gate` alone decides which circles are within reach. Nothing crosses between stories, or
between a story and real life: every mind within reach is of the same one, but for what "knows me" lends to a
story.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    FromClause,
    Select,
    Table,
    and_,
    bindparam,
    exists,
    null,
    or_,
    select,
    true,
    union_all,
)

from dreamkin_memory.base.types import REAL_LIFE, CharacterId, CircleId, ItemId, MindId, PlaceId, StoryId
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.minds import Mind, find_character, find_mind
from dreamkin_memory.log.records import (
    MESSAGE_COLUMNS,
    Consent,
    Memory,
    Message,
    Summary,
    SummaryKind,
    memory_from,
    message_from,
)
from dreamkin_memory.store.rows import AnyRow, among_ids
from dreamkin_memory.store.tables.audience import characters, circles, loans, memberships, minds, stories
from dreamkin_memory.store.tables.conversations import derivations, items, messages, summaries, witnesses
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

Condition = ColumnElement[bool]
Order = Sequence[ColumnElement[Any]]
Query = Select[*tuple[Any, ...]]

# Messages that may outlive the conversation: be indexed, summarised and dreamt.
LASTING: Condition = messages.c.consent == Consent.GIVEN
WANTED_MESSAGES: Condition = among_ids(messages.c.id, "wanted")
WANTED_MEMORIES: Condition = among_ids(memories.c.id, "wanted")
NEWEST_FIRST: Order = (messages.c.id.desc(),)  # by arrival
AS_SAID: Order = (messages.c.said_at, messages.c.id)
LAST_SAID_FIRST: Order = (messages.c.said_at.desc(), messages.c.id.desc())


@dataclass(frozen=True)
class Reach:
    """A mind that may be drawn on, and from when."""

    mind: MindId
    since: datetime | None = None


@dataclass(frozen=True)
class Gate:
    """What one mind may read. Conditions only ever narrow that. Open a new gate for each piece of work.

    A statement is built only once if its conditions are constants. `values` fill their `bindparam`s.
    """

    mind: Mind
    reach: tuple[Reach, ...]

    def messages(
        self,
        db: Connection,
        *conditions: Condition,
        order: Order = (messages.c.id,),
        limit: int | None = None,
        **values: object,
    ) -> list[Message]:
        query = _narrowed(_heard(self._shape), conditions, tuple(order), limit)
        return [message_from(row) for row in self._run(db, query, values)]

    def memories(
        self,
        db: Connection,
        *conditions: Condition,
        order: Order = (memories.c.id,),
        limit: int | None = None,
        **values: object,
    ) -> list[Memory]:
        query = _narrowed(_MEMORIES, conditions, tuple(order), limit)
        return [memory_from(row) for row in self.derived(db, query, memories, **values)]

    def message(self, db: Connection, wanted: int, *, lasting: bool = False) -> Message | None:
        """Read one message. With `lasting`, only if its speaker agreed to be remembered."""
        found = self.messages(db, WANTED_MESSAGES, *([LASTING] if lasting else []), wanted=[wanted])
        return found[0] if found else None

    def memory(self, db: Connection, wanted: int) -> Memory | None:
        return next(iter(self.memories(db, WANTED_MEMORIES, wanted=[wanted])), None)

    def derived(self, db: Connection, query: Query, table: Table, **values: object) -> Sequence[AnyRow]:
        """Those rows of a query for which the item in `table` may be read."""
        return self._run(db, _admitting(self._shape, query, table), values)

    def summary(
        self, db: Connection, place: PlaceId, *conditions: Condition, **values: object
    ) -> Summary | None:
        """The mind's latest summary of a place, or of its story wherever that was played."""
        if self.mind.story:
            return self.latest(db, SummaryKind.SUMMARY, *conditions, **values)
        return self.latest(db, SummaryKind.SUMMARY, _OF_PLACE, *conditions, place=place, **values)

    def latest(
        self, db: Connection, kind: SummaryKind, *conditions: Condition, **values: object
    ) -> Summary | None:
        """The mind's latest summary or state. Neither is ever borrowed."""
        query = _narrowed(_SUMMARIES, conditions, (), 1)
        row = db.execute(query, values | {"kind": kind, "mind": self.mind.id}).first()
        return None if row is None else Summary(row.id, row.revision, row.text, row.through_id, row.said_at)

    def lasting(self, db: Connection, wanted: Iterable[ItemId]) -> dict[ItemId, Message | Memory]:
        """Those of the wanted messages and memories that may be recalled."""
        found: dict[ItemId, Message | Memory] = {}
        for batch in batches(wanted):
            found |= {
                each.id: each for each in self.messages(db, WANTED_MESSAGES, LASTING, order=(), wanted=batch)
            }
            if rest := [item for item in batch if item not in found]:
                found |= {each.id: each for each in self.memories(db, WANTED_MEMORIES, wanted=rest)}
        return found

    def sources(
        self, db: Connection, derived: Sequence[ItemId], *, context: bool = False
    ) -> dict[ItemId, list[Message]]:
        """The messages behind each item, oldest first.

        With `context`, also those that were only its occasion, or may have lent it a word.
        """
        found: dict[ItemId, list[Message]] = {item: [] for item in derived}
        for batch in batches(derived):
            for row in self._run(db, _behind(self._shape), {"derived": batch}):
                if context or row.role != Role.CONTEXT:
                    found[row.derived_id].append(message_from(row))
        return found

    @cached_property
    def _shape(self) -> "_Shape":
        return tuple(reach.since is not None for reach in self.reach)

    @cached_property
    def _values(self) -> dict[str, object]:
        each = list(enumerate(self.reach))
        return {f"reach_{n}": it.mind for n, it in each} | {
            f"since_{n}": it.since for n, it in each if it.since
        }

    def _run(self, db: Connection, query: Query, values: dict[str, object]) -> Sequence[AnyRow]:
        return db.execute(query, values | self._values).all()


def open_gate(db: Connection, mind: Mind) -> Gate:
    """The gate for speaking to the mind's circle, as memberships stand now."""
    borrowed = db.execute(
        _BORROWED, {"character": mind.character, "circle": mind.circle, "story": mind.story}
    )
    return Gate(mind, (Reach(mind.id), *(Reach(row.id, row.since) for row in borrowed)))


def inner_gate(mind: Mind) -> Gate:
    """The gate for a mind's own work, such as dreaming: it borrows nothing."""
    return Gate(mind, (Reach(mind.id),))


def _borrowed() -> CompoundSelect[*tuple[Any, ...]]:
    """The same character's other minds whose words a circle may hear, and from when."""
    own = circles.alias()
    person, server = (
        select(column).where(own.c.id == bindparam("circle")).scalar_subquery()
        for column in own.c["person_id", "parent_id"]
    )
    same_story = minds.c.story_id == bindparam("story")
    knows_me = exists().where(stories.c.id == bindparam("story"), stories.c.knows_me)
    shelved = minds.c.circle_id.in_(select(circles.c.id).filter_by(kind=CircleKind.SHELF))
    others = select(minds.c.id).where(
        minds.c.character_id == bindparam("character"),
        or_(
            and_(same_story, minds.c.circle_id != bindparam("circle")),
            and_(~same_story, minds.c.story_id == REAL_LIFE, or_(knows_me, shelved)),
        ),
    )
    their_groups = (
        others.add_columns(memberships.c.since)
        .join_from(minds, memberships, memberships.c.circle_id == minds.c.circle_id)
        .where(memberships.c.person_id == person, memberships.c.confirmed)
    )
    always = select(circles.c.id).where(
        or_(
            circles.c.id == bindparam("circle"),
            circles.c.id == server,
            circles.c.person_id == person,
            circles.c.kind == CircleKind.SHELF,
        )
    )
    lent = select(loans.c.lender_id).where(loans.c.circle_id == bindparam("circle"))
    for_good = others.add_columns(null()).where(minds.c.circle_id.in_(union_all(always, lent)))
    return union_all(their_groups, for_good).order_by("id")


# The rules as SQL. They depend only on which of the minds within reach are so from a certain time.
_Shape = tuple[bool, ...]


def _may_hear(shape: _Shape, message: FromClause) -> Condition:
    seen = witnesses.alias()
    ways = (
        and_(
            seen.c.mind_id == bindparam(f"reach_{n}"),
            message.c.said_at >= bindparam(f"since_{n}") if timed else true(),
        )
        for n, timed in enumerate(shape)
    )
    return exists().where(seen.c.message_id == message.c.id, or_(*ways)).correlate(message)


@lru_cache(maxsize=256)
def _heard(shape: _Shape) -> Query:
    return _MESSAGES.where(_may_hear(shape, messages))


@lru_cache(maxsize=256)
def _behind(shape: _Shape) -> Query:
    return (
        _heard(shape)
        .add_columns(*derivations.c["derived_id", "role"])
        .join_from(messages, derivations, derivations.c.source_id == messages.c.id)
        .where(among_ids(derivations.c.derived_id, "derived"))
        .order_by(*AS_SAID)
    )


@lru_cache(maxsize=256)
def _admitting(shape: _Shape, query: Query, table: Table) -> Query:
    """Narrow a query to the derived items that may be read.

    A derived item may be read if its mind is within reach, and so is every message behind it.
    """
    source, link = messages.alias(), derivations.alias()
    barred_source = exists().where(
        link.c.derived_id == table.c.id, link.c.source_id == source.c.id, ~_may_hear(shape, source)
    )
    return query.where(
        table.c.mind_id.in_([bindparam(f"reach_{n}") for n in range(len(shape))]), ~barred_source
    )


@lru_cache(maxsize=256)
def _narrowed(query: Query, conditions: tuple[Condition, ...], order: Order, limit: int | None) -> Query:
    return query.where(*conditions).order_by(*order).limit(limit)


def transcript(db: Connection, *conditions: Condition) -> Iterator[tuple[Message, list[str]]]:
    """The log in order of time, with the names of each message's witnesses.

    This is the operator's view, for the command line. It must never feed a prompt or a chat command.
    """
    rows = db.execute(_MESSAGES.where(*conditions).order_by(*AS_SAID))
    who = select(witnesses.c.message_id, characters.c.name).select_from(
        witnesses.join(minds).join(characters)
    )
    for batch in rows.partitions(500):
        present = defaultdict(list)
        for row in db.execute(who.where(witnesses.c.message_id.in_([row.id for row in batch]))):
            present[row.message_id].append(row.name)
        yield from ((message_from(row), sorted(present[row.id])) for row in batch)


_MESSAGES: Query = (
    select(*MESSAGE_COLUMNS)
    .join_from(messages, items, items.c.id == messages.c.id)
    .where(messages.c.text.is_not(None))
)
_MEMORIES: Query = select(memories, items.c.revision).join(items, items.c.id == memories.c.id)
_SUMMARIES: Query = (
    select(summaries, items.c.revision, messages.c.said_at)
    .join_from(summaries, items, items.c.id == summaries.c.id)
    .join(messages, messages.c.id == summaries.c.through_id)
    .where(summaries.c.kind == bindparam("kind"), summaries.c.mind_id == bindparam("mind"))
    .order_by(summaries.c.id.desc())
)
_OF_PLACE: Condition = summaries.c.place_id == bindparam("place")
_BORROWED = _borrowed()


def gate_in(db: Connection, name: str, circle: CircleId, story: StoryId = REAL_LIFE) -> Gate:
    """Open a character's gate in a circle. One that has never been there may still hear other circles."""
    character = find_character(db, name) or CharacterId(0)
    return open_gate(
        db, find_mind(db, character, circle, story) or Mind(MindId(0), character, circle, name, story)
    )
