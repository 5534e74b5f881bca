"""Lists minds, scenes and memories a page at a time, for someone who is inspecting them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, exists, func, select, true

from dreamkin_memory.base.types import CircleId, ItemId, SceneId
from dreamkin_memory.gate import NEWEST_FIRST, WANTED_MESSAGES, Condition, Gate
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.minds import NOT_DELETED, Mind, read_minds
from dreamkin_memory.log.places import IMPORTED
from dreamkin_memory.log.records import Memory, MemoryKind, Message, Provenance
from dreamkin_memory.log.stories import get_story
from dreamkin_memory.memories.storing import ACTIVE, CURRENT
from dreamkin_memory.store.tables.audience import circles, minds, people, places
from dreamkin_memory.store.tables.conversations import derivations, messages, scenes, witnesses
from dreamkin_memory.store.tables.knowledge import changes, memories
from dreamkin_memory.store.tables.operations import publications
from dreamkin_memory.store.transactions import batches

MemoryState = Literal["active", "pinned", "published", "archived", "replaced", "all"]
_STATES: dict[MemoryState, Condition] = {
    "active": ACTIVE,
    "pinned": CURRENT & memories.c.pinned,
    "published": memories.c.id.in_(select(publications.c.item_id)),
    "archived": CURRENT & memories.c.archived,
    "replaced": ~CURRENT,
    "all": true(),
}
_PLACES_NAMED = 3
_LATEST_LINES = 200
_LATEST = (memories.c.said_at.desc(), memories.c.id.desc())


@dataclass(frozen=True)
class MindSummary:
    mind: Mind
    where: str
    kind: str
    memories: int
    talked_at: datetime | None


@dataclass(frozen=True)
class SceneSummary:
    id: SceneId
    name: str  # of its place
    began_at: datetime
    ended_at: datetime
    imported: bool
    closed: bool


def circle_names(db: Connection, wanted: Iterable[CircleId]) -> dict[CircleId, str]:
    """Name some circles for display. A group goes by its first few places."""
    names = {}
    for batch in batches(set(wanted)):
        within: dict[CircleId, list[str]] = defaultdict(list)
        lived_in = (
            places.c.circle_id.in_(batch),
            places.c.platform != IMPORTED,
            places.c.parent_id.is_(None),
        )
        for place in db.execute(select(places).where(*lived_in).order_by(places.c.id)):
            within[place.circle_id].append(place.name)
        for row in db.execute(
            select(circles, people.c.name).outerjoin(people).where(circles.c.id.in_(batch))
        ):
            if row.name is not None:
                names[row.id] = f"{row.name}’s DMs"
            elif row.kind == CircleKind.SHELF:
                names[row.id] = "the shelf"
            else:
                more = " and more" if within[row.id][_PLACES_NAMED:] else ""
                names[row.id] = ", ".join(within[row.id][:_PLACES_NAMED]) + more or f"group {row.id}"
    return names


def summarise_minds(db: Connection) -> list[MindSummary]:
    """List every mind that has held anything, with names and counts and nobody's words."""
    kinds = {
        row.id: row.kind for row in db.execute(select(circles).where(circles.c.kind != CircleKind.BOOKS))
    }
    used = [mind for mind in read_minds(db, minds.c.version > 0, NOT_DELETED) if mind.circle in kinds]
    names = circle_names(db, (mind.circle for mind in used))
    held = db.execute(select(memories.c.mind_id, func.count()).where(ACTIVE).group_by(memories.c.mind_id))
    counts = {row[0]: row[1] for row in held}
    last = db.execute(select(scenes.c.circle_id, func.max(scenes.c.ended_at)).group_by(scenes.c.circle_id))
    talked = {row[0]: row[1] for row in last}
    return [
        MindSummary(
            mind,
            names[mind.circle] + (f", in the story {story.name}" if story else ""),
            kinds[mind.circle],
            counts.get(mind.id, 0),
            talked.get(mind.circle),
        )
        for mind in used
        if (story := get_story(db, mind.story) if mind.story else None) is None or story.name
    ]


def witnessed_scenes(db: Connection, mind: Mind, limit: int) -> list[SceneSummary]:
    """List the scenes of which a mind witnessed a line that is still there, latest first."""
    heard = exists().where(
        messages.c.scene_id == scenes.c.id,
        messages.c.text.is_not(None),
        witnesses.c.message_id == messages.c.id,
        witnesses.c.mind_id == mind.id,
    )
    query = (
        select(scenes.c.id, places.c.name, *scenes.c["began_at", "ended_at", "imported", "closed"])
        .join_from(scenes, places)
        .where(scenes.c.circle_id == mind.circle, heard)
    )
    return [
        SceneSummary(*row)
        for row in db.execute(query.order_by(scenes.c.ended_at.desc(), scenes.c.id.desc()).limit(limit))
    ]


def opening_lines(db: Connection, gate: Gate, scene: SceneId, limit: int) -> list[Message]:
    return gate.messages(db, messages.c.scene_id == scene, limit=limit)


def messages_backwards(db: Connection, gate: Gate, among: Collection[ItemId] | None) -> Iterator[Message]:
    """Read what a mind witnessed, newest first, a batch at a time.

    That is all of it, or those `among` some ids and the latest, of which some may not be indexed.
    """
    if among is None:
        ids = set(db.scalars(select(witnesses.c.message_id).filter_by(mind_id=gate.mind.id)))
    else:
        latest = select(changes.c.item_id).filter_by(mind_id=gate.mind.id).order_by(changes.c.version.desc())
        ids = {*among, *db.scalars(latest.limit(_LATEST_LINES))}
    for batch in batches(sorted(ids, reverse=True), 200):
        yield from gate.messages(db, WANTED_MESSAGES, order=NEWEST_FIRST, wanted=batch)


def filter_memories(
    db: Connection,
    gate: Gate,
    state: MemoryState,
    kind: MemoryKind | None,
    provenance: Provenance | None,
    limit: int | None,
) -> list[Memory]:
    """Read the memories in a state, perhaps of one kind or provenance, latest said first."""
    conditions = [_STATES[state]]
    conditions += [memories.c.kind == kind] if kind else []
    conditions += [memories.c.provenance == provenance] if provenance else []
    return gate.memories(db, *conditions, order=_LATEST, limit=limit)


def pinned_by_choice(db: Connection, lines: Sequence[ItemId]) -> set[ItemId]:
    """Find which of these lines a person chose to have kept as a pinned memory."""
    kept = select(derivations.c.source_id).join(memories, memories.c.id == derivations.c.derived_id)
    return set(
        db.scalars(
            kept.where(memories.c.pinned, memories.c.dreamt_at.is_(None), derivations.c.source_id.in_(lines))
        )
    )
