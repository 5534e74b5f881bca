"""Carries the operator's own characters in an export, and files them where it is imported."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dreamkin_bot.transfer.bundle import CharacterFile
from dreamkin_memory.errors import DreamkinError
from dreamkin_personality.authoring.filing import as_toml
from dreamkin_personality.authoring.intake import Intake, take_in
from dreamkin_personality.character import Character
from dreamkin_personality.roster import Roster


def files_of(roster: Roster, names: Iterable[str]) -> list[CharacterFile]:
    files = []
    for character in filter(roster.file_of, map(roster.get, names)):
        toml, picture = as_toml(roster.standing_alone(character)), roster.avatar(character.name) or b""
        files.append(CharacterFile(name=character.name, toml=toml, picture=b64encode(picture).decode()))
    return files


def unpack_character(file: CharacterFile, name: str) -> Intake:
    """It passes the same checks as a file that the operator adds, and is then given `name`."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "character.toml")
        path.write_text(file.toml, encoding="utf-8")
        try:
            intake = take_in(path)
        except DreamkinError as error:
            raise DreamkinError(str(error).replace(str(path), f"The export's file for {name}")) from None
    if not isinstance(intake.sheet, Character):
        raise DreamkinError(f"The export's file for {name} is no character. Export it again.")
    renamed = intake.sheet.model_copy(update={"name": name})
    return replace(intake, sheet=renamed, text=None, avatar=b64decode(file.picture) or None)
