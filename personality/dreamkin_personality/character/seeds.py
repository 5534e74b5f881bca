"""Keeps the seeded memories on each character's shelf in step with the authors' files."""

import hashlib
from datetime import UTC, datetime, time

from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.base.types import CharacterId, ItemId
from dreamkin_memory.log.circles import CircleKind, new_circle
from dreamkin_memory.log.minds import Mind, ensure_character, ensure_mind, read_minds
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import MemoryKind, Provenance, When
from dreamkin_memory.memories.entities import Thing, ThingKind
from dreamkin_memory.memories.storing import NewMemory, remember, update_memory
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.store.tables.audience import characters, circles, minds
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import seeds
from dreamkin_memory.store.transactions import Store, batches
from dreamkin_personality.character.macros import USER, name_character
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.world import Seed

_CONFIDENCE = {"told": 0.8, "inferred": 0.5}

Key = tuple[str, str]  # a character's name key, and a seed's digest


def sync_seeds(store: Store, roster: Roster, now: datetime) -> None:
    """Nothing is written while the files are as they were."""
    wanted = {
        (name_key(name), _digest(seed)): seed for name in roster.names for seed in roster.seeds_of(name)
    }
    with store.reading() as db:
        if _planted(db).keys() == wanted.keys():
            return
    with store.writing() as db:
        planted = _planted(db)
        _uproot(db, [memory for key, memory in planted.items() if key not in wanted], now)
        for (name, digest), seed in wanted.items():
            if (name, digest) not in planted:
                shelf = shelf_of(db, ensure_character(db, roster.get(name).name))
                memory = _plant(db, shelf, seed, now)
                db.execute(
                    insert(seeds).values(character_id=shelf.character, digest=digest, memory_id=memory)
                )


def shelf_of(db: Connection, character: CharacterId) -> Mind:
    shelves = select(circles.c.id).filter_by(kind=CircleKind.SHELF)
    found = read_minds(db, minds.c.character_id == character, minds.c.circle_id.in_(shelves))
    return found[0] if found else ensure_mind(db, character, new_circle(db, CircleKind.SHELF).id)


def _planted(db: Connection) -> dict[Key, ItemId]:
    rows = db.execute(
        select(characters.c.key, seeds.c.digest, seeds.c.memory_id).join_from(seeds, characters)
    )
    return {(row.key, row.digest): row.memory_id for row in rows}


def _plant(db: Connection, shelf: Mind, seed: Seed, now: datetime) -> ItemId:
    named = {
        ThingKind.PERSON: seed.people,
        ThingKind.PLACE: seed.places,
        ThingKind.EVENT: seed.events,
        ThingKind.IDEA: seed.ideas,
    }
    new_memory = NewMemory(
        MemoryKind.FACT,
        name_character(seed.text, shelf.name).replace(USER, "the person you talk with"),
        sources=(),
        provenance=Provenance.SEEDED,
        confidence=_CONFIDENCE.get(seed.provenance, 1.0),
        significance=seed.significance / 5,
        seeded_at=datetime.combine(seed.date, time(12), UTC) if seed.date else now,
        when=When(seed.date) if seed.date else None,
        told_by=seed.told_by or None,
        exact=True,
        things=[Thing(name, kind) for kind, names in named.items() for name in names],
    )
    memory = remember(db, shelf, new_memory)
    update_memory(db, memory, provenance=Provenance(seed.provenance))
    return memory


def _uproot(db: Connection, memories: list[ItemId], now: datetime) -> None:
    """An author's edit is nobody's wish to forget, so the replies that drew on a seed stay in the log."""
    for batch in batches(memories):
        db.execute(delete(derivations).where(derivations.c.source_id.in_(batch)))
        db.execute(delete(seeds).where(seeds.c.memory_id.in_(batch)))
        erase(db, batch, now)


def _digest(seed: Seed) -> str:
    return hashlib.sha256(
        seed.model_dump_json(exclude={"known_by"}, exclude_defaults=True).encode()
    ).hexdigest()
