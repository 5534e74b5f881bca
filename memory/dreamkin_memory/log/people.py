"""People, and the accounts through which they speak."""

import unicodedata
from dataclasses import dataclass
from datetime import tzinfo
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, bindparam, insert, select, update

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.log.circles import CircleKind, get_circle, new_circle
from dreamkin_memory.store.rows import AnyRow, add_row, change_rows, find_row, find_rows
from dreamkin_memory.store.tables.audience import accounts, people

NAME_LIMIT = 80

_BY_ACCOUNT = (
    select(people)
    .join(accounts)
    .where(accounts.c.platform == bindparam("platform"), accounts.c.outside_id == bindparam("outside_id"))
)
_HELD = select(people.c.id).filter_by(id=bindparam("person")).with_for_update(read=True, key_share=True)


@dataclass(frozen=True)
class Address:
    """How a platform identifies an account or a place."""

    platform: str
    outside_id: str

    def __str__(self) -> str:
        return f"{self.platform}:{self.outside_id}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        platform, _, outside_id = text.partition(":")
        return cls(platform, outside_id)


@dataclass(frozen=True)
class Person:
    id: PersonId
    name: str
    zone: ZoneInfo | None


def tidy_name(name: str) -> str:
    """A name as it is stored and shown: one short line."""
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)
    return " ".join(printable.split())[:NAME_LIMIT]


def name_key(name: str) -> str:
    """What two spellings of one typed name have in common."""
    return unicodedata.normalize("NFKC", tidy_name(name)).casefold()


def get_person(db: Connection, person: PersonId) -> Person:
    """Raise `StaleSourceError` if they have been linked into another person since their id was read."""
    return _person_from(_row_of(db, person))


def hold_person(db: Connection, person: PersonId) -> bool:
    """Whether someone has not been linked into another person. They cannot be, until this write commits."""
    return db.scalar(_HELD, {"person": person}) is not None


def find_person(db: Connection, account: Address) -> Person | None:
    row = db.execute(_BY_ACCOUNT, vars(account)).first()
    return None if row is None else _person_from(row)


def _row_of(db: Connection, person: PersonId) -> AnyRow:
    if (row := find_row(db, people, id=person)) is None:
        raise StaleSourceError
    return row


def _person_from(row: AnyRow) -> Person:
    return Person(row.id, row.name, ZoneInfo(row.timezone) if row.timezone else None)


def ensure_person(db: Connection, account: Address, name: str) -> Person:
    """The person behind an account, new if it has not been seen, under the name that they now go by."""
    name = tidy_name(name) or "Someone"
    known = find_person(db, account)
    if known is None:
        person = PersonId(add_row(db, people, name=name))
        db.execute(
            insert(accounts).values(
                platform=account.platform, outside_id=account.outside_id, person_id=person
            )
        )
        new_circle(db, CircleKind.DM, person=person)
        return Person(person, name, None)
    if name_key(known.name) == name_key(name):
        return known
    db.execute(update(people).where(people.c.id == known.id).values(name=name))
    return Person(known.id, name, known.zone)


def accounts_of(db: Connection, person: PersonId) -> list[Address]:
    rows = find_rows(db, accounts, person_id=person)
    return [Address(row.platform, row.outside_id) for row in rows]


@dataclass(frozen=True)
class Locales:
    chosen: str | None = None
    reported: str | None = None  # by a platform


def locales_of(db: Connection, who: PersonId | Address) -> Locales:
    row = db.execute(_BY_ACCOUNT, vars(who)).first() if isinstance(who, Address) else _row_of(db, who)
    return Locales(row.locale, row.platform_locale) if row else Locales()


def choose_locale(db: Connection, person: PersonId, locale: str | None) -> None:
    change_rows(db, people, {"id": person}, locale=locale)


def note_locale(db: Connection, person: PersonId, reported: str) -> None:
    if locales_of(db, person).reported != reported:
        change_rows(db, people, {"id": person}, platform_locale=reported)


def set_zone(db: Connection, person: PersonId, zone: ZoneInfo) -> None:
    db.execute(update(people).filter_by(id=person).values(timezone=zone.key))


def zone_of(db: Connection, circle: CircleId, default: tzinfo) -> tzinfo:
    """The time zone that a circle lives by: in a DM its person's, if they have given one."""
    person = get_circle(db, circle).person
    return (get_person(db, person).zone if person else None) or default
