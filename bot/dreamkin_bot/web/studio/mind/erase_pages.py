"""Erases a memory or a message, after a preview of all that goes with it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Field

from dreamkin_bot.commands.listing import describe_erasure
from dreamkin_bot.commands.memory.erasure_preview import HEADINGS, describe_outcome, entries_of
from dreamkin_bot.web.rendering import Id
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_memory import ItemId, Memory, Message, erase, preview_erasure, with_tellings

router = APIRouter(prefix="/minds/{mind}")
_MOST_SPARED = 1000

Spared = Annotated[Sequence[Annotated[int, Field(ge=1, lt=2**31)]], Field(max_length=_MOST_SPARED)]


@router.get("/memories/{memory}/erase")
def preview_memory(
    studio: Here, mind: Id, memory: Id, spare: Annotated[Spared, Query()] = ()
) -> HTMLResponse:
    with studio.looking(mind, f"what goes with memory {memory}") as view:
        return _preview(studio, view, view.memory(memory), f"{view.path}/memories/{memory}", spare)


@router.get("/messages/{message}/erase")
def preview_message(
    studio: Here, mind: Id, message: Id, spare: Annotated[Spared, Query()] = ()
) -> HTMLResponse:
    with studio.looking(mind, f"what goes with message {message}") as view:
        return _preview(studio, view, view.message(message), f"{view.path}/messages/{message}", spare)


@router.post("/memories/{memory}/erase")
def erase_memory(
    studio: Here, mind: Id, memory: Id, request: Request, spare: Annotated[Spared, Form()] = ()
) -> RedirectResponse:
    with studio.changing(mind, f"erased memory {memory}") as view:
        erased = erase(view.db, with_tellings(view.db, view.memory(memory)), studio.now, spared=_ids(spare))
    request.app.state.talks.drop_quotes()
    return studio.done(f"{view.path}/memories", describe_outcome(erased))


@router.post("/messages/{message}/erase")
def erase_message(
    studio: Here, mind: Id, message: Id, request: Request, spare: Annotated[Spared, Form()] = ()
) -> RedirectResponse:
    with studio.changing(mind, f"erased message {message}") as view:
        erased = erase(view.db, [view.message(message).id], studio.now, spared=_ids(spare))
    request.app.state.talks.drop_quotes()
    return studio.done(f"{view.path}/conversations", describe_outcome(erased))


def _ids(given: Spared) -> set[ItemId]:
    return set(map(ItemId, given))


def _preview(
    studio: Studio, view: MindView, item: Message | Memory, path: str, spare: Spared
) -> HTMLResponse:
    """Show what an erasure would do. What it does in other minds is counted, and not shown."""
    roots, spared = with_tellings(view.db, item), _ids(spare) - {item.id}
    erasure = preview_erasure(view.db, roots, spared=spared)
    entries = [each for each in entries_of(view.db, [view.gate], roots, erasure) if each.id != item.id]
    return studio.show(
        "erase",
        view=view,
        item=item,
        path=path,
        total=describe_erasure(erasure),
        blanked=len(erasure.blanked),
        spared=sorted(spared),
        sections=[(HEADINGS[fate], list(run)) for fate, run in groupby(entries, lambda each: each.fate)],
    )
