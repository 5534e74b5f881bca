"""Erases what may no longer be kept."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, or_, select, update

from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.memories.doubts import discard_doubts, doubts_from
from dreamkin_memory.memories.lookups import drop_lookups
from dreamkin_memory.privacy.audiences.withholding import erase_deleted_places
from dreamkin_memory.privacy.erasure import erase, messages_where
from dreamkin_memory.privacy.stored_preferences import WITHHELD
from dreamkin_memory.store.tables.conversations import messages, scenes, summaries, witnesses
from dreamkin_memory.store.tables.knowledge import vectors
from dreamkin_memory.store.tables.operations import outbox, reminders, unanswered
from dreamkin_memory.store.transactions import batches, reindex_after_commit, scrub_after_commit
from dreamkin_memory.work.outbox import NoticeKind, OutboxState

SHORT_TERM = timedelta(hours=23)  # with the wait for the next round, within a day


def expire(db: Connection, keep_days: int | None, now: datetime) -> None:
    """Erase what was said without consent, and drop the text of messages past `keep_days`."""
    db.execute(
        delete(outbox).where(outbox.c.state != OutboxState.WAITING, outbox.c.kind == NoticeKind.REFERRAL)
    )
    _erase_unconsented(db, now)
    erase_deleted_places(db, now)
    if keep_days:
        _drop_old_text(db, now - timedelta(days=keep_days), now)


def _erase_unconsented(db: Connection, now: datetime) -> None:
    due = (WITHHELD, messages.c.text.is_not(None), messages.c.said_at <= now - SHORT_TERM)
    roots = messages_where(db, *due)
    if not roots:
        return
    before = db.execute(select(scenes).where(scenes.c.id.in_(select(messages.c.scene_id).where(*due)))).all()
    erasure = erase(db, roots, now)
    # No dream ever saw these lines, so losing only them is no reason to dream a scene again.
    for scene in before:
        lasting = db.scalars(select(messages.c.id).filter_by(scene_id=scene.id).where(~WITHHELD)).all()
        if erasure.kinds.keys().isdisjoint(lasting):
            db.execute(update(scenes).filter_by(id=scene.id).values(revision=scene.revision))


def _drop_old_text(db: Connection, before: datetime, now: datetime) -> None:
    """Drop the text of old messages. Their rows stay, and so do the memories that cite them."""
    in_use = or_(*(messages.c.id.in_(select(table.c.message_id)) for table in (reminders, unanswered)))
    old = messages_where(db, messages.c.text.is_not(None), messages.c.said_at < before, ~in_use)
    drop_lookups(db, old)
    for batch in batches(old):
        db.execute(update(messages).where(messages.c.id.in_(batch)).values(text=None))
        db.execute(delete(vectors).where(vectors.c.item_id.in_(batch)))
        db.execute(delete(summaries).where(summaries.c.through_id.in_(batch)))
        discard_doubts(db, doubts_from(db, batch), now)
        heard = db.execute(select(witnesses).where(witnesses.c.message_id.in_(batch))).all()
        for mind in {row.mind_id for row in heard}:
            note_changes(db, mind, [row.message_id for row in heard if row.mind_id == mind])
            reindex_after_commit(db, [mind])
        scrub_after_commit(db)
