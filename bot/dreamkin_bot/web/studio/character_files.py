"""Reads and rewrites characters' files for the workshop, and has the running program follow them."""

import hashlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, TypeVar

from fastapi import Form, HTTPException, Query
from pydantic import ValidationError

from dreamkin_bot.web.form_faults import FieldError, field_error
from dreamkin_bot.web.studio.context import Studio
from dreamkin_memory import DreamkinError, character_names, name_key
from dreamkin_personality.authoring.sheet_files import ImportedSheet, SavedSheet, save_sheet
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.sheet import Sheet
from dreamkin_personality.character.world import World

S = TypeVar("S", bound=Sheet)
Name = Annotated[str, Query(min_length=1, max_length=80)]
Position = Annotated[int | None, Form(ge=0)]

_FILES = threading.RLock()


def reread(studio: Studio) -> Roster:
    """Read the characters' files again. The author may have been at the files with an editor."""
    with _FILES:
        studio.installation.roster.reload()
        studio.installation.follow_files()
        return studio.installation.roster


def character_called(studio: Studio, name: str) -> Character:
    """One that came with imported history is blank."""
    reread(studio).require_sound(name)
    if character := studio.installation.roster.find(name):
        return character
    with studio.installation.store.reading() as db:
        for known in character_names(db):
            if name_key(known) == name_key(name):
                return Character(name=known)
    raise HTTPException(404)


def world_called(studio: Studio, name: str) -> World:
    if world := reread(studio).find_world(name):
        return world
    raise HTTPException(404)


def version_of(sheet: Sheet) -> str:
    return hashlib.sha256(sheet.model_dump_json().encode()).hexdigest()[:16]


@contextmanager
def editing(studio: Studio, name: str) -> Iterator[Character]:
    """Hold a character, as its file now has it, for an edit."""
    with _FILES:
        character = character_called(studio, name)
        if studio.installation.roster.is_hosted(name):  # a file would give it to every server
            raise DreamkinError(f"{character.name} belongs to a server. Change it there, with /admin card.")
        yield character


@contextmanager
def editing_world(studio: Studio, name: str) -> Iterator[World]:
    with _FILES:
        yield world_called(studio, name)


@contextmanager
def writing_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DreamkinError(f"Cannot write {error.filename}: {error.strerror}. Check its folder.") from None


def save(studio: Studio, imported: ImportedSheet, action: str) -> SavedSheet:
    with _FILES:
        with writing_files():
            filed = save_sheet(studio.installation.roster, imported)
        reread(studio)
    studio.note(f"{action} {imported.sheet.name}")
    return filed


def filled_in(kind: type[S], values: Mapping[str, object]) -> S:
    try:
        return kind.model_validate(dict(values))
    except ValidationError as error:
        raise field_error(error.errors()[0]) from None


def find_entry(entries: Sequence[Sheet], position: int | None, version: str, *, removing: bool) -> int | None:
    """Find the entry that a form was made from, wherever it has moved to. A new one has no position."""
    if position is None:
        return None
    same = [at for at, each in enumerate(entries) if version_of(each) == version]
    if same:
        return position if position in same else same[0]
    changed = "This has changed since you opened the page"
    if removing:
        raise DreamkinError(f"{changed}, so nothing was removed. Reload the page to see how it stands.")
    raise FieldError("text", f"{changed}. Save again to add yours beside it.", {"position": ""})


def put(entries: Sequence[S], position: int | None, entry: S | None) -> tuple[S, ...]:
    """Add, replace or remove one entry of a list.

    With no position, the entry is added. With no entry, the one at the position is removed.
    """
    at = len(entries) if position is None else position
    return (*entries[:at], *([entry] if entry else []), *entries[at + 1 :])


def require_free(studio: Studio, name: str) -> str:
    """Check a name for a new character, and return it as it would be spelt."""
    name = filled_in(Character, {"name": name}).name
    if reread(studio).find(name) or studio.installation.roster.is_faulty(name):
        raise FieldError("name", f"There is already a character called {name}. Choose another name.")
    return name
