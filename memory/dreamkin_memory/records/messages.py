"""Messages, and summaries of them, as a mind reads them."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from enum import StrEnum

from dreamkin_memory.ids import CharacterId, CircleId, ItemId, PersonId, PlaceId, SceneId
from dreamkin_memory.store.rows import AnyRow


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
    quoted: ItemId | None = None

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


@dataclass(frozen=True)
class Summary:
    id: ItemId
    revision: int
    text: str
    through: ItemId


def message_from(row: AnyRow) -> Message:
    return Message(
        id=row.id,
        revision=row.revision,
        place=row.place_id,
        circle=row.circle_id,
        scene=row.scene_id,
        speaker=Speaker(row.speaker, row.person_id, row.character_id),
        text=row.text,
        said_at=row.said_at,
        utc_offset=row.utc_offset,
        outside_id=row.outside_id,
        consent=Consent(row.consent),
        quoted=row.quoted_id,
    )
