"""Erases a memory or a message, after a preview of all that goes with it."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.erasing import describe, drop_vectors
from dreamkin_bot.studio.session import Here, Sight, Studio
from dreamkin_bot.web.pages import Id
from dreamkin_memory.erasure import erase, preview
from dreamkin_memory.forgetting import with_tellings
from dreamkin_memory.records import Memory, Message
from dreamkin_memory.store.tables.memories import memories

router = APIRouter(prefix="/minds/{mind}")
_SHOWN = 30


@router.get("/memories/{memory}/erase")
def preview_memory(studio: Here, mind: Id, memory: Id) -> HTMLResponse:
    with studio.looking(mind, f"what goes with memory {memory}") as sight:
        return _preview(studio, sight, sight.memory(memory), f"{sight.path}/memories/{memory}")


@router.get("/messages/{message}/erase")
def preview_message(studio: Here, mind: Id, message: Id) -> HTMLResponse:
    with studio.looking(mind, f"what goes with message {message}") as sight:
        return _preview(studio, sight, sight.message(message), f"{sight.path}/messages/{message}")


@router.post("/memories/{memory}/erase")
def erase_memory(studio: Here, mind: Id, memory: Id) -> RedirectResponse:
    with studio.changing(mind, f"erased memory {memory}") as sight:
        erased = erase(sight.db, with_tellings(sight.db, sight.memory(memory)), studio.now)
    drop_vectors(studio.installation, erased.minds)
    return studio.done(f"{sight.path}/memories", f"Erased {describe(erased)}.")


@router.post("/messages/{message}/erase")
def erase_message(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    with studio.changing(mind, f"erased message {message}") as sight:
        erased = erase(sight.db, [sight.message(message).id], studio.now)
    drop_vectors(studio.installation, erased.minds)
    return studio.done(f"{sight.path}/conversations", f"Erased {describe(erased)}.")


def _preview(studio: Studio, sight: Sight, item: Message | Memory, path: str) -> HTMLResponse:
    """What goes from other minds is counted, and not shown."""
    erasure = preview(sight.db, with_tellings(sight.db, item))
    going = sight.gate.lasting(sight.db, sorted(erasure.kinds.keys() - {item.id})[:_SHOWN])
    current = isinstance(item, Memory) and item.active
    replaced = sight.gate.memories(sight.db, memories.c.superseded_by == item.id) if current else []
    return studio.show(
        "erase",
        sight=sight,
        item=item,
        path=path,
        total=describe(erasure),
        going=[going[each] for each in sorted(going)],
        revived=[old for old in replaced if old.id not in erasure.kinds and not old.at_hand],
    )
