"""The workshop's first page, and the form in which a character is edited."""

import asyncio
from collections.abc import Mapping
from typing import get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.studio.fields import GROUPS, from_form, to_form
from dreamkin_bot.studio.session import Here, Studio
from dreamkin_bot.studio.sheets import Name, character_called, editing, filled_in, reread, save, version_of
from dreamkin_bot.web.pages import Typed, as_typed, link
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.minds import character_names
from dreamkin_personality.authoring.intake import Intake
from dreamkin_personality.authoring.parcels import FILE_MEGABYTES
from dreamkin_personality.character import Character, Colour, Emotion
from dreamkin_personality.dials import Dial

router = APIRouter(prefix="/workshop")


@router.get("")
def workshop(studio: Here) -> HTMLResponse:
    roster = reread(studio)
    with studio.installation.store.reading() as db:
        characters = list(map(roster.get, roster.names_with(character_names(db))))
    return studio.show("workshop", characters=characters, worlds=roster.worlds, megabytes=FILE_MEGABYTES)


@router.post("/characters")
def create(studio: Here, name: Typed = "", text: Typed = "") -> RedirectResponse:
    character = filled_in(Character, {"name": name, "essence": text})
    if reread(studio).find(character.name):
        raise DreamkinError(f"There is already a character called {character.name}. Choose another name.")
    save(studio, Intake(character), "created")
    return studio.done(
        link("/workshop/character", name=character.name), f"{character.name} is yours to fill in."
    )


@router.get("/character")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    return _form(studio, character, to_form(character), version_of(character))


@router.post("/character")
async def edit(studio: Here, request: Request, name: Name) -> Response:
    form = {key: as_typed(text) for key, text in (await request.form()).items() if isinstance(text, str)}
    return await asyncio.to_thread(_edit, studio, name, form)


def _edit(studio: Studio, name: str, form: dict[str, str]) -> Response:
    version = form.get("version", "")
    try:
        with editing(studio, name, version) as character:
            edited = filled_in(Character, from_form(character, form))
            if edited != character:
                save(studio, Intake(edited), "edited")
    except DreamkinError as error:
        character = studio.installation.roster.get(name)
        return _form(studio, character, to_form(character) | {"curated": ""} | form, version, str(error))
    return studio.done(link("/workshop/character", name=character.name), "Saved.")


def _form(
    studio: Studio, character: Character, form: Mapping[str, str], version: str, fault: str = ""
) -> HTMLResponse:
    return studio.show(
        "character",
        400 if fault else 200,
        character=character,
        form=form,
        version=version,
        fault=fault,
        groups=GROUPS,
        dials=list(Dial),
        moods=get_args(Emotion),
        colours=get_args(Colour),
    )
