"""The characters' own files that an export carries: packs them, and reads them out again."""

from base64 import b64decode, b64encode
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dreamkin_memory import CharacterFile, DreamkinError, Export
from dreamkin_personality.authoring.sheet_files import ImportedSheet, as_toml, read_sheet_file
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.roster import Roster


def everyone_in(export: Export) -> list[str]:
    return sorted({name for each in (export, *export.stories) for name in each.characters})


def pack_characters(roster: Roster, export: Export) -> list[CharacterFile]:
    files = []
    for character in filter(roster.file_of, map(roster.get, everyone_in(export))):
        toml, picture = as_toml(roster.standing_alone(character)), roster.avatar(character.name) or b""
        files.append(CharacterFile(name=character.name, toml=toml, picture=b64encode(picture).decode()))
    return files


def unpack_character(file: CharacterFile, name: str) -> ImportedSheet:
    """Read a character's file out of an export.

    It passes the same checks as a file that the operator adds, and is then given `name`.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "character.toml")
        path.write_text(file.toml, encoding="utf-8")
        try:
            imported = read_sheet_file(path)
        except DreamkinError as error:
            raise DreamkinError(str(error).replace(str(path), f"The export's file for {name}")) from None
    if not isinstance(imported.sheet, Character):
        raise DreamkinError(f"The export's file for {name} is no character. Export it again.")
    renamed = imported.sheet.model_copy(update={"name": name})
    return replace(imported, sheet=renamed, text=None, avatar=b64decode(file.picture) or None)
