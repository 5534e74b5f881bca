"""The panel from which stories are started and directed. Its forms run the chat's own commands."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from dreamkin_bot.chat.story_parts import narrator_among
from dreamkin_bot.transfer.exporting import build_export, pack
from dreamkin_bot.transfer.formats.sillytavern import write_chat
from dreamkin_bot.web.rendering import as_typed, attachment
from dreamkin_bot.web.studio.chat.panels import panel
from dreamkin_bot.web.studio.chat.talk import Talking
from dreamkin_bot.web.studio.chat.talk_page import redrawn
from dreamkin_bot.web.studio.context import Here, MindView
from dreamkin_memory import (
    EntryKind,
    PresentState,
    cast_of,
    get_story,
    locate,
    read_entries,
    read_state,
    stories_of,
)
from dreamkin_personality.authoring.sheet_files import stem_for

router = APIRouter(prefix="/workshop/talk/story")
_PARTS = {
    "where": "Where",
    "when": "When",
    "here": "Who is here",
    "holds": "Who holds what",
    "threads": "Open threads",
}


@router.get("")
async def show(studio: Here, request: Request, talk: Talking) -> HTMLResponse:
    place, _ = await talk.where()

    def read(view: MindView) -> dict[str, object]:
        db, cast = view.db, cast_of(view.db, place)
        narrator = narrator_among(cast)
        return {
            "stories": stories_of(db, place)[::-1],
            "story": get_story(db, place.story) if place.story else None,
            "parts": _PARTS,
            "state": _as_form(read_state(db, narrator or view.mind).state if place.story else PresentState()),
            "players": read_entries(db, place, EntryKind.PLAYER),
            "notes": read_entries(db, place, EntryKind.NOTE),
            "cast": [mind.name for mind in cast if mind != narrator],
            "narrator": narrator,
        }

    return await panel(studio, request, talk, "story", "the stories", read)


@router.post("/state")
async def set_state(studio: Here, request: Request, talk: Talking) -> Response:
    """Set the parts that were edited. The rest may have moved on since the form was drawn."""
    form = {name: as_typed(value) for name, value in (await request.form()).items() if isinstance(value, str)}
    for part in _PARTS:
        if part in form and form[part] != form.get(f"was_{part}", ""):
            await talk.act("story state", {"part": part, "text": form[part] or "-"}, quietly=True)
    return await redrawn(studio, request, talk)


@router.get("/export")
async def export(studio: Here, talk: Talking, sillytavern: Annotated[bool, Query()] = False) -> Response:
    (_, mind), story, installation = await talk.where(), await talk.story(), studio.installation
    if story is None:
        raise HTTPException(404)

    def written() -> bytes:
        with studio.looking(mind.id, "an export") as view:
            location = locate(view.db, replace(studio.author, story=story))
            exported = build_export(view.db, location, studio.now, installation.zone, installation.roster)
        return f"{write_chat(exported)}\n".encode() if sillytavern else pack(exported)

    name = f"{stem_for(story)}.{'jsonl' if sillytavern else 'zip'}"
    return attachment(name, await asyncio.to_thread(written))


def _as_form(state: PresentState) -> Mapping[str, str]:
    return {part: value if isinstance(value, str) else "\n".join(value) for part, value in state}
