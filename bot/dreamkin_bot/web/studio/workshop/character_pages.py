"""The workshop's first page, the form in which a character is edited, and the upload of cards."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.form_faults import FieldError
from dreamkin_bot.web.rendering import Typed, as_typed, link
from dreamkin_bot.web.studio.character_files import (
    Name,
    character_called,
    editing,
    filled_in,
    require_free,
    reread,
    save,
)
from dreamkin_bot.web.studio.character_form import GROUPS, from_form, own_changes, to_form, version_of_form
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_bot.web.studio.workshop.public_parts import save_rewording
from dreamkin_memory import DreamkinError, character_names
from dreamkin_personality.authoring.card_files import FILE_MEGABYTES
from dreamkin_personality.authoring.sheet_files import ImportedSheet, read_sheet_file, with_knowers
from dreamkin_personality.character.definition import Character, Colour, Emotion
from dreamkin_personality.character.dials import Dial
from dreamkin_personality.character.parts import essence_of
from dreamkin_personality.character.world import World

router = APIRouter(prefix="/workshop")

Then = Annotated[Literal["", "setup"], Form()]  # where to go on to

CARDS = "/workshop/cards"
CARD_BYTES = FILE_MEGABYTES * 1_000_000 + 10_000  # with the form around it


@router.get("")
def workshop(studio: Here) -> HTMLResponse:
    roster = reread(studio)
    with studio.installation.store.reading() as db:
        characters = list(map(roster.get, roster.names_with(character_names(db))))
    return studio.show(
        "workshop",
        characters=characters,
        worlds=roster.worlds,
        faults=roster.faults,
        megabytes=FILE_MEGABYTES,
    )


@router.post("/characters")
def create(studio: Here, name: Typed = "", text: Typed = "", then: Then = "") -> RedirectResponse:
    character = filled_in(Character, {"name": require_free(studio, name), "essence": text})
    save(studio, ImportedSheet(character), "created")
    return studio.done(_next(character.name, then), f"{character.name} is yours to fill in.")


@router.get("/character")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    return _form(studio, character, to_form(character), version_of_form(to_form(character)))


@router.post("/character")
async def edit(studio: Here, request: Request, name: Name) -> Response:
    form = {key: as_typed(text) for key, text in (await request.form()).items() if isinstance(text, str)}
    return await asyncio.to_thread(_edit, studio, name, form)


def _edit(studio: Studio, name: str, form: dict[str, str]) -> Response:
    version, diary = form.get("version", ""), ""
    try:
        with editing(studio, name) as character:
            edited = filled_in(Character, from_form(character, own_changes(character, form, version)))
            if edited != character:
                old, new = essence_of(character), essence_of(edited)
                diary = save_rewording(studio, character, edited, old, new, "edited")
    except DreamkinError as error:
        character = studio.installation.roster.get(name)
        fault = error if isinstance(error, FieldError) else FieldError("", str(error))
        typed = to_form(character) | {"curated": ""} | form
        return _form(studio, character, typed, fault.resend.get("version", version), fault)
    return studio.done(link("/workshop/character", name=character.name), f"Saved.{diary}")


def _form(
    studio: Studio,
    character: Character,
    form: Mapping[str, str],
    version: str,
    fault: FieldError | None = None,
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


@router.post("/cards")
def bring_in(studio: Here, card: UploadFile, knower: Typed = "", then: Then = "") -> RedirectResponse:
    """Add an uploaded card or lorebook.

    `knower` is the character who is to know it, if it turns out to be a world.
    """
    knowers = [character_called(studio, knower).name] if knower else []
    imported = with_knowers(reread(studio), _read(card), knowers)
    sheet, filed = imported.sheet, save(studio, imported, "brought in")
    outcome = [f"Added {sheet.name}."]
    if filed.earlier:
        outcome.append(f"The one that it replaces is kept as {filed.earlier}.")
    if imported.unused:
        outcome.append(f"Not used: {'; '.join(imported.unused)}.")
    if isinstance(sheet, World):
        outcome += [] if sheet.known_by else ["Nobody knows this world yet. Choose who does."]
        return studio.done(link("/workshop/world", name=sheet.name), " ".join(outcome))
    return studio.done(_next(sheet.name, then), " ".join(outcome))


def _next(name: str, then: str) -> str:
    return link("/setup/character" if then else "/workshop/character", name=name)


def _read(card: UploadFile) -> ImportedSheet:
    """The reader falls back on a file's name for a sheet's, so as much of it is kept as is safe."""
    given = PureWindowsPath(card.filename or "")  # which splits at either kind of slash
    stem, suffix = (re.sub(r"[^\w -]", "", part).strip() for part in (given.stem, given.suffix))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"{stem[:50] or 'card'}.{suffix[:10] or 'json'}"
        with file.open("wb") as copy:
            shutil.copyfileobj(card.file, copy)
        try:
            return read_sheet_file(file)
        except DreamkinError as error:
            raise FieldError("card", str(error).replace(str(file), file.name)) from None
