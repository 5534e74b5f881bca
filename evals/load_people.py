"""The people of the load eval: each has a history with Wren, with real vectors, and memories made of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import Connection

from dreamkin_bot.arrival import arrive
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Origin, private_address
from dreamkin_memory.access import inner_gate
from dreamkin_memory.index.vectors import save_vectors
from dreamkin_memory.log import Utterance, add_history
from dreamkin_memory.memories import Impression, remember
from dreamkin_memory.people import Address
from dreamkin_memory.places import history_address, new_place
from dreamkin_memory.protocols import Vectors
from dreamkin_memory.records import MemoryKind, Provenance, Speaker
from dreamkin_memory.store.tables.log import messages

PLATFORM = "telegram"
HISTORY = 200  # messages for each person
MEMORIES = 20
_SCENE = 25  # messages
_UNINDEXED = 20  # as a visit leaves them, still in view. So a run pays for as many as it puts off


def origin_of(number: int) -> Origin:
    account = Address(PLATFORM, str(number + 1))
    return Origin(account, "Sam", private_address(account))


def populate(installation: Installation, people: int, lines: Sequence[str]) -> None:
    rows = installation.index.embedder.embed([f"Sam: {line}" for line in lines])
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
    person, place, (mind,) = arrive(db, installation, origin, began)
    speakers = (Speaker(person.name, person.id), Speaker(mind.name, character=mind.character))
    history = [Utterance(speakers[n % 2], text, _time(began, n), (mind,)) for n, text in enumerate(said)]
    add_history(db, new_place(db, history_address(place), place.name, place.circle), history)
    gate = inner_gate(mind)
    logged = gate.messages(db, messages.c.circle_id == mind.circle)
    for line in sorted(logged[::2], key=lambda line: -len(line.text))[:MEMORIES]:
        remember(db, mind, Impression(MemoryKind.FACT, line.text, [line], Provenance.WITNESSED, 0.9, 0.6))
    held = [*logged[:-_UNINDEXED], *gate.memories(db)]
    save_vectors(db, installation.index.embedder.name, held, {item.id: vectors[item.text] for item in held})


def _time(began: datetime, line: int) -> datetime:
    return began + timedelta(days=line // _SCENE, minutes=line % _SCENE)
