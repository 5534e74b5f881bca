"""What characters are given to know: seeded memories, and books.

A book's passages have a mind of their own, so they never crowd out the character's memories.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from dreamkin_memory.base.types import CharacterId, ItemId
from dreamkin_memory.log.circles import CircleKind, new_circle
from dreamkin_memory.log.minds import MINDS, Mind, ensure_mind, mind_from, read_minds
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import MemoryKind, Provenance
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.store.tables.audience import characters, circles, minds
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories, seeds
from dreamkin_memory.store.transactions import batches

_IN_A_LIBRARY = minds.c.circle_id.in_(select(circles.c.id).filter_by(kind=CircleKind.BOOKS))
_LIBRARY = MINDS.where(_IN_A_LIBRARY, minds.c.character_id == bindparam("character"))


@dataclass(frozen=True)
class Book:
    library: Mind
    title: str
    passages: int


def library_of(db: Connection, character: CharacterId) -> Mind | None:
    row = db.execute(_LIBRARY, {"character": character}).first()
    return None if row is None else mind_from(row)


def list_books(db: Connection) -> list[Book]:
    counted = select(memories.c.about, func.count()).group_by(memories.c.about).order_by(memories.c.about)
    return [
        Book(library, title, passages)
        for library in read_minds(db, _IN_A_LIBRARY)
        for title, passages in db.execute(counted.where(memories.c.mind_id == library.id))
    ]


def add_book(
    db: Connection, character: CharacterId, title: str, passages: Sequence[str], now: datetime
) -> Mind:
    """Store a book's passages. A book of the same title is replaced."""
    library = library_of(db, character) or ensure_mind(db, character, new_circle(db, CircleKind.BOOKS).id)
    for book in list_books(db):
        if book.library == library and name_key(book.title) == name_key(title):
            remove_book(db, book, now)
    for text in passages:
        remember(
            db, library, NewMemory(MemoryKind.FACT, text, (), Provenance.READ, 1.0, 0.5, now, about=title)
        )
    return library


def remove_book(db: Connection, book: Book, now: datetime) -> None:
    """Erase a book. It is nobody's secret, so the replies that drew on it keep their words."""
    passages = db.scalars(select(memories.c.id).filter_by(mind_id=book.library.id, about=book.title)).all()
    erase(db, passages, now, secret=False)


def shelf_of(db: Connection, character: CharacterId) -> Mind:
    shelves = select(circles.c.id).filter_by(kind=CircleKind.SHELF)
    found = read_minds(db, minds.c.character_id == character, minds.c.circle_id.in_(shelves))
    return found[0] if found else ensure_mind(db, character, new_circle(db, CircleKind.SHELF).id)


def stored_seeds(db: Connection) -> dict[tuple[str, str], ItemId]:
    """Find each seed's memory, by its character's name key and its digest."""
    rows = db.execute(
        select(characters.c.key, seeds.c.digest, seeds.c.memory_id).join_from(seeds, characters)
    )
    return {(row.key, row.digest): row.memory_id for row in rows}


def remove_seeds(db: Connection, seeded: list[ItemId], now: datetime) -> None:
    """Remove seeded memories.

    An author's edit is nobody's wish to forget, so the replies that drew on a seed stay in the log.
    """
    for batch in batches(seeded):
        db.execute(delete(derivations).where(derivations.c.source_id.in_(batch)))
        db.execute(delete(seeds).where(seeds.c.memory_id.in_(batch)))
        erase(db, batch, now)


def note_seed(db: Connection, shelf: Mind, digest: str, memory: ItemId) -> None:
    db.execute(insert(seeds).values(character_id=shelf.character, digest=digest, memory_id=memory))
