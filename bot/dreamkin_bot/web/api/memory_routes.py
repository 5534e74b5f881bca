"""Search, add and erase one's own memories. No route reaches beyond the key's person's DMs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query

from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.web.api.errors import ApiError
from dreamkin_bot.web.api.holder import Asking
from dreamkin_bot.web.api.schema import MODEL, Erased, Found, FoundList, NewMemory
from dreamkin_memory import (
    Connection,
    Gate,
    ItemKind,
    Memory,
    Message,
    Mind,
    Place,
    QueryContext,
    circles_here,
    erase,
    filter_memories,
    inner_gate,
    log_command_text,
    memories_among,
    minds_among,
    minds_here,
    open_gate,
    pin_line,
    rights_of,
    roots_of,
    zone_of,
)

router = APIRouter(prefix="/v1/memories", tags=["Memories"])


@router.get("")
async def search_memories(
    holder: Asking,
    query: Annotated[str, Query(max_length=1000)] = "",
    model: Annotated[str | None, Query(description=MODEL)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 10,
) -> FoundList:
    """Search a character's memories and your old messages, best first. With no query, list the latest."""
    installation = holder.installation
    _, place, mind = await holder.chat(model).enter(holder.key)
    gate = await installation.store.read(_own_gate, place, mind)
    if not query.strip():
        latest = await installation.store.read(filter_memories, gate, "active", None, None, limit)
        return FoundList(data=list(map(_found, latest)))
    context = QueryContext(installation.now().astimezone(installation.zone), holder.key.person.id)
    found = await asyncio.to_thread(installation.memory.recall, gate, query, limit=limit, context=context)
    return FoundList(data=[_found(each.item) for each in found])


@router.post("", status_code=201)
async def add_memory(holder: Asking, memory: NewMemory) -> Found:
    """Have a character keep something word for word, as /remember does."""
    await holder.require_welcome()
    chat = holder.chat(memory.model)
    _, place, mind = await chat.enter(holder.key)
    chat.count_request()
    installation, text = holder.installation, require_text(memory.text, MEMORY_LIMIT)

    def keep(db: Connection) -> Found:
        line = log_command_text(db, place, holder.key.person, [mind], text, installation.now())
        kept = pin_line(db, mind, line, zone_of(db, place.circle.id, installation.zone))
        return _found(memories_among(db, inner_gate(mind), [kept])[0])

    return await installation.store.write(keep)


@router.delete("/{id}")
async def erase_memory(holder: Asking, id: Annotated[int, Path(ge=1, lt=2**31)]) -> Erased:
    """Erase a memory or a message that a search found, with the words that it came from."""
    installation = holder.installation
    _, place, _mind = await holder.chat(None).enter(holder.key)

    def forget(db: Connection) -> Erased:
        rights = rights_of(db, holder.key.person.id, place, admin=True)
        for gate in map(inner_gate, minds_here(db, rights)):
            if item := gate.memory(db, id) or gate.message(db, id):
                gone = erase(db, roots_of(db, rights, item), installation.now())
                return Erased(messages=gone.count(ItemKind.MESSAGE), memories=gone.count(ItemKind.MEMORY))
        raise ApiError(404, "You have no memory with that id.", "memory_not_found", "id")

    return await installation.store.write(forget)


def _own_gate(db: Connection, place: Place, mind: Mind) -> Gate:
    """The DMs of all of a person's accounts, with nothing borrowed from groups or shelves."""
    reach, own = open_gate(db, mind).reach, circles_here(db, place.circle)
    private = {each.id for each in minds_among(db, (each.mind for each in reach)) if each.circle in own}
    return Gate(mind, tuple(each for each in reach if each.mind in private))


def _found(item: Memory | Message) -> Found:
    kind = item.kind.value if isinstance(item, Memory) else "message"
    return Found(id=item.id, kind=kind, text=item.text, time=item.said_at)
