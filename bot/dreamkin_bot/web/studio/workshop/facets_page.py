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
    put,
    save,
    version_of,
)
from dreamkin_bot.web.studio.context import ACCOUNT, Here, Studio
from dreamkin_memory import DreamkinError, record_audit
from dreamkin_personality.authoring.sheet_files import ImportedSheet
from dreamkin_personality.character.definition import Character, Facet
from dreamkin_personality.character.published import Part, parts_of, published_parts, set_published

router = APIRouter(prefix="/workshop/facets")


@router.get("")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    with studio.installation.store.reading() as db:
        published = published_parts(db, character)
    parts, version = parts_of(character), version_of(character)
    return studio.show("facets", character=character, version=version, parts=parts, published=published)


@router.post("")
def edit(
    studio: Here,
    name: Name,
    version: Typed,
    position: Position = None,
    remove: Annotated[bool, Form()] = False,
    kind: Typed = "value",
    strength: Typed = "70",
    text: Typed = "",
) -> RedirectResponse:
    """One that is published stays so, in its new words."""
    with editing(studio, name, version) as character:
        facet = None if remove else filled_in(Facet, {"kind": kind, "strength": strength, "text": text})
        edited = filled_in(Character, dict(character) | {"facets": put(character.facets, position, facet)})
        with studio.installation.store.reading() as db:
            before = published_parts(db, character)
        save(studio, ImportedSheet(edited), "edited the facets of")
        old = None if position is None else character.facets[position]
        if facet and old and Part(old.kind, old.text) in before:
            _set_flag(studio, edited, Part(facet.kind, facet.text), on=True)
    return studio.done(link("/workshop/facets", name=character.name), "Removed." if remove else "Saved.")


@router.post("/publish")
def publish(studio: Here, name: Name, part: Typed, on: Annotated[bool, Form()]) -> RedirectResponse:
    character = character_called(studio, name)
    chosen = next((each for each in parts_of(character) if each.digest == part), None)
    if chosen is None:
        raise DreamkinError("That has been reworded or removed since. Open the page again.")
    _set_flag(studio, character, chosen, on=on)
    outcome = "Published." if on else "Taken out of the diary."
    return studio.done(f"{link('/workshop/facets', name=character.name)}#{chosen.digest}", outcome)


def _set_flag(studio: Studio, character: Character, part: Part, *, on: bool) -> None:
    with studio.installation.store.writing() as db:
        set_published(db, character, part, published=on)
        record_audit(
            db,
            studio.now,
            ACCOUNT,
            None,
            f"{'published' if on else 'unpublished'} a facet of {character.name}",
        )
    studio.issue()
