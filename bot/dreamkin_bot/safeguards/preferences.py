"""What each person has switched on for themselves, and which places are age-restricted."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert

from dreamkin_bot.safeguards.settings import SafetySettings
from dreamkin_memory.ids import PersonId, PlaceId
from dreamkin_memory.places import Place
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row
from dreamkin_memory.store.tables.safeguards import age_restricted, preferences


@dataclass(frozen=True)
class Preferences:
    adult: bool = False
    checkins: bool = False
    checkin_id: int | None = None


def preferences_of(db: Connection, person: PersonId) -> Preferences:
    row = find_row(db, preferences, person_id=person)
    return Preferences(row.adult, row.checkins, row.checkin_id) if row else Preferences()


def prefer(db: Connection, person: PersonId, **changes: object) -> None:
    values = asdict(preferences_of(db, person)) | changes
    db.execute(delete(preferences).filter_by(person_id=person))
    db.execute(insert(preferences).values(person_id=person, **values))


def note_restriction(db: Connection, place: PlaceId, *, restricted: bool) -> None:
    drop_rows(db, age_restricted, place_id=place)
    if restricted:
        add_rows(db, age_restricted, {"place_id": place})


def mature_allowed(db: Connection, settings: SafetySettings, place: Place) -> bool:
    """In a group others are reading, so one member's word is not enough."""
    if not settings.mature:
        return False
    if place.circle.person:
        return preferences_of(db, place.circle.person).adult
    return find_row(db, age_restricted, place_id=place.id) is not None
