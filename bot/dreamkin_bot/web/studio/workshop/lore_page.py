"""A character's lore."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import PageNumber, Typed, as_typed, result_page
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
from dreamkin_bot.web.studio.context import Here, matcher
from dreamkin_personality.authoring.sheet_files import ImportedSheet, try_patterns
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.world import Logic, Lore

router = APIRouter(prefix="/workshop/lore")
_PAGE = 20
_LISTS = ["keys", "secondary_keys"]
_SWITCHES = {
    "enabled": "In use",
    "always": "In every prompt",
    "by_meaning": "Woken by meaning too",
    "whole_words": "Whole words only",
    "case_sensitive": "Case matters",
    "wakes_others": "Wakes other entries",
    "woken_by_others": "Woken by other entries",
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
        version=version_of(character),
        q=q,
        result_page=result_page(found, page, _PAGE),
        from_worlds=len(studio.installation.roster.lore_of(character.name)) - len(character.lore),
        blank=Lore.model_construct(text=""),
        switches=_SWITCHES,
        logics=list(Logic),
    )


@router.post("")
async def edit(
    studio: Here,
    request: Request,
    name: Name,
    version: Typed,
    position: Position = None,
    remove: Annotated[bool, Form()] = False,
) -> RedirectResponse:
    form = {key: as_typed(text) for key, text in (await request.form()).items() if isinstance(text, str)}
    values: dict[str, object] = {
        **{key: text for key, text in form.items() if key in ("text", "title", "logic", "priority", "depth")},
        **{key: form.get(key, "").split("\n") for key in _LISTS},
        **{key: key in form for key in _SWITCHES},
    }

    def rewrite() -> None:
        entry = None if remove else filled_in(Lore, values)
        try_patterns([entry] if entry else [])
        with editing(studio, name, version) as character:
            edited = filled_in(Character, dict(character) | {"lore": put(character.lore, position, entry)})
            save(studio, ImportedSheet(edited), "edited the lore of")

    await asyncio.to_thread(rewrite)
    return studio.done(f"/workshop/lore?{request.url.query}", "Removed." if remove else "Saved.")
