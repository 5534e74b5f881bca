"""Finds characters and worlds by name: the operator's files, those Dreamkin comes with, then servers' own."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from dreamkin_memory import (
    Address,
    Connection,
    DreamkinError,
    TomlFile,
    character_names,
    find_character,
    name_key,
)
from dreamkin_personality.character.definition import Character, Credits, Facet
from dreamkin_personality.character.dials import Dials
from dreamkin_personality.character.hosted import Hosted, HostedSheet
from dreamkin_personality.character.macros import name_character
from dreamkin_personality.character.sheet import Sheet
from dreamkin_personality.character.world import Lore, Seed, World

Named = TypeVar("Named", Character, World)

SHEET_MEGABYTES = 20
_OURS = Path(__file__).parent / "builtin"
_NAME_LINE = re.compile(r"""^name ?= ?["']?([^"\r\n]{1,80}?)["']?\r?$""", re.IGNORECASE | re.MULTILINE)
_TABLES: dict[str, type[Sheet]] = {
    "dials": Dials,
    "credits": Credits,
    "facets": Facet,
    "lore": Lore,
    "memories": Seed,
}


@dataclass(frozen=True)
class FileFault:
    name: str  # of the character or world, as far as it can be read
    path: Path
    text: str


class Roster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.worlds_folder = folder / "worlds"
        self.hosted = Hosted()  # found by name, but in none of the lists below
        self.reload()

    def reload(self) -> None:
        """Read the files again. One that has a fault stops only the character or world that it describes."""
        own, faults = _read_folder(Character, self.folder)
        worlds, world_faults = _read_folder(World, self.worlds_folder)
        found = _read_folder(Character, _OURS)[0] | own
        self._faulty = {name_key(each.name): each for each in faults}
        self._characters = {key: each for key, each in found.items() if key not in self._faulty}
        self._worlds, self.faults = worlds, [*faults, *world_faults]

    @staticmethod
    def comes_with(name: str) -> bool:
        """Whether Dreamkin has a character of its own by this name."""
        return any(name_key(name) == name_key(each.name) for each in built_in_characters())

    def is_faulty(self, name: str) -> bool:
        return name_key(name) in self._faulty

    def require_sound(self, name: str) -> None:
        """Raise the fault in a character's file, if it has one."""
        if fault := self._faulty.get(name_key(name)):
            raise DreamkinError(fault.text)

    def require(self, db: Connection, name: str) -> str:
        """Spell properly the name of a character that has a file, or that came with imported history."""
        self.require_sound(name)
        if character := self.find(name):
            return character.name
        if find_character(db, name):
            return name
        known = ", ".join(sorted({*self.names, *character_names(db)}))
        raise DreamkinError(
            f"There is no character called {name}. Choose from {known}, or add a file to {self.folder}."
        )

    @property
    def names(self) -> list[str]:
        return sorted(character.name for character, _ in self._characters.values())

    @property
    def worlds(self) -> list[World]:
        return [world for world, _ in self._worlds.values()]

    def names_with(self, others: Iterable[str]) -> list[str]:
        """List the characters that have a file, and those of `others` that have none and so are blank."""
        return sorted({*self.names, *(name for name in others if not self.find(name))}, key=str.casefold)

    def find(self, name: str) -> Character | None:
        if found := self._characters.get(name_key(name)):
            return found[0]
        hosted = self.hosted.character(name)
        return hosted.sheet if hosted and isinstance(hosted.sheet, Character) else None

    def is_hosted(self, name: str) -> bool:
        return self._hosted(name) is not None

    def _hosted(self, name: str) -> HostedSheet | None:
        return None if name_key(name) in self._characters else self.hosted.character(name)

    def find_world(self, name: str) -> World | None:
        found = self._worlds.get(name_key(name))
        return found[0] if found else None

    def get(self, name: str) -> Character:
        """Get a character by name.

        A character that has no file, such as one met in imported history, is blank. So is one whose file
        has a fault, and it neither dreams nor grows until that is mended.
        """
        return self.find(name) or Character(name=name, curated=self.is_faulty(name))

    def file_of(self, sheet: Character | World) -> Path | None:
        """The operator's own file for the character or world of that name."""
        found = (self._worlds if isinstance(sheet, World) else self._characters).get(name_key(sheet.name))
        return found[1] if found and found[1].parent != _OURS else None

    def avatar(self, name: str) -> bytes | None:
        """The PNG beside a character's file, or that came with its card."""
        if hosted := self._hosted(name):
            return hosted.picture
        file = self.file_of(self.get(name))
        return file.with_suffix(".png").read_bytes() if file and file.with_suffix(".png").is_file() else None

    def lore_of(self, name: str, server: Address | None = None) -> list[Lore]:
        """A server's own world is known only there: to those whom it names, or else to all.

        A card often holds a copy of its world, and then the card's entries stand for both.
        """
        worlds = [] if self._hosted(name) else [each for each in self.worlds if _among(name, each.known_by)]
        worlds += [each for each in self.hosted.worlds_in(server) if _among(name, each.known_by or (name,))]
        own = self.get(name)
        held = {(entry.keys, entry.text) for entry in own.lore if entry.enabled}
        keyed = {keys for keys, _ in held}

        def is_held(entry: Lore) -> bool:
            return entry.keys in keyed and (entry.keys, name_character(entry.text, own.name)) in held

        return [*own.lore, *(entry for world in worlds for entry in world.lore if not is_held(entry))]

    def seeds_of(self, name: str) -> list[Seed]:
        """What a character starts out remembering, from whichever file says that it knows it."""
        if hosted := self._hosted(name):
            return list(hosted.sheet.memories)
        files = [
            *((character.memories, (character.name,)) for character, _ in self._characters.values()),
            *((world.memories, world.known_by) for world in self.worlds),
        ]
        return [seed for seeds, owners in files for seed in seeds if _among(name, seed.known_by or owners)]

    def standing_alone(self, character: Character) -> Character:
        """Give a character all that it knows from worlds and from others' files, as for export."""
        seeds = tuple(seed.model_copy(update={"known_by": ()}) for seed in self.seeds_of(character.name))
        return character.model_copy(update={"lore": tuple(self.lore_of(character.name)), "memories": seeds})


def built_in_characters() -> list[Character]:
    return [character for character, _ in _read_folder(Character, _OURS)[0].values()]


def read_sheet(kind: type[Named], file: TomlFile) -> Named:
    try:
        return kind.model_validate(file.values)
    except ValidationError as error:
        raise file.explain(error, _keys_of(kind)) from None


def _keys_of(kind: type[Sheet]) -> list[str]:
    nested = [f"{name}.{key}" for name, table in _TABLES.items() for key in table.model_fields]
    return [*kind.model_fields, *nested]


def _read_folder(kind: type[Named], folder: Path) -> tuple[dict[str, tuple[Named, Path]], list[FileFault]]:
    found: dict[str, tuple[Named, Path]] = {}
    faults = []
    for path in sorted(folder.glob("[!.]*.[tT][oO][mM][lL]")):
        try:
            sheet = read_sheet(kind, TomlFile.read(path, SHEET_MEGABYTES))
        except DreamkinError as error:
            faults.append(FileFault(_name_in(path), path, str(error)))
            continue
        if name_key(sheet.name) in found:
            twice = f"{path}: another file here is also called {sheet.name}. Rename one."
            faults.append(FileFault(sheet.name, path, twice))
        found[name_key(sheet.name)] = sheet, path
    return found, faults


def _name_in(path: Path) -> str:
    """Find whom a faulty file is about: by its line for the name, or else by what the file is called."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        if named := _NAME_LINE.search(file.read(10_000)):
            return named[1]
    return path.stem


def _among(name: str, names: tuple[str, ...]) -> bool:
    return name_key(name) in map(name_key, names)
