"""A character's facets, and which of them are published."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import Typed, link
from dreamkin_bot.web.studio.character_files import (
    Name,
    Position,
    character_called,
    editing,
    filled_in,
    find_entry,
    put,
    version_of,
)
from dreamkin_bot.web.studio.context import Here
from dreamkin_bot.web.studio.portraits import portrait_file, thumbnail
from dreamkin_bot.web.studio.workshop.public_parts import save_rewording, set_flag
from dreamkin_memory import DreamkinError, facets_taken_down, name_key
from dreamkin_personality.character.definition import Character, Facet
from dreamkin_personality.character.parts import Part, parts_of
from dreamkin_personality.character.published import has_public_portrait, published_parts, set_portrait

router = APIRouter(prefix="/workshop/facets")


@router.get("")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    with studio.installation.store.reading() as db:
        published, pictured = published_parts(db, character), has_public_portrait(db, character.name)
        taken_down = [each for each in facets_taken_down(db) if name_key(each[0]) == name_key(character.name)]
    return studio.show(
        "facets",
        character=character,
        version_of=version_of,
        parts=parts_of(character),
        pictured=pictured,
        published=published,
        taken_down=taken_down,
    )


@router.post("")
def edit(
    studio: Here,
    name: Name,
    version: Typed = "",
    position: Position = None,
    remove: Annotated[bool, Form()] = False,
    kind: Typed = "value",
    strength: Typed = "70",
    text: Typed = "",
) -> RedirectResponse:
    """One that is published stays so, in its new words."""
    with editing(studio, name) as character:
        position = find_entry(character.facets, position, version, removing=remove)
        facet = None if remove else filled_in(Facet, {"kind": kind, "strength": strength, "text": text})
        edited = filled_in(Character, dict(character) | {"facets": put(character.facets, position, facet)})
        was = None if position is None else character.facets[position]
        old, new = (Part(each.kind, each.text) if each else None for each in (was, facet))
        diary = save_rewording(studio, character, edited, old, new, "edited the facets of")
    return studio.done(
        link("/workshop/facets", name=character.name), ("Removed." if remove else "Saved.") + diary
    )


@router.post("/publish")
def publish(studio: Here, name: Name, part: Typed, on: Annotated[bool, Form()]) -> RedirectResponse:
    character = character_called(studio, name)
    chosen = next((each for each in parts_of(character) if each.digest == part), None)
    if chosen is None:
        raise DreamkinError("That has been reworded or removed since. Open the page again.")
    set_flag(studio, character, chosen, on=on)
    outcome = "Published." if on else "Taken out of the diary."
    return studio.done(f"{link('/workshop/facets', name=character.name)}#{chosen.digest}", outcome)


@router.post("/portrait")
def publish_portrait(studio: Here, name: Name, on: Annotated[bool, Form()]) -> RedirectResponse:
    character = character_called(studio, name)
    file = portrait_file(studio.installation.roster, character.name) if on else None
    with studio.installation.store.writing() as db:
        set_portrait(db, character.name, thumbnail(file) if file else None)
    studio.note(f"{'published' if file else 'unpublished'} the picture of {character.name}")
    studio.issue()
    outcome = "Published." if file else "Taken out of the diary."
    return studio.done(link("/workshop/facets", name=character.name), outcome)
