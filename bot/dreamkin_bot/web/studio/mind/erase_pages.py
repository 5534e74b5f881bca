"""Erases a memory or a message, after a preview of all that goes with it."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.listing import describe_erasure
from dreamkin_bot.web.rendering import Id
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_memory import Memory, Message, erase, preview_erasure, revived_by, with_tellings

router = APIRouter(prefix="/minds/{mind}")
_SHOWN = 30


@router.get("/memories/{memory}/erase")
def preview_memory(studio: Here, mind: Id, memory: Id) -> HTMLResponse:
    with studio.looking(mind, f"what goes with memory {memory}") as view:
        return _preview(studio, view, view.memory(memory), f"{view.path}/memories/{memory}")


@router.get("/messages/{message}/erase")
def preview_message(studio: Here, mind: Id, message: Id) -> HTMLResponse:
    with studio.looking(mind, f"what goes with message {message}") as view:
        return _preview(studio, view, view.message(message), f"{view.path}/messages/{message}")


@router.post("/memories/{memory}/erase")
def erase_memory(studio: Here, mind: Id, memory: Id) -> RedirectResponse:
    with studio.changing(mind, f"erased memory {memory}") as view:
        erased = erase(view.db, with_tellings(view.db, view.memory(memory)), studio.now)
    return studio.done(f"{view.path}/memories", f"Erased {describe_erasure(erased)}.")


@router.post("/messages/{message}/erase")
def erase_message(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    with studio.changing(mind, f"erased message {message}") as view:
        erased = erase(view.db, [view.message(message).id], studio.now)
    return studio.done(f"{view.path}/conversations", f"Erased {describe_erasure(erased)}.")


def _preview(studio: Studio, view: MindView, item: Message | Memory, path: str) -> HTMLResponse:
    """Show what an erasure would take. What goes from other minds is counted, and not shown."""
    erasure = preview_erasure(view.db, with_tellings(view.db, item))
    going = view.gate.lasting(view.db, sorted(erasure.kinds.keys() - {item.id})[:_SHOWN])
    return studio.show(
        "erase",
        view=view,
        item=item,
        path=path,
        total=describe_erasure(erasure),
        going=[going[each] for each in sorted(going)],
        revived=revived_by(view.db, view.gate, [item], erasure),
    )
