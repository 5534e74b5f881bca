"""The characters and worlds that admins have sent in a chat. Each is offered in its own server alone.

A character's name is unique in the installation, since its minds and shelves go by it.
"""

import threading
from dataclasses import dataclass

from dreamkin_memory import Address, Connection, StoredSheet, name_key, sheets_since, store_sheet
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.world import World

CHARACTER, WORLD = "character", "world"


@dataclass(frozen=True)
class HostedSheet:
    server: str
    sheet: Character | World
    picture: bytes | None = None

    @property
    def key(self) -> tuple[str, str]:
        name = name_key(self.sheet.name)
        return (CHARACTER, name) if isinstance(self.sheet, Character) else (WORLD, f"{self.server} {name}")


class Hosted:
    """This process's copy of them."""

    def __init__(self) -> None:
        self._sheets: dict[tuple[str, str], HostedSheet] = {}
        self._revision = 0
        self._reading = threading.Lock()

    def catch_up(self, db: Connection) -> bool:
        """Read what any process has changed. Return whether there was anything."""
        with self._reading:
            self._revision, changed = sheets_since(db, self._revision)
            sheets = dict(self._sheets) if changed else self._sheets  # other threads are reading it
            for each in changed:
                sheets.pop((each.kind, each.key), None)
                if each.sheet is not None:
                    sheet = (Character if each.kind == CHARACTER else World).model_validate_json(each.sheet)
                    sheets[each.kind, each.key] = HostedSheet(each.server, sheet, each.picture)
            self._sheets = sheets
        return bool(changed)

    def character(self, name: str) -> HostedSheet | None:
        return self._sheets.get((CHARACTER, name_key(name)))

    @property
    def names(self) -> list[str]:
        return [each.sheet.name for each in self._sheets.values() if isinstance(each.sheet, Character)]

    def of(self, server: Address | None) -> list[HostedSheet]:
        theirs = (each for each in self._sheets.values() if each.server == str(server))
        return sorted(theirs, key=lambda each: each.key)

    def names_in(self, server: Address | None) -> list[str]:
        return [each.sheet.name for each in self.of(server) if isinstance(each.sheet, Character)]

    def worlds_in(self, server: Address | None) -> list[World]:
        return [each.sheet for each in self.of(server) if isinstance(each.sheet, World)]


def save_hosted(db: Connection, hosted: HostedSheet) -> None:
    written = hosted.sheet.model_dump_json(exclude_defaults=True)
    store_sheet(db, StoredSheet(*hosted.key, hosted.server, written, hosted.picture))


def remove_hosted(db: Connection, hosted: HostedSheet) -> None:
    store_sheet(db, StoredSheet(*hosted.key, hosted.server, None))
