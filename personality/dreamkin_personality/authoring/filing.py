"""Writes a character or a world into the operator's folder, losing nothing that was there."""

import re
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import tomlkit

from dreamkin_memory.errors import DreamkinError
from dreamkin_personality.authoring.intake import Intake
from dreamkin_personality.character import Character
from dreamkin_personality.roster import SHEET_MEGABYTES, Roster
from dreamkin_personality.world import World

_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|")  # on Windows


@dataclass(frozen=True)
class Filed:
    path: Path
    earlier: Path | None = None  # where the file that it replaced is kept


def as_toml(sheet: Character | World) -> str:
    values = sheet.model_dump(mode="json", exclude_defaults=True)
    if isinstance(sheet, World):
        values.setdefault("known_by", [])  # this key is what marks a world
    return tomlkit.dumps({key: _laid_out(value) for key, value in values.items()})


def _laid_out(value: object) -> object:
    """Prose keeps its lines, and each entry of a list has its own."""
    if isinstance(value, dict):
        return {key: _laid_out(each) for key, each in value.items()}
    if isinstance(value, list) and value:
        entries = [_laid_out(each) for each in value]
        return entries if isinstance(value[0], dict) else tomlkit.item(entries).multiline(True)
    if isinstance(value, str) and "\n" in value:
        return tomlkit.string(value.replace("\r\n", "\n"), multiline=True)
    return value


def file_away(roster: Roster, intake: Intake) -> Filed:
    sheet = intake.sheet
    content = (intake.text or as_toml(sheet)).encode()
    if len(content) > SHEET_MEGABYTES * 1_000_000:
        raise DreamkinError(f"{sheet.name} comes to more than {SHEET_MEGABYTES} MB. Split its lore.")
    folder = roster.worlds_folder if isinstance(sheet, World) else roster.folder
    path = roster.file_of(sheet) or _vacant(folder, stem_for(sheet.name))
    picture = path.with_suffix(".png")
    wanted = {path: content} | ({picture: intake.avatar} if intake.avatar else {})
    earlier = None
    if any(file.exists() and file.read_bytes() != data for file, data in wanted.items()):
        earlier = _vacant(folder / "replaced", path.stem)
        for file in filter(Path.exists, wanted):
            shutil.copy2(file, earlier.with_suffix(file.suffix))
    for file, data in wanted.items():
        unfinished = file.with_name(f".{file.name}.part")
        unfinished.write_bytes(data)
        unfinished.replace(file)
    return Filed(path, earlier)


def stem_for(name: str) -> str:
    """Letters, digits and hyphens alone, so that no name can steer a path."""
    stem = "-".join(re.findall(r"[^\W_]+", name.lower()))[:40]
    return f"character-{stem}".rstrip("-") if _RESERVED.fullmatch(stem) else stem


def _vacant(folder: Path, stem: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    taken = {file.stem.casefold() for file in folder.iterdir()}
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder / f"{next(each for each in stems if each.casefold() not in taken)}.toml"
