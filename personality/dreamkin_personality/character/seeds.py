"""Keeps the seeded memories on each character's shelf in step with the authors' files."""

import hashlib
from datetime import UTC, datetime, time

from dreamkin_memory import (
    Connection,
    ItemId,
    MemoryKind,
    Mind,
    NewMemory,
    Provenance,
    Store,
    Thing,
    ThingKind,
    When,
    ensure_character,
    name_key,
    note_seed,
    remember,
    remove_seeds,
    shelf_of,
    stored_seeds,
    update_memory,
)
from dreamkin_personality.character.macros import USER, name_character
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.world import Seed

_CONFIDENCE = {"told": 0.8, "inferred": 0.5}


def sync_seeds(store: Store, roster: Roster, now: datetime) -> None:
    """Bring the stored seeds into line with the authors' files.

    Nothing is written while the files are as they were.
    """
    wanted = {
        (name_key(name), _digest(seed)): seed
        for name in (*roster.names, *roster.hosted.names)
        for seed in roster.seeds_of(name)
    }
    with store.reading() as db:
        if stored_seeds(db).keys() == wanted.keys():
            return
    with store.writing() as db:
        stored = stored_seeds(db)
        if not roster.faults:  # any faulty file may be the one that holds a seed
            remove_seeds(db, [memory for key, memory in stored.items() if key not in wanted], now)
        for (name, digest), seed in wanted.items():
            if (name, digest) not in stored:
                shelf = shelf_of(db, ensure_character(db, roster.get(name).name))
                memory = _remember_seed(db, shelf, seed, now)
                note_seed(db, shelf, digest, memory)


def _remember_seed(db: Connection, shelf: Mind, seed: Seed, now: datetime) -> ItemId:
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


def _digest(seed: Seed) -> str:
    return hashlib.sha256(
        seed.model_dump_json(exclude={"known_by"}, exclude_defaults=True).encode()
    ).hexdigest()
