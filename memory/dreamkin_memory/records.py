"""The items that a mind can read: messages, memories and summaries."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from enum import StrEnum

from dreamkin_memory.ids import CharacterId, CircleId, ItemId, MindId, PersonId, PlaceId, SceneId


class Consent(StrEnum):
    GIVEN = "given"
    WITHHELD = "withheld"  # short-term context only: never indexed, summarised or dreamt


@dataclass(frozen=True)
class Speaker:
    """A person, a character, or neither: someone in imported history who is only a name."""

    name: str
    person: PersonId | None = None
    character: CharacterId | None = None


@dataclass(frozen=True)
class Message:
    id: ItemId
    revision: int
    place: PlaceId
    circle: CircleId
    scene: SceneId
    speaker: Speaker
    text: str
    said_at: datetime
    utc_offset: int | None
    outside_id: str | None
    consent: Consent

    @property
    def label(self) -> str:
        return label_of(self.id, self.outside_id)

    def local_time(self, zone: tzinfo) -> datetime:
        """When it was said, on the speaker's own clock if that is known, and otherwise in `zone`."""
        known = self.utc_offset
        return self.said_at.astimezone(zone if known is None else timezone(timedelta(minutes=known)))


def label_of(message: ItemId, outside_id: str | None) -> str:
    """The id by which a message is shown and exported."""
    return outside_id or f"dk{message}"


class MemoryKind(StrEnum):
    EPISODE = "episode"
    FACT = "fact"
    INSIGHT = "insight"
    LESSON = "lesson"
    GOAL = "goal"


class Provenance(StrEnum):
    WITNESSED = "witnessed"
    TOLD = "told"
    READ = "read"
    INFERRED = "inferred"
    SEEDED = "seeded"


@dataclass(frozen=True)
class Memory:
    id: ItemId
    revision: int
    mind: MindId
    kind: MemoryKind
    text: str
    provenance: Provenance
    confidence: float  # from 0 to 1, as is significance
    significance: float
    said_at: datetime


@dataclass(frozen=True)
class Summary:
    id: ItemId
    revision: int
    text: str
    through: ItemId
