"""A character's lore."""

import asyncio
import re
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.form_faults import FieldError
from dreamkin_bot.web.rendering import PageNumber, Typed, as_typed, result_page
from dreamkin_bot.web.studio.character_files import (
    Name,
    Position,
    character_called,
    editing,
    filled_in,
    find_entry,
    put,
    save,
    version_of,
)
from dreamkin_bot.web.studio.context import Here, matcher
from dreamkin_memory import DreamkinError, name_key
from dreamkin_personality.authoring.sheet_files import ImportedSheet, try_patterns
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.world import Logic, Lore

router = APIRouter(prefix="/workshop/lore")
_PAGE = 20
_KEY = re.compile(r'\s*+(?:"(.{1,500}?)"|(/.{1,500}?/[a-z]*+|[^,，、]++))\s*+(?:[,，、]|$)')
_LISTS = ["keys", "secondary_keys"]
_SWITCHES = {
    "enabled": "In use",
    "always": "Always known, whatever is said",
    "by_meaning": "Also comes up when the talk is about it, in other words",
    "whole_words": "Whole words only",
    "case_sensitive": "Capital letters matter",
    "wakes_others": "Can bring up other entries",
    "woken_by_others": "Can be brought up by other entries",
}


@router.get("")
def show(
    studio: Here, name: Name, q: Annotated[str, Query(max_length=500)] = "", page: PageNumber = 1
) -> HTMLResponse:
    character, matches = character_called(studio, name), matcher(q)
    found = [(at, e) for at, e in enumerate(character.lore) if matches(" ".join([e.title, *e.keys, e.text]))]
    return studio.show(
        "lore",
        character=character,
        version_of=version_of,
        q=q,
        result_page=result_page(found, page, _PAGE),
        worlds=[
            world
            for world in studio.installation.roster.worlds
            if name_key(character.name) in map(name_key, world.known_by)
        ],
        blank=Lore.model_construct(text=""),
        typed_keys=as_typed_keys,
        switches=_SWITCHES,
        logics=list(Logic),
    )


@router.post("")
async def edit(
    studio: Here,
    request: Request,
    name: Name,
    version: Typed = "",
    position: Position = None,
    remove: Annotated[bool, Form()] = False,
) -> RedirectResponse:
    form = {key: as_typed(text) for key, text in (await request.form()).items() if isinstance(text, str)}
    values: dict[str, object] = {
        **{key: text for key, text in form.items() if key in ("text", "title", "logic", "priority", "depth")},
        **{key: _keys_in(form.get(key, "")) for key in _LISTS},
        **{key: key in form for key in _SWITCHES},
    }

    def rewrite() -> None:
        entry = None if remove else _checked(values)
        with editing(studio, name) as character:
            at = find_entry(character.lore, position, version, removing=remove)
            if entry and at is not None:  # keep the settings that the form has no field for
                entry = character.lore[at].model_copy(update={key: getattr(entry, key) for key in values})
            edited = filled_in(Character, dict(character) | {"lore": put(character.lore, at, entry)})
            save(studio, ImportedSheet(edited), "edited the lore of")

    await asyncio.to_thread(rewrite)
    return studio.done(f"/workshop/lore?{request.url.query}", "Removed." if remove else "Saved.")


def _keys_in(typed: str) -> list[str]:
    """Part keys at commas and line ends. A /pattern/, or a key in quotation marks, keeps its commas."""
    keys = []
    for line in map(str.strip, typed.split("\n")):
        keys += [quoted or key.strip() for quoted, key in _KEY.findall(line)]
    return [key for key in keys if key]


def as_typed_keys(keys: Sequence[str]) -> str:
    """Write keys so that they are read back as they are."""
    return "\n".join(key if _keys_in(key) == [key] else f'"{key}"' for key in keys)


def _checked(values: dict[str, object]) -> Lore:
    try:
        entry = filled_in(Lore, values)
        try_patterns([entry])
    except DreamkinError as error:
        text = str(error)
        raise FieldError(getattr(error, "field", "") or "keys", text[:1].upper() + text[1:]) from None
    return entry
