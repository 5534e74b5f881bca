"""Memories that a person chooses, in their own words and with no dream."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo

from sqlalchemy import Connection

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.translatable import translatable
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.dates import relative_phrase, resolve
from dreamkin_memory.log.appending import NewMessage, append_message
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Person
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import MemoryKind, Message, Provenance, Speaker
from dreamkin_memory.memories.beliefs import repeat
from dreamkin_memory.memories.entities import things_in
from dreamkin_memory.memories.storing import CURRENT, NewMemory, bar_sources, pin_memory, remember
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories


def log_command_text(
    db: Connection, place: Place, person: Person, minds: Sequence[Mind], text: str, now: datetime
) -> Message:
    """Log words given to a command, so that what is made of them has a source. Dreams leave them alone."""
    said = append_message(
        db, place, NewMessage(Speaker(person.name, person.id), text.strip(), now, tuple(minds))
    )
    for mind in minds:
        bar_sources(db, mind.id, [said])
    return inner_gate(minds[0]).messages(db, messages.c.id == said)[0]


def pin_line(
    db: Connection, mind: Mind, line: Message, zone: tzinfo, translate: Callable[[str], str] = str
) -> ItemId:
    """Keep a message word for word, pinned. `translate` words what is put around it."""
    text = translate(_as_said(line, 400))
    if known := inner_gate(mind).memories(db, CURRENT, memories.c.text == text):
        repeat(db, known[0].id, line)
        pin_memory(db, known[0].id)
        return known[0].id
    when = resolve(relative_phrase(line.text) or "", line.local_time(zone).date(), ahead=True)
    new_memory = NewMemory(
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
    return remember(db, mind, new_memory)


def pin_exchange(
    db: Connection,
    mind: Mind,
    asked: Sequence[Message],
    reply: Message,
    translate: Callable[[str], str] = str,
) -> ItemId:
    """Keep a reply that a person approved of, with what it answered, as a pinned episode."""
    told = [_as_said(line, 100) for line in asked[-2:]]
    answer = translatable("I answered, and was told that it was right: “{text}”", text=clip(reply.text, 200))
    text = " ".join(map(translate, [*told, answer]))
    if known := inner_gate(mind).memories(db, CURRENT, memories.c.text == text):
        return known[0].id
    sources = [*asked[-2:], reply]
    return remember(
        db, mind, NewMemory(MemoryKind.EPISODE, text, sources, Provenance.WITNESSED, 1, 0.6, pinned=True)
    )


def _as_said(line: Message, budget: int) -> str:
    return translatable("{name} said: “{text}”", name=line.speaker.name, text=clip(line.text, budget))
