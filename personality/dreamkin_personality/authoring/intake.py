"""Reads whatever file an author brings, and says what in it was not used."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import tidy_name
from dreamkin_memory.toml_file import TomlFile, first_fault
from dreamkin_personality.authoring.cards import is_card, read_card
from dreamkin_personality.authoring.fields import Fields
from dreamkin_personality.authoring.lorebooks import read_book
from dreamkin_personality.authoring.parcels import unpack
from dreamkin_personality.character import Character
from dreamkin_personality.patterns import runs_away
from dreamkin_personality.roster import SHEET_MEGABYTES, Roster, read_sheet
from dreamkin_personality.world import Lore, World

_TRIALS_SECONDS = 10


@dataclass(frozen=True)
class Intake:
    sheet: Character | World
    avatar: bytes | None = None
    unused: Sequence[str] = ()
    text: str | None = None  # the author's own TOML, which is kept with its comments


def take_in(path: Path) -> Intake:
    try:
        intake = _ours(path) if path.suffix.lower() == ".toml" else _theirs(path)
    except ValidationError as error:
        raise DreamkinError(f"{path}: {first_fault(error, ())[1]}") from None
    try:
        try_patterns(intake.sheet.lore)
    except DreamkinError as error:
        raise DreamkinError(f"{path}: {error}") from None
    return intake


def try_patterns(lore: Sequence[Lore]) -> None:
    deadline = time.monotonic() + _TRIALS_SECONDS
    for key in {key for entry in lore for key in (*entry.keys, *entry.secondary_keys)}:
        if runs_away(key) or time.monotonic() > deadline:
            raise DreamkinError(f"the lore pattern {key[:40]} takes too long to match. Simplify it.")


def told_to(roster: Roster, intake: Intake, knowers: Sequence[str]) -> Intake:
    """A world keeps those who knew the one that it replaces, and gains these."""
    sheet = intake.sheet
    if not isinstance(sheet, World):
        return intake
    before = roster.find_world(sheet.name)
    known_by = tuple(dict.fromkeys([*sheet.known_by, *(before.known_by if before else ()), *knowers]))
    if known_by == sheet.known_by:
        return intake
    return replace(intake, sheet=sheet.model_copy(update={"known_by": known_by}), text=None)


def _ours(path: Path) -> Intake:
    file = TomlFile.read(path, SHEET_MEGABYTES)
    sheet = read_sheet(World, file) if "known_by" in file.values else read_sheet(Character, file)
    picture = path.with_suffix(".png")
    return Intake(sheet, picture.read_bytes() if picture.is_file() else None, text=file.text)


def _theirs(path: Path) -> Intake:
    parcel = unpack(path)
    unused = list(parcel.unused)
    book: Fields = parcel.fields.table("data") | parcel.fields
    sheet: Character | World
    if is_card(parcel.fields) and "entries" not in book:
        sheet = read_card(parcel.fields, path.stem, unused)
    elif lore := read_book(book, unused):
        sheet = World(name=tidy_name(book.text("name")) or tidy_name(path.stem) or "World", lore=tuple(lore))
    else:
        raise DreamkinError(
            f"{path} is not a character card or a lorebook: it has neither a card's fields nor lore entries. "
            "Check that it is the right file."
        )
    return Intake(sheet, parcel.avatar, [*dict.fromkeys(unused)])
