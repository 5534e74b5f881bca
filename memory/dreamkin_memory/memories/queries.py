"""Named reads of messages and memories through a gate, so that callers need write no SQL."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Connection, bindparam, exists, or_, select

from dreamkin_memory.base.types import CharacterId, CircleId, ItemId, PersonId, PlaceId, SceneId
from dreamkin_memory.gate import (
    AS_SAID,
    LAST_SAID_FIRST,
    LASTING,
    NEWEST_FIRST,
    WANTED_MEMORIES,
    WANTED_MESSAGES,
    Gate,
)
from dreamkin_memory.log.places import Place, find_place, history_address
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome, Summary
from dreamkin_memory.log.refused import NOT_REFUSED
from dreamkin_memory.memories.storing import ACTIVE, CURRENT
from dreamkin_memory.store.tables.conversations import derivations, messages, summaries
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import unanswered
from dreamkin_memory.store.transactions import batches

_SINCE_NEW = summaries.c.through_id > bindparam("after")
_IN_PLACE = messages.c.place_id == bindparam("place")
_IN_STORY = messages.c.story_id == bindparam("story")
_HERE = _IN_PLACE & (messages.c.circle_id == bindparam("circle"))
_AFTER = messages.c.id > bindparam("after")
_PASSED_OVER = ~LASTING & (messages.c.id <= bindparam("through"))
_LOOKED_BACK = 100_000  # items anywhere, which bounds the search; such lines last only a day
_UNOWED = ~exists().where(
    unanswered.c.message_id == messages.c.id, unanswered.c.character_id == bindparam("character")
)
_PAST_PREMISES = ~CURRENT & memories.c.id.in_(
    select(derivations.c.source_id).where(derivations.c.derived_id == bindparam("portrait"))
)
_AT_HAND = or_(
    memories.c.kind == MemoryKind.LESSON,
    memories.c.form == Form.PORTRAIT,
    (memories.c.outcome == Outcome.OPEN) & memories.c.day.between(bindparam("since"), bindparam("until")),
)
_OUT_OF_VIEW = (messages.c.scene_id == bindparam("scene")) & messages.c.id.not_in(bindparam("in_view"))


def messages_among(
    db: Connection, gate: Gate, wanted: Iterable[ItemId], *, lasting: bool = False
) -> list[Message]:
    """Read some messages, in order of arrival. With `lasting`, only those that may be remembered."""
    conditions = (WANTED_MESSAGES, LASTING) if lasting else (WANTED_MESSAGES,)
    return [
        line for batch in batches(sorted(wanted)) for line in gate.messages(db, *conditions, wanted=batch)
    ]


def memories_among(db: Connection, gate: Gate, wanted: Iterable[ItemId]) -> list[Memory]:
    return [each for batch in batches(wanted) for each in gate.memories(db, WANTED_MEMORIES, wanted=batch)]


def latest_messages(
    db: Connection,
    gate: Gate,
    limit: int,
    *,
    place: PlaceId | None = None,
    circle: CircleId | None = None,
    person: PersonId | None = None,
    characters: Collection[CharacterId] | None = None,
    through: ItemId | None = None,
    said_before: datetime | None = None,
    lasting: bool = False,
    by_time: bool = False,
) -> list[Message]:
    """Read the latest messages that pass every filter given: newest first by arrival, or else `by_time`."""
    equal = {messages.c.place_id: place, messages.c.circle_id: circle, messages.c.person_id: person}
    conditions = [column == value for column, value in equal.items() if value is not None]
    conditions += [] if characters is None else [messages.c.character_id.in_(characters)]
    conditions += [messages.c.id <= through] if through else []
    conditions += [messages.c.said_at < said_before] if said_before else []
    conditions += [LASTING] if lasting else []
    return gate.messages(db, *conditions, order=LAST_SAID_FIRST if by_time else NEWEST_FIRST, limit=limit)


def scene_lines(db: Connection, gate: Gate, scene: int, *, lasting: bool = False) -> list[Message]:
    """Read a scene in the order in which it was said."""
    conditions = [messages.c.scene_id == scene, *([LASTING] if lasting else [])]
    return gate.messages(db, *conditions, order=AS_SAID)


def scene_out_of_view(
    db: Connection, gate: Gate, scene: SceneId, in_view: Sequence[ItemId], limit: int
) -> list[Message]:
    """Read the latest lines of a scene that may be remembered and are not in view, oldest first."""
    return gate.messages(
        db, _OUT_OF_VIEW, LASTING, order=NEWEST_FIRST, limit=limit, scene=scene, in_view=in_view
    )[::-1]


@dataclass(frozen=True)
class Window:
    """The part of a conversation that a mind can see: a summary, then the messages since."""

    summary: Summary | None
    lines: list[Message]


def read_window(db: Connection, gate: Gate, place: Place, limit: int, *, owed: bool = True) -> Window:
    """Read a place's summary and its latest messages.

    Without `owed`, those still to be answered are left out. A story's are read wherever they were said.
    """
    story = gate.mind.story
    start = 0 if story else place.fresh_after
    summary = gate.summary(db, place.id, _SINCE_NEW, after=start)
    newest = gate.messages(
        db,
        _IN_STORY if story else _IN_PLACE,
        _AFTER,
        NOT_REFUSED,
        *(() if owed else (_UNOWED,)),
        order=NEWEST_FIRST,
        limit=limit,
        place=place.id,
        story=story,
        character=gate.mind.character,
        after=summary.through if summary else start,
    )
    return Window(summary, newest[::-1])


def unsummarised(db: Connection, gate: Gate, place: Place, summary: Summary, limit: int) -> list[Message]:
    """Read the last lines that a summary passed over, because their speakers may not be remembered."""
    return gate.messages(
        db,
        _IN_PLACE,
        _AFTER,
        _PASSED_OVER,
        order=NEWEST_FIRST,
        limit=limit,
        place=place.id,
        after=max(0 if place.story else place.fresh_after, summary.through - _LOOKED_BACK),
        through=summary.through,
    )[::-1]


def end_of_history(db: Connection, gate: Gate, place: Place, limit: int) -> list[Message]:
    """Read the last lines of a place's imported history, for a new conversation to carry on from."""
    history = find_place(db, history_address(place))
    if history is None or place.fresh_after or gate.mind.story:
        return []
    return gate.messages(
        db, _HERE, NOT_REFUSED, order=LAST_SAID_FIRST, limit=limit, place=history.id, circle=place.circle.id
    )[::-1]


def memories_at_hand(db: Connection, gate: Gate, since: date, until: date) -> list[Memory]:
    """Read what needs no recalling: lessons, portraits, and the open goals that fall between two days."""
    return gate.memories(db, ACTIVE, _AT_HAND, since=since, until=until)


def superseded_premises(db: Connection, gate: Gate, portrait: ItemId) -> list[Memory]:
    """Read the beliefs that a portrait was drawn from, and that have been replaced since."""
    return gate.memories(db, _PAST_PREMISES, portrait=portrait)


def newest_memories(db: Connection, gate: Gate, limit: int, *, archived: bool = False) -> list[Memory]:
    """Read the current memories that were made last."""
    return gate.memories(db, CURRENT if archived else ACTIVE, order=[memories.c.id.desc()], limit=limit)


def lived_memories(db: Connection, gate: Gate, limit: int) -> list[Memory]:
    """Read the active memories that came from conversation and not from a shelf, latest said first."""
    has_sources = exists().where(derivations.c.derived_id == memories.c.id)
    return gate.memories(
        db, ACTIVE, has_sources, order=(memories.c.said_at.desc(), memories.c.id.desc()), limit=limit
    )


def memories_from(db: Connection, gate: Gate, person: PersonId | None, limit: int) -> list[Memory]:
    """Read the weightiest memories that rest on what a person said."""
    theirs = derivations.join(messages, messages.c.id == derivations.c.source_id).select()
    told = theirs.with_only_columns(derivations.c.derived_id).where(messages.c.person_id == (person or 0))
    order = [memories.c.significance.desc(), memories.c.said_at.desc()]
    return gate.memories(db, ACTIVE, memories.c.id.in_(told), order=order, limit=limit)


def pinned_notes(db: Connection, gate: Gate) -> list[Memory]:
    """Read the facts that people have pinned word for word."""
    chosen = (memories.c.pinned, memories.c.dreamt_at.is_(None), memories.c.kind == MemoryKind.FACT)
    return gate.memories(db, CURRENT, *chosen, memories.c.told_by.is_not(None))


def lessons_of(db: Connection, gate: Gate, limit: int | None = None) -> list[Memory]:
    """Read the lessons and standing rules, most often taught first."""
    order = (memories.c.times.desc(), memories.c.id.desc())
    return gate.memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON, order=order, limit=limit)


def replaced_by(db: Connection, gate: Gate, beliefs: Sequence[ItemId]) -> list[Memory]:
    return gate.memories(db, memories.c.superseded_by.in_(beliefs))


def is_remembered(db: Connection, gate: Gate, text: str) -> bool:
    """Whether an active memory has just these words."""
    return bool(gate.memories(db, ACTIVE, memories.c.text == text, limit=1))
