"""Memories that a person chooses, in their own words and with no dream."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from sqlalchemy import Connection

from dreamkin_memory.access import inner_gate
from dreamkin_memory.beliefs import repeat
from dreamkin_memory.dreamscape.dates import relative_phrase, resolve
from dreamkin_memory.graph.writing import things_in
from dreamkin_memory.ids import ItemId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.memories import CURRENT, Impression, bar, pin, remember
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import Person
from dreamkin_memory.places import Place
from dreamkin_memory.quoting import clip
from dreamkin_memory.records import MemoryKind, Message, Provenance, Speaker
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import memories


def take_down(
    db: Connection, place: Place, person: Person, minds: Sequence[Mind], text: str, now: datetime
) -> Message:
    """Log words given to a command, so that what is made of them has a source. Dreams leave them alone."""
    said = witness(db, place, Utterance(Speaker(person.name, person.id), text.strip(), now, tuple(minds)))
    assert said is not None  # only a message with an outside id can be a repeat
    for mind in minds:
        bar(db, mind.id, [said])
    return inner_gate(minds[0]).messages(db, messages.c.id == said)[0]


def keep_line(db: Connection, mind: Mind, line: Message, zone: tzinfo) -> ItemId:
    """Keep a message word for word, pinned."""
    text = f"{line.speaker.name} said: “{clip(line.text, 400)}”"
    if known := inner_gate(mind).memories(db, CURRENT, memories.c.text == text):
        repeat(db, known[0].id, line)
        pin(db, known[0].id)
        return known[0].id
    when = resolve(relative_phrase(line.text) or "", line.local_time(zone).date(), ahead=True)
    impression = Impression(
        MemoryKind.FACT,
        text,
        [line],
        Provenance.TOLD,
        confidence=0.9,
        significance=0.8,
        told_by=line.speaker.name,
        when=when,
        pinned=True,
        things=things_in(db, mind.id, line.text),
    )
    return remember(db, mind, impression)


def keep_exchange(db: Connection, mind: Mind, asked: Sequence[Message], reply: Message) -> ItemId:
    """Keep a reply that a person approved of, with what it answered, as a pinned episode."""
    told = [f"{line.speaker.name} said: “{clip(line.text, 100)}”" for line in asked[-2:]]
    text = " ".join([*told, f"I answered, and was told that it was right: “{clip(reply.text, 200)}”"])
    if known := inner_gate(mind).memories(db, CURRENT, memories.c.text == text):
        return known[0].id
    sources = [*asked[-2:], reply]
    return remember(
        db, mind, Impression(MemoryKind.EPISODE, text, sources, Provenance.WITNESSED, 1, 0.6, pinned=True)
    )
