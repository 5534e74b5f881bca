"""Finds characters by name: the operator's own files first, then the ones that Dreamkin comes with."""

from pathlib import Path

from pydantic import ValidationError

from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import name_key
from dreamkin_memory.toml_file import TomlFile
from dreamkin_personality.character import Character

_OURS = Path(__file__).parent / "characters"


class Roster:
    def __init__(self, folder: Path) -> None:
        self._characters = _read_folder(_OURS) | _read_folder(folder)

    @property
    def names(self) -> list[str]:
        return sorted(character.name for character in self._characters.values())

    def find(self, name: str) -> Character | None:
        return self._characters.get(name_key(name))

    def get(self, name: str) -> Character:
        """A character that has no file, such as one met in imported history, is blank."""
        return self.find(name) or Character(name=name)


def read_character(path: Path) -> Character:
    file = TomlFile.read(path)
    try:
        return Character.model_validate(file.values)
    except ValidationError as error:
        raise file.explain(error, list(Character.model_fields)) from None


def _read_folder(folder: Path) -> dict[str, Character]:
    found: dict[str, Character] = {}
    for path in sorted(folder.glob("*.[tT][oO][mM][lL]")):
        character = read_character(path)
        if found.setdefault(name_key(character.name), character) is not character:
            raise DreamkinError(f"{path}: another file here is also called {character.name}. Rename one.")
    return found
