"""Moves what was said in some places from one circle to another, with all that was made from it alone.

The rows themselves move, so the gate needs no exception, and the other places of the old circle stay out of
reach. Only the caller knows whether the new audience may hear it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, literal, select, update

from dreamkin_memory.base.types import CircleId, ItemId, MindId, PlaceId
from dreamkin_memory.log.minds import ensure_mind, minds_in_circle, note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.rooms import lenders_to
from dreamkin_memory.log.scenes import unsettle_scenes
from dreamkin_memory.memories.doubts import move_doubts
from dreamkin_memory.privacy.audiences.consents import carry_choices
from dreamkin_memory.store.repointing import references_to, repoint
from dreamkin_memory.store.rows import add_row, drop_rows
from dreamkin_memory.store.tables.audience import circles, loans, memberships, minds, rooms
from dreamkin_memory.store.tables.conversations import (
    derivations,
    items,
    messages,
    scenes,
    summaries,
    witnesses,
)
from dreamkin_memory.store.tables.knowledge import (
    changes,
    collections,
    dreams,
    entities,
    grown_scenes,
    growth_states,
    growth_steps,
    memories,
    mentions,
    relations,
)
from dreamkin_memory.store.transactions import batches, recheck_before_commit, reindex_after_commit

_GROWTH = (growth_steps, grown_scenes, growth_states)
_ITEM_COLUMNS = ("id", "item_id", "message_id", "memory_id")


@dataclass(frozen=True)
class Held:
    """What was said in a place to an earlier audience, and is out of its reach now."""

    place: Place
    circle: CircleId
    messages: int


def held_for(db: Connection, among: Sequence[Place]) -> list[Held]:
    """Find what these places can no longer recall of their own past, the latest first."""
    said = select(messages.c.circle_id, func.count(), func.max(messages.c.id)).join(items)
    said = said.where(items.c.erased_at.is_(None)).group_by(messages.c.circle_id)
    found = []
    for place in (each for each in among if not each.deleted):
        within_reach = [place.circle.id, *lenders_to(db, place.circle)]
        rows = db.execute(
            said.where(messages.c.place_id == place.id, messages.c.circle_id.not_in(within_reach))
        )
        found += [(latest, Held(place, circle, count)) for circle, count, latest in rows]
    return [held for _, held in sorted(found, key=lambda pair: -pair[0])]


def carry_words(db: Connection, moved: Collection[PlaceId], old: CircleId, new: CircleId) -> None:
    """Move these places' messages, and the memories that rest on nothing else.

    A memory that also rests on another place's words stays, and its circle goes on hearing the lines behind
    it. Growth moves only if nothing else was said in the old circle.
    """
    carry_choices(db, old, new, moved)
    everything = not holds_words_of_others(db, old, moved)
    pairs = [
        (mind.id, ensure_mind(db, mind.character, new, mind.story).id) for mind in minds_in_circle(db, old)
    ]
    going = {mind: memories_resting_on(db, mind, moved, new) for mind, _ in pairs}
    said = (messages.c.place_id.in_(moved), messages.c.circle_id == old)
    for giver, taker in pairs:
        lines = list(db.scalars(select(messages.c.id).join(witnesses).where(*said).filter_by(mind_id=giver)))
        _move_mind(db, giver, taker, said, going[giver])
        move_doubts(db, giver, taker, moved)
        if everything:
            _move_growth(db, giver, taker)
        for mind in (giver, taker):
            note_changes(db, mind, [*lines, *going[giver]])
        reindex_after_commit(db, [giver])
    for table in (messages, scenes):
        db.execute(
            update(table).where(table.c.place_id.in_(moved)).filter_by(circle_id=old).values(circle_id=new)
        )
    recheck_before_commit(db)


def merge_circles(db: Connection, one: CircleId, other: CircleId) -> CircleId:
    """Make one circle of two that have the same audience, and return it. The fuller one is kept."""
    sizes = {
        each: db.scalar(select(func.count()).where(messages.c.circle_id == each)) for each in (one, other)
    }
    kept, emptied = sorted(sizes, key=lambda each: (-(sizes[each] or 0), each))
    spoken_in = db.scalars(select(messages.c.place_id).filter_by(circle_id=emptied).distinct()).all()
    carry_words(db, spoken_in, emptied, kept)
    for mind in minds_in_circle(db, emptied):
        ensure_mind(db, mind.character, kept, mind.story)
    drop_rows(db, rooms, circle_id=emptied)
    drop_rows(db, memberships, circle_id=emptied)
    for column in references_to(circles):
        if column.table not in (minds, loans):
            repoint(db, column, emptied, kept)
    return kept


def holds_words_of_others(db: Connection, circle: CircleId, besides: Collection[PlaceId]) -> bool:
    others = select(messages.c.id).filter_by(circle_id=circle).where(messages.c.place_id.not_in(besides))
    return db.scalar(others.limit(1)) is not None


def memories_resting_on(
    db: Connection, mind: MindId, said_in: Collection[PlaceId], new: CircleId
) -> set[ItemId]:
    """Find the memories of a mind that owe nothing to any but these places, or to what `new` has already."""
    own = select(memories.c.id).filter_by(mind_id=mind)
    behind = select(derivations.c.derived_id).join(messages, messages.c.id == derivations.c.source_id)
    behind = behind.where(derivations.c.derived_id.in_(own))
    here = messages.c.place_id.in_(said_in)
    found = set(db.scalars(behind.where(here))) - set(
        db.scalars(behind.where(~here, messages.c.circle_id != new))
    )
    links = db.execute(
        select(*derivations.c["derived_id", "source_id"]).where(
            derivations.c.derived_id.in_(own), derivations.c.source_id.in_(own)
        )
    ).all()
    while mixed := {link.derived_id for link in links if link.source_id not in found} & found:
        found -= mixed
    return found


def _move_mind(
    db: Connection,
    giver: MindId,
    taker: MindId,
    said: Sequence[ColumnElement[bool]],
    going: Collection[ItemId],
) -> None:
    lines = select(messages.c.id).where(*said)
    of_items = [
        (column, column.table.c[name])
        for column in references_to(minds)
        for name in _ITEM_COLUMNS
        if name in column.table.c
        and column.table not in (changes, collections, entities, witnesses, *_GROWTH)
    ]
    for batch in batches(going):
        _move_entities(db, taker, batch)
        for column, item in of_items:
            repoint(db, column, giver, taker, item.in_(batch))
    for column, item in of_items:
        repoint(db, column, giver, taker, item.in_(lines))
    its_scenes = select(messages.c.scene_id).where(*said)
    repoint(db, dreams.c.mind_id, giver, taker, dreams.c.scene_id.in_(its_scenes))
    unsettle_scenes(db, scenes.c.id.in_(its_scenes))
    summed_up = select(summaries.c.place_id).filter_by(mind_id=taker)
    wanted = (summaries.c.through_id.in_(lines), summaries.c.place_id.not_in(summed_up.correlate(None)))
    repoint(db, summaries.c.mind_id, giver, taker, *wanted)
    _move_witnesses(db, giver, taker, witnesses.c.message_id.in_(lines))


def _move_witnesses(db: Connection, giver: MindId, taker: MindId, moved: ColumnElement[bool]) -> None:
    twin = witnesses.alias()
    has_it = exists().where(twin.c.mind_id == taker, twin.c.message_id == witnesses.c.message_id)
    heard = select(witnesses.c.message_id, literal(taker)).filter_by(mind_id=giver).where(moved, ~has_it)
    db.execute(insert(witnesses).from_select(["message_id", "mind_id"], heard))
    needed = select(derivations.c.source_id).join(memories, memories.c.id == derivations.c.derived_id)
    unneeded = witnesses.c.message_id.not_in(needed.where(memories.c.mind_id == giver))
    db.execute(delete(witnesses).filter_by(mind_id=giver).where(moved, unneeded))


def _move_entities(db: Connection, taker: MindId, going: Sequence[ItemId]) -> None:
    """Tie some memories to the entities that their new mind knows by the same names."""
    theirs = mentions.c.memory_id.in_(going)
    named = select(*entities.c["id", "kind"]).join(mentions)
    for old in db.execute(named.where(theirs).distinct()).all():
        keys = db.scalars(select(mentions.c.key).filter_by(entity_id=old.id).where(theirs)).all()
        known = db.scalar(named.where(entities.c.mind_id == taker, mentions.c.key.in_(keys)).limit(1))
        new = known or add_row(db, entities, mind_id=taker, kind=old.kind)
        for column in (mentions.c.entity_id, relations.c.subject_id, relations.c.object_id):
            repoint(db, column, old.id, new, column.table.c.memory_id.in_(going))


def _move_growth(db: Connection, giver: MindId, taker: MindId) -> None:
    """Move a line of growth. Two cannot be interleaved, so a mind that has one looks at the scenes anew."""
    if db.scalar(select(growth_steps.c.id).filter_by(mind_id=taker).limit(1)) is None:
        for table in _GROWTH:
            repoint(db, table.c.mind_id, giver, taker)
