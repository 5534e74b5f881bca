"""Keeps the personas of the minds that are talking, since years of growth take a while to replay."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import LRUCache
from sqlalchemy import Connection

from dreamkin_memory.ids import MindId
from dreamkin_memory.minds import Mind
from dreamkin_personality.character import Character
from dreamkin_personality.growth.history import extent_of, lineage, read_meetings, read_persona
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.steps import Meeting, Step
from dreamkin_personality.settings import GrowthSettings

_KEPT = 256


@dataclass(frozen=True)
class Grown:
    persona: Persona
    meetings: Sequence[Step[Meeting]]
    extent: tuple[int, int | None]


class Personas:
    """Each is checked against the database before use, so growth and erasure in any process show at once."""

    def __init__(self, settings: GrowthSettings) -> None:
        self._settings = settings
        self._kept: LRUCache[MindId, Grown] = LRUCache(_KEPT)
        self._lock = threading.Lock()

    def read(self, db: Connection, mind: Mind, authored: Character) -> Grown:
        extent = extent_of(db, lineage(db, mind))
        with self._lock:
            grown = self._kept.get(mind.id)
        if grown is None or grown.extent != extent or grown.persona.authored is not authored:
            grown = Grown(read_persona(db, mind, authored, self._settings), read_meetings(db, mind), extent)
            with self._lock:
                self._kept[mind.id] = grown
        return grown
