"""The people of the load eval: each has a history with Wren, with real vectors, and memories made of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import Connection

from dreamkin_bot.chat.origins import resolve_origin
from dreamkin_bot.platforms.events import Origin, private_address
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import Vectors
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.index.vectors import save_vectors
from dreamkin_memory.log.appending import NewMessage, add_history
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import history_address, new_place
from dreamkin_memory.log.records import MemoryKind, Provenance, Speaker
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.store.tables.conversations import messages

PLATFORM = "telegram"
HISTORY = 200  # messages for each person
MEMORIES = 20
_SCENE = 25  # messages
_UNINDEXED = 20  # as a visit leaves them, still in view. So a run pays for as many as it puts off


def origin_of(number: int) -> Origin:
    account = Address(PLATFORM, str(number + 1))
    return Origin(account, "Sam", private_address(account))


def populate(installation: Installation, people: int, lines: Sequence[str]) -> None:
    rows = installation.memory.index.embedder.embed([f"Sam: {line}" for line in lines])
    vectors = dict(zip(lines, rows, strict=True))
    for number in range(people):
        start = Random(number).randrange(len(lines) - HISTORY)
        with installation.store.writing() as db:
            _give_a_past(db, installation, origin_of(number), lines[start : start + HISTORY], vectors)


def _give_a_past(
    db: Connection,
    installation: Installation,
    origin: Origin,
    said: Sequence[str],
    vectors: dict[str, Vectors],
) -> None:
    began = installation.clock() - timedelta(days=30)
    person, place, (mind,) = resolve_origin(
        db, installation.roster, installation.settings.character, origin, began
    )
    speakers = (Speaker(person.name, person.id), Speaker(mind.name, character=mind.character))
    history = [NewMessage(speakers[n % 2], text, _time(began, n), (mind,)) for n, text in enumerate(said)]
    add_history(db, new_place(db, history_address(place), place.name, place.circle), history)
    gate = inner_gate(mind)
    logged = gate.messages(db, messages.c.circle_id == mind.circle)
    for line in sorted(logged[::2], key=lambda line: -len(line.text))[:MEMORIES]:
        remember(db, mind, NewMemory(MemoryKind.FACT, line.text, [line], Provenance.WITNESSED, 0.9, 0.6))
    held = [*logged[:-_UNINDEXED], *gate.memories(db)]
    save_vectors(
        db, installation.memory.index.embedder.name, held, {item.id: vectors[item.text] for item in held}
    )


def _time(began: datetime, line: int) -> datetime:
    return began + timedelta(days=line // _SCENE, minutes=line % _SCENE)
