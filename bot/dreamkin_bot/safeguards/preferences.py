"""What each person has switched on for themselves, and which places are age-restricted."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select

from dreamkin_bot.safeguards.settings import SafetySettings
from dreamkin_memory.ids import PersonId, PlaceId
from dreamkin_memory.places import Place
from dreamkin_memory.store.tables.safeguards import age_restricted, preferences


@dataclass(frozen=True)
class Preferences:
    adult: bool = False
    checkins: bool = False
    checkin_id: int | None = None


def preferences_of(db: Connection, person: PersonId) -> Preferences:
    row = db.execute(select(preferences).filter_by(person_id=person)).first()
    return Preferences(row.adult, row.checkins, row.checkin_id) if row else Preferences()


def prefer(db: Connection, person: PersonId, **changes: object) -> None:
    values = asdict(preferences_of(db, person)) | changes
    db.execute(delete(preferences).filter_by(person_id=person))
    db.execute(insert(preferences).values(person_id=person, **values))


def note_restriction(db: Connection, place: PlaceId, *, restricted: bool) -> None:
    db.execute(delete(age_restricted).filter_by(place_id=place))
    if restricted:
        db.execute(insert(age_restricted).values(place_id=place))


def mature_allowed(db: Connection, settings: SafetySettings, place: Place) -> bool:
    """In a group others are reading, so one member's word is not enough."""
    if not settings.mature:
        return False
    if place.circle.person:
        return preferences_of(db, place.circle.person).adult
    return db.scalar(select(age_restricted).filter_by(place_id=place.id)) is not None
