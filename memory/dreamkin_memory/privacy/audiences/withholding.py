"""Withholds what was said in a deleted place at once, and erases it after a week unless an admin keeps it.

A withheld message has no witnesses, so the gate yields neither it nor anything that was made from it.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, literal, select, update

from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import Place, read_places, with_threads
from dreamkin_memory.log.scenes import close_scenes_in, unsettle_scenes
from dreamkin_memory.privacy.erasure import erase, messages_where, preview_erasure
from dreamkin_memory.store.rows import change_rows, drop_rows, find_rows
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.conversations import (
    derivations,
    items,
    messages,
    scenes,
    summaries,
    withheld,
    witnesses,
)
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import publications, reminders, unanswered
from dreamkin_memory.store.transactions import batches, recheck_before_commit, reindex_after_commit
from dreamkin_memory.work.outbox import withhold_unsent

GRACE = timedelta(days=7)


def said_within(db: Connection, place: Place) -> list[ItemId]:
    """List what was said in a place and its threads, whichever audience it had."""
    return messages_where(db, messages.c.place_id.in_([each.id for each in with_threads(db, place)]))


def withhold_place(db: Connection, place: Place, now: datetime) -> bool:
    """Put a deleted place out of every mind's reach, with the replies elsewhere that repeat it.

    Return whether anything had been said there. A thread that was deleted and kept stays kept.
    """
    going = [each.id for each in with_threads(db, place) if not each.deleted]
    said = messages_where(db, messages.c.place_id.in_(going))
    for each in going:
        close_scenes_in(db, each)
        withhold_unsent(db, each)
        change_rows(db, places, {"id": each}, deleted=True, enabled=False, withheld_with=place.id)
    if said:
        change_rows(db, places, {"id": place.id}, erase_at=now + GRACE)
    erasure = preview_erasure(db, said)
    for batch in batches({*erasure.kinds, *erasure.blanked}):
        _withhold(db, place.id, batch)
    recheck_before_commit(db)
    return bool(said)


def keep_place(db: Connection, place: Place) -> None:
    """Give back what was withheld, to the minds that had it."""
    rows = find_rows(db, withheld, place_id=place.id)
    drop_rows(db, withheld, place_id=place.id)
    for batch in batches({row.message_id for row in rows}):
        still = set(db.scalars(select(withheld.c.message_id).where(withheld.c.message_id.in_(batch))))
        free = set(batch) - still  # a reply may repeat two deleted places
        if back := [{"message_id": r.message_id, "mind_id": r.mind_id} for r in rows if r.message_id in free]:
            db.execute(insert(witnesses), back)
        _note_changes(db, free)
        unsettle_scenes(db, scenes.c.id.in_(select(messages.c.scene_id).where(messages.c.id.in_(free))))
    change_rows(db, places, {"id": place.id}, erase_at=None)


def awaiting_erasure(db: Connection, server: Address) -> list[Place]:
    return read_places(
        db,
        places.c.platform == server.platform,
        places.c.server == server.outside_id,
        places.c.erase_at.is_not(None),
    )


def erase_deleted_places(db: Connection, now: datetime) -> None:
    for place in read_places(db, places.c.erase_at <= now):
        going = select(places.c.id).filter_by(withheld_with=place.id)
        erase(db, messages_where(db, messages.c.place_id.in_(going)), now)
        keep_place(db, place)  # whatever the erasure spared


def _withhold(db: Connection, place: PlaceId, doomed: Collection[ItemId]) -> None:
    _note_changes(db, doomed)
    had = select(*witnesses.c["message_id", "mind_id"], literal(place)).where(
        witnesses.c.message_id.in_(doomed)
    )
    too = select(*withheld.c["message_id", "mind_id"], literal(place)).where(
        withheld.c.message_id.in_(doomed)
    )
    db.execute(insert(withheld).from_select(["message_id", "mind_id", "place_id"], had.union(too)))
    for column in (
        witnesses.c.message_id,
        unanswered.c.message_id,
        reminders.c.message_id,
        summaries.c.id,
        publications.c.item_id,
    ):
        db.execute(delete(column.table).where(column.in_(doomed)))
    # So that a reply or a dream that is being written from them is not kept.
    db.execute(update(items).where(items.c.id.in_(doomed)).values(revision=items.c.revision + 1))


def _note_changes(db: Connection, lines: Collection[ItemId]) -> None:
    """Have the indexes look again at some messages, and at the memories that rest on them."""
    heard = select(*witnesses.c["mind_id", "message_id"]).where(witnesses.c.message_id.in_(lines))
    made = select(*memories.c["mind_id", "id"]).join(derivations, derivations.c.derived_id == memories.c.id)
    rows = db.execute(heard.union(made.where(derivations.c.source_id.in_(lines)))).all()
    for mind in {mind for mind, _ in rows}:
        note_changes(db, mind, [item for holder, item in rows if holder == mind])
        reindex_after_commit(db, [mind])
