"""Reads whatever file an author brings, and writes a character or a world into the operator's folder."""

import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TypeVar

import tomlkit
from pydantic import ValidationError

from dreamkin_memory import DreamkinError, TomlFile, first_fault, name_key, tidy_name, translatable
from dreamkin_personality.authoring.card_files import unpack
from dreamkin_personality.authoring.card_format import is_card, read_card
from dreamkin_personality.authoring.json_fields import Fields
from dreamkin_personality.authoring.lorebooks import read_book
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.lore_keys import runs_away
from dreamkin_personality.character.roster import SHEET_MEGABYTES, Named, Roster, read_sheet
from dreamkin_personality.character.world import Lore, Seed, World

Knowable = TypeVar("Knowable", Seed, World)

_TRIALS_SECONDS = 10

_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|")  # on Windows


@dataclass(frozen=True)
class ImportedSheet:
    sheet: Character | World
    avatar: bytes | None = None
    unused: Sequence[str] = ()
    text: str | None = None  # the author's own TOML, which is kept with its comments


def read_sheet_file(path: Path) -> ImportedSheet:
    try:
        imported = _ours(path) if path.suffix.lower() == ".toml" else _theirs(path)
    except ValidationError as error:
        raise DreamkinError(
            translatable("{where}: {fault}", where=path, fault=first_fault(error, ())[1])
        ) from None
    try:
        try_patterns(imported.sheet.lore)
    except DreamkinError as error:
        raise DreamkinError(translatable("{where}: {fault}", where=path, fault=error)) from None
    return imported


def try_patterns(lore: Sequence[Lore]) -> None:
    deadline = time.monotonic() + _TRIALS_SECONDS
    for key in {key for entry in lore for key in (*entry.keys, *entry.secondary_keys)}:
        if runs_away(key) or time.monotonic() > deadline:
            raise DreamkinError(
                translatable("the lore pattern {key} takes too long to match. Simplify it.", key=key[:40])
            )


def with_knowers(roster: Roster, imported: ImportedSheet, knowers: Sequence[str]) -> ImportedSheet:
    """Add to those who know a world. It also keeps those who knew the one that it replaces."""
    sheet = imported.sheet
    if not isinstance(sheet, World):
        return imported
    before = roster.find_world(sheet.name)
    known_by = tuple(dict.fromkeys([*sheet.known_by, *(before.known_by if before else ()), *knowers]))
    if known_by == sheet.known_by:
        return imported
    return replace(imported, sheet=sheet.model_copy(update={"known_by": known_by}), text=None)


def _ours(path: Path) -> ImportedSheet:
    file = TomlFile.read(path, SHEET_MEGABYTES)
    sheet = read_sheet(World, file) if "known_by" in file.values else read_sheet(Character, file)
    picture = path.with_suffix(".png")
    return ImportedSheet(sheet, picture.read_bytes() if picture.is_file() else None, text=file.text)


def _theirs(path: Path) -> ImportedSheet:
    card_file = unpack(path)
    unused = list(card_file.unused)
    book: Fields = card_file.fields.table("data") | card_file.fields
    sheet: Character | World
    if is_card(card_file.fields) and "entries" not in book:
        sheet = read_card(card_file.fields, path.stem, unused)
    elif lore := read_book(book, unused):
        sheet = World(name=tidy_name(book.text("name")) or tidy_name(path.stem) or "World", lore=tuple(lore))
    else:
        raise DreamkinError(
            translatable(
                "{path} is not a character card or a lorebook: it has neither a card's fields nor lore "
                "entries. Check that it is the right file.",
                path=path,
            )
        )
    return ImportedSheet(sheet, card_file.avatar, [*dict.fromkeys(unused)])


@dataclass(frozen=True)
class SavedSheet:
    path: Path
    earlier: Path | None = None  # where the file that it replaced is kept


def as_toml(sheet: Character | World) -> str:
    values = sheet.model_dump(mode="json", exclude_defaults=True)
    if isinstance(sheet, World):
        values.setdefault("known_by", [])  # this key is what marks a world
    return tomlkit.dumps({key: _laid_out(value) for key, value in values.items()})


def _laid_out(value: object) -> object:
    """Lay a value out as TOML. Prose keeps its lines, and each entry of a list has its own."""
    if isinstance(value, dict):
        return {key: _laid_out(each) for key, each in value.items()}
    if isinstance(value, list) and value:
        entries = [_laid_out(each) for each in value]
        return entries if isinstance(value[0], dict) else tomlkit.item(entries).multiline(True)
    if isinstance(value, str) and "\n" in value:
        return tomlkit.string(value.replace("\r\n", "\n"), multiline=True)
    return value


def save_sheet(roster: Roster, imported: ImportedSheet) -> SavedSheet:
    sheet = imported.sheet
    if isinstance(sheet, Character):
        roster.require_sound(sheet.name)
    content = (imported.text or as_toml(sheet)).encode()
    if len(content) > SHEET_MEGABYTES * 1_000_000:
        raise DreamkinError(f"{sheet.name} comes to more than {SHEET_MEGABYTES} MB. Split its lore.")
    folder = roster.worlds_folder if isinstance(sheet, World) else roster.folder
    path = roster.file_of(sheet) or _vacant(folder, stem_for(sheet.name))
    picture = path.with_suffix(".png")
    wanted = {path: content} | ({picture: imported.avatar} if imported.avatar else {})
    earlier = None
    if any(file.exists() and file.read_bytes() != data for file, data in wanted.items()):
        earlier = _vacant(folder / "replaced", path.stem)
        for file in filter(Path.exists, wanted):
            shutil.copy2(file, earlier.with_suffix(file.suffix))
    for file, data in wanted.items():
        unfinished = file.with_name(f".{file.name}.part")
        unfinished.write_bytes(data)
        unfinished.replace(file)
    return SavedSheet(path, earlier)


def remove_sheet(roster: Roster, sheet: Character | World) -> Path | None:
    """Move a sheet's file and picture among the replaced ones, and return where the file is kept."""
    if (path := roster.file_of(sheet)) is None:
        return None
    kept = _vacant(path.parent / "replaced", path.stem)
    for file in filter(Path.exists, (path, path.with_suffix(".png"))):
        file.replace(kept.with_suffix(file.suffix))
    return kept


def with_knower_renamed(sheet: Named, old: str, new: str) -> Named:
    """Follow a character's new name wherever a sheet says who knows something."""

    def renamed(part: Knowable) -> Knowable:
        names = tuple(new if name_key(each) == name_key(old) else each for each in part.known_by)
        return part.model_copy(update={"known_by": names})

    sheet = sheet.model_copy(update={"memories": tuple(map(renamed, sheet.memories))})
    return renamed(sheet) if isinstance(sheet, World) else sheet


def stem_for(name: str) -> str:
    """Make a file's name of letters, digits and hyphens alone, so that no name can steer a path."""
    stem = "-".join(re.findall(r"[^\W_]+", name.lower()))[:40]
    return f"character-{stem}".rstrip("-") if _RESERVED.fullmatch(stem) else stem


def _vacant(folder: Path, stem: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    taken = {file.stem.casefold() for file in folder.iterdir()}
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder / f"{next(each for each in stems if each.casefold() not in taken)}.toml"
