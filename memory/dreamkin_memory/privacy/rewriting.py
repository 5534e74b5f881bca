"""Changes the words of a message or a memory where it stands, in every copy that is kept of them."""

from collections.abc import Callable

from sqlalchemy import Connection, delete, or_, select, union, update

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.log.people import name_key
from dreamkin_memory.store.tables.conversations import items, messages, witnesses
from dreamkin_memory.store.tables.knowledge import memories, mentions, relations, vectors
from dreamkin_memory.store.tables.operations import publications
from dreamkin_memory.store.transactions import reindex_after_commit, scrub_after_commit


def set_text(db: Connection, item: ItemId, text: str, *, published: bool = True) -> None:
    """Give an item new words. Its vector is made again and, if it is to stay `published`, its diary row."""
    for table in (messages, memories):
        db.execute(update(table).filter_by(id=item).values(text=text))
    db.execute(delete(vectors).filter_by(item_id=item))
    db.execute(update(items).filter_by(id=item).values(revision=items.c.revision + 1))
    if published:
        db.execute(update(publications).filter_by(item_id=item).values(revision=publications.c.revision + 1))
    holders = [
        *db.scalars(select(witnesses.c.mind_id).filter_by(message_id=item)),
        *db.scalars(select(memories.c.mind_id).filter_by(id=item)),
    ]
    for mind in holders:
        note_changes(db, mind, [item])
    reindex_after_commit(db, holders)
    scrub_after_commit(db)


def details_of(db: Connection, memory: ItemId) -> set[str]:
    """The texts that are kept beside a memory's own: its gist, its subject, its names and its relations."""
    kept = union(
        select(memories.c.gist).filter_by(id=memory),
        select(memories.c.about).filter_by(id=memory),
        select(mentions.c.name).filter_by(memory_id=memory),
        select(relations.c.relation).filter_by(memory_id=memory),
    )
    return {text for text in db.scalars(kept) if text}


def rewrite_details(db: Connection, memory: ItemId, rewrite: Callable[[str], str | None]) -> None:
    """Rewrite what is kept beside a memory's text. What is rewritten as None is dropped."""
    details = db.execute(select(*memories.c["gist", "about"]).filter_by(id=memory)).first()
    if details is None:
        return
    changed = {name: text and rewrite(text) for name, text in details._asdict().items()}
    db.execute(update(memories).filter_by(id=memory).values(changed))
    named = db.execute(select(mentions).filter_by(memory_id=memory)).all()
    keys = {mention.key for mention in named}
    for mention in named:
        name, this = rewrite(mention.name), {"memory_id": memory, "key": mention.key}
        if name and (name_key(name) == mention.key or name_key(name) not in keys):
            keys.add(name_key(name))
            db.execute(update(mentions).filter_by(**this).values(name=name, key=name_key(name)))
        else:
            db.execute(delete(mentions).filter_by(**this))
    left = select(mentions.c.entity_id).filter_by(memory_id=memory)
    nameless = or_(relations.c.subject_id.not_in(left), relations.c.object_id.not_in(left))
    db.execute(delete(relations).filter_by(memory_id=memory).where(nameless))
    for tie in db.execute(select(relations).filter_by(memory_id=memory)).all():
        this = {"memory_id": memory, "subject_id": tie.subject_id, "object_id": tie.object_id}
        relation = rewrite(tie.relation)
        changing = update(relations).values(relation=relation) if relation else delete(relations)
        db.execute(changing.filter_by(**this))
