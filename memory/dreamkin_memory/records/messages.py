"""Messages, and summaries of them, as a mind reads them."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from enum import StrEnum

from dreamkin_memory.ids import CharacterId, CircleId, ItemId, PersonId, PlaceId, SceneId
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.items import items
from dreamkin_memory.store.tables.log import messages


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


# In the order in which `message_from` unpacks them: by name, a row takes three times as long to read.
MESSAGE_COLUMNS = (
    items.c.revision,
    *messages.c["id", "place_id", "circle_id", "scene_id", "speaker", "person_id", "character_id"],
    *messages.c["text", "said_at", "utc_offset", "outside_id", "consent", "quoted_id"],
)


def message_from(row: AnyRow) -> Message:
    revision, item, place, circle, scene, name, person, character, *rest = row
    text, at, offset, outside_id, consent, quoted, *_ = rest
    who = Speaker(name, person, character)
    return Message(
        item, revision, place, circle, scene, who, text, at, offset, outside_id, Consent(consent), quoted
    )
