"""Gives a character a picture or a new name, and copies, exports or deletes it."""

import asyncio
from pathlib import Path

import tomlkit
from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.listing import describe_erasure
from dreamkin_bot.config.files import variable_for, variables_set
from dreamkin_bot.web.form_faults import FieldError
from dreamkin_bot.web.rendering import Typed, attachment, link
from dreamkin_bot.web.studio.character_files import (
    Name,
    character_called,
    editing,
    filled_in,
    require_free,
    reread,
    save,
    writing_files,
)
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_bot.web.studio.portraits import portrait_file
from dreamkin_bot.web.studio.setup_pages import Answers, change_settings
from dreamkin_memory import (
    DreamkinError,
    TomlFile,
    delete_character,
    ensure_character,
    find_character,
    held_only_by,
    name_key,
    preview_erasure,
    rename_character,
)
from dreamkin_personality.authoring.card_files import IMAGE_MEGABYTES, read_picture
from dreamkin_personality.authoring.card_format import as_png
from dreamkin_personality.authoring.sheet_files import (
    ImportedSheet,
    remove_sheet,
    save_sheet,
    stem_for,
    with_knower_renamed,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.published import set_portrait
from dreamkin_personality.character.roster import Roster

router = APIRouter(prefix="/workshop/manage")
PICTURE = "/workshop/manage/picture"
PICTURE_BYTES = IMAGE_MEGABYTES * 1_000_000


@router.get("")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    with studio.installation.store.reading() as db:
        known = find_character(db, character.name)
        erasure = preview_erasure(db, held_only_by(db, known) if known else [], secret=False)
    return studio.show(
        "manage",
        character=character,
        going=describe_erasure(erasure) if erasure.kinds else "",
        built_in=Roster.comes_with(character.name),
        megabytes=IMAGE_MEGABYTES,
    )


@router.post("/picture")
def set_picture(studio: Here, name: Name, picture: UploadFile) -> RedirectResponse:
    try:
        avatar = read_picture(picture.file.read())
    except DreamkinError as error:
        raise FieldError("picture", str(error)) from None
    with editing(studio, name) as character:
        file = studio.installation.roster.file_of(character)
        text = file.read_text(encoding="utf-8-sig") if file else None
        save(studio, ImportedSheet(character, avatar, text=text), "changed the picture of")
    with studio.installation.store.writing() as db:
        set_portrait(db, character.name, None)  # nobody has chosen to publish the new one
    return studio.done(_page(character.name), "The picture is changed.")


@router.get("/export")
def export(studio: Here, name: Name) -> Response:
    character, roster = character_called(studio, name), studio.installation.roster
    card = as_png(roster.standing_alone(character), _picture_of(roster, character.name))
    return attachment(f"{stem_for(character.name)}.png", card, "image/png")


@router.post("/copy")
def copy(studio: Here, name: Name, new_name: Typed = "") -> RedirectResponse:
    with editing(studio, name) as character:
        roster = studio.installation.roster
        twin = roster.standing_alone(character).model_copy(update={"name": _unused(studio, new_name)})
        save(studio, ImportedSheet(twin, _picture_of(roster, character.name)), f"copied {character.name} as")
    return studio.done(
        link("/workshop/character", name=twin.name), f"{twin.name} is a copy, with no memories."
    )


@router.post("/rename")
async def rename(studio: Here, request: Request, name: Name, new_name: Typed = "") -> RedirectResponse:
    await request.app.state.talks.close()
    old, new = await asyncio.to_thread(_rename, studio, name, new_name)
    notes = [f"{old} is now {new}, and remembers everything. Texts that spell out “{old}” are unchanged."]
    installation = studio.installation
    sections: dict[str, Answers] = {}
    if name_key(old) == name_key(installation.settings.character):
        sections[""] = {"character": new}
    if name_key(old) != name_key(new) and name_key(old) in installation.settings.characters:
        if moved := await asyncio.to_thread(_own_settings_moved, installation.home.config_file, old, new):
            sections["characters"] = moved
        prefix = f"{variable_for(f'characters.{old}')}__"
        left = sorted(each for each in variables_set(installation.home) if each.startswith(prefix))
        notes += [f"{variable} is set in the environment: give it the new name there." for variable in left]
    if sections:
        notes += await change_settings(studio, request, sections)
    return studio.done(_page(new), " ".join(notes))


def _own_settings_moved(file: Path, old: str, new: str) -> Answers:
    """Give the changes to `[characters]` that put a character's own table under its new name."""
    document = tomlkit.parse(TomlFile.read(file).text if file.exists() else "").unwrap()
    tables: Answers = next(
        (each for section, each in document.items() if section.lower() == "characters"), {}
    )
    for written, table in tables.items():
        if name_key(written) == name_key(old):
            return {written: None, new.lower(): table}
    return {}


def _rename(studio: Studio, name: str, new_name: str) -> tuple[str, str]:
    with editing(studio, name) as character, writing_files():
        roster, old = studio.installation.roster, character.name
        respelt = name_key(new_name) == name_key(old)
        new = filled_in(Character, {"name": new_name}).name if respelt else _unused(studio, new_name)
        renamed = with_knower_renamed(character, old, new).model_copy(update={"name": new})
        with studio.installation.store.writing() as db:  # if a file cannot be written, the name stays
            rename_character(db, ensure_character(db, old), new)
            save_sheet(roster, ImportedSheet(renamed, _picture_of(roster, old)))
            if not respelt:
                remove_sheet(roster, character)
        for world in roster.worlds:
            if (followed := with_knower_renamed(world, old, new)) != world:
                save_sheet(roster, ImportedSheet(followed))
        for other in (roster.get(each) for each in roster.names if each != old):
            if (follower := with_knower_renamed(other, old, new)) != other:
                save_sheet(roster, ImportedSheet(follower))
        reread(studio)
    studio.note(f"renamed {old} to {new}")
    return old, new


@router.post("/delete")
async def delete(studio: Here, request: Request, name: Name, confirmation: Typed = "") -> RedirectResponse:
    if name_key(confirmation) != name_key(name):
        raise FieldError("confirmation", f"To delete, type {name} here.")
    if name_key(name) == name_key(studio.installation.settings.character) and not Roster.comes_with(name):
        raise DreamkinError(
            f"{name} answers every new conversation. Choose another for that under Setup first."
        )
    await request.app.state.talks.close()
    return studio.done("/", await asyncio.to_thread(_delete, studio, name))


def _delete(studio: Studio, name: str) -> str:
    with editing(studio, name) as character, writing_files():
        with studio.installation.store.writing() as db:
            delete_character(db, ensure_character(db, character.name), studio.now)
            kept = remove_sheet(studio.installation.roster, character)
        reread(studio)
    studio.note(f"deleted {character.name}")
    outcome = "is as new" if Roster.comes_with(name) else "is deleted"
    return f"{character.name} {outcome}." + (f" The file is kept as {kept}." if kept else "")


def _unused(studio: Studio, name: str) -> str:
    """A name that came with imported history has no file, but it has memories."""
    try:
        name = require_free(studio, name)
    except FieldError as error:
        raise FieldError("new_name", str(error)) from None
    with studio.installation.store.reading() as db:
        if find_character(db, name):
            raise FieldError("new_name", f"There is already a character called {name}. Choose another name.")
    return name


def _picture_of(roster: Roster, name: str) -> bytes | None:
    file = portrait_file(roster, name)
    return roster.avatar(name) or (read_picture(file.read_bytes()) if file else None)


def _page(name: str) -> str:
    return link("/workshop/manage", name=name)
