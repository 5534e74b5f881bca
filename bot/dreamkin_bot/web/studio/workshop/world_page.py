"""A world: its entries, and which characters know it."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.form_faults import FieldError
from dreamkin_bot.web.rendering import PageNumber, Typed, link
from dreamkin_bot.web.studio.character_files import (
    Name,
    editing_world,
    filled_in,
    reread,
    save,
    world_called,
    writing_files,
)
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_bot.web.studio.workshop.lore_form import EditedLore, lore_listing
from dreamkin_memory import character_names, name_key
from dreamkin_personality.authoring.sheet_files import ImportedSheet, remove_sheet
from dreamkin_personality.character.world import World

router = APIRouter(prefix="/workshop/world")


@router.get("")
def show(
    studio: Here, name: Name, q: Annotated[str, Query(max_length=500)] = "", page: PageNumber = 1
) -> HTMLResponse:
    world = world_called(studio, name)
    with studio.installation.store.reading() as db:
        names = studio.installation.roster.names_with(character_names(db))
    knowers = {each: name_key(each) in map(name_key, world.known_by) for each in names}
    listing = lore_listing(world.lore, next(iter(world.known_by), "The character"), q, page)
    return studio.show("world", world=world, knowers=knowers, **listing)


@router.post("/lore")
def edit_lore(studio: Here, request: Request, name: Name, change: EditedLore) -> RedirectResponse:
    with editing_world(studio, name) as world:
        edited = filled_in(World, dict(world) | {"lore": change.applied_to(world.lore)})
        save(studio, ImportedSheet(edited), "edited the lore of the world")
    return studio.done(f"/workshop/world?{request.url.query}", change.outcome)


@router.post("")
def edit(
    studio: Here, name: Name, known_by: Annotated[list[str], Form(default_factory=list)], new_name: Typed = ""
) -> RedirectResponse:
    with editing_world(studio, name) as world:
        edited = filled_in(World, dict(world) | {"known_by": known_by, "name": new_name or world.name})
        renamed = name_key(edited.name) != name_key(world.name)
        if renamed and studio.installation.roster.find_world(edited.name):
            raise FieldError(
                "new_name", f"There is already a world called {edited.name}. Choose another name."
            )
        save(studio, ImportedSheet(edited), "edited the world")
        if renamed:
            _remove(studio, world)
    return studio.done(link("/workshop/world", name=edited.name), "Saved.")


@router.post("/delete")
def delete(studio: Here, name: Name) -> RedirectResponse:
    world = world_called(studio, name)
    kept = _remove(studio, world)
    studio.note(f"deleted the world {world.name}")
    return studio.done("/workshop", f"{world.name} is deleted. The file is kept as {kept}.")


def _remove(studio: Studio, world: World) -> str:
    with writing_files():
        kept = remove_sheet(studio.installation.roster, world)
    reread(studio)
    return str(kept)
