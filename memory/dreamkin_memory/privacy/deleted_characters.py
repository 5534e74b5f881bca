"""Deletes a character, with all that it alone knew."""

from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from dreamkin_memory.base.types import CharacterId, ItemId
from dreamkin_memory.log.minds import DELETED
from dreamkin_memory.privacy.erasure import erase, messages_where
from dreamkin_memory.store.tables.audience import casts, characters, minds, story_casts
from dreamkin_memory.store.tables.conversations import messages, summaries, witnesses
from dreamkin_memory.store.tables.knowledge import doubted_memories, memories
from dreamkin_memory.store.tables.operations import published_facets, unanswered
from dreamkin_memory.store.transactions import recheck_before_commit


def held_only_by(db: Connection, character: CharacterId) -> list[ItemId]:
    """List a character's memories, doubts and summaries, and the messages that no other witnessed."""
    own = select(minds.c.id).filter_by(character_id=character)
    heard = select(witnesses.c.message_id)
    alone = messages_where(
        db,
        messages.c.id.in_(heard.where(witnesses.c.mind_id.in_(own))),
        messages.c.id.not_in(heard.where(witnesses.c.mind_id.not_in(own))),
    )
    made = (
        select(table.c.id).where(table.c.mind_id.in_(own))
        for table in (memories, summaries, doubted_memories)
    )
    return [*alone, *(item for query in made for item in db.scalars(query))]


def delete_character(db: Connection, character: CharacterId, now: datetime) -> None:
    """Erase what only a character knew, and free its name.

    Its row stays, for the lines that others witnessed.
    """
    erase(db, held_only_by(db, character), now, secret=False)
    own = select(minds.c.id).filter_by(character_id=character)
    db.execute(delete(witnesses).where(witnesses.c.mind_id.in_(own)))
    for table in (casts, story_casts, unanswered, published_facets):
        db.execute(delete(table).filter_by(character_id=character))
    db.execute(update(characters).filter_by(id=character).values(key=f"{DELETED}{character}"))
    recheck_before_commit(db)
