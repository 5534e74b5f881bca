"""Finds what a command is about, through the gates of the characters present."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection

from dreamkin_bot.commands.command import Call, RefusalError
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate, inner_gate, open_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.privacy.rights import Rights, minds_here, rights_of
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

NOT_YOURS = "That comes from someone else's words, so only they or an admin of its group can change it."
GONE = "That is no longer there. It may have been forgotten already."


def rights_in(db: Connection, call: Call) -> Rights:
    return rights_of(db, call.person.id, call.place, admin=call.admin)


def ids_in(argument: str) -> list[ItemId]:
    return [ItemId(int(each)) for each in argument.split()]


def find_items(db: Connection, call: Call, wanted: Sequence[ItemId]) -> list[Message | Memory]:
    found: dict[ItemId, Message | Memory] = {}
    for mind in minds_here(db, rights_in(db, call)):
        gate = open_gate(db, mind)
        for batch in batches(wanted):
            found |= {each.id: each for each in gate.messages(db, messages.c.id.in_(batch))}
            found |= {each.id: each for each in gate.memories(db, memories.c.id.in_(batch))}
    return [found[each] for each in wanted if each in found]


def find_memory(db: Connection, call: Call, memory: str) -> tuple[Gate, Memory]:
    for gate in (open_gate(db, mind) for mind in call.cast):
        if found := gate.memories(db, memories.c.id == int(memory)):
            return gate, found[0]
    raise RefusalError(GONE)


def last_line(db: Connection, call: Call, *conditions: ColumnElement[bool]) -> Message | None:
    here, newest = messages.c.place_id == call.place.id, [messages.c.id.desc()]
    lines = [
        line
        for mind in call.cast
        for line in inner_gate(mind).messages(db, here, *conditions, order=newest, limit=1)
    ]
    return max(lines, key=lambda line: line.id, default=None)


def find_reply(db: Connection, call: Call) -> tuple[Mind, Message]:
    """The one that a button names or the command was sent in reply to, or else the latest."""
    chosen = call.arguments.get("reply") or (call.replied_to and call.replied_to.id)
    by_cast = messages.c.character_id.in_([mind.character for mind in call.cast])
    reply = last_line(db, call, by_cast, *([messages.c.id == int(chosen)] if chosen else []))
    if reply is None:
        raise RefusalError(
            "That is no reply by a character who is here." if chosen else "There is no reply here yet."
        )
    return next(mind for mind in call.cast if mind.character == reply.speaker.character), reply


def require_text(text: str, limit: int) -> str:
    if not text.strip():
        raise RefusalError("That was empty, so nothing has changed.")
    if len(text) > limit:
        raise RefusalError(f"That is longer than {limit:,} characters. Say it more briefly.")
    return text.strip()
