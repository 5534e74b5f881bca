"""A character's lore."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import PageNumber
from dreamkin_bot.web.studio.character_files import Name, character_called, editing, filled_in, save
from dreamkin_bot.web.studio.context import Here
from dreamkin_bot.web.studio.workshop.lore_form import EditedLore, lore_listing
from dreamkin_memory import name_key
from dreamkin_personality.authoring.sheet_files import ImportedSheet
from dreamkin_personality.character.definition import Character

router = APIRouter(prefix="/workshop/lore")


@router.get("")
def show(
    studio: Here, name: Name, q: Annotated[str, Query(max_length=500)] = "", page: PageNumber = 1
) -> HTMLResponse:
    character = character_called(studio, name)
    worlds = [
        world
        for world in studio.installation.roster.worlds
        if name_key(character.name) in map(name_key, world.known_by)
    ]
    return studio.show(
        "lore", character=character, worlds=worlds, **lore_listing(character.lore, character.name, q, page)
    )


@router.post("")
def edit(studio: Here, request: Request, name: Name, change: EditedLore) -> RedirectResponse:
    with editing(studio, name) as character:
        edited = filled_in(Character, dict(character) | {"lore": change.applied_to(character.lore)})
        save(studio, ImportedSheet(edited), "edited the lore of")
    return studio.done(f"/workshop/lore?{request.url.query}", change.outcome)
