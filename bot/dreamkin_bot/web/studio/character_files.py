"""Reads and rewrites characters' files for the workshop, and has the running program follow them."""

import hashlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, TypeVar

from fastapi import Form, HTTPException, Query
from pydantic import ValidationError

from dreamkin_bot.web.studio.context import Studio
from dreamkin_memory import DreamkinError, character_names, first_fault, name_key
from dreamkin_personality.authoring.sheet_files import ImportedSheet, SavedSheet, save_sheet
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.dials import Sheet
from dreamkin_personality.character.roster import Roster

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
    if character := reread(studio).find(name):
        return character
    with studio.installation.store.reading() as db:
        for known in character_names(db):
            if name_key(known) == name_key(name):
                return Character(name=known)
    raise HTTPException(404)


def version_of(character: Character) -> str:
    return hashlib.sha256(character.model_dump_json().encode()).hexdigest()[:16]


@contextmanager
def editing(studio: Studio, name: str, version: str) -> Iterator[Character]:
    """Hold a character for an edit. `version` is that of the character which the form was made from."""
    with _FILES:
        character = character_called(studio, name)
        if version != version_of(character):
            raise DreamkinError(
                f"{character.name} has changed since you opened this page, so nothing was saved. "
                "Open it again, and see how things stand."
            )
        yield character


def save(studio: Studio, imported: ImportedSheet, action: str) -> SavedSheet:
    with _FILES:
        try:
            filed = save_sheet(studio.installation.roster, imported)
        except OSError as error:
            raise DreamkinError(
                f"Cannot write {error.filename}: {error.strerror}. Check its folder."
            ) from None
        reread(studio)
    studio.note(f"{action} {imported.sheet.name}")
    return filed


def filled_in(kind: type[S], values: Mapping[str, object]) -> S:
    try:
        return kind.model_validate(dict(values))
    except ValidationError as error:
        raise DreamkinError(first_fault(error, ())[1]) from None


def put(entries: Sequence[S], position: int | None, entry: S | None) -> tuple[S, ...]:
    """Add, replace or remove one entry of a list.

    With no position, the entry is added. With no entry, the one at the position is removed.
    """
    if position is not None and position >= len(entries):
        raise HTTPException(404)
    at = len(entries) if position is None else position
    return (*entries[:at], *([entry] if entry else []), *entries[at + 1 :])
